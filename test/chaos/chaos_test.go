// Package chaos runs a seeded mix of tenants' operations on three engines, under traffic and faults, and then checks that all agrees.
package chaos

import (
	"flag"
	"slices"
	"testing"
	"time"

	"shc/test/world"
)

var (
	seed     = flag.Uint64("seed", world.Seed("")+1, "what the plan is drawn from")
	count    = flag.Int("operations", shortRun, "how many operations to run")
	database = flag.String("database", "sqlite", "sqlite or postgres")
)

// The faults end after each round, so that an audit sees what later operations would cover up.
const roundLength = 100

func TestMain(m *testing.M) { world.Main(m) }

func TestChaos(t *testing.T) {
	began, plan := time.Now(), drawPlan(*seed, *count)
	t.Logf("make chaos SEED=%d OPERATIONS=%d DATABASE=%s\n%s", *seed, *count, *database, plan)
	r := newRig(t, *database, plan.slots)
	for round := range slices.Chunk(plan.operations, roundLength) {
		r.play(round)
		if r.requireAgreement(); t.Failed() {
			t.Fatalf("stopped after operation %d, with:\n%s", round[len(round)-1].number, &r.tally)
		}
	}
	t.Logf("%d operations ran clean in %s:\n%s", *count, time.Since(began).Round(time.Second), &r.tally)
	r.requireFired(plan)
}

// requireFired fails a run in which a kind of operation or fault was planned, and came to nothing.
func (r *rig) requireFired(p plan) {
	for _, op := range p.operations {
		if !r.tally.has(string(op.verb) + ":") {
			r.t.Fatalf("no %s ran", op.verb)
		}
		if op.fault != nil && !r.tally.has(string(op.fault.kind)+": "+midway) {
			r.t.Fatalf("no fault %q came in the middle of a deployment", op.fault.kind)
		}
	}
}
