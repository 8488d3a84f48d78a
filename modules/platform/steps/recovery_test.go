package steps_test

import (
	"errors"
	"testing"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
)

func TestARestartSkipsWhatFinishedAndRepeatsWhatDidNot(t *testing.T) {
	r := newRig(t)
	run := r.submit(steps.Sequence("all", r.once("a", fine), r.act("b", hung), r.act("c", fine)))
	<-r.beginning("b")
	r.restart()
	r.requireOutline(r.ended(run), "all:succeeded a:succeeded b:succeeded c:succeeded")
	r.requireEvents("a, b, restart, b, c")
}

func TestAnInterruptedOnceStepHasAnUnknownOutcome(t *testing.T) {
	r := newRig(t)
	run := r.submit(steps.Sequence("all", r.act("a", fine), r.once("b", hung)))
	<-r.beginning("b")
	r.restart()
	snap := r.ended(run)
	if r.requireEvents("a, b, restart, undo a"); snap.Error.Code != errs.OutcomeUnknown || snap.Root.Steps[1].State.Undo != steps.NotReversed {
		t.Errorf("error %v, undo %q", snap.Error, snap.Root.Steps[1].State.Undo)
	}
}

func TestCancelUndoesUnderAFreshContext(t *testing.T) {
	r := newRig(t)
	run := r.submit(steps.Sequence("all", r.act("a", hung), r.act("b", fine)))
	<-r.beginning("a")
	if err := r.engine.Cancel(run.ID, "someone"); err != nil {
		t.Fatal(err)
	}
	snap := r.ended(run)
	if r.requireOutline(snap, "all:cancelled a:cancelled b:cancelled"); snap.Status != steps.Cancelled || snap.Rollback != steps.RollbackDone {
		t.Errorf("status %s, rollback %s", snap.Status, snap.Rollback)
	}
	if err := r.engine.Cancel(run.ID, "someone"); !errs.Is(err, errs.Conflict) {
		t.Errorf("cancelling again gave %v", err)
	}
}

func TestAStuckRunKeepsItsLockAndReservationsUntilItsUndoWorks(t *testing.T) {
	r := newRig(t)
	run := r.submit(steps.Sequence("all", r.release("name", fine).AtSubmit(), r.act("a", fine), r.act("b", script{Fail: true, FailUndo: true})))
	snap := r.ended(run)
	if snap.Rollback != steps.RollbackStuck || snap.Root.Steps[0].State.Undo != steps.UndoHeld || snap.Root.Steps[1].State.Undo != steps.UndoDone {
		t.Fatalf("rollback %s, with steps %+v", snap.Rollback, snap.Root.Steps)
	}
	rival := steps.Run{ID: "rival", SubjectID: run.SubjectID}
	if _, err := r.engine.Submit(t.Context(), rival, steps.Sequence("all", r.act("x", fine)), func(*gorm.DB) error { return nil }); !errors.Is(err, steps.ErrLocked) {
		t.Errorf("a second run of the subject gave %v", err)
	}
	r.restart()
	for r.ended(run).Rollback != steps.RollbackDone {
		time.Sleep(time.Millisecond)
	}
	if _, held, err := steps.Holder(r.db.Read(t.Context()), "t", "e", run.SubjectID); held || err != nil || r.ended(run).Root.Steps[0].State.Undo != steps.UndoDone {
		t.Errorf("held %t (%v), with steps %+v", held, err, r.ended(run).Root.Steps)
	}
}

func TestARefusedSubmitStoresNothing(t *testing.T) {
	r := newRig(t)
	refusal := errors.New("no room")
	_, err := r.engine.Submit(t.Context(), steps.Run{ID: "1", Tenant: "t", Environment: "e"}, steps.Sequence("all", r.act("a", fine)), func(*gorm.DB) error { return refusal })
	runs, listErr := r.engine.List(t.Context(), "t", "e", "", 0, 10)
	if r.requireEvents(""); !errors.Is(err, refusal) || listErr != nil || len(runs) > 0 {
		t.Errorf("error %v, runs %v (%v)", err, runs, listErr)
	}
}
