// Package backup keeps encrypted archives of stacks and of the installation, and brings them back.
package backup

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path"
	"sync"

	"gorm.io/gorm"

	"shc/modules/app"
	"shc/modules/platform/db"
	"shc/modules/platform/depot"
	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Settings are the operator's.
type Settings struct {
	// To is where new archives go. If it is empty, that is Folder, which is in the data directory.
	To, Folder string
	// Limit is the bytes of archives beyond which a tenant's members get no more. ImportLimit bounds one of theirs, unpacked.
	Limit, ImportLimit int64
}

// Check refuses a place that could hold no archive.
func (s Settings) Check() error {
	if _, err := depot.At(cmp.Or(s.To, "/")); err != nil {
		return errs.BadRequest.Newf("--backup-to is of no use: %v", err)
	}
	return nil
}

// Service has the backups of every tenant.
type Service struct {
	Settings
	apps *app.Service
	log  *slog.Logger
	// Each tenant's imports come one at a time, so that their room can be counted.
	importing *limit.Gate
	// unstored has a meter's counter for each tenant.
	unstored sync.Map

	save              steps.Maker[app.Saving]
	check, put        steps.Maker[reference]
	prune, saveServer steps.Maker[steps.None]
}

// New defines the kinds of step that write and read archives, and gives them to apps.
func New(apps *app.Service, settings Settings, log *slog.Logger) *Service {
	s := &Service{Settings: settings, apps: apps, log: log, importing: limit.NewGate(1)}
	s.save = steps.Define(apps.Steps, steps.Kind[app.Saving]{Name: "backup.save", Do: s.doSave, Undo: s.undoSave, Irreversible: true})
	s.saveServer = steps.Define(apps.Steps, steps.Kind[steps.None]{Name: "backup.server", Do: s.doSaveServer, Undo: s.dropUnrecorded, Irreversible: true})
	s.prune = steps.Define(apps.Steps, steps.Kind[steps.None]{Name: "backup.prune", Do: s.doPrune})
	s.check = steps.Define(apps.Steps, steps.Kind[reference]{Name: "backup.check", Do: s.doCheck})
	// Its undo is held while new containers may be running, and holds back the old ones until it is done.
	s.put = steps.Define(apps.Steps, steps.Kind[reference]{
		Name: "backup.put", Do: stack.With(apps.Stacks, s.doPut), Undo: stack.With(apps.Stacks, s.undoPut), Releases: true, Patient: true,
	})
	apps.Backups = s
	apps.Metrics.Add(s.gauge())
	return s
}

func (s *Service) depotOf(r row) (depot.Depot, error) {
	if r.Location == "" {
		return depot.Folder(s.Folder), nil
	}
	return depot.At(r.Location)
}

// file names an archive so that people can find it without the database.
func (r row) file() string {
	folder := path.Join(r.Tenant, r.Environment, r.Stack)
	if r.ofServer() {
		folder = "_server"
	}
	return path.Join(folder, r.ID+".shcbackup")
}

// Delete removes an archive, or the record of a backup that was not made.
func (s *Service) Delete(ctx context.Context, caller app.Caller, id string) error {
	r, err := s.find(ctx, caller.Scope, id)
	if err != nil {
		return err
	}
	return s.remove(context.WithoutCancel(ctx), r, func(tx *gorm.DB) error { return caller.Record(tx, errs.BackupDeleted, r.Stack, r.ID) })
}

// remove deletes the row last, so that a failure leaves no file unaccounted for.
func (s *Service) remove(ctx context.Context, r row, record func(*gorm.DB) error) error {
	if run, err := s.apps.Steps.Find(ctx, r.ID, func(string, string) bool { return true }); err != nil && !errs.Is(err, errs.NotFound) {
		return err
	} else if run.LockKey != nil {
		return errs.Conflict.Newf("deployment %s may still need this backup", r.ID).Hint("wait for it: shc deployments watch %s", r.ID)
	}
	if r.Status == succeeded {
		if err := s.deleteFile(ctx, r); err != nil {
			return err
		}
	}
	return s.apps.DB.Write(ctx, func(tx *gorm.DB) error { return cmp.Or(tx.Delete(&r).Error, record(tx)) })
}

func (s *Service) deleteFile(ctx context.Context, r row) error {
	held, err := s.depotOf(r)
	if err == nil {
		err = held.Delete(ctx, r.file())
	}
	return s.explain(ctx, err)
}

// explain keeps the depot's paths and addresses for the log, since tenants see the error.
func (s *Service) explain(ctx context.Context, err error) error {
	if _, coded := errors.AsType[*errs.Error](err); err == nil || coded || ctx.Err() != nil {
		return err
	}
	s.log.Error("cannot use the place of backups", "error", err)
	return errs.BackupsAway.Newf("the folder or bucket of backups cannot be used: %v", plainCause(err)).Hint("the operator can check --backup-to; the server's log has more")
}

func plainCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// RequireNone keeps a scope from being removed with the key to its archives.
func (s *Service) RequireNone(tx *gorm.DB, scope spec.Scope) error {
	var count int64
	err := db.Under(tx, scope.Tenant, scope.Environment).Model(&row{}).Where("status = ?", succeeded).Count(&count).Error
	if count > 0 {
		return errs.Conflict.Newf("%s still has %d backups", scope.Path(), count).Hint("list them with `shc backup list`, and delete each with: shc backup delete ID")
	}
	return err
}
