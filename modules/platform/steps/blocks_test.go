package steps_test

import (
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
)

var (
	fine   = script{}
	broken = script{Fail: true}
	hung   = script{Hang: true}
)

func TestSequenceStopsAtAFailureAndUndoesWhatStarted(t *testing.T) {
	r := newRig(t)
	snap := r.ended(r.submit(steps.Sequence("all", r.act("a", fine).Raises("first"), r.act("b", broken), r.act("c", fine).Raises("last"))))
	r.requireEvents("a, b, undo b, undo a")
	r.requireOutline(snap, "all:failed a:succeeded b:failed c:skipped")
	if snap.Rollback != steps.RollbackDone || snap.Error.Message != "b broke with ***" || strings.Join(snap.Flags, " ") != "first" {
		t.Errorf("rollback %s, error %v, flags %v", snap.Rollback, snap.Error, snap.Flags)
	}
}

func TestParallelWaitsForEveryBranch(t *testing.T) {
	r := newRig(t)
	late := steps.Sequence("late", r.once("b", script{After: "a"}), r.once("c", broken))
	snap := r.ended(r.submit(steps.Parallel("all", r.once("a", broken), late)))
	r.requireOutline(snap, "all:failed a:failed late:failed b:succeeded c:failed")
}

func TestGraphCancelsTheRestOnAFailure(t *testing.T) {
	r := newRig(t)
	snap := r.ended(r.submit(steps.Graph("all",
		r.once("slow", hung).Named("slow"), r.once("bad", script{Fail: true, After: "slow"}).Named("bad"), r.once("next", fine).Named("next", "bad"))))
	r.requireOutline(snap, "all:failed slow:cancelled bad:failed next:skipped")
	if !strings.HasPrefix(snap.Error.Message, "bad broke") {
		t.Errorf("the error is %v, not that of the step that failed first", snap.Error)
	}
}

func TestDAGRunsInTheOrderOfItsNeeds(t *testing.T) {
	r := newRig(t)
	r.ended(r.submit(steps.DAG("all", r.act("c", fine).Named("c", "b"), r.act("a", fine).Named("a"), r.act("b", fine).Named("b", "a"))))
	r.requireEvents("a, b, c")
}

func TestABadTreeIsRefusedAtSubmit(t *testing.T) {
	r := newRig(t)
	for want, root := range map[string]steps.Node{
		"needs itself":  steps.DAG("all", r.act("a", fine).Named("a", "b"), r.act("b", fine).Named("b", "a")),
		"not beside it": steps.Graph("all", r.act("a", fine).Named("a", "nobody")),
		"unknown kind":  steps.Sequence("all", steps.Node{Kind: "other"}),
	} {
		_, err := r.engine.Submit(t.Context(), steps.Run{ID: want}, root, func(*gorm.DB) error { return nil })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTry(t *testing.T) {
	for _, test := range []struct {
		try, catch, finally script
		want                string
	}{
		{fine, fine, fine, "all:succeeded try:succeeded catch:skipped finally:succeeded"},
		{broken, fine, fine, "all:failed try:failed catch:succeeded finally:succeeded"},
		{broken, broken, fine, "all:failed try:failed catch:failed finally:succeeded"},
		{fine, fine, broken, "all:failed try:succeeded catch:skipped finally:failed"},
	} {
		r := newRig(t)
		r.requireOutline(r.ended(r.submit(steps.Try("all", r.once("try", test.try), r.once("catch", test.catch), r.once("finally", test.finally)))), test.want)
	}
}

func TestAStepsTimeoutIsAFailureThatFinallyFollows(t *testing.T) {
	r := newRig(t)
	snap := r.ended(r.submit(steps.Try("all", r.once("try", hung).Within(time.Millisecond), steps.Node{}, r.once("finally", fine))))
	r.requireOutline(snap, "all:failed try:failed finally:succeeded")
	if snap.Error.Code != errs.TimedOut || snap.Root.Steps[0].State.Deadline == nil {
		t.Errorf("error %v, deadline %v", snap.Error, snap.Root.Steps[0].State.Deadline)
	}
}

func TestABlocksOwnTimeoutWinsOverItsFinally(t *testing.T) {
	r := newRig(t)
	snap := r.ended(r.submit(steps.Try("all", r.act("try", hung), steps.Node{}, r.act("finally", fine)).Within(time.Millisecond)))
	r.requireOutline(snap, "all:failed try:cancelled finally:cancelled")
	if snap.Error.Code != errs.TimedOut || snap.Rollback == steps.RollbackStuck {
		t.Errorf("error %v, rollback %s", snap.Error, snap.Rollback)
	}
}

func TestAPanicIsUndone(t *testing.T) {
	r := newRig(t)
	snap := r.ended(r.submit(steps.Sequence("all", r.act("a", fine), r.act("b", script{Panic: true}))))
	if r.requireEvents("a, b, undo b, undo a"); snap.Error.Code != errs.Internal {
		t.Errorf("error %v", snap.Error)
	}
}

func TestLogsAreMaskedAcrossWritesAndCapped(t *testing.T) {
	r := newRig(t)
	const line, lines = "the password is hunter2\n", 20_000
	run := r.submit(steps.Sequence("all", r.act("a", script{Log: line, Repeat: lines})))
	r.ended(run)
	r.restart() // so that they are read from the database
	logs, err := r.engine.Logs(t.Context(), run)
	if err != nil || len(logs) != 1 {
		t.Fatal(logs, err)
	}
	const masked = "the password is ***\n"
	if text := string(logs[0].Text); text != strings.Repeat(masked, steps.MaxLog/len(masked)) || int(logs[0].Dropped)+len(text) != lines*len(masked) {
		t.Errorf("kept %d bytes that start %.30q, and dropped %d", len(text), text, logs[0].Dropped)
	}
}
