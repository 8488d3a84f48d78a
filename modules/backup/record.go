package backup

import (
	"cmp"
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/job"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// A row's statuses, and its reasons.
const (
	succeeded, failed, missed                 = "succeeded", "failed", "missed"
	byHand, bySchedule, byRestore, byImported = "manual", "schedule", "restore", "import"
)

// How many records of failed and missed backups a stack keeps.
const keptMishaps = 50

type row struct {
	ID string
	spec.Scope
	Stack, Status, Reason, Location string
	Size                            int64
	Summary                         summary `gorm:"serializer:json"`
	CreatedBy                       string
	CreatedAt                       time.Time
}

// summary is what lists show, so that they open no archive. Its JSON is a stored format.
type summary struct {
	Consistency string       `json:"consistency,omitempty"`
	App         string       `json:"app,omitempty"`
	Version     string       `json:"version,omitempty"`
	Revision    int          `json:"revision,omitempty"`
	Contents    []string     `json:"contents,omitempty"`
	LeftOut     []string     `json:"left_out,omitempty"`
	Grants      []spec.Grant `json:"grants,omitempty"`
	// ByMember says that a member imported it, and so may have written it.
	ByMember bool   `json:"by_member,omitempty"`
	Error    string `json:"error,omitempty"`
	Missed   int    `json:"missed,omitempty"`
}

func (row) TableName() string { return "backups" }

func (r row) ofServer() bool { return r.Stack == wire.ServerBackup }

func (r row) view() wire.Backup {
	view := wire.Backup{
		ID: r.ID, Stack: r.Stack, Status: r.Status, Reason: r.Reason, Size: r.Size, CreatedBy: r.CreatedBy, CreatedAt: r.CreatedAt.UTC(),
		Consistency: r.Summary.Consistency, App: r.Summary.App, Version: r.Summary.Version, Revision: r.Summary.Revision,
		Contents: r.Summary.Contents, LeftOut: r.Summary.LeftOut, Error: r.Summary.Error, Missed: r.Summary.Missed,
	}
	if r.Status == succeeded {
		view.File = r.file()
	}
	return view
}

// rowOf starts the row of a deployment's own archive.
func (s *Service) rowOf(run steps.Run) row {
	r := row{ID: run.ID, Scope: stack.ScopeOf(run), Stack: run.Subject, Reason: byHand, Location: s.To, CreatedBy: run.Actor, CreatedAt: db.Now()}
	if run.Actor == job.Actor {
		r.Reason = bySchedule
	}
	return r
}

func within(query *gorm.DB, scope spec.Scope) *gorm.DB {
	return db.Within(query, scope.Tenant, scope.Environment)
}

func ofStack(query *gorm.DB, scope spec.Scope, name string) *gorm.DB {
	return within(query, scope).Where("stack = ?", name)
}

func (s *Service) find(ctx context.Context, scope spec.Scope, id string) (r row, _ error) {
	found := within(s.apps.DB.Read(ctx), scope).Where("id = ?", id).Limit(1).Find(&r)
	if found.Error == nil && found.RowsAffected == 0 {
		return r, errs.NotFound.Newf("there is no backup %.60q in %s", id, scope.Path()).Hint("list them with: shc backup list")
	}
	return r, found.Error
}

// Get returns one backup.
func (s *Service) Get(ctx context.Context, scope spec.Scope, id string) (wire.Backup, error) {
	r, err := s.find(ctx, scope, id)
	return r.view(), err
}

// List returns an environment's backups, newest first.
func (s *Service) List(ctx context.Context, scope spec.Scope, q wire.BackupQuery) ([]wire.Backup, error) {
	query := within(s.apps.DB.Read(ctx), scope)
	if q.Stack != "" {
		query = query.Where("stack = ?", q.Stack)
	}
	var rows []row
	err := db.Page(query, q.Offset, q.Limit).Order("created_at DESC, id").Find(&rows).Error
	listed := make([]wire.Backup, len(rows))
	for i, r := range rows {
		listed[i] = r.view()
	}
	return listed, err
}

// Ended leaves alone the row of an archive that was whole before its deployment failed.
func (s *Service) Ended(tx *gorm.DB, run steps.Run) error {
	if run.Error == nil {
		return nil
	}
	r := s.rowOf(run)
	r.Status, r.CreatedAt, r.Summary.Error = failed, run.CreatedAt, run.Error.Message
	return r.recordMishap(tx)
}

func (r row) recordMishap(tx *gorm.DB) error {
	mishaps := func() *gorm.DB { return ofStack(tx, r.Scope, r.Stack).Model(&row{}).Where("status <> ?", succeeded) }
	return cmp.Or(
		tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&r).Error,
		mishaps().Where("id NOT IN (?)", mishaps().Select("id").Order("created_at DESC").Limit(keptMishaps)).Delete(&row{}).Error,
	)
}

// Prune is the last step of a backup.
func (s *Service) Prune() steps.Node { return s.prune("delete old scheduled backups", steps.None{}) }

func (s *Service) doPrune(ctx context.Context, step *steps.Step, _ steps.None) error {
	own := s.rowOf(step.Run())
	plan, found, err := findSchedule(s.apps.DB.Read(ctx), own.Scope, own.Stack)
	if found && own.Reason == bySchedule {
		s.keepNewest(ctx, step, own, plan.Settings.Keep, "")
	}
	return err
}

// olderThan returns the archives that are like own, but for the newest few and the one to spare.
func (s *Service) olderThan(ctx context.Context, own row, newest int, spare string) (old []row, err error) {
	like := ofStack(s.apps.DB.Read(ctx), own.Scope, own.Stack).Where("status = ? AND reason = ? AND id <> ?", succeeded, own.Reason, spare)
	err = db.Page(like, newest, 0).Order("created_at DESC").Find(&old).Error
	return old, err
}

// keepNewest deletes those. What it cannot delete is tried again by the next.
func (s *Service) keepNewest(ctx context.Context, step *steps.Step, own row, keep int, spare string) {
	old, err := s.olderThan(ctx, own, keep, spare)
	for _, r := range old {
		if err == nil {
			if err = s.remove(ctx, r, func(*gorm.DB) error { return nil }); err == nil {
				step.ReportPart(steps.Part{Name: "backup " + r.ID, Result: "deleted"})
			}
		}
	}
	if err != nil {
		step.Logf(ctx, "An old backup could not be deleted: %v", err)
	}
}
