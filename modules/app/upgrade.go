package app

import (
	"context"
	"errors"
	"maps"
	"slices"

	"gorm.io/gorm"

	"shc/modules/integration"
	"shc/modules/manifest"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/stack"
	"shc/modules/wire"
)

// checkEarly refuses, before it has waited, a provider's uninstall, or an upgrade that does not suit the newest revision there is.
func (s *Service) checkEarly(ctx context.Context, o *Order, row stack.Stack) error {
	if o.Kind == KindUninstall {
		return requireNoConsumers(s.DB.Read(ctx), row)
	} else if o.Kind != KindUpgrade || o.Moves {
		return nil
	}
	newest := row
	newest.Revision = row.LastRevision
	installed, err := s.Stacks.Open(ctx, newest)
	if errors.Is(err, gorm.ErrRecordNotFound) { // it was undone
		installed, err = s.Stacks.Open(ctx, row)
	}
	if err != nil {
		return err
	}
	now := &present{Installed: installed, good: installed.Current}
	if err := s.readStanding(ctx, now); err != nil {
		return err
	}
	_, _, err = s.loadUpgrade(ctx, o, now)
	if _, silent := errors.AsType[awaitedError](err); silent || errors.Is(err, errPortUnknown) {
		return nil
	}
	return err
}

var errPortUnknown = errors.New("a port depends on an image that has yet to be pulled")

func (s *Service) prepareUpgrade(ctx context.Context, o *Order, installed *stack.Installed) (*prepared, error) {
	now, err := s.presentOf(ctx, o, installed)
	if err != nil {
		return nil, err
	}
	revision, from, err := s.loadUpgrade(ctx, o, now)
	if errors.Is(err, errPortUnknown) {
		return &prepared{row: now.Stack, lacking: from.images}, nil
	} else if err != nil {
		return nil, err
	}
	return s.prepareRevision(ctx, o, now, revision, from)
}

// loadUpgrade makes the revision that the order asks for.
func (s *Service) loadUpgrade(ctx context.Context, o *Order, now *present) (revision stack.Revision, from source, err error) {
	earlier := now.Current
	base, asked, declared := earlier.Request, o.Request, earlier.Declared.Less(o.Request)
	if o.declares() {
		base, asked, declared = redeclare(earlier, asked, o.Deploy.Service != "")
	} else {
		asked.SecretVars = stillSecret(asked.StackRequest, maskedVars(now.Spec()))
	}
	if err := checkUpgrade(now.Stack, asked, earlier); err != nil {
		return revision, from, err
	}
	req := mergeRequest(base, asked)
	if from, err = s.sourceOf(ctx, o, now.Installed, &req); err == nil && o.declares() {
		err = requireSameApp(now, from)
	}
	if err != nil {
		return revision, from, err
	}
	// Files can read the stack's secrets as they are loaded, and quote them in an error.
	if err := now.requireTenantGrants(); err != nil && !o.Operator && from.files.Digest() != earlier.Bundle {
		return revision, from, err
	}
	if err := s.takeSecrets(ctx, o, asked.StackRequest, &req); err != nil {
		return revision, from, err
	}
	in, err := s.inputOf(ctx, &asked, now, &req)
	if err != nil {
		return revision, from, err
	}
	from.wiring, err = s.Links.Resolve(ctx, integration.Request{
		Consumer: now.Stack, Plugs: from.app.Plugs(), Earlier: now.Spec().Links, Integrate: asked.Integrate, Disconnect: asked.Disconnect,
	})
	if err != nil {
		return revision, from, err
	}
	revision = stack.Revision{Request: req, Bundle: from.files.Digest(), Terms: s.termsOf(now.set), Unset: asked.Unset, Declared: declared, ByMember: earlier.ByMember || !o.Operator}
	if !o.Operator && revision.Bundle != earlier.Bundle { // the operator's grants were for the earlier files
		revision.Request.Allow = nil
	}
	from.images = s.pinner(now.Stack, o, now.set)
	from.images.Kept, from.images.Pull = now.digests(), asked.Pull
	from.images.Fresh = func(ref string) bool {
		return asked.Pull || slices.Contains(slices.Collect(maps.Values(asked.Images)), ref) || in.Tag != "" && ref == in.Retag+":"+in.Tag
	}
	if revision, err = s.loadOver(ctx, o, now, from, revision, in); err != nil {
		return revision, from, err
	}
	otherCode := revision.Bundle != earlier.Bundle || asked.Pull || len(asked.Images) > 0 || asked.Tag != ""
	return revision, from, errs.MaskCoded(s.admitRevision(ctx, o, now, revision, otherCode), revision.Spec.Masker(earlier.Spec).Text)
}

// loadOver loads and sites the next revision of a stack that exists.
func (s *Service) loadOver(ctx context.Context, o *Order, now *present, from source, unloaded stack.Revision, in manifest.Input) (_ stack.Revision, err error) {
	row := now.Stack
	if !row.OnSwarm() {
		if row.Node, err = s.firstGuess(o.Request.Nodes, row.Node); err != nil {
			return unloaded, err
		}
	}
	return s.loadSited(ctx, siting{order: o, row: row, kept: now.kept, before: new(now.Current)}, from.images, func(row stack.Stack) (stack.Revision, error) {
		loaded, err := s.load(ctx, row, from, unloaded, in)
		if err == nil && o.Deploy != nil && o.Deploy.Service != "" {
			loaded.Only = o.Deploy.Service
			loaded.Spec, err = plan.Only(loaded.Only, now.Spec(), loaded.Spec)
		}
		return loaded, blameOtherMeans(err, o, unloaded.Request)
	})
}

// inputOf gathers what the stack's past adds to the load. A generated secret is made once, whatever is unset.
func (s *Service) inputOf(ctx context.Context, asked *wire.UpgradeRequest, now *present, req *wire.StackRequest) (in manifest.Input, err error) {
	in.Kept = now.Spec().KeptVars()
	in.Earlier = manifest.Earlier{Given: &asked.StackRequest, Displaced: now.Current.Displaced, Tag: asked.Tag}
	if in.Tag != "" {
		if in.Retag, err = ownRepository(now.Spec()); err != nil {
			return in, err
		}
	}
	stored, err := s.secretsAt(ctx, now.kept.ID, now.kept.SecretsKey)
	// The store differs from the revision where a failed upgrade's hook set a value, which the data may by now need.
	for name, value := range stored {
		_, named := asked.Vars[name]
		if had, kept := in.Kept[name]; kept && had != value && !named && req.Secrets[name] == "" {
			in.Kept[name] = value
			if _, given := req.Vars[name]; given {
				req.Vars[name] = value
			}
		}
	}
	in.Generated = overlay(stored, in.Kept, false)
	maps.DeleteFunc(in.Kept, func(name, _ string) bool { return slices.Contains(asked.Unset, name) })
	return in, err
}
