package steps_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gorm.io/gorm"

	"shc/migrations"
	"shc/modules/platform/db"
	"shc/modules/platform/steps"
)

// script tells a test action what to do.
type script struct {
	Fail     bool   `json:"fail,omitempty"`
	Panic    bool   `json:"panic,omitempty"`
	Hang     bool   `json:"hang,omitempty"` // until its context ends
	After    string `json:"after,omitempty"`
	FailUndo bool   `json:"fail_undo,omitempty"`
	Log      string `json:"log,omitempty"`
	Repeat   int    `json:"repeat,omitempty"`
}

// How many of a tenant's runs the rig's engine drives at a time.
const atOnce = 4

// rig is an engine on a real database, with actions that write down what happens to them.
type rig struct {
	t                  *testing.T
	db                 *db.DB
	engine             *steps.Engine
	act, once, release steps.Maker[script]

	mu      sync.Mutex
	events  []string
	began   map[string]chan struct{}
	healthy bool // makes every action and undo succeed at once
	runs    int
}

func newRig(t *testing.T) *rig {
	t.Helper()
	database, err := db.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "test.db"), migrations.Files)
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t, db: database, began: map[string]chan struct{}{}}
	r.boot()
	t.Cleanup(func() {
		r.halt()
		database.Close()
	})
	return r
}

func (r *rig) boot() {
	mask := func(context.Context, *steps.Step) func(string) string {
		return strings.NewReplacer("hunter2", "***").Replace
	}
	r.engine = steps.New(r.db, slog.New(slog.DiscardHandler), atOnce, mask, nil)
	r.act = steps.Define(r.engine, steps.Kind[script]{Name: "act", Do: r.do, Undo: r.undo})
	r.once = steps.Define(r.engine, steps.Kind[script]{Name: "once", Do: r.do, Once: true, Irreversible: true})
	r.release = steps.Define(r.engine, steps.Kind[script]{Name: "release", Undo: r.undo, Releases: true})
}

func (r *rig) halt() {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	r.engine.Shutdown(now)
}

// restart interrupts what runs, and resumes it in a new engine in which nothing fails or hangs.
func (r *rig) restart() {
	r.halt()
	r.mu.Lock()
	r.healthy, r.events = true, append(r.events, "restart")
	r.mu.Unlock()
	r.boot()
	if err := r.engine.Resume(r.t.Context()); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) beginning(label string) chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.began[label] == nil {
		r.began[label] = make(chan struct{}, 10)
	}
	return r.began[label]
}

func (r *rig) note(event string) (healthy bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, event)
	return r.healthy
}

func (r *rig) do(ctx context.Context, s *steps.Step, o script) error {
	if o.After != "" {
		<-r.beginning(o.After)
	}
	healthy := r.note(s.Label())
	r.beginning(s.Label()) <- struct{}{}
	log := s.Log(ctx)
	for range max(1, o.Repeat) {
		for _, letter := range []byte(o.Log) {
			_, _ = log.Write([]byte{letter})
		}
	}
	log.End()
	switch {
	case healthy:
	case o.Hang:
		<-ctx.Done()
		return ctx.Err()
	case o.Panic:
		panic("broken")
	case o.Fail:
		return errors.New(s.Label() + " broke with hunter2")
	}
	return nil
}

func (r *rig) undo(ctx context.Context, s *steps.Step, o script) error {
	if healthy := r.note("undo " + s.Label()); o.FailUndo && !healthy {
		return errors.New("cannot undo")
	}
	return ctx.Err()
}

func (r *rig) submit(root steps.Node) steps.Run {
	r.t.Helper()
	r.runs++
	id := fmt.Sprint(r.runs)
	snap, err := r.engine.Submit(r.t.Context(), steps.Run{ID: id, SubjectID: id, Tenant: "t", Environment: "e"}, root, func(*gorm.DB) error { return nil })
	if err != nil {
		r.t.Fatal(err)
	}
	return snap.Run
}

func (r *rig) ended(run steps.Run) steps.Snapshot {
	r.t.Helper()
	snap, err := r.engine.Await(r.t.Context(), run)
	if err != nil {
		r.t.Fatal(err)
	}
	return snap
}

func (r *rig) requireEvents(want string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := strings.Join(r.events, ", "); got != want {
		r.t.Errorf("events: %s\nwant:   %s", got, want)
	}
}

// outline gives each step's status, in the tree's order.
func outline(tree steps.Tree) string {
	text := tree.Node.Label + ":" + string(tree.State.Status)
	for _, child := range tree.Steps {
		text += " " + outline(child)
	}
	return text
}

func (r *rig) requireOutline(snap steps.Snapshot, want string) {
	r.t.Helper()
	if got := outline(snap.Root); got != want {
		r.t.Errorf("tree: %s\nwant: %s", got, want)
	}
}
