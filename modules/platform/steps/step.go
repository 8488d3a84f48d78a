package steps

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
)

// Step is an action's handle on its own row. Only the engine writes its status.
type Step struct {
	run      *activeRun
	number   int
	parent   int
	node     Node
	children []*Step
	// turn is the one that the step had when an earlier server stopped.
	turn *limit.Ticket

	// Guarded by run.mu.
	state   State
	log     tail
	logHeld bool
}

// Run describes the run that the step is in.
func (s *Step) Run() Run {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	return s.run.row
}

// Number is unique in the run, and the same after a restart.
func (s *Step) Number() int { return s.number }

// Label is the step's name for people.
func (s *Step) Label() string { return s.node.Label }

// StartedAt is when the step first began, before any restart.
func (s *Step) StartedAt() time.Time { return *s.current().StartedAt }

// Raised reports whether the run has raised a rollback flag.
func (s *Step) Raised(flag string) bool {
	snap, _ := s.run.snapshot()
	return slices.Contains(snap.Flags, flag)
}

// Cut reports whether the step's Do did not get to its end.
func (s *Step) Cut() bool { return s.current().Status != Succeeded }

// Unfinished reports whether the step's Do may never have returned, as when a server stopped during it.
func (s *Step) Unfinished() bool {
	state := s.current()
	return state.Status == Cancelled || state.Error != nil && state.Error.Code == errs.OutcomeUnknown
}

// LeftInPlace reports whether the run, if it failed now, would not be undone.
func (s *Step) LeftInPlace() bool { return s.run.leftInPlace() }

// SetFacts replaces the run's Facts.
func (s *Step) SetFacts(facts string) { s.run.change(func(row *Run) { row.Facts = facts }) }

// SetSource replaces the run's Source.
func (s *Step) SetSource(source string) { s.run.change(func(row *Run) { row.Source = source }) }

// Report shows how far the step has come.
func (s *Step) Report(progress Progress) { s.update(func(st *State) { st.Progress = &progress }) }

// ReportPart adds a sub-step, or replaces the one of the same name.
func (s *Step) ReportPart(part Part) {
	s.update(func(st *State) {
		st.Parts = slices.Clone(st.Parts) // snapshots share the old slice
		if at := slices.IndexFunc(st.Parts, func(p Part) bool { return p.Name == part.Name }); at >= 0 {
			st.Parts[at] = part
		} else {
			st.Parts = append(st.Parts, part)
		}
	})
}

// SetOutput stores the step's result, which must hold no secret.
func (s *Step) SetOutput(output any) {
	encoded := mustJSON(output)
	s.update(func(st *State) { st.Output = encoded })
}

// Save stores what a repeated Do, or Undo, will need. It is durable when Save returns.
func (s *Step) Save(value any) error {
	encoded := mustJSON(value)
	s.update(func(st *State) { st.Saved = encoded })
	return s.run.flush()
}

// Saved reads what Save stored, and reports whether there was anything.
func (s *Step) Saved(into any) (bool, error) {
	saved := s.current().Saved
	if saved == nil {
		return false, nil
	}
	return true, json.Unmarshal(saved, into)
}

// SavedBy returns what the run's steps of a kind have stored.
func (s *Step) SavedBy[T any](kind string) (all []T, _ error) {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	for _, other := range s.run.steps {
		if other.node.Kind == kind && other.state.Saved != nil {
			var saved T
			if err := json.Unmarshal(other.state.Saved, &saved); err != nil {
				return nil, err
			}
			all = append(all, saved)
		}
	}
	return all, nil
}

func (s *Step) current() State {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	return s.state
}

func (s *Step) update(change func(*State)) {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	change(&s.state)
	s.run.dirty[s] = true
	s.run.notifyLocked()
}

type memo[T any] struct {
	mu    sync.Mutex
	value *T
}

// Shared returns the run's one value of type T, loading it on first use. It lives in memory only.
func Shared[T any](ctx context.Context, s *Step, load func(context.Context) (*T, error)) (*T, error) {
	m := memoOf[T](s)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.value == nil {
		value, err := load(ctx)
		if err != nil {
			return nil, err
		}
		m.value = value
	}
	return m.value, nil
}

// Share replaces the run's value of type T.
func Share[T any](s *Step, value *T) {
	m := memoOf[T](s)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.value = value
}

func memoOf[T any](s *Step) *memo[T] {
	stored, _ := s.run.shared.LoadOrStore((*T)(nil), &memo[T]{})
	m, _ := stored.(*memo[T])
	return m
}
