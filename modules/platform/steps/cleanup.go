package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
)

const (
	undoTimeout    = 15 * time.Minute
	salvageTimeout = 30 * time.Second
	firstRetry     = time.Second
	slowestRetry   = 5 * time.Minute
)

// drive takes a run to its end, or as far as it gets before shutdown.
func (r *activeRun) drive(ctx context.Context) {
	done := make(chan struct{})
	defer close(done)
	go r.flushUntil(done)

	var err error
	// The one clean-up, whatever went wrong.
	defer func() {
		if cause := recover(); cause != nil {
			err = errs.Internal.Newf("the step engine panicked: %v", cause)
		}
		if !r.engine.stopped() {
			r.conclude(err)
		}
	}()
	if r.failure() == nil {
		err = r.root.walk(ctx)
	}
}

func (r *activeRun) failure() *errs.Error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.row.Error
}

// decide fixes the run's error: an earlier cancel, else err, else none.
func (r *activeRun) decide(err error) *errs.Error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.decided = true
	if r.row.Error == nil && err != nil {
		r.row.Error, r.dirtyRow = errs.From(err, errs.StepFailed), true
		r.notifyLocked()
	}
	return r.row.Error
}

func (r *activeRun) conclude(err error) {
	failed := r.decide(err)
	if failed == nil {
		r.cleanUp(Succeeded, r.tidy)
		return
	}
	status := Failed
	if failed.Code == errs.Cancelled {
		status = Cancelled
	}
	r.root.cancel(failed) // what a crash left running
	r.salvage()
	if r.leftInPlace() {
		r.finish(status, RollbackSkipped)
		return
	}
	r.cleanUp(status, r.undoAll)
}

// cleanUp ends the run after the first attempt, and makes more for as long as it is stuck.
func (r *activeRun) cleanUp(status Status, attempt func() Rollback) {
	for delay := firstRetry; ; delay = min(2*delay, slowestRetry) {
		changed := r.engine.placesChanged()
		rollback := attempt()
		if !r.finish(status, rollback) || rollback != RollbackStuck {
			return
		}
		r.leaveLine() // the retries may go on for ever
		select {
		case <-time.After(delay):
		case <-changed:
		case <-r.engine.draining:
			return
		}
	}
}

func (r *activeRun) tidy() Rollback {
	ctx, cancel := context.WithTimeout(r.engine.life, undoTimeout)
	defer cancel()
	for _, block := range r.root.children {
		if block.node.Kind != kindTidy {
			continue
		}
		block.reopen()
		if err := block.walk(ctx); err != nil {
			if !r.engine.stopped() {
				_ = r.logCleanupFailure(ctx, block, "finish", errs.From(err, errs.StepFailed))
			}
			return RollbackStuck
		}
	}
	return RollbackNone
}

// reopen lets whatever has not succeeded run again.
func (s *Step) reopen() {
	for _, child := range s.children {
		child.reopen()
	}
	if status := s.current().Status; status != Succeeded && status != Pending {
		s.update(func(st *State) { st.Status, st.Reason, st.Error, st.FinishedAt = Pending, "", nil, nil })
	}
}

// finish reports whether the end was recorded.
func (r *activeRun) finish(status Status, rollback Rollback) bool {
	err := r.end(func(row *Run) {
		row.Status, row.Rollback = status, rollback
		if status == Succeeded {
			row.Progress = 1
		}
		if row.FinishedAt == nil {
			row.FinishedAt = new(db.Now())
		}
		if rollback != RollbackStuck {
			row.LockKey = nil
		}
	})
	if err == nil {
		r.engine.log.Info("deployment ended", "deployment", r.row.ID, "kind", r.row.Kind, "stack", r.row.Subject,
			"tenant", r.row.Tenant, "environment", r.row.Environment, "status", status, "rollback", rollback)
	}
	return err == nil
}

// begun returns the actions that started, newest first.
func (r *activeRun) begun() []*Step {
	r.mu.Lock()
	defer r.mu.Unlock()
	begun := slices.DeleteFunc(slices.Clone(r.steps), func(s *Step) bool { return s.state.Order == 0 })
	slices.SortFunc(begun, func(a, b *Step) int { return b.state.Order - a.state.Order })
	return begun
}

func (r *activeRun) salvage() {
	for _, s := range r.begun() {
		k := r.engine.kinds[s.node.Kind]
		if k.salvage == nil || s.current().Salvaged {
			continue
		}
		ctx, cancel := context.WithTimeout(r.engine.life, salvageTimeout)
		if err := s.during(ctx, salvaging, k.salvage); err != nil {
			_ = r.logCleanupFailure(ctx, s, "save the logs of", err)
		}
		cancel()
		s.update(func(st *State) { st.Salvaged = true })
	}
}

// undoAll is one serial loop, so that no undo starts before a later step's has ended.
func (r *activeRun) undoAll() Rollback {
	outcome, begun := RollbackNone, r.begun()
	first := slices.DeleteFunc(slices.Clone(begun), func(s *Step) bool { return !r.engine.kinds[s.node.Kind].undoFirst })
	for _, s := range append(first, slices.DeleteFunc(begun, func(s *Step) bool { return slices.Contains(first, s) })...) {
		k, known := r.engine.kinds[s.node.Kind]
		if known && k.undo == nil && !k.irreversible {
			continue
		}
		switch undone := s.current().Undo; {
		case undone == UndoDone || undone == NotReversed:
		case k.releases && outcome == RollbackStuck:
			s.update(func(st *State) { st.Undo = UndoHeld })
		case !s.undo(k, known):
			outcome = RollbackStuck
		}
		if outcome == RollbackNone && !k.irreversible {
			outcome = RollbackDone
		}
	}
	return outcome
}

func (s *Step) undo(k kind, known bool) (undone bool) {
	s.update(func(st *State) { st.Undo = UndoRunning })
	// The run's error and the salvaged logs are durable before anything is removed.
	if s.run.flush() != nil {
		return false
	}
	// The run's own context has usually ended by now.
	ctx, cancel := context.WithTimeout(s.run.engine.life, undoTimeout)
	defer cancel()
	if k.patient {
		ctx = s.run.engine.life
	}
	err := fmt.Errorf("this server knows no step of kind %q", s.node.Kind)
	if known {
		err = s.during(ctx, Undoing, k.undo)
	}
	if errors.Is(err, ErrGone) || errors.Is(err, ErrAway) && k.undo == nil {
		err = nil
	}
	short, fellShort := errors.AsType[ShortfallError](err)
	switch {
	case err != nil && s.run.engine.stopped():
	case fellShort:
		coded := errs.From(short.error, errs.CleanupFailed).Masked(s.run.engine.mask(context.WithoutCancel(ctx), s))
		s.update(func(st *State) { st.Undo, st.UndoError = UndoDone, coded })
		return true
	case err != nil:
		coded := s.run.logCleanupFailure(ctx, s, "undo", err)
		s.update(func(st *State) { st.Undo, st.UndoError = UndoFailed, coded })
	case k.irreversible:
		s.update(func(st *State) { st.Undo, st.UndoError = NotReversed, nil })
	default:
		s.update(func(st *State) { st.Undo, st.UndoError = UndoDone, nil })
	}
	return err == nil
}

func (r *activeRun) logCleanupFailure(ctx context.Context, s *Step, verb string, err error) *errs.Error {
	operation := verb + " " + s.node.Label
	coded := errs.CleanupFailed.Newf("%s: %v", operation, err).Masked(r.engine.mask(context.WithoutCancel(ctx), s))
	r.engine.log.Error("a clean-up step failed", "code", coded.Code, "deployment", r.row.ID, "operation", operation, "error", coded.Message)
	return coded
}
