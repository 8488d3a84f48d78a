package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

type verb string

const (
	install   verb = "install"
	reinstall verb = "reinstall"
	upgrade   verb = "upgrade"
	rollback  verb = "rollback"
	job       verb = "job"
	uninstall verb = "uninstall"
	purge     verb = "uninstall --volumes"
)

// flaw is why an install or an upgrade is meant to fail.
type flaw string

const (
	crashes   flaw = "crashes"
	hookFails flaw = "fails in a hook"
	overQuota flaw = "is over quota"
	cancelled flaw = "is cancelled"
)

// slot is a tenant's name for a stack, which comes and goes.
type slot struct {
	tenant, name, runtime string
	// nodes have a copy each. On Swarm there are none, and shc chooses.
	nodes   []string
	restart string
}

func (s slot) String() string { return s.tenant + "/" + s.name }

type operation struct {
	number int
	slot   int
	verb   verb
	flaw   flaw
	// replicas is the scale of web. An upgrade always replaces web, and with both the store too.
	replicas int
	both     bool
	job      string
	// moment is the deployment's progress at which its fault or its cancel comes.
	moment float64
	fault  *fault
}

// plan depends only on its seed and length. How its operations interleave does not.
type plan struct {
	slots      []slot
	operations []operation
}

const (
	// shortRun is just long enough for each verb and the first four faults, on one stack of each tenant.
	shortRun    = 12
	maxReplicas = 2
)

var (
	tenants = []string{"acme", "bolt", "cove"}
	nodes   = []string{"local", "w1", "w2"}
)

// opening starts every plan.
var opening = []operation{
	{slot: 0, verb: install},
	{slot: 1, verb: install, fault: &fault{kind: killServer}},
	{slot: 2, verb: install},
	{slot: 0, verb: upgrade, fault: &fault{kind: killAgent}},
	{slot: 1, verb: job},
	{slot: 2, verb: uninstall},
	{slot: 0, verb: rollback, fault: &fault{kind: cutLink}},
	{slot: 1, verb: upgrade, flaw: hookFails},
	{slot: 2, verb: reinstall},
	{slot: 0, verb: upgrade, fault: &fault{kind: killEngine}},
	{slot: 1, verb: purge},
	{slot: 2, verb: job},
}

// drawSlots gives the tenants the same names, so that a mix-up would show.
func drawSlots(random *rand.Rand) (slots []slot) {
	homes := [][]string{{"w1"}, nil, {"local"}, nil, {"w2"}, {"local", "w1"}, {"local"}, {"w2"}, nil, {"w2"}, {"w1"}, {"local"}}
	for i, home := range homes {
		s := slot{tenants[i%len(tenants)], []string{"shop", "blog", "wiki", "mail"}[i/len(tenants)], "compose", home, pick(random, "no", "always", "unless-stopped")}
		if home == nil {
			s.runtime = "swarm"
		}
		slots = append(slots, s)
	}
	return slots
}

func drawPlan(seed uint64, count int) plan {
	random := rand.New(rand.NewPCG(seed, 0))
	p := plan{slots: drawSlots(random)}
	hoped := make([]stage, len(p.slots))
	var deck []faultKind
	for i := range count {
		var op operation
		if i < len(opening) {
			op = opening[i]
		} else if op = p.drawOperation(random, hoped); op.flaw != overQuota && random.IntN(7) == 0 {
			if len(deck) == 0 {
				deck = slices.Clone(faultKinds)
				random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
			}
			op.fault, deck = &fault{kind: deck[0]}, deck[1:]
		}
		op.number, op.replicas, op.both = i+1, 1+random.IntN(maxReplicas), random.IntN(3) == 0
		if op.job, op.moment = pick(random, "inside", "beside"), 0.8*random.Float64(); op.verb == job {
			op.moment = 0 // it has one step
		} else if i < len(opening) {
			op.moment /= 2 // the only fault of its kind must not miss the deployment
		}
		if op.fault != nil {
			op.fault = &fault{op.fault.kind, drawWorker(random, p.slots[op.slot])}
		}
		if op.flaw == "" {
			hoped[op.slot] = hoped[op.slot].after(op.verb)
		}
		p.operations = append(p.operations, op)
	}
	return p
}

func (p plan) drawOperation(random *rand.Rand, hoped []stage) (op operation) {
	recent := func(other operation) bool { return other.slot == op.slot }
	for op.slot = random.IntN(len(p.slots)); slices.ContainsFunc(p.operations[len(p.operations)-2:], recent); {
		op.slot = random.IntN(len(p.slots))
	}
	op.verb = hoped[op.slot].fit(pick(random, upgrade, upgrade, upgrade, upgrade, rollback, rollback, job, job, job, uninstall, purge))
	if (op.verb.installs() || op.verb == upgrade) && random.IntN(4) == 0 {
		op.flaw = pick(random, crashes, hookFails, overQuota, cancelled)
	}
	return op
}

// drawWorker takes one that the stack is on, if it can.
func drawWorker(random *rand.Rand, s slot) string {
	if len(s.nodes) > 0 && s.nodes[len(s.nodes)-1] != nodes[0] {
		return s.nodes[len(s.nodes)-1]
	}
	return pick(random, nodes[1:]...)
}

func pick[V any](random *rand.Rand, values ...V) V { return values[random.IntN(len(values))] }

func (v verb) installs() bool { return v == install || v == reinstall }

func (p plan) String() string {
	var text strings.Builder
	for _, op := range p.operations {
		s := p.slots[op.slot]
		fmt.Fprintf(&text, "%4d %s %s on %s %v", op.number, op.verb, s, s.runtime, s.nodes)
		if op.flaw != "" {
			fmt.Fprint(&text, ", which ", op.flaw)
		}
		if op.fault != nil {
			fmt.Fprintf(&text, "; at %.0f%%, %s", 100*op.moment, op.fault)
		}
		text.WriteString("\n")
	}
	return text.String()
}

// stage is how much a slot has.
type stage int

const (
	empty stage = iota
	dataKept
	installed
	upgraded
)

// fit returns the verb, or what must come first. A fault may have left the slot short of what the plan hoped for.
func (s stage) fit(v verb) verb {
	switch {
	case s == empty:
		return install
	case s == dataKept:
		return reinstall
	case v.installs() || v == rollback && s == installed:
		return upgrade
	}
	return v
}

func (s stage) after(v verb) stage {
	return map[verb]stage{install: installed, reinstall: installed, upgrade: upgraded, rollback: upgraded, job: s, uninstall: dataKept, purge: empty}[v]
}
