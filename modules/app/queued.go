package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

// doPlan admits an order again, now that it has its stack, and gives its deployment the rest of its tree.
func (s *Service) doPlan(ctx context.Context, step *steps.Step, _ steps.None) error {
	if step.Grafted() {
		return nil
	}
	run := step.Run()
	o := Order{run: run.ID, stackID: run.SubjectID, holder: true, pulled: map[string]string{}}
	var sealed []byte
	if _, err := step.Saved(&sealed); err != nil {
		return err
	}
	encoded, err := s.Sealer.Open("order "+run.ID, sealed)
	if err = cmp.Or(err, json.Unmarshal(encoded, &o)); err != nil {
		return err
	}
	if o.Name = run.Subject; o.Deploy != nil && o.Deploy.Follow != "" {
		defer func(operator bool) {
			if operator && !o.Operator {
				step.Logf(ctx, "A member has changed the stack, or it takes a secret that no operator set, so it is held to the tenant's rules.")
			}
		}(o.Operator)
		if err := s.Follower.Fill(ctx, step, &o); err != nil {
			return err
		}
	}
	claim := s.images.claim()
	defer claim.release()
	for attempt := 1; ; attempt++ {
		o.nodes, o.picked = nil, false
		grafted, err := s.planOnce(ctx, step, &o, claim)
		if grafted && err == nil || err != nil && !o.outrun(err, attempt) && s.lostNode(ctx, &o) == "" {
			return err
		}
	}
}

// planOnce grafts the order's tree, or gets what its plan lacks.
func (s *Service) planOnce(ctx context.Context, step *steps.Step, o *Order, claim *imageClaim) (grafted bool, _ error) {
	p, err := s.prepare(ctx, o)
	if err != nil {
		return false, err
	}
	switch removed := claim.take(p.images()); {
	case removed != nil:
		select {
		case <-removed:
		case <-ctx.Done():
		}
		return false, context.Cause(ctx)
	case p.awaits != "":
		if err := step.Await(ctx, p.awaits); !errors.Is(err, steps.ErrGone) {
			o.nodes = nil // a cancel is not the node's doing
			return false, err
		}
		return false, nil
	case p.lacking == nil:
		if err := s.keepBundle(ctx, *o, p); err != nil {
			return false, err
		}
		run := p.describe(step.Run())
		run.Kind = o.Kind // a deploy may have become the other of the two while it waited
		return true, step.Graft(ctx, run, p.tree, p.commit)
	case slices.ContainsFunc(p.lacking.Missing(), func(ref string) bool { return o.pulled[ref] != "" }):
		return false, errs.PullFailed.Newf("an image was removed from the node just after it had been pulled")
	}
	return false, errs.MaskCoded(p.lacking.Fetch(ctx, step, o.pulled), spec.NewMasker(givenValues(o.Request.StackRequest, manifest.Input{})).Text)
}
