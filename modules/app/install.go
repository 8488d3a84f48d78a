package app

import (
	"cmp"
	"context"
	"errors"

	"shc/modules/integration"
	"shc/modules/manifest"
	"shc/modules/node"
	"shc/modules/platform/errs"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/wire"
)

func (s *Service) prepareInstall(ctx context.Context, o *Order) (*prepared, error) {
	req := o.Request.StackRequest
	if err := checkRequest(req); err != nil {
		return nil, err
	}
	unnamed, err := s.unnamedApp(ctx, o)
	if err != nil {
		return nil, err
	}
	from, err := s.resolveApp(ctx, o, req, unnamed)
	if err != nil {
		return nil, err
	}
	if parent := from.app.Extends; parent != "" { // a VApp has no stack of its own
		o.Kind, o.Name, o.Adds = KindUpgrade, cmp.Or(req.Name, parent), true
		return nil, nil
	}
	if req.Name, err = stackName(req, from.app); err != nil {
		return nil, err
	}
	if err := stack.RequireFree(s.DB.Read(ctx), o.Scope, req.Name); err != nil {
		return nil, err
	}
	// Nothing is generated while the store that would keep it is away.
	if err := secret.Check(ctx, s.Secrets); err != nil {
		return nil, err
	}
	if req.Vars, err = s.withSecrets(ctx, o, req); err != nil {
		return nil, err
	}
	return s.admitInstall(ctx, o, req, from)
}

func (s *Service) admitInstall(ctx context.Context, o *Order, req wire.StackRequest, from source) (*prepared, error) {
	set, err := s.standingOf(ctx, o.Scope)
	if err != nil {
		return nil, err
	}
	kept, keptVars, err := s.keptData(ctx, o.Scope, req.Name, from.app.Name)
	if o.saved != nil {
		keptVars = o.saved.Secrets
	}
	o.Distrust(keptVars[memberEntry] != "")
	if err == nil && !o.Operator { // before the load, whose errors could quote the kept secrets
		err = requireDataGrants(kept, set.allowed)
	}
	if err != nil {
		return nil, err
	}
	row, err := s.newRow(o, req, from.app.Name, kept)
	if o.stackID = row.ID; err != nil {
		return nil, err
	}
	o.Name, from.images = row.Name, s.pinner(row, o, set)
	if from.wiring, err = s.resolveLinks(ctx, o, integration.Request{Consumer: row, Plugs: from.app.Plugs(), Integrate: req.Integrate}); err != nil {
		return nil, err
	}
	asked := stack.Revision{Request: req, Bundle: from.files.Digest(), Reinstall: kept.ID != "", ByMember: !o.Operator, Terms: s.termsOf(set)}
	if asked.Request.Integrate = nil; o.declares() { // the links say it better
		asked.Declared = asked.Declared.Adding(req)
	}
	asked.Unset = undeclared(keptVars, asked.Declared)
	o.inherit(&asked, from)
	revision, err := s.loadSited(ctx, siting{order: o, row: row, kept: kept}, from.images, func(row stack.Stack) (stack.Revision, error) {
		return s.load(ctx, row, from, asked, manifest.Input{Kept: without(keptVars, append(asked.Unset, declaredEntry, memberEntry)), Generated: keptVars})
	})
	if errors.Is(err, errPortUnknown) {
		return &prepared{row: row, lacking: from.images}, s.admitImports(ctx, o, row, revision)
	} else if err != nil {
		return nil, err
	}
	a := &admission{Installed: &stack.Installed{Stack: row, Current: revision}, bundle: from.files, kept: kept, hooked: !o.Request.SkipHooks}
	if err := s.completeInstall(ctx, o, a, set, from); err != nil {
		return nil, errs.MaskCoded(err, a.Masker().Text)
	}
	p := s.preparing(o, a, s.installTree(o.Kind, a))
	// A build comes before any step of the tree, and on Swarm an image's volumes decide where its service may go.
	if p.noRollback = req.NoRollback; from.images.Builds() || a.OnSwarm() && len(from.images.Missing()) > 0 {
		p.lacking = from.images
	}
	return p, nil
}

func (s *Service) newRow(o *Order, req wire.StackRequest, app string, kept storage.Record) (row stack.Stack, err error) {
	row = stack.Stack{
		ID: cmp.Or(o.stackID, spec.NewID()), Scope: o.Scope, Name: req.Name, Status: stack.Created, Revision: 1, LastRevision: 1, App: app,
		Runtime: cmp.Or(req.Runtime, spec.Compose), Node: node.LocalName, DataID: cmp.Or(kept.ID, spec.NewID()), Deployment: o.run, CreatedBy: o.Actor,
	}
	if !row.OnSwarm() {
		row.Node, err = s.firstGuess(req.Nodes, node.LocalName)
	}
	return row, err
}

func (s *Service) completeInstall(ctx context.Context, o *Order, a *admission, set standing, from source) error {
	st := a.Spec()
	err := s.suitNodes(ctx, a.Stack, a.Current, set)
	if err == nil && !o.Operator {
		err = s.admitMember(ctx, a.Stack, &spec.Stack{}, a.Current, set.allowed)
	}
	if err == nil {
		err = s.planCopies(ctx, o, a, nil, from.images, set.quotas)
	}
	if err == nil {
		err = s.admitImports(ctx, o, a.Stack, a.Current)
	}
	if err == nil {
		a.links, err = s.Links.Plan(ctx, a.Installed, from.wiring, false)
	}
	if err == nil {
		err = s.planRestore(ctx, o, a, nil, from.wiring)
	}
	if err != nil {
		return err
	}
	if a.record = a.kept; a.kept.ID == "" {
		a.record = storage.Record{ID: a.DataID, Scope: a.Scope, Name: a.Name, App: st.App, Node: a.Node, CreatedBy: o.Actor}
	}
	a.record, a.Version, a.Summary = withRevision(a.record, st), st.Version, a.Current.Summary()
	return s.planDNS(ctx, a)
}
