package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"shc/modules/app"
	"shc/modules/job"
	"shc/modules/notify"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/tenant"
	"shc/modules/wire"
)

const (
	// An environment's scheduled backups run one at a time, or a stack could stay paused while its database is copied. Each holds up the next for at most this long.
	longestTurn = time.Hour
	// How many missed backups are counted.
	mostCounted = 100_000
)

type schedule struct {
	spec.Scope
	Stack      string
	StackID    *string
	Settings   wire.BackupScheduleRequest `gorm:"serializer:json"`
	ByMember   bool
	Deployment string
	DueAt      time.Time
}

func (schedule) TableName() string { return "backup_schedules" }

func (p schedule) in(tx *gorm.DB) *gorm.DB { return ofStack(tx, p.Scope, p.Stack).Model(&schedule{}) }

func (p schedule) view() wire.BackupSchedule {
	return wire.BackupSchedule{Stack: p.Stack, BackupScheduleRequest: p.Settings, NextAt: p.DueAt.UTC()}
}

func (p schedule) clock() (spec.Clock, error) {
	next, err := spec.Schedule{Cron: p.Settings.Cron, TimeZone: p.Settings.TimeZone}.Clock()
	switch {
	case errors.Is(err, spec.ErrTimeZone):
		return nil, errs.BadRequest.Newf("there is no time zone %q", p.Settings.TimeZone).Hint("name one such as Europe/Berlin")
	case err != nil:
		return nil, errs.BadRequest.Newf("%q is not a schedule: %v", p.Settings.Cron, err).Hint("write one such as '0 3 * * *', @daily or '@every 6h'")
	case next(db.Now()).IsZero():
		return nil, errs.BadRequest.Newf("the schedule %q never comes due", p.Settings.Cron)
	}
	return next, nil
}

func findSchedule(query *gorm.DB, scope spec.Scope, name string) (p schedule, found bool, _ error) {
	query = ofStack(query, scope, name).Limit(1).Find(&p)
	return p, query.RowsAffected > 0, query.Error
}

// Schedules lists an environment's.
func (s *Service) Schedules(ctx context.Context, scope spec.Scope) ([]wire.BackupSchedule, error) {
	var rows []schedule
	err := within(s.apps.DB.Read(ctx), scope).Order("stack").Find(&rows).Error
	listed := make([]wire.BackupSchedule, len(rows))
	for i, p := range rows {
		listed[i] = p.view()
	}
	return listed, err
}

// SetSchedule gives a stack its schedule, which goes when the stack does. The server's has the name wire.ServerBackup.
func (s *Service) SetSchedule(ctx context.Context, caller app.Caller, name string, req wire.BackupScheduleRequest) (wire.BackupSchedule, error) {
	req.Keep = cmp.Or(req.Keep, wire.UsualKeep)
	p := schedule{Scope: caller.Scope, Stack: name, Settings: req, ByMember: !caller.Operator}
	next, err := p.clock()
	if err != nil {
		return wire.BackupSchedule{}, err
	}
	p.DueAt = next(db.Now()).UTC()
	return p.view(), s.apps.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := tenant.Lock(tx, caller.Scope); err != nil {
			return err
		}
		if name != wire.ServerBackup || caller.Scope != spec.SystemScope() {
			found, err := stack.Find(tx, caller.Scope, name)
			if p.StackID = &found.ID; err != nil {
				return err
			}
		}
		detail := fmt.Sprintf("%s, keep %d", req.Cron, req.Keep)
		return cmp.Or(p.in(tx).Delete(&schedule{}).Error, tx.Create(&p).Error, caller.Record(tx, errs.BackupScheduled, name, detail))
	})
}

// RemoveSchedule leaves the backups that it has made.
func (s *Service) RemoveSchedule(ctx context.Context, caller app.Caller, name string) error {
	return s.apps.DB.Write(ctx, func(tx *gorm.DB) error {
		removal := ofStack(tx, caller.Scope, name).Delete(&schedule{})
		if removal.Error == nil && removal.RowsAffected == 0 {
			return errs.NotFound.Newf("%.60s has no schedule of backups", name).Hint("list them with: shc backup schedule list")
		}
		return cmp.Or(removal.Error, caller.Record(tx, errs.BackupUnscheduled, name))
	})
}

// RunSchedules starts each backup when it is due, until ctx ends.
func (s *Service) RunSchedules(ctx context.Context) {
	limit.Recur(ctx, s.due, s.fire, func(err error) { s.log.Warn("cannot start a scheduled backup; will retry", "error", err) })
}

// due returns, for each environment, the schedule that has waited longest.
func (s *Service) due(ctx context.Context) (map[string]schedule, error) {
	var rows []schedule
	err := s.apps.DB.Read(ctx).Where("due_at <= ?", db.Now()).Order("due_at DESC").Find(&rows).Error
	byScope := map[string]schedule{}
	for _, p := range rows {
		byScope[p.Path()] = p
	}
	return byScope, err
}

// fire makes the newest backup that is due, however late: that is better than none. Any before it were missed.
func (s *Service) fire(ctx context.Context, p schedule) error {
	next, err := p.clock()
	if err != nil {
		return err
	}
	mishaps := []row{p.mishap(missed, "the server was not running, or could not start it in time")}
	following := next(p.DueAt)
	for now := db.Now(); !following.After(now); following = next(following) {
		if mishaps[0].Summary.Missed++; mishaps[0].Summary.Missed == mostCounted {
			following = now
		}
	}
	if mishaps[0].Summary.Missed == 0 {
		mishaps = nil
	}
	started, err := s.start(ctx, p)
	if refusal, refused := errors.AsType[*errs.Error](err); refused && refusal.Code != errs.Unavailable {
		mishaps = append(mishaps, p.mishap(failed, refusal.Message))
	} else if err != nil {
		return err
	}
	if err := s.apps.DB.Write(ctx, func(tx *gorm.DB) error { return p.advance(tx, following, cmp.Or(started.ID, p.Deployment), mishaps) }); err != nil || started.ID == "" {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, longestTurn)
	defer cancel()
	_, _ = s.apps.Steps.Await(waiting, started.Run) // its own end records how it went
	return nil
}

func (p schedule) mishap(status, why string) row {
	r := row{ID: spec.NewID(), Scope: p.Scope, Stack: p.Stack, Status: status, Reason: bySchedule, Summary: summary{Error: why}, CreatedBy: job.Actor, CreatedAt: db.Now()}
	if status == missed {
		r.CreatedAt = p.DueAt.UTC()
	}
	return r
}

// start comes before the schedule moves on, and the key keeps a crash between the two from starting another.
func (s *Service) start(ctx context.Context, p schedule) (steps.Snapshot, error) {
	key := fmt.Sprintf("%s/backup/%s/%d", job.Actor, p.Stack, p.DueAt.Unix())
	if run, found, err := steps.ByKey(s.apps.DB.Read(ctx), p.Tenant, p.Environment, key); found || err != nil {
		return steps.Snapshot{Run: run}, err
	}
	if last, err := s.apps.Steps.Find(ctx, p.Deployment, func(string, string) bool { return true }); err == nil && last.FinishedAt == nil {
		return steps.Snapshot{}, errs.StillRunning.Newf("the backup before it, %s, had not finished", last.ID)
	}
	if p.StackID == nil {
		return s.BackUpServer(ctx, job.Actor, key)
	}
	caller := app.Caller{Scope: p.Scope, Actor: job.Actor, Operator: !p.ByMember}
	return s.apps.Submit(ctx, app.Order{Caller: caller, Kind: app.KindBackup, Name: p.Stack, Backup: p.Settings.BackupChoices, IdempotencyKey: key})
}

// advance does nothing to a schedule that has been changed meanwhile.
func (p schedule) advance(tx *gorm.DB, to time.Time, deployment string, mishaps []row) error {
	update := p.in(tx).Where("due_at = ?", p.DueAt.UTC()).Updates(&schedule{DueAt: to.UTC(), Deployment: deployment})
	err := update.Error
	for _, r := range mishaps {
		if err == nil && update.RowsAffected > 0 {
			kind := map[string]notify.Type{failed: notify.BackupFailed, missed: notify.BackupMissed}[r.Status]
			err = cmp.Or(r.recordMishap(tx), notify.Record(tx, notify.Event{Type: kind, Scope: p.Scope, Subject: p.Stack, Message: r.Summary.Error}))
		}
	}
	return err
}
