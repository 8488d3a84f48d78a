package steps

import (
	"cmp"
	"context"

	"shc/modules/platform/errs"
)

// How many of a tenant's runs may be unfinished.
const maxUnfinished = 1000

func (r *activeRun) joinLine() error {
	if r.ticket = r.engine.lines.Join(cmp.Or(r.row.Line, r.row.Tenant)); r.ticket.Waited() {
		r.row.Status = Queued
	}
	if r.ticket.Ahead >= maxUnfinished {
		return errs.RateLimited.Newf("tenant %s has %d unfinished deployments, and may have no more", r.row.Tenant, maxUnfinished).Hint("wait for some, or cancel them")
	}
	return nil
}

func (r *activeRun) leaveLine() {
	if r.ticket != nil {
		r.ticket.Leave()
	}
}

// awaitTurn reports whether this server is to drive the run. One that is cancelled does not wait to be undone.
func (r *activeRun) awaitTurn(ctx context.Context) bool {
	if r.steps[0].Run().Status != Queued || r.failure() != nil {
		return true
	}
	select {
	case <-r.ticket.Turn():
	case <-ctx.Done():
	case <-r.engine.draining:
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.row.Status, r.dirtyRow = Running, true
	r.notifyLocked()
	return true
}
