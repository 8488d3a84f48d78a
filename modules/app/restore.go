package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"shc/modules/integration"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/wire"
)

// Restore makes an order an install or an upgrade whose app and data are a backup's. Its JSON is a stored format.
type Restore struct {
	Backup  string `json:"backup"`
	Replace bool   `json:"replace,omitempty"`
}

// RestoreOf returns the order for a request.
func RestoreOf(caller Caller, backup string, req wire.RestoreRequest) Order {
	return Order{
		Caller: caller, Kind: KindRestore, Timeout: req.Timeout, Restore: &Restore{backup, req.Replace},
		Request: wire.UpgradeRequest{StackRequest: req.StackRequest, Pull: req.Pull, Clear: req.Clear, SkipHooks: req.SkipHooks},
	}
}

// steerRestore opens the backup. It returns nil if the stack exists, and may be replaced.
func (s *Service) steerRestore(ctx context.Context, o *Order) (_ *prepared, err error) {
	if r := o.Request; r.App+r.Bundle+r.Repo+r.Version+r.Folder != "" || len(r.Imports) > 0 || r.SkipPostInstall {
		return nil, errs.BadRequest.Newf("a restore takes its app and its data from the backup").Hint("upgrade the stack afterwards")
	} else if o.saved == nil {
		if o.saved, err = s.Backups.Open(ctx, o.Caller, o.Restore.Backup); err != nil {
			return nil, err
		}
	}
	// No operator has seen what such an archive asks for.
	if o.Operator = o.Operator && !o.saved.ImportedByMember; !o.Operator && len(o.Request.Allow) > 0 {
		return nil, errs.GrantNeeded.Newf("a member imported backup %s, so it gets no grant", o.saved.ID).Hint("to trust it, download it and import it yourself")
	}
	o.Name = cmp.Or(o.Request.Name, o.saved.Stack)
	if err := spec.CheckName("stack", o.Name); err != nil {
		return nil, err
	}
	switch _, err := s.Stacks.Find(ctx, o.Scope, o.Name); {
	case errs.Is(err, errs.StackNotFound):
		return s.prepareRestoreAsNew(ctx, o)
	case err == nil && !o.Restore.Replace:
		return nil, errs.StackExists.Newf("stack %s exists, and the restore would replace its data", o.Name).Hint("allow that with --replace, or choose another --stack")
	default:
		return nil, err
	}
}

func (s *Service) prepareRestoreAsNew(ctx context.Context, o *Order) (*prepared, error) {
	kept, err := s.Data.Record(ctx, o.Scope, o.Name)
	if err = cmp.Or(err, secret.Check(ctx, s.Secrets)); err != nil {
		return nil, err
	} else if kept.ID != "" {
		return nil, errs.DataKept.Newf("data from an earlier install is kept under the name %s", o.Name).
			Hint("choose another --stack, or delete that data with: shc volume remove %s", o.Name)
	}
	place := wire.StackRequest{Runtime: o.saved.Request.Runtime, Disk: o.saved.Request.Disk}
	if own := o.saved.Request; o.Name == o.saved.Stack { // a copy under another name must not take the original's visitors
		place.Hosts, place.PlainHosts, place.Ports, place.Segments = own.Hosts, own.PlainHosts, own.Ports, own.Segments
	}
	if _, _, lacking := s.Providers.Choose(storage.Choice{Asked: o.saved.Request.StorageProvider}); lacking == nil {
		place.StorageProvider = o.saved.Request.StorageProvider
	}
	if o.saved.Copies > 1 {
		place.Nodes = o.saved.Request.Nodes
	}
	if place.Runtime = cmp.Or(o.Request.Runtime, place.Runtime); place.Runtime == spec.Swarm {
		place.HA = o.saved.Request.HA
	}
	req, from, err := s.restoredSource(ctx, o, place)
	if err != nil {
		return nil, err
	}
	req.Integrate, req.NoRollback = o.integrations(nil), o.Request.NoRollback
	return s.admitInstall(ctx, o, req, from)
}

// restoredSource makes the backup's request anew: where place says, and with what the order gives.
func (s *Service) restoredSource(ctx context.Context, o *Order, place wire.StackRequest) (req wire.StackRequest, from source, err error) {
	own := o.saved.Request
	place.Name, place.App, place.Repo, place.Version, place.Bundle, place.Folder = o.Name, own.App, own.Repo, own.Version, own.Bundle, own.Folder
	place.Vars, place.Secrets, place.SecretVars, place.Env, place.Files = own.Vars, own.Secrets, own.SecretVars, own.Env, own.Files
	if place.Scale, place.Images, place.Allow = own.Scale, own.Images, nil; o.Operator && !o.saved.Imported {
		place.Allow = own.Allow
	}
	// A shared secret keeps the value that the data knows, unless the order names it.
	asked := o.Request
	if asked.Vars, err = s.withSecrets(ctx, o, asked.StackRequest); err != nil {
		return req, from, err
	}
	asked.SecretVars = stillSecret(asked.StackRequest, o.saved.masked())
	req = mergeRequest(place, asked)
	req.Secrets = overlay(req.Secrets, asked.Secrets, false)
	if err := checkRequest(req); err != nil {
		return req, from, err
	}
	from.files = o.saved.Files
	from.app, err = manifest.ReadApp(from.files, o.saved.App)
	from.app.Version = o.saved.Version
	return req, from, err
}

// integrations are those that the order names, else the backup's for the plugs that are not connected.
func (o *Order) integrations(connected []spec.Link) (integrate []string) {
	if len(o.Request.Integrate) > 0 {
		return o.Request.Integrate
	}
	for _, link := range o.saved.Links {
		if _, has := spec.LinkOf(connected, link.Plug); !has {
			integrate = append(integrate, link.Provider+"/"+link.Socket+":"+link.Plug)
		}
	}
	return integrate
}

// resolveLinks says, for a restore, what to do about a provider that this environment lacks.
func (s *Service) resolveLinks(ctx context.Context, o *Order, req integration.Request) (integration.Wiring, error) {
	wiring, err := s.Links.Resolve(ctx, req)
	if o.saved != nil && errs.Is(err, errs.StackNotFound) {
		err = errs.From(err, errs.StackNotFound).Hint("the backup's stack was plugged into it: install it first, or name another with --integrate")
	}
	return wiring, err
}

// inherit gives a revision what it has from the order's backup, if there is one.
func (o *Order) inherit(revision *stack.Revision, from source) {
	if saved := o.saved; saved != nil {
		revision.Backup, revision.Inherited, revision.Declared = saved.ID, saved.Secrets, saved.Declared
		if revision.ByMember = revision.ByMember || saved.ByMember; !o.Request.Pull {
			from.images.Wished = saved.Images
		}
		from.images.Pull, from.images.Fresh = o.Request.Pull, func(string) bool { return o.Request.Pull }
	}
}

// prepareRestore plans the way to a backup's revision and data. The stack keeps its place: its hosts, ports, nodes and providers.
func (s *Service) prepareRestore(ctx context.Context, o *Order, installed *stack.Installed) (*prepared, error) {
	now, err := s.presentOf(ctx, o, installed)
	if err == nil {
		err = s.admitReplacement(ctx, o, now)
	}
	if err != nil {
		return nil, err
	}
	place := now.Current.Request
	place.Imports, place.SkipPostInstall = nil, false
	req, from, err := s.restoredSource(ctx, o, place)
	if err == nil {
		links := now.Spec().Links
		from.wiring, err = s.resolveLinks(ctx, o, integration.Request{Consumer: now.Stack, Plugs: from.app.Plugs(), Earlier: links, Integrate: o.integrations(links)})
	}
	if err != nil {
		return nil, err
	}
	from.images = s.pinner(now.Stack, o, now.set)
	revision := stack.Revision{Request: req, Bundle: from.files.Digest(), Terms: s.termsOf(now.set), ByMember: now.Current.ByMember || !o.Operator}
	o.inherit(&revision, from)
	in := manifest.Input{Kept: o.saved.Secrets, Generated: o.saved.Secrets, Earlier: manifest.Earlier{Given: &o.Request.StackRequest, Displaced: o.saved.Displaced}}
	if revision, err = s.loadOver(ctx, o, now, from, revision, in); errors.Is(err, errPortUnknown) {
		return &prepared{row: now.Stack, lacking: from.images}, nil
	} else if err != nil {
		return nil, err
	} else if err := s.admitRevision(ctx, o, now, revision, true); err != nil {
		return nil, errs.MaskCoded(err, revision.Spec.Masker(now.Spec()).Text)
	}
	return s.prepareRevision(ctx, o, now, revision, from)
}

// admitReplacement refuses a backup that is not of this app, or that would wipe out other stacks' data.
func (s *Service) admitReplacement(ctx context.Context, o *Order, now *present) error {
	if err := checkUpgrade(now.Stack, o.Request, now.Current); err != nil {
		return err
	} else if o.saved.App != now.App {
		return errs.DataKept.Newf("stack %s runs the app %q, and the backup is of %.60q", now.Name, now.App, o.saved.App).Hint("choose another --stack")
	} else if err := now.requireTenantGrants(); err != nil && !o.Operator {
		return err
	}
	consumers, err := s.Links.Consumers(ctx, now.Installed)
	var later []string
	for _, c := range consumers {
		if !slices.ContainsFunc(o.saved.Consumers, func(then integration.Consumer) bool { return then.Link == c.Link && (then.Connected || !c.Connected) }) {
			later = union(later, []string{c.Name})
		}
	}
	if len(later) > 0 {
		return errs.HasConsumers.Newf("these stacks were plugged into %s after the backup, and would lose their logins and data there: %.500s", now.Name, strings.Join(later, ", ")).
			Hint("restore under another --stack; or back each of them up, uninstall it with --volumes, and restore it afterwards")
	}
	return err
}
