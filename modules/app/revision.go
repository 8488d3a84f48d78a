package app

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"

	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/policy"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// admitRevision holds a revision of a stack that exists to its node, and a member's to the tenant's terms.
func (s *Service) admitRevision(ctx context.Context, o *Order, now *present, revision stack.Revision, otherCode bool) error {
	if err := s.suitNodes(ctx, now.Stack, revision, now.set); err != nil || o.Operator {
		return err
	}
	allowed := now.set.allowed
	approved := !otherCode && policy.OnlySettingsDiffer(now.Spec(), revision.Spec)
	if beyond := policy.Beyond(revision.Spec.Grants, allowed.Grants); len(beyond) > 0 && (!approved || len(revision.Request.Allow) == 0) {
		return errBeyondApproval(now.Name, beyond)
	}
	if err := now.requireTenantGrants(); err != nil && !approved {
		return err
	}
	return s.admitMember(ctx, now.Stack, now.Spec(), revision, allowed)
}

func errBeyondApproval(name string, grants []spec.Grant) error {
	return errs.GrantNeeded.Newf("stack %s has had grants that its tenant lacks, which cover only what the operator approved: %v", name, grants).
		Hint("a member may change the values of its environment, its replicas and its host names; ask the operator for the rest")
}

// prepareRevision plans the way from what the stack has to an admitted revision.
func (s *Service) prepareRevision(ctx context.Context, o *Order, now *present, revision stack.Revision, from source) (*prepared, error) {
	row := now.Stack
	row.Revision, revision.From = now.lastRevision()+1, now.goods[0]
	a := &admission{
		Installed: &stack.Installed{Stack: row, Current: revision, Previous: &now.good},
		bundle:    from.files, kept: now.kept, record: withRevision(now.kept, revision.Spec), hooked: !o.Request.SkipHooks && !o.Rollback.SkipHooks,
	}
	err := s.planCopies(ctx, o, a, now, from.images, now.set.quotas)
	if err == nil {
		err = s.planDNS(ctx, a)
	}
	if err == nil {
		a.links, err = s.Links.Plan(ctx, a.Installed, from.wiring, !a.hooked)
	}
	if err == nil {
		err = s.planRestore(ctx, o, a, now, from.wiring)
	}
	if err != nil {
		return nil, errs.MaskCoded(err, a.Masker().Text)
	}
	if len(from.images.Missing()) == 0 && o.Restore == nil && changesNothing(a, now) {
		if o.Moves && !o.holder {
			return nil, errNothingToMove
		}
		return s.preparingNothing(o, a, now), nil
	}
	p := s.preparing(o, a, s.upgradeTree(o, a, now))
	if add := p.store; now.learnt { // so that a rollback finds the very images
		p.store = func(tx *gorm.DB) error {
			good := stack.Installed{Stack: now.Stack, Current: now.good}
			good.Revision = now.goods[0]
			return cmp.Or(s.Stacks.Reseal(tx, &good), add(tx))
		}
	}
	if len(from.images.Missing()) > 0 {
		p.lacking = from.images
	}
	return p, nil
}

// changesNothing reports whether the stack runs, and the revision would be its present one over again.
func changesNothing(a *admission, now *present) bool {
	if now.Status != stack.Running || !a.links.IsZero() || !slices.Equal(a.Current.Nodes, now.good.Nodes) || slices.ContainsFunc(a.moves(), func(m plan.Move) bool { return !m.Idle() }) {
		return false
	}
	substance := func(r stack.Revision) []byte {
		st, req := *r.Spec, r.Request
		req.SecretVars = nil // the spec shows which are secret
		st.Notes, req.Version, req.Repo, req.App, req.Bundle = nil, "", "", "", ""
		packed, _ := spec.Pack(stack.Revision{Spec: &st, Request: req, Bundle: r.Bundle, Declared: r.Declared, Terms: stack.Terms{Caps: r.Terms.Caps, Images: r.Terms.Images}}) // plain data always encodes
		return packed
	}
	return bytes.Equal(substance(a.Current), substance(now.good))
}

func (s *Service) preparingNothing(o *Order, a *admission, now *present) *prepared {
	a.hooked = false
	return &prepared{
		row: now.Stack, admitted: a, idle: true, facts: now.good.Facts(),
		tree: s.nothingToDo(o, a.dns.Create, a.dnsMove, s.awaitUnhealthy(o, a)),
		show: func(ctx context.Context) (wire.Plan, error) { return s.showRevision(ctx, a) },
	}
}

func (s *Service) nothingToDo(o *Order, beside ...steps.Node) steps.Node {
	return steps.Sequence(o.Kind+" "+o.Name, append([]steps.Node{s.settle("change the stack", steps.None{}).Skipped("it is already as asked")}, beside...)...)
}
