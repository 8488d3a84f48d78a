package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
)

// errShutdown leaves a step as it is, for the next server to take up.
var errShutdown = errors.New("the server is stopping")

// failure names the step that failed by itself, as opposed to those cancelled around it.
type failure struct {
	label string
	cause *errs.Error
}

func (f *failure) Error() string { return f.label + " failed" }
func (f *failure) Unwrap() error { return f.cause }

// walk runs a step, or after a restart picks it up where it was.
func (s *Step) walk(ctx context.Context) error {
	state := s.current()
	switch state.Status {
	case Succeeded, Skipped:
		return nil
	case Failed:
		return s.storedFailure()
	case Cancelled:
		return state.Error
	case Queued, Pending, Running:
	}
	if s.node.SkipReason != "" {
		s.abandon(Skipped, s.node.SkipReason, nil)
		return nil
	}
	if ctx.Err() != nil {
		return s.finish(ctx, nil, context.Cause(ctx))
	}
	if !s.node.IsBlock() { // before it begins, so that a place that was never reached has nothing to undo
		if err := s.Await(ctx, s.node.Place); err != nil {
			return s.finish(ctx, nil, s.unlessMoot(err))
		}
		s.stopPending()
	}
	if s.node.Turn != "" {
		leave, err := s.takeTurn(ctx)
		if err != nil {
			return s.finish(ctx, nil, err)
		}
		defer leave()
	}
	deadline := s.begin()
	var timedOut error
	if deadline != nil {
		timedOut = errs.TimedOut.Newf("%s did not finish within %s", s.node.Label, s.node.Timeout)
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, *deadline, timedOut)
		defer cancel()
	}
	if s.node.IsBlock() {
		return s.finish(ctx, timedOut, s.walkBlock(ctx))
	}
	return s.finish(ctx, timedOut, s.act(ctx, state.Status == Running))
}

func (s *Step) takeTurn(ctx context.Context) (leave func(), err error) {
	if s.turn != nil {
		return s.turn.Leave, nil
	}
	s.Report(Progress{Text: "waiting for its turn at " + s.node.Turn})
	defer s.update(func(st *State) { st.Progress = nil })
	return s.run.engine.turns.Enter(ctx, s.node.Turn)
}

func (s *Step) storedFailure() error {
	state := s.current()
	if state.Error != nil {
		return &failure{s.node.Label, state.Error}
	}
	for _, child := range s.children {
		if child.current().Status == Failed {
			return child.storedFailure()
		}
	}
	return &failure{s.node.Label, errs.StepFailed.Newf("%s", state.Reason)}
}

func (s *Step) begin() (deadline *time.Time) {
	s.update(func(st *State) {
		if st.Status == Pending {
			now := db.Now()
			st.Status, st.StartedAt = Running, &now
			if s.node.Timeout > 0 {
				st.Deadline = new(now.Add(s.node.Timeout))
			}
		}
		if st.Order == 0 && !s.node.IsBlock() {
			s.run.started++
			st.Order = s.run.started
		}
		deadline = st.Deadline
	})
	return deadline
}

func (s *Step) act(ctx context.Context, resumed bool) error {
	k, known := s.run.engine.kinds[s.node.Kind]
	switch {
	case !known:
		return fmt.Errorf("this server knows no step of kind %q", s.node.Kind)
	case resumed && k.once:
		return OutcomeUnknown(s)
	}
	// The start is durable before the effect, so that no effect escapes the clean-up.
	if k.do != nil {
		if err := s.run.flush(); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err := s.during(ctx, Doing, k.do)
	for errors.Is(err, ErrAway) && s.node.Place != "" && !s.run.inline {
		if err := s.Await(ctx, s.node.Place); err != nil {
			return s.unlessMoot(err)
		} else if k.once {
			return OutcomeUnknown(s)
		}
		err = s.during(ctx, Doing, k.do)
	}
	return err
}

// unlessMoot lets a run that has succeeded leave a place that is gone untidied.
func (s *Step) unlessMoot(err error) error {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	if errors.Is(err, ErrGone) && s.run.decided {
		return nil
	}
	return err
}

// OutcomeUnknown is the error of a step that may have had its effect, and must not have it twice.
func OutcomeUnknown(s *Step) error {
	return errs.OutcomeUnknown.Newf("the server stopped, or lost its node, during %s, so its outcome is unknown", s.node.Label).
		Hint("check what it left behind, then deploy again")
}

// guarded calls a handler, through the interceptor if there is one, and turns a panic into an error.
func (s *Step) guarded(ctx context.Context, direction Direction, h handler) (err error) {
	e := s.run.engine
	defer func() {
		if cause := recover(); cause != nil {
			e.log.Error("a step panicked", "deployment", s.run.row.ID, "step", s.node.Label, "panic", cause, "trace", string(debug.Stack()))
			err = errs.Internal.Newf("%s panicked: %v", s.node.Label, cause)
		}
	}()
	call := func() error {
		if h == nil {
			return nil
		}
		return h(ctx, s)
	}
	if e.intercept == nil || s.run.inline || direction == salvaging {
		return call()
	}
	return e.intercept(ctx, s, direction, call)
}

// finish records how the step ended. timedOut is the cause that its own deadline would give ctx.
func (s *Step) finish(ctx context.Context, timedOut, err error) error {
	cause := context.Cause(ctx)
	inner, failedInside := errors.AsType[*failure](err)
	switch {
	case err == nil:
		s.settle(Succeeded, "", nil)
		return nil
	case s.run.engine.stopped():
		return errShutdown
	case cause != nil && errors.Is(cause, timedOut):
		return s.timeOut(ctx, cause, err)
	case failedInside && s.node.IsBlock() && !errors.Is(cause, inner):
		s.settle(Failed, inner.Error(), nil)
		return inner
	case cause != nil:
		s.cancel(cause)
		return cause
	}
	return s.fail(ctx, errs.From(err, errs.StepFailed))
}

// timeOut prefers an action's own account of what it was waiting for.
func (s *Step) timeOut(ctx context.Context, cause, err error) error {
	if own, ok := errors.AsType[*errs.Error](err); ok && !s.node.IsBlock() {
		return s.fail(ctx, own)
	}
	return s.fail(ctx, errs.From(cause, errs.TimedOut))
}

func (s *Step) fail(ctx context.Context, err *errs.Error) error {
	err = err.Masked(s.run.engine.mask(context.WithoutCancel(ctx), s))
	s.settle(Failed, "", err)
	return &failure{s.node.Label, err}
}

func (s *Step) cancel(cause error) {
	coded := errs.From(cause, errs.Cancelled)
	if sibling, ok := errors.AsType[*failure](cause); ok {
		coded = errs.Cancelled.Newf("%s", sibling.Error())
	}
	s.abandon(Cancelled, coded.Message, coded)
}

func (s *Step) settle(status Status, reason string, err *errs.Error) {
	s.update(func(st *State) { st.Status, st.Reason, st.Error, st.FinishedAt = status, reason, err, new(db.Now()) })
}

// abandon ends the step, and whatever is unfinished inside it, without running anything.
func (s *Step) abandon(status Status, reason string, err *errs.Error) {
	for _, child := range s.children {
		child.abandon(status, reason, err)
	}
	s.stopPending()
	s.update(func(st *State) {
		if st.Status == Running {
			st.FinishedAt = new(db.Now())
		}
		if st.Status == Pending || st.Status == Running {
			st.Status, st.Reason, st.Error = status, reason, err
		}
	})
}

// skipAfter ends a step that will not run because of err.
func (s *Step) skipAfter(ctx context.Context, err error) {
	_, failed := errors.AsType[*failure](err)
	switch {
	case s.run.engine.stopped():
	case failed:
		s.abandon(Skipped, err.Error(), nil)
	default:
		s.cancel(cmp.Or(context.Cause(ctx), err))
	}
}

func (s *Step) walkBlock(ctx context.Context) error {
	switch s.node.Kind {
	case kindParallel:
		return s.walkTogether(func(child *Step) error { return child.walk(ctx) })
	case kindGraph:
		return s.walkGraph(ctx)
	case kindTry:
		return s.walkTry(ctx)
	}
	return s.walkInOrder(ctx) // a DAG's children were put in order when it was planted
}

func (s *Step) walkInOrder(ctx context.Context) error {
	for i := 0; i < len(s.children); i++ { // a graft adds to them
		if s.children[i].node.Kind == kindTidy {
			continue
		}
		if err := s.children[i].walk(ctx); err != nil {
			for _, later := range s.children[i+1:] {
				later.skipAfter(ctx, err)
			}
			return err
		}
	}
	return nil
}

// walkTogether waits for every child, and prefers a failure to the cancellations that it caused.
func (s *Step) walkTogether(walk func(*Step) error) error {
	results := make([]error, len(s.children))
	var group sync.WaitGroup
	for i, child := range s.children {
		group.Go(func() { results[i] = walk(child) })
	}
	group.Wait()
	for i, child := range s.children {
		if child.current().Status == Failed {
			return results[i]
		}
	}
	return cmp.Or(results...)
}

func (s *Step) walkGraph(ctx context.Context) error {
	for _, child := range s.children {
		if child.current().Status == Failed { // before a restart
			err := child.storedFailure()
			s.abandonChildren(err)
			return err
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ended, byKey := map[*Step]chan struct{}{}, map[string]*Step{}
	for _, child := range s.children {
		ended[child], byKey[child.node.Key] = make(chan struct{}), child
	}
	return s.walkTogether(func(child *Step) error {
		defer close(ended[child])
		for _, key := range child.node.Needs {
			<-ended[byKey[key]]
		}
		if cause := context.Cause(ctx); cause != nil && child.current().Status == Pending {
			child.skipAfter(ctx, cause)
			return cause
		}
		err := child.walk(ctx)
		if err != nil {
			cancel(err)
		}
		return err
	})
}

func (s *Step) abandonChildren(cause error) {
	for _, child := range s.children {
		child.cancel(cause)
	}
}

func (s *Step) walkTry(ctx context.Context) error {
	var tried, last error
	for _, child := range s.children {
		switch {
		case child.node.Phase == phaseTry:
			tried = child.walk(ctx)
		case child.node.Phase == phaseFinally:
			last = child.walk(ctx)
		case tried == nil:
			child.abandon(Skipped, "try succeeded", nil)
		default:
			_ = child.walk(ctx) // catch reacts to the failure; the block has failed either way
		}
	}
	return cmp.Or(tried, last)
}
