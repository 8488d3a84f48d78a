package runtime

import (
	"context"
	"slices"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

const kindNoteEnded = "service.note-ended"

// passedOver has the replicas of each service that had ended or been pruned before a rest, and must not run again. Its JSON is a stored format.
type passedOver struct {
	Node     string           `json:"node"`
	Replicas map[string][]int `json:"replicas"`
}

// Rest stops a copy for a while. Resume ends that, and so does its undo.
func (r *Runtime) Rest(st *spec.Stack) steps.Node {
	if !slices.ContainsFunc(st.Services, st.MayFinish) {
		return stopAll(r.rest, st)
	}
	return steps.Sequence("stop the stack", r.noteEnded("see what has ended", steps.None{}), stopAll(r.rest, st))
}

// doNoteEnded comes before any stop, since a service may end only because another has stopped.
func doNoteEnded(ctx context.Context, s *steps.Step, t Target, _ steps.None) error {
	replicas, err := t.driver.Observe(ctx, t, t.owner())
	if err != nil {
		return err
	}
	ended := passedOver{t.Node, map[string][]int{}}
	for _, service := range t.Spec().Services {
		for _, number := range spec.UpTo(service.Replicas) {
			c := t.Current.Layout.Container(service.Name, number)
			if t.Spec().MayFinish(service) && !slices.ContainsFunc(replicas, func(r Replica) bool { return r.container() == c && r.State != "exited" }) {
				ended.Replicas[service.Name] = append(ended.Replicas[service.Name], number)
			}
		}
	}
	return s.Save(ended)
}

// doRest is not cancelled: the engine would finish the stop anyway, perhaps after the undo had found the service running.
func (r *Runtime) doRest(ctx context.Context, s *steps.Step, t Target, o serviceOptions) error {
	return r.applyToOthers(steps.Uncancelled(ctx), s, t, o, Stopped)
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
	rests, err := s.SavedBy[passedOver](kindNoteEnded)
	for _, rest := range rests {
		if rest.Node == t.Node {
			replicas = slices.DeleteFunc(replicas, func(number int) bool { return slices.Contains(rest.Replicas[service], number) })
		}
	}
	return replicas, err
}
