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
	// Ahead is how long the line was when the ticket joined it.
	Ahead int

	gate *Gate
	key  string
	turn chan struct{}
}

// Join takes the last place in the key's line. The caller must Leave.
func (g *Gate) Join(key string) *Ticket {
	g.mu.Lock()
	defer g.mu.Unlock()
	t := &Ticket{Ahead: len(g.lines[key]), gate: g, key: key, turn: make(chan struct{})}
	if g.lines[key] = append(g.lines[key], t); !t.Waited() {
		close(t.turn)
	}
	return t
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
func (t *Ticket) Waited() bool { return t.Ahead >= t.gate.width }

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
	line := slices.Delete(g.lines[t.key], at, at+1)
	if at < g.width && len(line) >= g.width {
		close(line[g.width-1].turn)
	}
	if g.lines[t.key] = line; len(line) == 0 {
		delete(g.lines, t.key)
	}
}
