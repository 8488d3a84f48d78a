package app

import (
	"cmp"
	"context"

	"gorm.io/gorm"

	"shc/modules/ingress"
	"shc/modules/integration"
	"shc/modules/manifest"
	"shc/modules/node"
	"shc/modules/placement"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/quota"
	"shc/modules/runtime"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/tenant"
	"shc/modules/wire"
)

func (s *Service) prepareInstall(ctx context.Context, o *Order) (*prepared, error) {
	req := o.Request.StackRequest
	if err := checkRequest(req); err != nil {
		return nil, err
	}
	from, err := s.resolve(ctx, o, req, cmp.Or(req.Folder, req.Name))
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
	if req.Vars, err = s.withSecrets(ctx, o.Scope, req); err != nil {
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
	if err == nil && !o.Operator { // before the load, whose errors could quote the kept secrets
		err = requireDataGrants(kept, set.allowed)
	}
	if err != nil {
		return nil, err
	}
	row := stack.Stack{
		ID: cmp.Or(o.stackID, spec.NewID()), Scope: o.Scope, Name: req.Name, Status: stack.Created, Revision: 1, LastRevision: 1, App: from.app.Name,
		Runtime: runtime.Compose, Node: cmp.Or(kept.Node, node.LocalName), DataID: cmp.Or(kept.ID, spec.NewID()), Deployment: o.run, CreatedBy: o.Actor,
	}
	from.images = s.pinner(row, o, set.allowed)
	if from.wiring, err = s.Links.Resolve(ctx, integration.Request{Consumer: row, Plugs: from.app.Plugs(), Integrate: req.Integrate}); err != nil {
		return nil, err
	}
	req.Integrate = nil // the links say it better
	revision := stack.Revision{Request: req, Bundle: from.files.Digest(), Reinstall: kept.ID != "", ByMember: !o.Operator, Terms: s.termsOf(set)}
	revision, err = s.load(ctx, row, from, revision, manifest.Input{Kept: keptVars})
	if len(from.images.Missing()) > 0 && (err == nil || errs.Is(err, errs.InvalidRoute)) { // a port depends on them
		return &prepared{row: row, lacking: from.images}, nil
	} else if err != nil {
		return nil, err
	}
	a := &admission{Installed: &stack.Installed{Stack: row, Current: revision}, bundle: from.files, kept: kept}
	if err := s.completeInstall(ctx, o, a, set, from); err != nil {
		return nil, errs.MaskCoded(err, a.Masker().Text)
	}
	p := s.preparing(o, a, s.installTree(a))
	p.noRollback = req.NoRollback
	return p, nil
}

func (s *Service) completeInstall(ctx context.Context, o *Order, a *admission, set standing, from source) error {
	st := a.Spec()
	err := s.suitNode(ctx, a.Stack, a.Current, set)
	if err == nil && !o.Operator {
		err = s.admitMember(ctx, a.Stack, &spec.Stack{}, st, set.allowed)
	}
	if err == nil {
		a.Current.Terms.Images, err = from.images.PinAll(ctx, st)
	}
	if err == nil {
		a.links, err = s.Links.Plan(ctx, a.Installed, from.wiring, false)
	}
	if err != nil {
		return err
	}
	if a.record = a.kept; a.kept.ID == "" {
		a.record = storage.Record{ID: a.DataID, Scope: a.Scope, Name: a.Name, App: st.App, Node: a.Node, Provider: st.Storage.Provider, CreatedBy: o.Actor}
	}
	a.record, a.Version, a.Summary = withRevision(a.record, st), st.Version, a.Current.Summary()
	a.rollout = plan.Plan(plan.Input{Before: plan.Side{Stack: &spec.Stack{}}, After: sideOf(a.Current)})
	a.Current.Layout, a.growth = a.rollout.Layout, placement.CostOf(st)
	a.held = quota.ReservationOf(a.Scope, a.ID, a.Node, st).Plus(a.growth.Times(-1))
	a.dns, err = s.Zones.Steps(ctx, a.Stack, st.Hosts())
	return err
}

// preparing describes the deployment of a new revision.
func (s *Service) preparing(o *Order, a *admission, tree steps.Node) *prepared {
	return &prepared{
		row: a.Stack, tree: tree, facts: a.Current.Facts(), bundle: a.bundle,
		reserve: func(tx *gorm.DB) error { return errs.MaskCoded(s.reserve(tx, a), a.Masker().Text) },
		store: func(tx *gorm.DB) error {
			if allow := o.Request.Allow; len(allow) > 0 {
				if err := o.Record(tx, errs.GrantsGiven, a.Name, allow...); err != nil {
					return err
				}
			}
			return s.Stacks.AddRevision(tx, a.Installed, o.Actor)
		},
		show: func(ctx context.Context) (wire.Plan, error) { return s.showRevision(ctx, a) },
	}
}

// reserve takes the name, quota, the data record, room on the node, host names, ports and logins: all or none.
func (s *Service) reserve(tx *gorm.DB, a *admission) error {
	if err := tenant.Lock(tx, a.Scope); err != nil {
		return err
	}
	if err := node.Lock(tx, a.Node); err != nil {
		return err
	}
	if a.Previous == nil {
		if err := stack.RequireFree(tx, a.Scope, a.Name); err != nil {
			return err
		}
	}
	if err := s.checkQuotas(tx, a); err != nil {
		return err
	}
	if err := storage.Claim(tx, a.kept, a.record); err != nil {
		return err
	}
	if a.Previous == nil {
		if err := stack.Insert(tx, a.Stack); err != nil {
			return err
		}
	}
	more := a.growth.Plus(a.rollout.Extra)
	if err := quota.Reserve(tx, s.Nodes.Host(a.Node).Describe(), a.held.Plus(more), more); err != nil {
		return err
	}
	if err := ingress.Reserve(tx, a.Installed); err != nil {
		return err
	}
	return a.links.Reserve(tx, KindUninstall, KindDown)
}
