package faults

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"shc/modules/wire"
)

// How many faults of each sweep run unless SHC_TEST_ALL is set. SHC_TEST_SEED picks others.
const sampled = 4

// fault breaks one install, and returns its deployment once that has ended.
type fault struct {
	name string
	run  func(*testing.T, *rig, attempt) wire.Deployment
}

// sweep tries the faults that it lists for an install's actions.
type sweep struct {
	faults    func([]action, *rand.Rand) []fault
	reinstall bool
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
	for _, a := range actions {
		if !slices.ContainsFunc([]string{"get image", "connect", "wait for", "check"}, func(p string) bool { return strings.HasPrefix(a.label, p) }) {
			faults = append(faults, killAt("undoing "+a.label, a, "undo", time.Duration(random.Float64()*float64(a.took)), &actions[len(actions)-1]))
		}
	}
	return faults
}

func failAt(a action, when string) fault {
	return fault{when + " " + a.label, func(t *testing.T, r *rig, try attempt) wire.Deployment {
		t.Helper()
		r.follow(breakAt(moment{a.id, a.label, "do", when}, fail))
		deployment := r.Ended(t, r.Submit(t, try.request))
		if deployment.Error == nil || deployment.Error.Message != "injected failure" {
			t.Fatalf("the deployment's error is %v, not the injected one", deployment.Error)
		}
		return deployment
	}}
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
	return fault{name, func(t *testing.T, r *rig, try attempt) wire.Deployment {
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
		id := r.Submit(t, try.request)
		select {
		case <-due:
		case <-time.After(2 * time.Minute):
			t.Fatalf("the step was never reached: %+v", r.Deployment(t, id).Error)
		}
		r.Signal(syscall.SIGKILL)
		close(dead)
		r.follow(nil)
		r.Start(t)
		deployment := r.Ended(t, id)
		requireExcused(t, deployment, a, failing != nil)
		return deployment
	}}
}

// requireExcused allows a kill to fail an install only where a hook's outcome cannot be known.
func requireExcused(t *testing.T, deployment wire.Deployment, killed action, injected bool) {
	t.Helper()
	switch err := deployment.Error; {
	case injected && (err == nil || err.Message != "injected failure"):
		t.Fatalf("after the restart the error is %v, not the original one", err)
	case !injected && err != nil && (err.Code != "X500903OUTUNK" || !strings.Contains(killed.label, "_install")):
		t.Fatalf("the restart failed the install: %v", err)
	}
}

func (s sweep) run(t *testing.T, database Database) {
	t.Helper()
	seed, _ := strconv.ParseUint(os.Getenv("SHC_TEST_SEED"), 10, 64)
	// Each test and database gets a sample of its own.
	for _, letter := range t.Name() + string(database) {
		seed = seed*31 + uint64(letter)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	shared := newCampaign(t, database, s.reinstall)
	faults := s.faults(shared.actions, random)
	if os.Getenv("SHC_TEST_ALL") == "" {
		random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		faults = faults[:sampled]
	}
	for _, f := range faults {
		passed := t.Run(f.name, func(t *testing.T) {
			c := shared
			if !s.reinstall && strings.HasSuffix(f.name, "connect the gateway") { // only an environment's first install has work there
				c = &campaign{rig: newRig(t, database)}
			}
			c.try(t, f)
		})
		if !passed { // the next would start from its remains
			return
		}
	}
}
