package app

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"shc/modules/platform/db"
	"shc/modules/runtime"
)

// imageGuard keeps an image from being removed between the plan that finds it on a node, and the revision that says so.
type imageGuard struct {
	planning sync.RWMutex
	plans    atomic.Int64
}

// plan holds off every removal until done. It does nothing for an order that makes no revision.
func (g *imageGuard) plan(o *Order) (done func()) {
	if o.Task != "" || o.Heals != "" {
		return func() {}
	}
	g.planning.RLock()
	return func() {
		g.plans.Add(1)
		g.planning.RUnlock()
	}
}

var errPlanned = errors.New("a deployment has been planned meanwhile")

// unlessPlanned removes only if there have been just that many plans, and none is being made.
func (g *imageGuard) unlessPlanned(plans int64, remove func() error) error {
	if !g.planning.TryLock() {
		return errPlanned
	}
	defer g.planning.Unlock()
	if g.plans.Load() != plans {
		return errPlanned
	}
	return remove()
}

// removeUnusedImages unseals the revisions only when some image has not been known to be in use for that long.
func (s *Service) removeUnusedImages(ctx context.Context, age time.Duration) (err error) {
	if age == Forever || s.isOutdated() {
		return nil
	}
	plans := s.images.plans.Load()
	needed := sync.OnceValues(func() (runtime.NeededImages, error) { return s.Runtime.NeededImages(ctx) })
	for _, host := range s.Nodes.Present() {
		failed := s.Runtime.RemoveUnusedImages(ctx, host, db.Now().Add(-age), needed, func(remove func() error) error { return s.images.unlessPlanned(plans, remove) })
		if !errors.Is(failed, errPlanned) { // the next round starts afresh
			err = errors.Join(err, failed)
		}
	}
	return err
}
