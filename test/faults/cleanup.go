package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

const lastStep = "post_install on the node"

func failingLast(m moment) string {
	if m.Label == lastStep && m.Direction == "do" && m.When == "after" {
		return fail
	}
	return ""
}

// cleanUpOrder pins the order of the undos, and that ingress goes while the stack's row is still there.
func cleanUpOrder(t *testing.T, database Database) {
	r := newRig(t, database)
	atRow, goOn := make(chan struct{}), make(chan struct{})
	r.follow(func(m moment) string {
		if m.Label == "record the stack" && m.Direction == "undo" && m.When == "before" {
			close(atRow)
			<-goOn
		}
		return failingLast(m)
	})
	id := r.Submit(t, r.nextAttempt(t).request)
	<-atRow
	left, page := r.Inventory(t), r.Fetch(hostName, "/")
	close(goOn)
	if len(left.With("row stack")) != 1 || len(left.With("row host"))+len(left.With("row port"))+len(left.With("routes")) > 0 || page.Status != http.StatusNotFound {
		t.Errorf("just before the stack's row went, the gateway answered %d and there was:\n%s", page.Status, strings.Join(left, "\n"))
	}

	deployment := r.Ended(t, id)
	r.requireAbsent(t, nil, deployment)
	// The network is made beside the volumes, so its place among them varies.
	undone := r.undoneSoFar()
	network := slices.Index(undone, "create network default")
	if network < slices.Index(undone, "create db") || network > slices.Index(undone, "render compose.yaml") {
		t.Errorf("the network was undone out of turn: %q", undone)
	}
	got := strings.Join(slices.DeleteFunc(undone, func(label string) bool { return label == "create network default" }), "\n")
	const want = `post_install on the node
post_install in web
publish routes
start web
create web
write files again
pre_install like web
start db
create db
write files
create volumes
render compose.yaml
write vars.yaml
store secrets
reserve ports
reserve shop.example.com, shop.localhost
record the stack`
	if got != want {
		t.Errorf("undone:\n%s\nwant:\n%s", got, want)
	}
	flags := []string{"stackRowCommitted", "ingressAllocated", "hostModePortsAllocated", "composeRendered", "composeStarted", "finalizeCompleted"}
	if !slices.Equal(deployment.Flags, flags) || world.Step(t, deployment, "pre_install").Undo.Status != "not_reversed" {
		t.Errorf("the flags are %v, and the hook's undo %+v", deployment.Flags, world.Step(t, deployment, "pre_install").Undo)
	}
}

// failingUndo shows that an undo that fails, or panics, does not stop the others, and is retried, by the next server too.
func failingUndo(t *testing.T, database Database) {
	r := newRig(t, database)
	var mended atomic.Bool
	r.follow(func(m moment) string {
		broken := map[string]string{"publish routes": fail, "create volumes": panics}
		if m.Direction == "undo" && m.When == "before" && !mended.Load() {
			return broken[m.Label]
		}
		return failingLast(m)
	})
	first := r.nextAttempt(t)
	id := r.Submit(t, first.request)
	deployment := r.Ended(t, id)
	if deployment.Rollback != "stuck" || deployment.Error.Message != "injected failure" || deployment.Error.Code != errs.StepFailed {
		t.Fatalf("the rollback is %s, and the error %v; want stuck, and the original error", deployment.Rollback, deployment.Error)
	}
	if undo := world.Step(t, deployment, "create volumes").Undo; undo.Error == nil || undo.Error.Code != "X200003OPFAIL" {
		t.Errorf("the failed undo reads %+v", undo)
	}
	if log := r.Log(); !strings.Contains(log, `"code":"X200003OPFAIL"`) || !strings.Contains(log, `"operation":"undo publish routes"`) {
		t.Errorf("the server did not log the failed undo")
	}
	left := r.Inventory(t)
	for prefix, want := range map[string]int{
		"container ": 0, "network ": 0, "directory ": 0, "row secret": 0, // the other undos ran
		"volume ": 2, "row stack shop failed": 1, "row host": 2, "row port": 1, "row reservation": 1, // what is left keeps its name and reservations
	} {
		if got := left.With(prefix); len(got) != want {
			t.Errorf("found %q, want %d of %q", got, want, prefix)
		}
	}
	for _, refused := range []world.Reply{r.Call(http.MethodPost, r.Scope()+"/stacks", first.request), r.Call(http.MethodDelete, r.Scope()+"/stacks/"+stackName, nil)} {
		world.Decode[wire.Problem](t, refused, http.StatusConflict)
	}

	r.Signal(syscall.SIGKILL)
	r.Start(t)
	mended.Store(true)
	world.Await(t, "the clean-up to be retried", func() bool { return r.Deployment(t, id).Rollback == "done" })
	r.requireAbsent(t, nil, r.Deployment(t, id))
}

// interruptions shows that a panic, a cancel and a cancel that a crash follows are all undone.
func interruptions(t *testing.T, database Database) {
	r := newRig(t, database)
	r.follow(func(m moment) string {
		if m.Label == "start web" && m.Direction == "do" && m.When == "after" {
			return panics
		}
		return ""
	})
	panicked := r.Ended(t, r.Submit(t, r.nextAttempt(t).request))
	if r.requireAbsent(t, nil, panicked); panicked.Error.Code != errs.Internal {
		t.Errorf("a panic gave %v", panicked.Error)
	}
	for _, crash := range []bool{false, true} {
		id, goOn := r.holdAt(t, "start web")
		world.Decode[wire.Deployment](t, r.Call(http.MethodPost, fmt.Sprintf("/api/v1/deployments/%s/cancel", id), nil), http.StatusAccepted)
		if crash {
			r.Signal(syscall.SIGKILL)
			r.Start(t)
		}
		goOn()
		cancelled := r.Ended(t, id)
		if r.requireAbsent(t, nil, cancelled); cancelled.Status != "cancelled" || cancelled.Error.Code != errs.Cancelled {
			t.Errorf("a cancel (crash: %t) gave %s, %v", crash, cancelled.Status, cancelled.Error)
		}
	}
}

// holdAt starts an install, and returns once it waits just after the step's effect.
func (r *rig) holdAt(t *testing.T, label string) (id string, goOn func()) {
	t.Helper()
	reached, release := make(chan struct{}), make(chan struct{})
	r.follow(func(m moment) string {
		if m.Label == label && m.Direction == "do" && m.When == "after" {
			close(reached)
			<-release
		}
		return ""
	})
	id = r.Submit(t, r.nextAttempt(t).request)
	<-reached
	r.follow(nil)
	return id, func() { close(release) }
}

// killedUninstall shows that the next server finishes an uninstall, wherever it was cut.
func killedUninstall(t *testing.T, database Database) {
	r := newRig(t, database)
	for _, label := range []string{"remove web", "delete volumes", "release host names"} {
		r.Install(t, r.nextAttempt(t).request)
		reached, dead := make(chan struct{}), make(chan struct{})
		r.follow(func(m moment) string {
			if m.Label == label && m.When == "after" {
				close(reached)
				<-dead
			}
			return ""
		})
		id := world.Decode[wire.Deployment](t, r.Call(http.MethodDelete, r.Scope()+"/stacks/"+stackName+"?volumes=true", nil), http.StatusAccepted).ID
		<-reached
		r.Signal(syscall.SIGKILL)
		close(dead)
		r.follow(nil)
		if deployment := r.Start(t).Ended(t, id); deployment.Status != "succeeded" {
			t.Fatalf("after a kill in %q the uninstall gave %v", label, deployment.Error)
		}
		r.RequireInventory(t, nil)
	}
}
