package docker

import (
	"context"
	"maps"
	"time"

	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
)

// AnyChange is the id to Watch for a change in any container that is followed, or in any network or Swarm service.
const AnyChange = ""

// How long the cause of a container's end is remembered.
const endingMemory = 15 * time.Minute

// ending is what has been heard of the end of a container's latest run: a signal, or a death with none before it.
type ending struct {
	signalled, died bool
	heard           time.Time
	// said has a death's attributes, which are the container's labels and its exit code.
	said map[string]string
}

// FollowEvents wakes the watchers of containers that have the labels, until ctx ends. The engine
// can drop events silently, so a watcher must also look now and then by itself.
func (c *Client) FollowEvents(ctx context.Context, labels Labels) {
	filter := filters.NewArgs() // the events of networks and services carry no labels
	for _, kind := range []events.Type{events.ContainerEventType, events.NetworkEventType, events.ServiceEventType} {
		filter.Add("type", string(kind))
	}
	for _, action := range []events.Action{
		events.ActionStart, events.ActionKill, events.ActionDie, events.ActionRestart, events.ActionHealthStatus,
		events.ActionDestroy, events.ActionDisconnect, events.ActionUpdate, events.ActionRemove,
	} {
		filter.Add("event", string(action))
	}
	for ctx.Err() == nil {
		messages, failed := c.api.Events(ctx, events.ListOptions{Filters: filter})
		c.wake(AnyChange) // for what was missed
		for connected := true; connected; {
			select {
			case message := <-messages:
				if message.Type != events.ContainerEventType || labels.On(message.Actor.Attributes) {
					c.hear(ctx, message)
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

func (c *Client) hear(ctx context.Context, message events.Message) {
	if c.noteEnding(message); message.Action == events.ActionKill {
		return
	}
	c.wake(message.Actor.ID)
	go func() {
		if message.Action == events.ActionDie { // Engine 20.10 tells of it before its lists show it, and an inspection waits for that
			_, _ = c.Inspect(ctx, message.Actor.ID)
		}
		c.wake(AnyChange)
	}()
}

func (c *Client) noteEnding(message events.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.endings, func(id string, e ending) bool {
		return time.Since(e.heard) > endingMemory || id == message.Actor.ID && message.Action == events.ActionStart
	})
	if last := c.endings[message.Actor.ID]; message.Action == events.ActionKill {
		c.endings[message.Actor.ID] = ending{signalled: true, heard: time.Now()}
	} else if message.Action == events.ActionDie { // a second death is another run's: an engine that starts restarts containers unheard
		c.endings[message.Actor.ID] = ending{signalled: last.signalled && !last.died, died: true, heard: time.Now(), said: message.Actor.Attributes}
	}
}

func (c *Client) endingOf(id string) (_ ending, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.endings[id], time.Since(c.endings[id].heard) < endingMemory
}

// WasSignalled reports whether a followed container has lately been sent a signal through the engine, as by a stop.
func (c *Client) WasSignalled(id string) bool {
	e, known := c.endingOf(id)
	return known && e.signalled
}

// EndedUnasked reports whether a followed container has lately been heard to end without such a signal.
// An engine that is stopping reports each signal before the death that it causes.
func (c *Client) EndedUnasked(id string) bool {
	e, known := c.endingOf(id)
	return known && !e.signalled
}

// FinishedUnasked reports whether the last container with the labels that was heard to end did so by itself, and with exit code 0.
func (c *Client) FinishedUnasked(labels Labels) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	var last ending
	for _, e := range c.endings {
		if labels.On(e.said) && e.heard.After(last.heard) {
			last = e
		}
	}
	return !last.signalled && last.said["exitCode"] == "0"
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
