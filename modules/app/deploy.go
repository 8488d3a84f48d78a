package app

import (
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"

	"shc/modules/ingress"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// Deploy makes an order an install or an upgrade, as its turn finds the stack. Its JSON is a stored format.
type Deploy struct {
	Replace bool   `json:"replace,omitempty"`
	Service string `json:"service,omitempty"`
	// Follow is the id of what the stack follows. The order gets its request from there, when its turn comes.
	Follow string `json:"follow,omitempty"`
	// Refresh keeps all that the stack has, and declares nothing.
	Refresh bool `json:"refresh,omitempty"`
}

// Follower knows what stacks follow.
type Follower interface {
	// Fill gives an order that has a Follow its request.
	Fill(context.Context, *steps.Step, *Order) error
	// Forget ends what an uninstalled stack followed.
	Forget(tx *gorm.DB, scope spec.Scope, name string) error
}

// DeployOf returns the order for a request.
func DeployOf(caller Caller, name string, req wire.DeployRequest) Order {
	req.Name = cmp.Or(req.Name, name)
	return Order{
		Caller: caller, Kind: KindUpgrade, Name: name, Timeout: req.Timeout, Expected: req.ExpectedRevision,
		Request: wire.UpgradeRequest{StackRequest: req.StackRequest, Pull: req.Pull}, Deploy: &Deploy{Replace: req.Replace, Service: req.Service},
	}
}

func (o *Order) declares() bool { return o.Deploy != nil && !o.Deploy.Refresh }

// steer gives a deploy its kind. It returns one that waits, if that cannot be planned yet.
func (s *Service) steer(ctx context.Context, o *Order) (*prepared, error) {
	req, unfilled := &o.Request, o.Deploy.Follow != "" && !o.holder
	if err := spec.CheckName("stack", o.Name); err != nil {
		return nil, err
	} else if o.declares() && !unfilled && (req.App+req.Bundle == "" || req.Name != o.Name) {
		return nil, errs.BadRequest.Newf("a deploy needs app or bundle, and no name but that of its path")
	}
	row, err := s.Stacks.Find(ctx, o.Scope, o.Name)
	if o.Kind = KindUpgrade; !errs.Is(err, errs.StackNotFound) {
		if err == nil && unfilled {
			return &prepared{row: row, waits: true}, nil
		}
		return nil, err
	}
	switch o.Kind = KindInstall; {
	case unfilled:
	case o.Deploy.Refresh || o.Deploy.Service != "":
		return nil, errs.From(err, errs.StackNotFound).Hint("deploy the whole stack first")
	case o.Expected > 0:
		return nil, errs.OtherRevision.Newf("there is no stack %s, and revision %d was expected", o.Name, o.Expected).Hint("expect none, to install it")
	}
	if o.holder {
		return nil, nil
	}
	// An install that is still building has no row yet, and the next deploy must queue behind it.
	first, found, err := steps.LastChange(s.DB.Read(ctx), o.Tenant, o.Environment, o.Name, true)
	if found || unfilled {
		return &prepared{row: stack.Stack{ID: cmp.Or(first.SubjectID, spec.NewID()), Name: o.Name}, waits: true}, err
	}
	return nil, err
}

// review gives a deploy its own plan, and refuses one that has conflicts or lacks leave to replace.
func (s *Service) review(ctx context.Context, o *Order, p *prepared) error {
	a := p.admitted
	shown, err := p.show(ctx)
	if err != nil {
		return err
	}
	clashes, err := ingress.Clashes(s.DB.Read(ctx), a.Installed)
	for _, name := range a.Current.Nodes {
		if err == nil {
			var there []wire.Change
			there, err = s.Runtime.Clashes(ctx, a.On(name))
			clashes = append(clashes, there...)
		}
	}
	var before *spec.Stack
	if a.Previous != nil {
		before = a.Previous.Spec
	}
	shown.Changes = plan.AsDeploy(shown.Changes, before, a.Spec(), a.moves())
	for i, change := range shown.Changes {
		if at := slices.IndexFunc(clashes, func(c wire.Change) bool {
			return c.Resource == change.Resource && c.Name == change.Key() && change.Op != "delete"
		}); at >= 0 {
			change.Op, change.Cause = wire.OpConflict, clashes[at].Cause
		}
		shown.Changes[i].Op, shown.Changes[i].Cause = change.Op, a.Masker().Text(change.Cause)
	}
	if err == nil && p.idle && o.dry {
		var last steps.Run
		last, _, err = steps.LastChange(s.DB.Read(ctx), o.Tenant, o.Environment, o.Name, false)
		shown.Unchanged = last.Error == nil && len(a.unhealthy()) == 0
	}
	p.show = func(context.Context) (wire.Plan, error) { return shown, nil }
	switch refusal := shown.Refusal(o.Deploy.Replace); {
	case err != nil:
		return err
	case refusal != nil && !o.dry:
		return refusal
	case len(shown.Having(wire.OpConflict)) > 0: // the reservation would only repeat the first
		p.reserve = nil
	}
	return nil
}

func (a *admission) unhealthy() (services []string) {
	for _, c := range a.copies {
		for _, seen := range c.seen {
			if seen.Unhealthy {
				services = union(services, []string{seen.Service})
			}
		}
	}
	return services
}

// awaitUnhealthy keeps a deploy that changes nothing from calling a sick stack well.
func (s *Service) awaitUnhealthy(o *Order, a *admission) steps.Node {
	if o.Deploy == nil || len(a.unhealthy()) == 0 {
		return steps.Node{}
	}
	return a.onEach("wait for the unhealthy services", func(_ copyPlan, one *stack.Installed) steps.Node {
		return s.Runtime.Resume("wait for the unhealthy services", one.Spec(), a.unhealthy())
	})
}
