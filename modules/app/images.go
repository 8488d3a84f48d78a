package app

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"shc/modules/platform/db"
	"shc/modules/platform/docker"
	"shc/modules/runtime"
)

// imageGuard keeps an image from being removed between the plan that finds it on a node, and the revision that says so.
// Neither side waits for the other: a round of removals passes over what is claimed, and a plan that has lost the race is made again.
type imageGuard struct {
	mu     sync.Mutex
	claims map[*imageClaim]bool
	// spared has all that has been claimed during the round, which the revisions that it has read may lack.
	spared  runtime.NeededImages
	current *removal
}

type removal struct {
	image docker.ImageSummary
	over  chan struct{}
}

// imageClaim is an order's, from before it looks at a node until its revision is stored.
type imageClaim struct {
	guard *imageGuard
	taken runtime.NeededImages
	// missed are the removals that its plan may not have seen.
	missed []*removal
}

func (g *imageGuard) claim() *imageClaim {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.claims == nil {
		g.claims = map[*imageClaim]bool{}
	}
	c := &imageClaim{guard: g, taken: runtime.NeededImages{}}
	g.claims[c] = true
	c.catchUp()
	return c
}

func (c *imageClaim) catchUp() {
	if c.missed = nil; c.guard.current != nil {
		c.missed = []*removal{c.guard.current}
	}
}

// take holds a plan's images. If a removal has come first, the plan is void, and can be made again once the channel is closed.
func (c *imageClaim) take(images runtime.NeededImages) (removed <-chan struct{}) {
	c.guard.mu.Lock()
	defer c.guard.mu.Unlock()
	defer c.catchUp()
	if maps.Copy(c.taken, images); c.guard.spared != nil {
		maps.Copy(c.guard.spared, images)
	}
	for _, missed := range slices.Backward(c.missed) {
		if images.Has(missed.image) {
			return missed.over
		}
	}
	return nil
}

func (c *imageClaim) release() {
	c.guard.mu.Lock()
	defer c.guard.mu.Unlock()
	delete(c.guard.claims, c)
}

// beginRound comes before the revisions are read. There is one round at a time.
func (g *imageGuard) beginRound() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.spared = runtime.NeededImages{}
	for c := range g.claims {
		maps.Copy(g.spared, c.taken)
	}
}

// unlessClaimed is a runtime.RemovalGuard.
func (g *imageGuard) unlessClaimed(image docker.ImageSummary, remove func()) {
	if !g.beginRemoval(image) {
		return
	}
	remove()
	g.mu.Lock()
	defer g.mu.Unlock()
	close(g.current.over)
	g.current = nil
}

func (g *imageGuard) beginRemoval(image docker.ImageSummary) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.spared.Has(image) {
		return false
	}
	g.current = &removal{image, make(chan struct{})}
	for c := range g.claims {
		c.missed = append(c.missed, g.current)
	}
	return true
}

// images returns those that the plan has found, or is about to get.
func (p *prepared) images() runtime.NeededImages {
	needed := runtime.NeededImages{}
	if p.admitted != nil {
		needed.AddRevision(p.admitted.Current)
	}
	if p.lacking != nil {
		needed.AddFetch(p.lacking)
	}
	return needed
}

// removeUnusedImages unseals the revisions only when some image has not been known to be in use for that long.
func (s *Service) removeUnusedImages(ctx context.Context, age time.Duration) (err error) {
	if age == Forever || s.isOutdated() {
		return nil
	}
	s.images.beginRound()
	needed := sync.OnceValues(func() (runtime.NeededImages, error) { return s.Runtime.NeededImages(ctx) })
	for _, host := range s.Nodes.Present() {
		err = errors.Join(err, s.Runtime.RemoveUnusedImages(ctx, host, db.Now().Add(-age), needed, s.images.unlessClaimed))
	}
	return err
}
