package steps

import (
	"context"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
)

// The runs that wait for their subject, or hold it.
const unfinished = "(lock_key IS NOT NULL OR finished_at IS NULL)"

// Find returns the run, if visible lets the caller see it.
func (e *Engine) Find(ctx context.Context, id string, visible func(tenant, environment string) bool) (Run, error) {
	var row Run
	var err error
	if r := e.activeRun(id); r != nil {
		row = r.root.Run()
	} else {
		err = e.db.Read(ctx).Where("id = ?", id).Take(&row).Error
	}
	if errors.Is(err, gorm.ErrRecordNotFound) || err == nil && !visible(row.Tenant, row.Environment) {
		return Run{}, errs.NotFound.Newf("there is no deployment %q", id).Hint("list them with: shc deployments")
	}
	return row, err
}

// List returns an environment's newest runs first. An empty subject matches all.
func (e *Engine) List(ctx context.Context, tenant, environment, subject string, offset, limit int) ([]Run, error) {
	query := db.Within(e.db.Read(ctx), tenant, environment)
	if subject != "" {
		query = query.Where("subject = ?", subject)
	}
	var rows []Run
	if err := db.Page(query, offset, limit).Order("created_at DESC, id").Find(&rows).Error; err != nil {
		return nil, err
	}
	for i, row := range rows {
		if r := e.activeRun(row.ID); r != nil {
			snap, _ := r.snapshot()
			rows[i] = snap.Run
		}
	}
	return rows, nil
}

// Holder returns the change that holds a subject's lock.
func Holder(query *gorm.DB, tenant, environment, subjectID string) (Run, bool, error) {
	var row Run
	found := db.Within(query, tenant, environment).Where("lock_key = ?", subjectID).Limit(1).Find(&row)
	return row, found.RowsAffected > 0, found.Error
}

// LastChange returns the newest run that is no task, of a subject that has or had the name. It may be limited to unfinished ones.
func LastChange(query *gorm.DB, tenant, environment, subject string, onlyUnfinished bool) (row Run, found bool, _ error) {
	if query = db.Within(query, tenant, environment).Where("subject = ? AND task = ''", subject); onlyUnfinished {
		query = query.Where(unfinished)
	}
	query = query.Order("created_at DESC").Limit(1).Find(&row)
	return row, query.RowsAffected > 0, query.Error
}

// OfTask returns the runs of one of a subject's tasks, newest first.
func OfTask(query *gorm.DB, subjectID, task string, limit int) (rows []Run, err error) {
	err = query.Where("subject_id = ? AND task = ?", subjectID, task).Order("created_at DESC").Limit(limit).Find(&rows).Error
	return rows, err
}

// Prune deletes the finished runs of a task, beyond its newest.
func Prune(tx *gorm.DB, run Run, keep int) error {
	newest := tx.Model(&Run{}).Select("id").Where("subject_id = ? AND task = ?", run.SubjectID, run.Task).Order("created_at DESC").Limit(keep)
	return tx.Where("subject_id = ? AND task = ? AND NOT "+unfinished+" AND id NOT IN (?)", run.SubjectID, run.Task, newest).Delete(&Run{}).Error
}

// ByKey returns the run that has an idempotency key.
func ByKey(query *gorm.DB, tenant, environment, key string) (Run, bool, error) {
	var row Run
	found := db.Within(query, tenant, environment).Where("idempotency_key = ?", key).Limit(1).Find(&row)
	return row, found.RowsAffected > 0, found.Error
}

// Knows reports whether any run was for the subject.
func (e *Engine) Knows(ctx context.Context, tenant, environment, subjectID string) (bool, error) {
	var runs int64
	err := db.Within(e.db.Read(ctx), tenant, environment).Model(&Run{}).Where("subject_id = ?", subjectID).Count(&runs).Error
	return runs > 0, err
}

// current returns the run from memory, else as stored now: it may have ended since it was found.
func (e *Engine) current(ctx context.Context, run Run, load func(context.Context, Run) (*activeRun, error)) (*activeRun, error) {
	if r := e.activeRun(run.ID); r != nil {
		return r, nil
	}
	var row Run
	if err := db.Within(e.db.Read(ctx), run.Tenant, run.Environment).Where("id = ?", run.ID).Take(&row).Error; errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, errs.NotFound.Newf("deployment %s has been deleted", run.ID).Hint("list those that are left with: shc deployments")
	} else if err != nil {
		return nil, err
	}
	return load(ctx, row)
}

// Snapshot returns the run with its tree.
func (e *Engine) Snapshot(ctx context.Context, run Run) (Snapshot, error) {
	r, err := e.current(ctx, run, e.load)
	if err != nil {
		return Snapshot{}, err
	}
	snap, _ := r.snapshot()
	return snap, nil
}

// Await returns the run as it ended.
func (e *Engine) Await(ctx context.Context, run Run) (Snapshot, error) {
	return e.Watch(ctx, run, func(Snapshot) (time.Duration, error) { return time.Hour, nil })
}

// Watch calls seen with the run as it changes, and returns it as it ended. Only the end cuts short the pause that seen asks for.
func (e *Engine) Watch(ctx context.Context, run Run, seen func(Snapshot) (pause time.Duration, _ error)) (Snapshot, error) {
	r, err := e.current(ctx, run, e.load)
	if err != nil {
		return Snapshot{}, err
	}
	for {
		snap, changed := r.snapshot()
		pause, err := seen(snap)
		if err != nil || snap.FinishedAt != nil {
			return snap, err
		}
		if err := r.awaitNews(ctx, changed, time.After(pause)); err != nil {
			return snap, err
		}
	}
}

func (r *activeRun) awaitNews(ctx context.Context, changed <-chan struct{}, pause <-chan time.Time) error {
	for news := false; !news || pause != nil; {
		select {
		case <-pause:
			pause = nil
		case <-changed:
			r.mu.Lock()
			news, changed = true, r.changed
			if r.row.FinishedAt != nil {
				pause = nil
			}
			r.mu.Unlock()
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-r.engine.life.Done():
			if r.root.Run().FinishedAt != nil {
				return nil
			}
			return errs.Unavailable.Newf("the server is stopping; deployment %s goes on when it is back", r.row.ID).Hint("look at it then; do not start it again")
		}
	}
	return nil
}

// Logs returns the logs of the steps that have one.
func (e *Engine) Logs(ctx context.Context, run Run) ([]Log, error) {
	r, err := e.current(ctx, run, e.loadWithLogs)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var logs []Log
	for _, s := range r.steps {
		if len(s.log.text) > 0 {
			logs = append(logs, Log{s.number, s.node.Label, slices.Clone(s.log.text), s.log.dropped})
		}
	}
	return logs, nil
}

// Busy reports whether a run or its clean-up is under way in the environment, or with an empty one in the tenant.
func Busy(query *gorm.DB, tenant, environment string) (bool, error) {
	var runs int64
	err := db.Under(query, tenant, environment).Model(&Run{}).Where(unfinished).Count(&runs).Error
	return runs > 0, err
}

// Forget deletes the runs of an environment that is not Busy, with their steps and logs.
func Forget(tx *gorm.DB, tenant, environment string) error {
	return db.Within(tx, tenant, environment).Delete(&Run{}).Error
}

// Delete removes the record of a run, unless that or its clean-up is unfinished.
func Delete(tx *gorm.DB, tenant, environment, id string) (deleted bool, err error) {
	result := db.Within(tx, tenant, environment).Where("id = ? AND NOT "+unfinished, id).Delete(&Run{})
	return result.RowsAffected > 0, result.Error
}
