package tree_test

import (
	"strings"
	"testing"
	"time"

	"shc/modules/cli/screen"
	"shc/modules/cli/tree"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func at(second int) *time.Time { return new(time.Unix(int64(second), 0)) }

func done(id int, label string, from, to int, steps ...wire.Step) wire.Step {
	return wire.Step{ID: id, Label: label, Status: "succeeded", StartedAt: at(from), FinishedAt: at(to), Steps: steps}
}

func install(steps ...wire.Step) wire.Deployment {
	return wire.Deployment{ID: "abc", Kind: "install", Stack: "wiki", Status: "running", Progress: 0.5, CreatedAt: *at(0), Steps: []wire.Step{{Steps: steps}}}
}

func underway() wire.Deployment {
	const mebibyte = 1 << 20
	pull := wire.Step{
		ID: 5, Label: "get image db", Status: "running", StartedAt: at(2),
		Progress: &wire.Progress{Done: 6 * mebibyte, Total: 12 * mebibyte, Unit: "bytes", Text: "1 of 2 layers"},
		Parts:    []wire.Part{{Name: "aa", Result: "pulled", Done: 4 * mebibyte, Total: 4 * mebibyte}, {Name: "bb", Result: "downloading", Done: 2 * mebibyte, Total: 8 * mebibyte}},
	}
	wait := wire.Step{ID: 6, Label: "wait for web", Status: "running", StartedAt: at(2), Deadline: at(122)}
	return install(
		done(1, "record", 0, 2, done(2, "record the stack", 0, 1), done(3, "store secrets", 1, 2)),
		wire.Step{ID: 4, Kind: "parallel", Label: "run", Status: "running", StartedAt: at(2), Steps: []wire.Step{pull, wait}},
		wire.Step{ID: 7, Label: "notify", Phase: "finally", Status: "pending"},
	)
}

func stuck() wire.Deployment {
	undone := func(step wire.Step, undo wire.Undo) wire.Step { step.Undo = &undo; return step }
	crash := done(6, "wait for web", 4, 5)
	crash.Status, crash.Error = "failed", errs.StackFailed.Newf("service web stopped\nsecond line")
	d := install(
		undone(done(1, "record the stack", 0, 1), wire.Undo{Status: "held", Order: 1}),
		undone(done(2, "create network", 1, 2), wire.Undo{Status: "failed", Order: 2, Error: errs.CleanupFailed.Newf("it is in use")}),
		undone(done(3, "pre_install", 2, 3), wire.Undo{Status: "not_reversed", Order: 3}),
		undone(done(4, "create db", 3, 4), wire.Undo{Status: "done", Order: 4}),
		undone(done(5, "create web", 3, 4), wire.Undo{Status: "done", Order: 5}),
		crash,
		wire.Step{ID: 7, Label: "publish", Status: "skipped", Reason: "an earlier step failed"},
	)
	d.Status, d.Rollback, d.FinishedAt, d.Error = "failed", "stuck", at(70), crash.Error
	return d
}

func requireText(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestAFrameFoldsWhatIsDoneAndDrawsBars(t *testing.T) {
	requireText(t, screen.Render(tree.View{Now: *at(32)}.Frame(underway()), false), `
⠋ install wiki  ████████░░░░░░░░ 50%  32.0s  deployment abc
  ✓ record  (2 steps)  2.0s
  ⠋ run  (parallel)  30.0s
    ⠋ get image db  ████████░░░░░░░░  30.0s  1 of 2 layers  6.0 of 12.0 MiB
        aa  pulled  4.0 MiB
        bb  downloading  ████░░░░░░░░░░░░  2.0 of 8.0 MiB
    ⠋ wait for web  ████░░░░░░░░░░░░  30.0s of 2m
  · finally: notify
`)
}

func TestAShortScreenKeepsWhatRuns(t *testing.T) {
	requireText(t, screen.Render(tree.View{Now: *at(32), Height: 5}.Frame(underway()), false), `
⠋ install wiki  ████████░░░░░░░░ 50%  32.0s  deployment abc
  ⠋ run  (parallel)  30.0s
    ⠋ get image db  ████████░░░░░░░░  30.0s  1 of 2 layers  6.0 of 12.0 MiB
    ⠋ wait for web  ████░░░░░░░░░░░░  30.0s of 2m
  … 4 more
`)
	for height := 1; height < 10; height++ {
		if lines := (tree.View{Height: height}).Frame(underway()); len(lines) > height {
			t.Errorf("%d lines were drawn in %d", len(lines), height)
		}
	}
}

func TestAFailureShowsWhatBecameOfEachStep(t *testing.T) {
	requireText(t, screen.Render(append(tree.View{Whole: true}.Frame(stuck()), tree.Aftermath(stuck())...), false), `
✗ install wiki  failed, rollback stuck  1m10s  deployment abc
  ✓ record the stack #1  1.0s  held
  ✓ create network #2  1.0s  undo failed
  ✓ pre_install #3  1.0s  not reversed
  ✓ create db #4  1.0s  undone
  ✓ create web #5  1.0s  undone
  ✗ wait for web #6  1.0s  service web stopped
  - publish #7  an earlier step failed

Undone, in this order:
  create web
  create db

Not reversed:
  pre_install

Stuck, and still in place; the server keeps retrying:
  create network  X200003OPFAIL: it is in use

Held until then:
  record the stack
`)
}

func TestAFoldedBlockSaysWhatItLeft(t *testing.T) {
	d := stuck()
	d.Steps[0].Steps = []wire.Step{done(8, "run", 2, 4, d.Steps[0].Steps[2:5]...), done(9, "services", 3, 4, d.Steps[0].Steps[3:5]...)}
	requireText(t, screen.Render(tree.View{}.Frame(d)[1:], false), `
  ✓ run  (3 steps)  2.0s  not reversed
  ✓ services  (2 steps)  1.0s  undone
`)
}

func TestATimeoutBlamesTheStepThatWasRunning(t *testing.T) {
	d := install(wire.Step{ID: 1, Label: "wait for web", Status: "cancelled", StartedAt: at(0)}, wire.Step{ID: 2, Label: "publish", Status: "cancelled"})
	requireText(t, screen.Render(tree.Culprits(d)[1:], false), "Interrupted step:\n  wait for web #1\n")
}

func TestPlainLinesSayEachChangeOnce(t *testing.T) {
	var written strings.Builder
	d := underway()
	display := tree.Follow(screen.New(&written), d)
	display.Show(d)
	d.Steps[0].Steps[1].Steps[1] = done(6, "wait for web", 2, 9)
	d.Status, d.FinishedAt = "succeeded", at(9)
	display.Show(d)
	display.Close()
	requireText(t, written.String(), `
install wiki: deployment abc
  succeeded  record the stack (1.0s)
  succeeded  store secrets (1.0s)
  running    get image db
             get image db: aa pulled
             get image db: bb downloading
  running    wait for web
  succeeded  wait for web (7.0s)
install wiki: succeeded in 9.0s
`)
}
