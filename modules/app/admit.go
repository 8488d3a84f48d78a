package app

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/docker/go-units"

	"shc/modules/bundle"
	"shc/modules/manifest"
	"shc/modules/node"
	"shc/modules/placement"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/quota"
	"shc/modules/repo"
	"shc/modules/runtime"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/wire"
)

// admission is an install that has passed every check that needs no lock. Nothing is stored yet.
type admission struct {
	*stack.Installed
	bundle  *bundle.Bundle
	timeout time.Duration
	// kept is the data record that was found, which is empty on a first install. record is the one to use.
	kept, record storage.Record
}

func (s *Service) admit(ctx context.Context, caller Caller, req wire.StackRequest) (*admission, error) {
	timeout, err := parseTimeout(req.Timeout)
	if err = cmp.Or(checkRequest(req), err); err != nil {
		return nil, err
	}
	files, app, err := s.resolve(ctx, caller.Scope, req)
	if err != nil {
		return nil, err
	}
	if req.Name, err = stackName(req, app); err != nil {
		return nil, err
	}
	if err := stack.RequireFree(s.DB.Read(ctx), caller.Scope, req.Name); err != nil {
		return nil, err
	}
	// Nothing is generated while the store that would keep it is away.
	if err := secret.Check(ctx, s.Secrets); err != nil {
		return nil, err
	}
	if req.Vars, err = s.withSecrets(ctx, caller.Scope, req); err != nil {
		return nil, err
	}
	return s.admitApp(ctx, caller, req, files, app, timeout)
}

func (s *Service) admitApp(ctx context.Context, caller Caller, req wire.StackRequest, files *bundle.Bundle, app *manifest.App, timeout time.Duration) (*admission, error) {
	set, err := s.standingOf(ctx, caller.Scope)
	if err != nil {
		return nil, err
	}
	kept, keptVars, err := s.keptData(ctx, caller.Scope, req.Name, app.Name)
	if err != nil {
		return nil, err
	}
	revision := stack.Revision{Request: req, Reinstall: kept.ID != "", Terms: stack.Terms{Grants: set.allowed.Grants, Caps: s.capsOf(set.quotas)}}
	st, err := s.load(caller.Scope, files, app, revision, keptVars)
	if err != nil {
		return nil, err
	}
	if err := placement.CheckPlatform(s.Nodes.Host(node.LocalName).Describe(), st.Platform); err != nil {
		return nil, err
	}
	if st.Storage, err = chooseStorage(req, st.Storage); err != nil {
		return nil, err
	}
	revision.Spec = st
	a := newAdmission(caller, revision, kept)
	a.bundle, a.timeout = files, timeout
	return a, s.admitToNode(ctx, caller, a, set)
}

func (s *Service) admitToNode(ctx context.Context, caller Caller, a *admission, set standing) error {
	data, err := s.dataOf(ctx, a.Stack)
	if err = cmp.Or(err, plan.CheckNesting(a.Name, data.Volumes, a.Spec())); err == nil && !caller.Operator {
		err = s.admitMember(ctx, a, set.allowed)
	}
	if err != nil {
		return errs.MaskCoded(err, a.Spec().Masker().Text)
	}
	if slices.ContainsFunc(set.quotas, func(q quota.Quota) bool { return q.Disk != nil }) {
		s.measureSoon(ctx)
	}
	return nil
}

func checkRequest(req wire.StackRequest) error {
	if req.Name != "" {
		if err := spec.CheckName("stack", req.Name); err != nil {
			return err
		}
	}
	switch {
	case (req.App == "") == (req.Bundle == ""):
		return errs.BadRequest.Newf("give either app or bundle")
	case req.Bundle != "" && req.Repo+req.Version != "":
		return errs.BadRequest.Newf("--repo and --version choose among the catalogue's apps, and do not go with a folder")
	case len(req.Folder) > 255 || strings.ContainsFunc(req.Folder, unicode.IsControl):
		return errs.BadRequest.Newf("%.60q is not a folder's name", req.Folder)
	case req.Runtime != "" && req.Runtime != runtime.Compose:
		return errs.Unsupported.Newf("this server has no runtime %.40q", req.Runtime).Hint("use --runtime %s", runtime.Compose)
	case slices.ContainsFunc(req.Nodes, func(name string) bool { return name != node.LocalName }):
		return errs.NotFound.Newf("the only node is %q, and --node names %.40q", node.LocalName, req.Nodes)
	}
	return nil
}

func (s *Service) resolve(ctx context.Context, scope spec.Scope, req wire.StackRequest) (*bundle.Bundle, *manifest.App, error) {
	if req.App != "" {
		entry, err := s.Catalogue.Resolve(ctx, scope, repo.Query{Name: req.App, Repo: req.Repo, Version: req.Version})
		return entry.Bundle, entry.App, err
	}
	files, err := s.Stacks.Bundle(ctx, scope, req.Bundle)
	if err != nil {
		return nil, nil, err
	}
	app, err := manifest.ReadApp(files, cmp.Or(req.Folder, req.Name))
	return files, app, err
}

func stackName(req wire.StackRequest, app *manifest.App) (string, error) {
	name := cmp.Or(req.Name, app.Name)
	if err := spec.CheckName("stack", name); err != nil {
		refusal := errs.From(err, errs.InvalidName)
		return "", refusal.Hint("name the stack with --stack; %s", refusal.Next)
	}
	return name, nil
}

func (s *Service) keptData(ctx context.Context, scope spec.Scope, name, app string) (storage.Record, map[string]string, error) {
	kept, err := storage.Find(s.DB.Read(ctx), scope, name)
	if err != nil || kept.ID == "" {
		return kept, nil, err
	}
	// The record may belong to an install that has just won the name.
	if err := cmp.Or(stack.RequireFree(s.DB.Read(ctx), scope, name), kept.CheckReusable(app)); err != nil {
		return kept, nil, err
	}
	values, err := s.secretsAt(ctx, kept.ID, kept.SecretsKey)
	return kept, values, err
}

func chooseStorage(req wire.StackRequest, hint spec.Storage) (spec.Storage, error) {
	provider, err := storage.ChooseProvider(req.StorageProvider, hint.Provider)
	if err != nil || req.Disk == "" {
		return spec.Storage{Provider: provider, Disk: min(hint.Disk, placement.MostBytes)}, err
	}
	disk, err := units.RAMInBytes(req.Disk)
	if err != nil || disk < 0 || disk > placement.MostBytes {
		return spec.Storage{}, errs.BadRequest.Newf("the disk %.40q is not a size such as 5GiB", req.Disk)
	}
	return spec.Storage{Provider: provider, Disk: disk}, nil
}

func newAdmission(caller Caller, revision stack.Revision, kept storage.Record) *admission {
	req, st, record := revision.Request, revision.Spec, kept
	record.Disk = max(st.Storage.Disk, kept.Disk) // until the install succeeds, its undo may need the old size back
	if kept.ID == "" {
		record = storage.Record{
			ID: spec.NewID(), Scope: caller.Scope, Name: req.Name, App: st.App, Node: node.LocalName,
			Provider: st.Storage.Provider, Disk: st.Storage.Disk, CreatedBy: caller.Actor,
		}
	}
	record.Grants = slices.Compact(slices.Sorted(slices.Values(slices.Concat(kept.Grants, st.Grants))))
	row := stack.Stack{
		ID: spec.NewID(), Scope: caller.Scope, Name: req.Name, Status: stack.Created, Revision: 1,
		App: st.App, Version: st.Version, Runtime: runtime.Compose, Summary: stack.Summarise(st),
		Node: record.Node, DataID: record.ID, Deployment: spec.NewID(), CreatedBy: caller.Actor,
	}
	return &admission{Installed: &stack.Installed{Stack: row, Current: revision}, kept: kept, record: record}
}
