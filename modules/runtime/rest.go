package runtime

import (
	"context"
	"slices"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

const kindRest = "service.rest"

// passedOver are the replicas that a rest found ended or pruned, and that must not run again. Its JSON is a stored format.
type passedOver struct {
	Node     string `json:"node"`
	Service  string `json:"service"`
	Replicas []int  `json:"replicas"`
}

// Rest stops a copy for a while. Resume ends that, and so does its undo.
func (r *Runtime) Rest(st *spec.Stack) steps.Node { return stopAll(r.rest, st) }

// doRest is not cancelled: the engine would finish the stop anyway, perhaps after the undo had found the service running.
func (r *Runtime) doRest(ctx context.Context, s *steps.Step, t Target, o serviceOptions) error {
	ctx = steps.Uncancelled(ctx)
	if service := t.service(o.Service); o.Only == nil && t.Spec().MayFinish(service) { // a step that names its replicas was stored by a build that chose them as it planned
		if err := passOverEnded(ctx, s, t, service); err != nil {
			return err
		}
	}
	return r.applyToOthers(ctx, s, t, o, Stopped)
}

// passOverEnded looks only once, since to a repeated step all that it has stopped would seem to have ended.
func passOverEnded(ctx context.Context, s *steps.Step, t Target, service spec.Service) error {
	if looked, err := s.Saved(new(passedOver)); err != nil || looked {
		return err
	}
	replicas, err := t.driver.Observe(ctx, t, t.owner(spec.LabelService, service.Name))
	if err != nil {
		return err
	}
	return s.Save(passedOver{t.Node, service.Name, slices.DeleteFunc(spec.UpTo(service.Replicas), func(number int) bool {
		c := t.Current.Layout.Container(service.Name, number)
		return slices.ContainsFunc(replicas, func(r Replica) bool { return r.container() == c && r.State != "exited" })
	})})
}

// undoRest falls short if the service does not start: retrying that would lock the stack for ever.
func (r *Runtime) undoRest(ctx context.Context, s *steps.Step, t Target, o serviceOptions) error {
	if s.Cut() { // if a killed server's stop is still under way, a start would do nothing
		if err := r.doRest(ctx, s, t, o); err != nil {
			return err
		}
	}
	err := r.doResume(ctx, s, t, o)
	if errs.Is(err, errs.StackFailed) {
		return steps.FallShort(err)
	}
	return err
}

func (r *Runtime) doResume(ctx context.Context, s *steps.Step, t Target, o serviceOptions) error {
	return r.applyToOthers(ctx, s, t, o, Running)
}

// applyToOthers leaves out the replicas that were passed over.
func (r *Runtime) applyToOthers(ctx context.Context, s *steps.Step, t Target, o serviceOptions, state State) (err error) {
	if o.Only, err = notPassedOver(s, t, o.Service, o.Only); err != nil || len(o.Only) == 0 {
		return err
	}
	return r.applying(state)(ctx, s, t, o)
}

// notPassedOver returns those of the replicas, or without any of all, that no rest of the deployment has passed over.
func notPassedOver(s *steps.Step, t Target, service string, only []int) ([]int, error) {
	replicas := slices.Clone(Want{Only: only}.replicas(t.service(service)))
	rests, err := s.SavedBy[passedOver](kindRest)
	for _, rest := range rests {
		if rest.Node == t.Node && rest.Service == service {
			replicas = slices.DeleteFunc(replicas, func(number int) bool { return slices.Contains(rest.Replicas, number) })
		}
	}
	return replicas, err
}
