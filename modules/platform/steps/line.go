package steps

import (
	"cmp"
	"context"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
)

const (
	// How many of a tenant's runs may be unfinished.
	maxUnfinished = 1000
	// How many runs may wait for one subject.
	maxQueued = 20
)

// Tasks have a line of their own, since they may last for hours.
func (r *activeRun) line() string {
	if r.row.Task != "" {
		return r.row.Tenant + "/tasks"
	}
	return cmp.Or(r.row.Line, r.row.Tenant)
}

// joinQueue takes a new run's places. A change joins its tenant's line only once it has its subject, so that
// one long queue does not hold up the tenant's other subjects.
func (r *activeRun) joinQueue(mayQueue bool) error {
	e := r.engine
	if r.counted, r.row.CreatedAt = e.unfinished.Join(r.line()), db.Now(); r.counted.Waited() {
		return errs.RateLimited.Newf("tenant %s has %d unfinished deployments, and may have no more", r.row.Tenant, maxUnfinished).Hint("wait for some, or cancel them")
	} else if r.row.Task != "" {
		return r.joinAsTask(mayQueue)
	}
	switch r.queued = e.queues.Join(r.row.SubjectID); {
	case !r.queued.Waited():
		r.row.LockKey = new(r.row.SubjectID)
		if r.ticket = e.lines.Join(r.line()); r.ticket.Waited() {
			r.row.Status = Queued
		}
	case !mayQueue:
		return ErrLocked
	case e.queues.Alone(r.row.SubjectID) > maxQueued+1:
		return errs.StackBusy.Newf("%d deployments are waiting for %s, and no more may", maxQueued, r.row.Subject).
			Hint("wait for some, or cancel them; see them with: shc deployments %s", r.row.Subject)
	default:
		r.row.Status = Queued
	}
	return nil
}

// joinAsTask takes a place and a share if both are free. A task never holds one while it waits for the other: it would
// keep a change from its stack, or the tenant's other tasks from running.
func (r *activeRun) joinAsTask(mayQueue bool) error {
	r.row.LockKey, r.ticket = new(r.row.SubjectID+" "+r.row.Task), r.engine.lines.Join(r.line())
	if r.ticket.Waited() || !r.takeTheOther() {
		if r.row.Status = Queued; !mayQueue {
			return ErrLocked
		}
	}
	return nil
}

// takeTheOther follows a task's turn at its place or its share. If the other is not free, it gives up the first to wait for that.
func (r *activeRun) takeTheOther() (both bool) {
	had, other := &r.ticket, &r.queued
	if r.queued == nil {
		r.queued = r.engine.queues.Share(r.row.SubjectID)
	} else {
		had, other, r.ticket = other, had, r.engine.lines.Join(r.line())
	}
	if both = !(*other).Waited(); !both {
		(*had).Leave()
		*had = nil
	}
	return both
}

// rejoin takes the places of a run that an earlier server left.
func (r *activeRun) rejoin() {
	e := r.engine
	if r.row.Task == "" {
		r.queued = e.queues.Join(r.row.SubjectID)
	} else if r.row.Status != Queued {
		r.queued = e.queues.Share(r.row.SubjectID)
	}
	if r.counted = e.unfinished.Join(r.line()); r.row.LockKey != nil {
		r.ticket = e.lines.Join(r.line())
	}
	for _, s := range r.steps {
		if s.node.Turn != "" && s.state.Status == Running && r.row.Error == nil { // its container may be running still
			s.turn = e.turns.Join(s.node.Turn)
		}
	}
}

func (r *activeRun) leaveLine() {
	leave(r.ticket, r.counted)
	for _, s := range r.steps {
		leave(s.turn)
	}
}

func (r *activeRun) leaveAll() {
	r.leaveLine()
	leave(r.queued)
}

func leave(tickets ...*limit.Ticket) {
	for _, ticket := range tickets {
		if ticket != nil {
			ticket.Leave()
		}
	}
}

// awaitTurn reports whether this server is to drive the run. One that is cancelled does not wait to be undone.
func (r *activeRun) awaitTurn(ctx context.Context) bool {
	if r.root.Run().Status != Queued || r.failure() != nil {
		return true
	}
	wait := r.awaitAsChange
	if r.row.Task != "" {
		wait = r.awaitAsTask
	}
	if !wait(ctx) {
		return false
	}
	r.change(func(row *Run) { row.Status = Running })
	return true
}

func (r *activeRun) awaitAsChange(ctx context.Context) bool {
	if r.ticket == nil {
		if ours := r.await(ctx, r.queued); !ours || ctx.Err() != nil {
			return ours
		}
		r.change(func(row *Run) { row.LockKey = new(row.SubjectID) })
		r.ticket = r.engine.lines.Join(r.line())
	}
	return r.await(ctx, r.ticket)
}

func (r *activeRun) awaitAsTask(ctx context.Context) bool {
	for r.await(ctx, cmp.Or(r.ticket, r.queued)) {
		if ctx.Err() != nil || r.takeTheOther() {
			return true
		}
	}
	return false
}

// await is false once the server drains: the run ahead may then have left unfinished, with the lock.
func (r *activeRun) await(ctx context.Context, ticket *limit.Ticket) bool {
	select {
	case <-ticket.Turn():
	case <-ctx.Done():
	case <-r.engine.draining:
	}
	select {
	case <-r.engine.draining:
		return false
	default:
		return true
	}
}

func (r *activeRun) change(change func(*Run)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.row)
	r.dirtyRow = true
	r.notifyLocked()
}

// standAside gives up the run's place in its tenant's line, which the runs that it waits for may need.
// The run takes the last place again, and goes on without waiting for its turn.
func (r *activeRun) standAside() (back func()) {
	r.asideMu.Lock()
	defer r.asideMu.Unlock()
	r.aside++
	leave(r.ticket)
	return func() {
		r.asideMu.Lock()
		defer r.asideMu.Unlock()
		if r.aside--; r.aside == 0 && r.root.Run().FinishedAt == nil { // a stuck clean-up has left the line for good
			r.ticket = r.engine.lines.Join(r.line())
		}
	}
}
