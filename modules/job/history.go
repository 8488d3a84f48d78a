package job

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/stack"
	"shc/modules/wire"
)

// Kept is how many runs of each job a stack keeps, and how many rows of missed ones.
const Kept = 100

// The kinds of deployment that run one of a stack's own actions.
const (
	KindJob      = "job"
	KindWorkflow = "workflow"
)

type missedRow struct {
	StackID, Job            string
	FirstAt, LastAt, NextAt time.Time
	Count                   int
	Reason                  string
}

func (missedRow) TableName() string { return "missed_runs" }

func missedOf(query *gorm.DB, stackID, job string) *gorm.DB {
	return query.Model(&missedRow{}).Where("stack_id = ? AND job = ?", stackID, job)
}

// record adds to the row before it, if the same reason has lasted since then.
func (m missedRow) record(tx *gorm.DB) error {
	longer := missedOf(tx, m.StackID, m.Job).Where("next_at = ? AND reason = ?", m.FirstAt.UTC(), m.Reason).
		Updates(map[string]any{"last_at": m.LastAt.UTC(), "next_at": m.NextAt, "count": gorm.Expr("count + ?", m.Count)})
	if longer.Error != nil || longer.RowsAffected > 0 {
		return longer.Error
	}
	m.FirstAt, m.LastAt = m.FirstAt.UTC(), m.LastAt.UTC()
	newest := missedOf(tx, m.StackID, m.Job).Select("first_at").Order("first_at DESC").Limit(Kept)
	return cmp.Or(tx.Create(&m).Error, missedOf(tx, m.StackID, m.Job).Where("first_at NOT IN (?)", newest).Delete(&missedRow{}).Error)
}

// KindOf says whether the stack has a job or a workflow of that name.
func KindOf(row stack.Stack, name string) (string, error) {
	switch {
	case slices.Contains(row.Summary.Jobs, name):
		return KindJob, nil
	case slices.Contains(row.Summary.Workflows, name):
		return KindWorkflow, nil
	}
	return "", errs.NotFound.Newf("stack %s has no job or workflow %.70q", row.Name, name).
		Hint("it has: %.500s", cmp.Or(strings.Join(slices.Concat(row.Summary.Jobs, row.Summary.Workflows), ", "), "none"))
}

// History returns the runs of a job or a workflow, the missed ones among them, newest first.
func History(query *gorm.DB, row stack.Stack, name string, most int) ([]wire.JobRun, error) {
	var missed []missedRow
	runs, err := steps.OfTask(query, row.ID, name, most)
	err = cmp.Or(err, missedOf(query, row.ID, name).Order("first_at DESC").Limit(most).Find(&missed).Error)
	history := []wire.JobRun{}
	for _, run := range runs {
		entry := wire.JobRun{Status: string(run.Status), At: run.CreatedAt.UTC(), FinishedAt: run.FinishedAt, Deployment: run.ID, Actor: run.Actor}
		if run.Error != nil {
			entry.Reason = run.Error.Message
		}
		history = append(history, entry)
	}
	for _, m := range missed {
		history = append(history, wire.JobRun{Status: "missed", At: m.FirstAt.UTC(), FinishedAt: new(m.LastAt.UTC()), Missed: m.Count, Reason: m.Reason})
	}
	slices.SortStableFunc(history, func(a, b wire.JobRun) int { return b.At.Compare(a.At) })
	return history[:min(len(history), most)], err
}

// List returns a stack's jobs and then its workflows, each with its last run.
func List(query *gorm.DB, row stack.Stack) ([]wire.Job, error) {
	var schedules []scheduleRow
	err := query.Where("stack_id = ?", row.ID).Find(&schedules).Error
	jobs := []wire.Job{}
	for _, name := range slices.Concat(row.Summary.Jobs, row.Summary.Workflows) {
		listed := wire.Job{Name: name}
		listed.Kind, _ = KindOf(row, name) // it is one of them
		if at := slices.IndexFunc(schedules, func(s scheduleRow) bool { return s.Job == name }); at >= 0 {
			listed.Schedule, listed.TimeZone, listed.NextAt = schedules[at].Cron, cmp.Or(schedules[at].TimeZone, "UTC"), new(schedules[at].DueAt.UTC())
		}
		last, unread := History(query, row, name, 1)
		if err = cmp.Or(err, unread); len(last) > 0 {
			listed.Last = &last[0]
		}
		jobs = append(jobs, listed)
	}
	return jobs, err
}
