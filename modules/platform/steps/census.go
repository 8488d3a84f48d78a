package steps

import (
	"iter"
	"maps"
	"slices"
)

// Observer hears of each run's end once, however often a stuck clean-up is retried.
type Observer struct {
	// Ending is called in the transaction that ends the run, and Ended after its commit.
	Ending Ending
	Ended  func(Run)
}

// Observe sets the engine's one Observer, before Resume.
func (e *Engine) Observe(observer Observer) { e.observer = &observer }

// Active returns the runs that wait, run, or have a clean-up that is stuck.
func (e *Engine) Active() []Run {
	e.mu.Lock()
	active := slices.Collect(maps.Values(e.active))
	e.mu.Unlock()
	rows := make([]Run, len(active))
	for i, r := range active {
		rows[i] = r.root.Run()
	}
	return rows
}

// RunKinds yields the kinds of run that have an Ending.
func (e *Engine) RunKinds() iter.Seq[string] { return maps.Keys(e.endings) }
