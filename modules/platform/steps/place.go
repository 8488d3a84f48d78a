package steps

import (
	"context"
	"errors"
	"fmt"
	"time"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
)

// Places are the machines that steps act on, any of which may be out of reach for a time.
type Places interface {
	// Visit returns ErrAway or ErrGone for a place that cannot be acted on now.
	Visit(place string) (Visit, error)
	// Changed returns a channel that closes when a place next comes or goes.
	Changed() <-chan struct{}
}

// Visit is one unbroken stretch of contact with a place.
type Visit interface {
	// Ended closes when the contact is lost.
	Ended() <-chan struct{}
	// Lasts asks the place, since a failed call can come before the news of its loss.
	Lasts(context.Context) bool
}

var (
	// ErrAway says that a place may come back.
	ErrAway = errors.New("it does not answer")
	// ErrGone says that nobody is to wait for it.
	ErrGone = errors.New("it has been removed, or drained while it was silent")
)

// UsePlaces comes before Resume. Without it every place is always in reach.
func (e *Engine) UsePlaces(places Places) { e.places = places }

// At has the node, and all inside it, act on a place.
func (n Node) At(place string) Node { n.Place = place; return n }

// Place is where the step acts, or "".
func (s *Step) Place() string { return s.node.Place }

func (s *Step) visit() (Visit, error) {
	if s.node.Place == "" || s.run.engine.places == nil {
		return nil, nil
	}
	return s.run.engine.places.Visit(s.node.Place)
}

func (e *Engine) placesChanged() <-chan struct{} {
	if e.places == nil {
		return nil
	}
	return e.places.Changed()
}

// Await keeps the run pending until the place is in reach. An inline run cannot be cancelled, so it does not wait.
func (s *Step) Await(ctx context.Context, place string) error {
	e := s.run.engine
	for pending := false; place != "" && e.places != nil; pending = true {
		changed := e.places.Changed()
		if _, err := e.places.Visit(place); err == nil {
			break
		} else if errors.Is(err, ErrGone) || s.run.inline {
			return outOfReach(place, err)
		}
		if !pending {
			defer s.Pend(place)()
		}
		select {
		case <-changed:
		case <-e.draining: // the next server waits in its stead
			e.stopIfAllPending()
			if err := s.Pause(ctx, drainingLook); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

const drainingLook = 20 * time.Millisecond

// Pause waits, unless ctx ends first.
func (s *Step) Pause(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (e *Engine) stopIfAllPending() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, r := range e.active {
		if r.root.Run().Awaited == "" {
			return
		}
	}
	e.stop(errShutdown)
}

func outOfReach(place string, cause error) error {
	return fmt.Errorf("%w: %w", errs.NodeAway.Newf("node %s cannot be used: %v", place, cause), cause)
}

// Pend shows the run as waiting for a place until over is called. Meanwhile it holds up none of its tenant's other runs.
func (s *Step) Pend(place string) (over func()) {
	r := s.run
	s.update(func(st *State) {
		if st.Awaited != place { // else the wait began before a restart
			st.Awaited, st.AwaitedSince = place, new(db.Now())
		}
		st.Progress = &Progress{Text: "waiting for node " + place}
		r.showPendingLocked()
	})
	back := r.standAside()
	return func() {
		if !r.engine.stopped() {
			s.stopPending()
		}
		back()
	}
}

func (s *Step) stopPending() {
	if s.current().Awaited != "" {
		s.update(func(st *State) {
			st.Awaited, st.AwaitedSince, st.Progress = "", nil, nil
			s.run.showPendingLocked()
		})
	}
}

func (r *activeRun) showPendingLocked() {
	r.row.Awaited, r.row.AwaitedSince, r.dirtyRow = "", nil, true
	for _, s := range r.steps {
		if since := s.state.AwaitedSince; since != nil && (r.row.AwaitedSince == nil || since.Before(*r.row.AwaitedSince)) {
			r.row.Awaited, r.row.AwaitedSince = s.state.Awaited, since
		}
	}
	if r.row.FinishedAt != nil { // a clean-up that is retried leaves the run's outcome as it is
		return
	}
	if r.row.Status = Running; r.row.Awaited != "" {
		r.row.Status = Pending
	}
}

// during calls the handler while its place is in reach. If contact is lost, the handler is interrupted as by a
// server's stop, and whatever it made of that, the error is ErrAway.
func (s *Step) during(ctx context.Context, direction Direction, h handler) error {
	visit, err := s.visit()
	if err != nil {
		return outOfReach(s.node.Place, err)
	} else if visit == nil {
		return s.guarded(ctx, direction, h)
	}
	visiting, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	go func() {
		select {
		case <-visit.Ended():
			interrupt(ErrAway)
		case <-visiting.Done():
		}
	}()
	if err = s.guarded(visiting, direction, h); err != nil && ctx.Err() == nil && !visit.Lasts(ctx) {
		return outOfReach(s.node.Place, ErrAway)
	}
	return err
}
