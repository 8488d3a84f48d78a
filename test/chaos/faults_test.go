package chaos

import (
	"sync"
	"syscall"
	"time"

	"shc/test/world"
)

type faultKind string

const (
	killServer  faultKind = "kill the server"
	killManager faultKind = "kill the server's engine"
	killAgent   faultKind = "kill an agent"
	killEngine  faultKind = "kill a worker's engine"
	cutLink     faultKind = "reset an agent's link"
	pullCable   faultKind = "pull a worker's cable"
)

// The server dies most often, since every deployment feels that.
var faultKinds = []faultKind{killServer, killServer, killServer, killManager, killAgent, killEngine, cutLink, pullCable}

type fault struct {
	kind   faultKind
	worker string
}

func (f fault) String() string {
	if f.kind == killServer || f.kind == killManager {
		return string(f.kind)
	}
	return string(f.kind) + " (" + f.worker + ")"
}

const (
	// Of the next few operations, inFlight run at once.
	inFlight, lookAhead = 6, 40
	midway              = "in the middle of a deployment"
)

// play runs the operations under traffic, in order on each slot. Its own goroutine makes the faults, one at a time.
func (r *rig) play(round []operation) {
	defer r.startTraffic()()
	cues, calm := make(chan fault, 1), make(chan struct{}, 1)
	calm <- struct{}{}
	go func() {
		defer close(cues)
		r.dispatch(round, calm, cues)
	}()
	for f := range cues {
		r.inflict(f)
		calm <- struct{}{}
	}
}

func (r *rig) dispatch(round []operation, calm <-chan struct{}, cues chan<- fault) {
	var running sync.WaitGroup
	defer running.Wait()
	due, places, last := make(chan struct{}, lookAhead), make(chan struct{}, inFlight), map[int]chan struct{}{}
	for _, op := range round {
		due <- struct{}{}
		before, done := last[op.slot], make(chan struct{})
		last[op.slot] = done
		running.Go(func() {
			if before != nil {
				<-before
			}
			cue := func() {}
			if op.fault != nil {
				<-calm
				cue = sync.OnceFunc(func() { cues <- *op.fault })
			}
			places <- struct{}{}
			defer func() { cue(); close(done); <-places; <-due }()
			r.perform(op, cue)
		})
	}
}

// inflict breaks something, waits until the server has noticed, mends it, and waits until every node is back.
func (r *rig) inflict(f fault) {
	r.weather.Add(1)
	defer r.weather.Add(1)
	when := "between deployments"
	if r.underWay.Load() > 0 {
		when = midway
	}
	r.logf("FAULT %s", f)
	mend := r.strike(f)
	r.tally.add(string(f.kind) + ": " + when)
	if f.kind != killServer && f.kind != killManager {
		world.Await(r.t, f.worker+" to fall silent", func() bool { return r.server.Node(r.t, f.worker).Status == "silent" })
	}
	mend()
	for _, name := range nodes {
		world.Await(r.t, name+" to return", func() bool { return r.server.Node(r.t, name).Status == "ready" })
	}
	world.AwaitSwarm(r.t)
	if f.kind == killManager || f.kind == killEngine || f.kind == pullCable {
		r.swarmShaken.Store(time.Now().Unix())
	}
	r.logf("MENDED %s", f)
}

func (r *rig) strike(f fault) (mend func()) {
	t, agent := r.t, r.nodes[f.worker].agent
	switch f.kind {
	case killServer:
		if !r.server.Running() {
			t.Fatalf("the server has ended by itself")
		}
		r.server.Signal(syscall.SIGKILL)
		return func() { r.server.Start(t) }
	case killManager:
		return world.KillEngine(t)
	case killAgent:
		agent.Kill()
		return func() { agent.Launch(t) }
	case killEngine:
		return agent.KillEngine(t)
	case cutLink:
		return agent.CutLink(t, r.server)
	default:
		return agent.PullCable(t)
	}
}
