package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"shc/modules/platform/limit"
)

// activeRun is a run in memory, ahead of its rows by whatever is dirty.
type activeRun struct {
	engine *Engine
	root   *Step
	shared sync.Map
	cancel context.CancelCauseFunc
	// inline marks a run that is never stored.
	inline bool
	// Its places in its subject's queue, among its tenant's unfinished runs, and in its tenant's line.
	queued, counted, ticket *limit.Ticket

	// asideMu guards ticket while steps wait side by side. aside counts those that have given it up.
	asideMu sync.Mutex
	aside   int

	flushing sync.Mutex

	mu        sync.Mutex
	row       Run
	steps     []*Step // by number
	started   int     // the highest Order given
	dirty     map[*Step]bool
	dirtyLogs map[*Step]bool
	dirtyRow  bool
	changed   chan struct{} // closed and replaced on each change
	// decided is set once the walk is over, after which a cancel would come too late.
	decided bool
}

func newActiveRun(e *Engine, row Run) *activeRun {
	return &activeRun{
		engine: e, row: row, changed: make(chan struct{}),
		dirty: map[*Step]bool{}, dirtyLogs: map[*Step]bool{},
	}
}

// add appends a step. Parents come before their children.
func (r *activeRun) add(parent int, node Node, state State) *Step {
	node.Children, node.Input = nil, nil
	s := &Step{run: r, number: len(r.steps), parent: parent, node: node, state: state}
	if s.number > 0 {
		r.steps[parent].children = append(r.steps[parent].children, s)
	} else {
		r.root = s
	}
	r.steps = append(r.steps, s)
	r.started = max(r.started, state.Order)
	return s
}

// plant checks a plan and turns it into pending steps.
func (r *activeRun) plant(parent int, node Node) error {
	if _, known := r.engine.kinds[node.Kind]; !known && !node.IsBlock() {
		return fmt.Errorf("step %q is of unknown kind %q", node.Label, node.Kind)
	}
	order, err := inNeededOrder(node.Children)
	if err != nil {
		return err
	}
	if len(r.steps) > 0 {
		node.Place = cmp.Or(node.Place, r.steps[parent].node.Place)
	}
	state := State{Status: Pending, Saved: node.Input}
	if node.Committed {
		state.Order = r.started + 1
	}
	s := r.add(parent, node, state)
	for _, i := range order {
		if err := r.plant(s.number, node.Children[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *activeRun) notifyLocked() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// snapshot also returns a channel that closes on the next change.
func (r *activeRun) snapshot() (Snapshot, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	snap := Snapshot{Run: r.row, Root: r.root.treeLocked()}
	snap.Progress = r.progressLocked()
	for _, s := range r.steps {
		if s.node.Flag != "" && s.beganLocked() && !slices.Contains(snap.Flags, s.node.Flag) {
			snap.Flags = append(snap.Flags, s.node.Flag)
		}
	}
	return snap, r.changed
}

func (s *Step) treeLocked() Tree {
	tree := Tree{Number: s.number, Node: s.node, State: s.state}
	for _, child := range s.children {
		tree.Steps = append(tree.Steps, child.treeLocked())
	}
	return tree
}

func (s *Step) beganLocked() bool {
	return s.state.Order > 0 || slices.ContainsFunc(s.children, (*Step).beganLocked)
}

// leftInPlace reports whether a failure now would not be undone.
func (r *activeRun) leftInPlace() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.row.NoRollback || slices.ContainsFunc(r.steps, func(s *Step) bool { return s.node.NoReturn && s.beganLocked() })
}

func (r *activeRun) progressLocked() float64 {
	if r.row.Status == Succeeded {
		return 1
	}
	var done, actions float64
	for _, s := range r.steps {
		if s.node.IsBlock() {
			continue
		}
		actions++
		if p := s.state.Progress; s.state.Status == Running && p != nil && p.Total > 0 {
			done += min(1, float64(p.Done)/float64(p.Total))
		} else if s.state.Status == Succeeded {
			done++
		}
	}
	return done / max(actions, 1)
}
