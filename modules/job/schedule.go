// Package job keeps stacks' schedules, starts their jobs on time, and records the runs that were missed.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

const (
	// Actor stands for the server in the runs that it starts.
	Actor = "schedule"
	// A run that cannot start this soon after its time is missed, and not made up for.
	grace = time.Minute
	// How many missed runs are counted at once. The rest are counted next.
	mostCounted = 1_000_000
)

type scheduleRow struct {
	spec.Scope
	StackID string
	spec.Schedule
	DueAt time.Time
}

func (scheduleRow) TableName() string { return "schedules" }

func (r scheduleRow) in(tx *gorm.DB) *gorm.DB {
	return tx.Model(&scheduleRow{}).Where("stack_id = ? AND job = ?", r.StackID, r.Job)
}

// Sync gives a stack the schedules of the revision that its row has, in the transaction that gave it that. One that is unchanged keeps its time.
func Sync(tx *gorm.DB, run steps.Run) error {
	row, err := stack.ByID(tx, stack.ScopeOf(run), run.SubjectID)
	var stored []scheduleRow
	if err := cmp.Or(err, tx.Where("stack_id = ?", row.ID).Find(&stored).Error); err != nil {
		return err
	}
	for _, old := range stored {
		if !slices.Contains(row.Summary.Schedules, old.Schedule) {
			err = cmp.Or(err, old.in(tx).Delete(&scheduleRow{}).Error)
		}
	}
	for _, schedule := range row.Summary.Schedules {
		next, unread := schedule.Clock()
		if err = cmp.Or(err, unread); err == nil && !slices.ContainsFunc(stored, func(old scheduleRow) bool { return old.Schedule == schedule }) {
			err = tx.Create(&scheduleRow{row.Scope, row.ID, schedule, next(db.Now()).UTC()}).Error
		}
	}
	return err
}

// Start submits a run of a stack's job. A second call with the same key starts none.
type Start func(ctx context.Context, row stack.Stack, job, key string) error

// Scheduler starts jobs when they are due.
type Scheduler struct {
	DB    *db.DB
	Start Start
}

// Run goes on until ctx ends.
func (s Scheduler) Run(ctx context.Context, log *slog.Logger) {
	limit.Recur(ctx, s.due, s.fire, func(err error) { log.Warn("cannot start a scheduled job; will retry", "error", err) })
}

func (s Scheduler) due(ctx context.Context) (map[string]scheduleRow, error) {
	var rows []scheduleRow
	err := s.DB.Read(ctx).Where("due_at <= ?", db.Now()).Find(&rows).Error
	byKey := map[string]scheduleRow{}
	for _, row := range rows {
		byKey[row.StackID+" "+row.Job] = row
	}
	return byKey, err
}

func (s Scheduler) fire(ctx context.Context, due scheduleRow) error {
	next, err := due.Clock()
	if err != nil {
		return err
	}
	row, err := stack.ByID(s.DB.Read(ctx), due.Scope, due.StackID)
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	// The newest run follows at once on those that are too late. A second on, it might be too late itself.
	for now := db.Now(); err == nil && !due.DueAt.After(now); {
		var moved bool
		if due.DueAt, moved, err = s.advance(ctx, row, due, next, now); !moved {
			break
		}
	}
	return err
}

// advance starts the run before it moves the schedule on, and the run's key keeps a crash between the two from starting another.
func (s Scheduler) advance(ctx context.Context, row stack.Stack, due scheduleRow, next spec.Clock, now time.Time) (to time.Time, moved bool, _ error) {
	key := fmt.Sprintf("%s/%s/%s/%d", Actor, due.StackID, due.Job, due.DueAt.Unix())
	_, started, err := steps.ByKey(s.DB.Read(ctx), due.Tenant, due.Environment, key)
	missed := late(due, next, now)
	if err == nil && !started && missed.Count == 0 {
		err = s.Start(ctx, row, due.Job, key)
	}
	refusal, refused := errors.AsType[*errs.Error](err)
	switch {
	case err != nil && (!refused || refusal.Code == errs.Unavailable):
		return to, false, err
	case refused:
		missed = missedRow{due.StackID, due.Job, due.DueAt, due.DueAt, next(due.DueAt).UTC(), 1, refusal.Message}
	case started || missed.Count == 0:
		missed = missedRow{NextAt: next(due.DueAt).UTC()}
	}
	err = s.DB.Write(ctx, func(tx *gorm.DB) error {
		update := due.in(tx).Where("due_at = ?", due.DueAt.UTC()).Update("due_at", missed.NextAt)
		if moved = update.RowsAffected > 0; !moved || missed.Count == 0 {
			return update.Error
		}
		return missed.record(tx)
	})
	return missed.NextAt, moved, err
}

// late counts the runs from the one that is due which are too late to start: those past the grace, and all but the newest.
func late(due scheduleRow, next spec.Clock, now time.Time) missedRow {
	missed := missedRow{StackID: due.StackID, Job: due.Job, FirstAt: due.DueAt.UTC(), NextAt: due.DueAt.UTC(), Reason: "the server was not running, or could not start it in time"}
	for missed.Count < mostCounted && !missed.NextAt.After(now) {
		following := next(missed.NextAt).UTC()
		if now.Sub(missed.NextAt) <= grace && following.After(now) {
			break
		}
		missed.LastAt, missed.NextAt, missed.Count = missed.NextAt, following, missed.Count+1
	}
	return missed
}
