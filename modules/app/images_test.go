package app

import (
	"testing"

	"shc/modules/platform/docker"
	"shc/modules/runtime"
)

func TestRemovalsAndPlansNeverWaitForEachOther(t *testing.T) {
	var guard imageGuard
	removes := func(id string, meanwhile func()) (removed bool) {
		guard.unlessClaimed(docker.ImageSummary{ID: id}, func() { meanwhile(); removed = true })
		return removed
	}
	needs := func(id string) runtime.NeededImages { return runtime.NeededImages{id: true} }

	open, stored, slow := guard.claim(), guard.claim(), guard.claim()
	open.take(needs("planned"))
	guard.beginRound()
	stored.take(needs("stored")) // after the round has read the revisions
	stored.release()
	for id, want := range map[string]bool{"planned": false, "stored": false, "unused": true} {
		if got := removes(id, func() {}); got != want {
			t.Errorf("image %s removed: %v, want %v", id, got, want)
		}
	}
	if slow.take(needs("unused")) == nil {
		t.Error("a plan that found an image before its removal still holds")
	} else if slow.take(needs("unused")) != nil {
		t.Error("the plan that was made again is void too")
	}

	var removed <-chan struct{}
	removes("going", func() {
		if guard.claim().take(needs("other")) != nil {
			t.Error("a plan waits for the removal of an image that it does not need")
		}
		removed = guard.claim().take(needs("going"))
	})
	select {
	case <-removed:
	default:
		t.Error("a plan that met a removal is not told of its end")
	}

	open.release()
	if guard.beginRound(); !removes("planned", func() {}) {
		t.Error("an image stays claimed after its order has ended")
	}
}
