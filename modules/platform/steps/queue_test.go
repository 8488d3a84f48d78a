package steps_test

import (
	"errors"
	"testing"

	"gorm.io/gorm"

	"shc/modules/platform/steps"
)

func TestRunsOfOneSubjectKeepTheirOrderAcrossARestart(t *testing.T) {
	r := newRig(t)
	first := r.submit(steps.Sequence("all", r.act("a", hung)))
	<-r.beginning("a")
	nothing := func(*gorm.DB) error { return nil }
	next := steps.Run{ID: "b", SubjectID: first.SubjectID, Tenant: "t", Environment: "e"}
	if _, err := r.engine.Submit(t.Context(), next, r.act("b", fine), nothing); !errors.Is(err, steps.ErrLocked) {
		t.Fatalf("a submit beside a running one gave %v", err)
	}
	for _, next.ID = range []string{"b", "c", "d"} {
		if snap, err := r.engine.Enqueue(t.Context(), next, r.act(next.ID, fine), nothing); err != nil || snap.Status != steps.Queued {
			t.Fatalf("%s is %s: %v", next.ID, snap.Status, err)
		}
	}
	if err := r.engine.Cancel("c", "someone"); err != nil {
		t.Fatal(err)
	}
	r.restart()
	r.ended(next)
	r.requireEvents("a, restart, a, b, d")
}

func TestTidyingIsPastUndoing(t *testing.T) {
	r := newRig(t)
	run := r.submit(steps.Sequence("all", r.act("a", fine), steps.Tidy("tidy", r.act("b", hung))))
	<-r.beginning("b")
	if err := r.engine.Cancel(run.ID, "someone"); err == nil {
		t.Error("a run that was tidying could be cancelled")
	}
	r.restart()
	r.requireOutline(r.ended(run), "all:succeeded a:succeeded tidy:succeeded b:succeeded")
	r.requireEvents("a, b, restart, b")
}

func TestNoReturnCountsOnlyOnceItsBlockHasBegun(t *testing.T) {
	r, broken := newRig(t), script{Fail: true}
	for want, first := range map[steps.Rollback]script{steps.RollbackDone: broken, steps.RollbackSkipped: fine} {
		snap := r.ended(r.submit(steps.Sequence("all", r.act("a", first), steps.Sequence("late", r.act("b", broken)).WithNoReturn(true))))
		if snap.Rollback != want {
			t.Errorf("the rollback is %s, want %s", snap.Rollback, want)
		}
	}
}
