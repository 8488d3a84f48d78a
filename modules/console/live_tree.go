package console

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"shc/modules/client"
	"shc/modules/wire"
)

// How often a live tree is drawn: at most, and at least, for its clocks and a step's log. Its end is drawn at once.
const fastestDraw, slowestDraw = 100 * time.Millisecond, 500 * time.Millisecond

// liveTree is one visitor's watch of a deployment.
type liveTree struct {
	newest atomic.Pointer[wire.Deployment]
	news   chan struct{}
	ended  chan error
}

func (c *console) followDeployment(v *visit) (*page, error) {
	return v.stream(func(ctx context.Context, events events) error {
		tree := &liveTree{news: make(chan struct{}, 1), ended: make(chan error, 1)}
		go tree.watch(ctx, v)
		for {
			ended, err := tree.awaitDraw()
			if err != nil {
				return err
			} else if tree.newest.Load() == nil {
				continue
			}
			text, err := c.draw(ctx, v, tree)
			if err != nil {
				return err
			}
			if err := events.send("parts", text); err != nil || ended {
				return err
			}
		}
	})
}

func (t *liveTree) watch(ctx context.Context, v *visit) {
	_, err := v.api.Watch(ctx, v.r.PathValue("id"), client.Watcher{Lost: func() {}, Seen: func(d wire.Deployment) {
		t.newest.Store(&d)
		select {
		case t.news <- struct{}{}:
		default:
		}
	}})
	t.ended <- err
}

func (t *liveTree) awaitDraw() (ended bool, _ error) {
	var news chan struct{}
	for soonest, latest := time.After(fastestDraw), time.After(slowestDraw); ; {
		select {
		case err := <-t.ended:
			return true, err
		case <-soonest:
			news = t.news
		case <-news:
			return false, nil
		case <-latest:
			return false, nil
		}
	}
}

// draw does not send, since the visitor may be slow. Those who ask for the same address with the same rights share a drawing
// for a moment. Each has been given the deployment by the API.
func (c *console) draw(ctx context.Context, v *visit, tree *liveTree) (string, error) {
	leave, err := c.drawing.Enter(ctx, v.Who.Tenant)
	if err != nil {
		return "", err
	}
	defer leave()
	d := *tree.newest.Load()
	alike := fmt.Sprint(v.r.URL, v.calls, d.Finished())
	stored, _ := c.drawings.Load(alike)
	if text, fresh := stored.(string); fresh {
		return text, nil
	}
	shown, err := v.viewDeployment(d)
	if err != nil {
		return "", err
	}
	text, err := render("deployment-parts", view{v, shown})
	if err == nil {
		c.drawings.Store(alike, string(text))
		time.AfterFunc(fastestDraw, func() { c.drawings.Delete(alike) })
	}
	return string(text), err
}
