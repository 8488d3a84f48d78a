// Package limit bounds how much each of many parties does at once, and how often.
package limit

import (
	"context"
	"slices"
	"sync"
)

// Gate lets a few of each key's tickets through at a time, in the order that they came. No key waits for another.
type Gate struct {
	width int

	mu    sync.Mutex
	lines map[string][]*Ticket
}

// NewGate makes a Gate that lets width of each key's tickets through.
func NewGate(width int) *Gate { return &Gate{width: width, lines: map[string][]*Ticket{}} }

// Ticket is a place in a key's line.
type Ticket struct {
	gate *Gate
	key  string
	turn chan struct{}
	// shared tickets at the head of a line are all through, whatever the gate's width.
	shared, waited, through bool
}

// Join takes the last place in the key's line. The caller must Leave.
func (g *Gate) Join(key string) *Ticket { return g.join(key, false) }

// Share is like Join, but the ticket does not wait for others that share.
func (g *Gate) Share(key string) *Ticket { return g.join(key, true) }

func (g *Gate) join(key string, shared bool) *Ticket {
	g.mu.Lock()
	defer g.mu.Unlock()
	t := &Ticket{gate: g, key: key, turn: make(chan struct{}), shared: shared}
	g.lines[key] = append(g.lines[key], t)
	g.letThrough(key)
	t.waited = !t.through
	return t
}

func (g *Gate) letThrough(key string) {
	sharing := true
	for i, t := range g.lines[key] {
		if sharing = sharing && t.shared; i >= g.width && !sharing {
			return
		} else if !t.through {
			t.through = true
			close(t.turn)
		}
	}
}

// Alone counts the key's tickets that do not share.
func (g *Gate) Alone(key string) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(g.lines[key]), func(t *Ticket) bool { return t.shared }))
}

// Enter waits for a turn.
func (g *Gate) Enter(ctx context.Context, key string) (leave func(), err error) {
	t := g.Join(key)
	select {
	case <-t.turn:
		return t.Leave, nil
	case <-ctx.Done():
		t.Leave()
		return nil, context.Cause(ctx)
	}
}

// Waited reports whether the gate was full when the ticket joined.
func (t *Ticket) Waited() bool { return t.waited }

// Turn is closed once the ticket is through.
func (t *Ticket) Turn() <-chan struct{} { return t.turn }

// Leave gives up the place or the turn. It may be repeated.
func (t *Ticket) Leave() {
	g := t.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	at := slices.Index(g.lines[t.key], t)
	if at < 0 {
		return
	}
	if g.lines[t.key] = slices.Delete(g.lines[t.key], at, at+1); len(g.lines[t.key]) == 0 {
		delete(g.lines, t.key)
	}
	g.letThrough(t.key)
}
