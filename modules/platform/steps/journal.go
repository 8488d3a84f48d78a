package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// How long progress, logs and the ends of steps may be only in memory. Losing them is safe:
// the step is repeated, or fails as "outcome unknown".
const flushInterval = 250 * time.Millisecond

type stepRow struct {
	Deployment string `gorm:"primaryKey"`
	Number     int    `gorm:"primaryKey;autoIncrement:false"`
	Parent     int
	Node       Node  `gorm:"serializer:json"`
	State      State `gorm:"serializer:json"`
}

func (stepRow) TableName() string { return "steps" }

type logRow struct {
	Deployment string `gorm:"primaryKey"`
	Number     int    `gorm:"primaryKey;autoIncrement:false"`
	Text       []byte
	Dropped    int64
}

func (logRow) TableName() string { return "step_logs" }

// batch is everything that changed since the last commit.
type batch struct {
	run   *Run
	steps []stepRow
	logs  []logRow
}

func (r *activeRun) rowOf(s *Step) stepRow {
	return stepRow{Deployment: r.row.ID, Number: s.number, Parent: s.parent, Node: s.node, State: s.state}
}

func (r *activeRun) takeBatch() batch {
	r.mu.Lock()
	defer r.mu.Unlock()
	var b batch
	if r.dirtyRow {
		b.run = new(r.row)
	}
	for s := range r.dirty {
		b.steps = append(b.steps, r.rowOf(s))
	}
	for s := range r.dirtyLogs {
		b.logs = append(b.logs, logRow{r.row.ID, s.number, slices.Clone(s.log.text), s.log.dropped})
	}
	clear(r.dirty)
	clear(r.dirtyLogs)
	r.dirtyRow = false
	return b
}

// write sets rows to given values, so repeating a commit that did in fact succeed is harmless.
func (b batch) write(tx *gorm.DB) error {
	overwrite := func(columns ...string) *gorm.DB {
		key := []clause.Column{{Name: "deployment"}, {Name: "number"}}
		return tx.Clauses(clause.OnConflict{Columns: key, DoUpdates: clause.AssignmentColumns(columns)})
	}
	if len(b.steps) > 0 {
		if err := overwrite("state").Create(b.steps).Error; err != nil {
			return err
		}
	}
	if len(b.logs) > 0 {
		if err := overwrite("text", "dropped").Create(b.logs).Error; err != nil {
			return err
		}
	}
	if b.run == nil {
		return nil
	}
	return tx.Select("lock_key", "status", "rollback", "error", "progress", "facts", "source", "finished_at", "awaited", "awaited_since").Updates(b.run).Error
}

// flush makes every change so far durable. Steps that start together share one commit.
func (r *activeRun) flush() error {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	if r.engine.stopped() {
		return errShutdown // an earlier batch may have been lost with it
	}
	b := r.takeBatch()
	if r.inline || b.run == nil && len(b.steps)+len(b.logs) == 0 {
		return nil
	}
	return r.commit(b.write)
}

// commit fails only at shutdown: a database that is away must not fail the run, which could then
// not record its clean-up either.
func (r *activeRun) commit(write func(*gorm.DB) error) error {
	e := r.engine
	for delay := 50 * time.Millisecond; ; delay = min(2*delay, 5*time.Second) {
		err := e.db.Write(context.Background(), write)
		if err == nil {
			return nil
		}
		e.log.Warn("cannot write the step journal; will retry", "deployment", r.row.ID, "error", err)
		select {
		case <-time.After(delay):
		case <-e.life.Done():
			return errShutdown
		}
	}
}

func (r *activeRun) flushUntil(done <-chan struct{}) {
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
			if r.flush() != nil {
				return
			}
		}
	}
}

// end commits the outcome together with the run's Ending, and only then shows it.
func (r *activeRun) end(outcome func(*Run)) error {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	if r.engine.stopped() {
		return errShutdown
	}
	b := r.takeBatch()
	snap, _ := r.snapshot()
	row := snap.Run
	outcome(&row)
	b.run = &row
	observed := r.engine.observer != nil && snap.FinishedAt == nil
	err := r.commit(func(tx *gorm.DB) error {
		if ending := r.engine.endings[row.Kind]; ending != nil {
			if err := ending(tx, row); err != nil {
				return err
			}
		}
		if err := b.write(tx); err != nil || !observed {
			return err
		}
		return r.engine.observer.Ending(tx, row)
	})
	if err != nil {
		return err
	}
	if observed {
		r.engine.observer.Ended(row)
	}
	if row.LockKey == nil { // before anyone hears of the end, and asks for the next
		leave(r.queued)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.row.LockKey, r.row.Status, r.row.Rollback, r.row.FinishedAt = row.LockKey, row.Status, row.Rollback, row.FinishedAt
	r.notifyLocked()
	return nil
}

func (r *activeRun) insert(tx *gorm.DB) error {
	if err := tx.Create(new(r.row)).Error; errors.Is(err, gorm.ErrDuplicatedKey) && r.row.Task != "" {
		return ErrOverlap
	} else if errors.Is(err, gorm.ErrDuplicatedKey) {
		return ErrLocked
	} else if err != nil {
		return err
	}
	rows := make([]stepRow, len(r.steps))
	for i, s := range r.steps {
		rows[i] = r.rowOf(s)
	}
	return tx.Create(rows).Error
}

func (e *Engine) load(ctx context.Context, row Run) (*activeRun, error) {
	var rows []stepRow
	if err := e.db.Read(ctx).Where("deployment = ?", row.ID).Order("number").Find(&rows).Error; err != nil {
		return nil, err
	}
	if len(rows) != row.StepCount {
		return nil, fmt.Errorf("deployment %s has %d of its %d steps", row.ID, len(rows), row.StepCount)
	}
	r := newActiveRun(e, row)
	for _, stored := range rows {
		r.add(stored.Parent, stored.Node, stored.State)
	}
	r.decided = r.root.state.Status == Succeeded // it may have begun to tidy
	return r, nil
}

func (e *Engine) loadWithLogs(ctx context.Context, row Run) (*activeRun, error) {
	r, err := e.load(ctx, row)
	if err != nil {
		return nil, err
	}
	var logs []logRow
	if err := e.db.Read(ctx).Where("deployment = ?", row.ID).Find(&logs).Error; err != nil {
		return nil, err
	}
	for _, stored := range logs {
		r.steps[stored.Number].log = tail{stored.Text, stored.Dropped}
	}
	return r, nil
}
