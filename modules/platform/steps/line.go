package steps

import (
	"cmp"
	"context"
	"strings"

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

func (r *activeRun) lockKey() *string {
	return new(strings.TrimSuffix(r.row.SubjectID+" "+r.row.Task, " "))
}

func (r *activeRun) joinSubject() {
	join := r.engine.queues.Join
	if r.row.Task != "" {
		join = r.engine.queues.Share
	}
	r.queued, r.counted = join(r.row.SubjectID), r.engine.unfinished.Join(r.line())
}

// joinQueue takes a new run's places. It joins its tenant's line only once it has its subject, so that
// one long queue does not hold up the tenant's other subjects.
func (r *activeRun) joinQueue(mayQueue bool) error {
	e := r.engine
	r.joinSubject()
	if r.row.CreatedAt = db.Now(); r.row.Task != "" {
		r.row.LockKey = r.lockKey()
	}
	switch {
	case r.counted.Waited():
		return errs.RateLimited.Newf("tenant %s has %d unfinished deployments, and may have no more", r.row.Tenant, maxUnfinished).Hint("wait for some, or cancel them")
	case !r.queued.Waited():
		r.row.LockKey = r.lockKey()
		if r.ticket = e.lines.Join(r.line()); r.ticket.Waited() {
			r.row.Status = Queued
		}
	case !mayQueue:
		return ErrLocked
	case r.row.Task == "" && e.queues.Alone(r.row.SubjectID) > maxQueued+1:
		return errs.StackBusy.Newf("%d deployments are waiting for %s, and no more may", maxQueued, r.row.Subject).
			Hint("wait for some, or cancel them; see them with: shc deployments %s", r.row.Subject)
	default:
		r.row.Status = Queued
	}
	return nil
}

// rejoin takes the places of a run that an earlier server left.
func (r *activeRun) rejoin() {
	if r.joinSubject(); r.row.LockKey != nil && (r.row.Task == "" || r.row.Status != Queued) {
		r.ticket = r.engine.lines.Join(r.line())
	}
}

func (r *activeRun) leaveLine() { leave(r.ticket, r.counted) }

func (r *activeRun) leaveAll() { leave(r.ticket, r.counted, r.queued) }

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
	if r.ticket == nil {
		if !r.await(ctx, r.queued) {
			return false
		} else if ctx.Err() != nil {
			return true
		}
		r.change(func(row *Run) { row.LockKey = r.lockKey() })
		r.ticket = r.engine.lines.Join(r.line())
	}
	if !r.await(ctx, r.ticket) {
		return false
	}
	r.change(func(row *Run) { row.Status = Running })
	return true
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
