package heal

import (
	"fmt"
	"testing"
	"time"
)

func TestPausesGrowWithFailuresAndWithHealsThatDoNotLast(t *testing.T) {
	for failed, want := range map[bool]string{
		true:  "[5s 10s 20s 40s 1m20s 2m40s 5m20s 10m40s 15m0s 15m0s]",
		false: "[0s 0s 0s 0s 0s 5s 10s 20s 40s 1m20s]",
	} {
		var c complaint
		var pauses []time.Duration
		for now := time.Now(); len(pauses) < 10; {
			now = c.dueAt("no web 1", "era", now)
			pauses = append(pauses, c.tried(failed, now))
		}
		if got := fmt.Sprint(pauses); got != want {
			t.Errorf("with failures %t, the pauses are %s, want %s", failed, got, want)
		}
		if now := c.triedAt; c.dueAt("no web 1", "after an upgrade", now).Sub(now) > grace {
			t.Error("a new deployment did not end the pause")
		}
	}
}

func TestHarmlessSymptomsAreNotExaminedAgain(t *testing.T) {
	c, now := complaint{}, time.Now()
	c.dueAt("once exited", "era", now)
	if c.harmless = true; !c.dueAt("once exited", "era", now.Add(time.Hour)).IsZero() {
		t.Error("the same symptoms are due again")
	}
	if c.dueAt("once exited, no web 1", "era", now) != now.Add(grace) {
		t.Error("new symptoms are not due after the grace")
	}
}
