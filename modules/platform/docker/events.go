package docker

import (
	"context"
	"time"

	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
)

// AnyHealth is the id to Watch for a change in any container's health.
const AnyHealth = ""

// FollowEvents wakes the watchers of containers that have the labels, until ctx ends. The engine
// can drop events silently, so a watcher must also look now and then by itself.
func (c *Client) FollowEvents(ctx context.Context, labels Labels) {
	filter := labels.filter()
	filter.Add("type", string(events.ContainerEventType))
	filter.Add("event", string(events.ActionDie))
	filter.Add("event", string(events.ActionRestart))
	filter.Add("event", string(events.ActionStart))
	filter.Add("event", string(events.ActionHealthStatus))
	for ctx.Err() == nil {
		messages, failed := c.api.Events(ctx, events.ListOptions{Filters: filter})
		for connected := true; connected; {
			select {
			case message := <-messages:
				if c.wake(message.Actor.ID); message.Action != events.ActionStart {
					c.wake(AnyHealth)
				}
			case _ = <-failed: //nolint:staticcheck // whatever the cause, connect again
				connected = false
			}
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}

// Watch returns a channel that receives when the container may have changed.
func (c *Client) Watch(id string) (changed <-chan struct{}, stop func()) {
	cue := make(chan struct{}, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watchers[id] == nil {
		c.watchers[id] = map[chan struct{}]bool{}
	}
	c.watchers[id][cue] = true
	return cue, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if delete(c.watchers[id], cue); len(c.watchers[id]) == 0 {
			delete(c.watchers, id)
		}
	}
}

func (c *Client) wake(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for cue := range c.watchers[id] {
		select {
		case cue <- struct{}{}:
		default:
		}
	}
}

// AwaitStop returns when the engine stops, or ctx ends.
func (c *Client) AwaitStop(ctx context.Context) {
	messages, failed := c.api.Events(ctx, events.ListOptions{Filters: filters.NewArgs(filters.Arg("type", string(events.DaemonEventType)))})
	for {
		select {
		case <-messages:
		case _ = <-failed: //nolint:staticcheck // the stream has no other end
			return
		}
	}
}
