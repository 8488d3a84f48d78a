package heal

import (
	"maps"
	"time"
)

const (
	// Whoever has stopped or removed a container may be about to start or replace it.
	grace = time.Second

	firstPause, longestPause = 5 * time.Second, 15 * time.Minute
	// Heals that succeed count as failures beyond this many, since something keeps undoing them.
	freeHeals = 5
	// After this long without an attempt, the earlier ones no longer count.
	memory = 2 * longestPause
)

// complaint is what has looked amiss with one stack or sidecar, and what came of it.
type complaint struct {
	symptoms string
	// era changes with a deployment or a restart of the engine, which give the earlier failures no more weight.
	era string
	// harmless says that these symptoms were examined, and inCare that a heal is under way.
	harmless, inCare            bool
	heals, failures             int
	noticed, triedAt, notBefore time.Time
}

// dueAt takes the present symptoms, and returns when to act on them. It is zero for never.
func (c *complaint) dueAt(symptoms, era string, now time.Time) time.Time {
	if c.inCare {
		return time.Time{}
	}
	if symptoms != c.symptoms {
		c.symptoms, c.harmless, c.noticed = symptoms, false, now
	}
	if era != c.era || now.Sub(c.triedAt) > memory {
		c.era, c.heals, c.failures, c.notBefore = era, 0, 0, time.Time{}
	}
	if symptoms == "" || c.harmless {
		return time.Time{}
	} else if settled := c.noticed.Add(grace); settled.After(c.notBefore) {
		return settled
	}
	return c.notBefore
}

// tried takes an attempt's end, and returns the pause before the next.
func (c *complaint) tried(failed bool, now time.Time) (pause time.Duration) {
	if failed {
		c.failures++
	} else {
		c.heals, c.failures, c.symptoms = c.heals+1, 0, ""
	}
	if strikes := max(c.failures, c.heals-freeHeals); strikes > 0 {
		pause = min(firstPause<<min(strikes-1, 10), longestPause)
	}
	c.triedAt, c.notBefore = now, now.Add(pause)
	return pause
}

// postpone takes an attempt that found the stack in use, as by a job, whose end is no event. That is no failure.
func (c *complaint) postpone(now time.Time) { c.triedAt, c.notBefore = now, now.Add(busyInterval) }

// isDue notes the symptoms, and has the node looked at again when their time comes.
func (w *ward) isDue(key, symptoms, era string) bool {
	if w.cases[key] == nil && symptoms == "" {
		return false
	} else if w.cases[key] == nil {
		w.cases[key] = &complaint{}
	}
	now := time.Now()
	at := w.cases[key].dueAt(symptoms, era, now)
	if at.After(now) {
		w.lookAgainAt(at)
	}
	return !at.IsZero() && !at.After(now)
}

// forgetOldCases drops those of the stacks that have gone. One that still has symptoms is examined anew.
func (w *ward) forgetOldCases() {
	maps.DeleteFunc(w.cases, func(_ string, c *complaint) bool {
		return !c.inCare && time.Since(c.noticed) > 24*time.Hour && time.Since(c.triedAt) > memory
	})
}
