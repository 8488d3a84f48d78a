package faults

import (
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"shc/modules/wire"
	"shc/test/world"
)

// How many faults of each sweep run unless SHC_TEST_ALL is set.
const sampled = 2

// fault breaks one deployment, and returns it once it has ended.
type fault struct {
	name string
	// change is that of its action.
	change int
	run    func(*testing.T, *rig, attempt) wire.Deployment
}

// sweep tries the faults that it lists for a deployment's actions.
type sweep struct {
	faults func([]action, *rand.Rand) []fault
	// open readies a rig, and returns the actions of a deployment that nothing broke.
	open func(*testing.T, Database) ([]action, func(*testing.T, fault))
}

// everyOther keeps one fault for each action, of the two that faults has.
func everyOther(faults func([]action, *rand.Rand) []fault, first int) func([]action, *rand.Rand) []fault {
	return func(actions []action, random *rand.Rand) (kept []fault) {
		for pair := range slices.Chunk(faults(actions, random), 2) {
			kept = append(kept, pair[first])
		}
		return kept
	}
}

// failures makes each step fail, before and after its effect.
func failures(actions []action, _ *rand.Rand) (faults []fault) {
	for _, a := range actions {
		faults = append(faults, failAt(a, "before"), failAt(a, "after"))
	}
	return faults
}

// kills kills the server part of the way through each step, and between its effect and its record.
func kills(actions []action, random *rand.Rand) (faults []fault) {
	for _, a := range actions {
		partWay := time.Duration(random.Float64() * float64(a.took))
		faults = append(faults, killAt("during "+a.label, a, "do", partWay, nil), killAt("after "+a.label, a, "do", time.Hour, nil))
	}
	return faults
}

// cleanUpKills fails the last step, and kills the server during each undo.
func cleanUpKills(actions []action, random *rand.Rand) (faults []fault) {
	actions = slices.DeleteFunc(slices.Clone(actions), func(a action) bool { return a.tidy })
	for _, a := range actions {
		if !slices.ContainsFunc([]string{"get image", "connect the gateway", "wait for", "check", "watch", "give"}, func(p string) bool { return strings.HasPrefix(a.label, p) }) {
			faults = append(faults, killAt("undoing "+a.label, a, "undo", time.Duration(random.Float64()*float64(a.took)), &actions[len(actions)-1]))
		}
	}
	return faults
}

func failAt(a action, when string) fault {
	return fault{when + " " + a.label, a.change, func(t *testing.T, r *rig, try attempt) wire.Deployment {
		t.Helper()
		r.follow(breakAt(moment{a.id, a.label, "do", when}, fail))
		deployment := r.Ended(t, try.start(t))
		if a.tidy {
			return r.requireTidiedLater(t, deployment)
		} else if deployment.Error == nil || deployment.Error.Message != "injected failure" {
			t.Fatalf("the deployment's error is %v, not the injected one", deployment.Error)
		}
		return deployment
	}}
}

// requireTidiedLater shows that a failure past the point of no return undoes nothing, and is retried.
func (r *rig) requireTidiedLater(t *testing.T, deployment wire.Deployment) wire.Deployment {
	t.Helper()
	if deployment.Status != "succeeded" || deployment.Rollback != "stuck" {
		t.Fatalf("the deployment is %s, and its clean-up %s", deployment.Status, deployment.Rollback)
	}
	r.follow(nil)
	world.Await(t, "the tidying to be retried", func() bool { return r.Deployment(t, deployment.ID).Rollback == "none" })
	return r.Deployment(t, deployment.ID)
}

func breakAt(target moment, answer string) func(moment) string {
	return func(m moment) string {
		if m == target {
			return answer
		}
		return ""
	}
}

// killAt kills the server that long into the step, or at the step's end if that comes first.
// With failing, that action fails first.
func killAt(name string, a action, direction string, delay time.Duration, failing *action) fault {
	return interruptAt(name, a, direction, delay, failing, func(t *testing.T, r *rig, release func()) {
		t.Helper()
		r.Signal(syscall.SIGKILL)
		release()
		r.Start(t)
	})
}

// interruption ends the server's run, lets go of the step, and returns when the server is back.
type interruption func(t *testing.T, r *rig, release func())

func interruptAt(name string, a action, direction string, delay time.Duration, failing *action, interrupt interruption) fault {
	return fault{name, a.change, func(t *testing.T, r *rig, try attempt) wire.Deployment {
		t.Helper()
		due, dead := make(chan struct{}, 2), make(chan struct{})
		r.follow(func(m moment) string {
			switch {
			case failing != nil && m == moment{failing.id, failing.label, "do", "after"}:
				return fail
			case m == moment{a.id, a.label, direction, "before"}:
				time.AfterFunc(delay, func() { due <- struct{}{} })
			case m == moment{a.id, a.label, direction, "after"}:
				due <- struct{}{}
				<-dead
			}
			return ""
		})
		id := try.start(t)
		select {
		case <-due:
		case <-time.After(2 * time.Minute):
			t.Fatalf("the step was never reached: %+v", r.Deployment(t, id).Error)
		}
		interrupt(t, r, func() { close(dead); r.follow(nil) })
		deployment := r.Ended(t, id)
		requireExcused(t, deployment, a, failing != nil)
		return deployment
	}}
}

// requireExcused allows a kill to fail a deployment only where a hook's outcome cannot be known.
func requireExcused(t *testing.T, deployment wire.Deployment, killed action, injected bool) {
	t.Helper()
	switch err := deployment.Error; {
	case injected && (err == nil || err.Message != "injected failure"):
		t.Fatalf("after the restart the error is %v, not the original one", err)
	case !injected && err != nil && (err.Code != "X500903OUTUNK" || !strings.HasPrefix(killed.label, "pre_") && !strings.HasPrefix(killed.label, "post_")):
		t.Fatalf("the restart failed the deployment: %v", err)
	}
}

func (s sweep) run(t *testing.T, database Database) {
	t.Helper()
	random := rand.New(rand.NewPCG(world.Seed(t.Name()), 0))
	actions, try := s.open(t, database)
	faults := s.faults(actions, random)
	if !world.All {
		random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		faults = faults[:min(sampled, len(faults))]
	}
	for _, f := range faults {
		if !t.Run(f.name, func(t *testing.T) { try(t, f) }) { // the next would start from its remains
			return
		}
	}
}
