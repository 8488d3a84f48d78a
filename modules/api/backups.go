package api

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"shc/modules/app"
	"shc/modules/wire"
)

const archiveType = "application/octet-stream"

// OfBackup names a backup.
type OfBackup struct {
	InScope
	ID string `path:"id"`
}

type backupInput struct {
	OfStack
	Body *wire.BackupRequest
}

type restoreInput struct {
	OfBackup
	Changing
	Planning
	ExpectedRevision int `query:"expected_revision" minimum:"1" doc:"Refuse to replace a stack that has another revision when its turn comes."`
	Body             *wire.RestoreRequest
}

type backupsInput struct {
	InScope
	wire.BackupQuery
}

type importBackupInput struct {
	InScope
	Uploading
	Key string `header:"Backup-Key" doc:"The key that the archive was made with. Defaults to this tenant's."`
}

type scheduleInput struct {
	Named
	Body wire.BackupScheduleRequest
}

func (h *handlers) routeBackups() {
	scoped(h, h.change(http.MethodPost, "/stacks/{name}/backups", "back-up", "Back up a stack", false), h.backUp)
	scoped(h, h.change(http.MethodPost, "/backups/{id}/restore", "restore", "Restore a backup, as a new stack or over one", true), h.restore)
	scoped(h, operation(viewers, http.MethodGet, "/backups", "list-backups", "List backups, failed and missed ones too, newest first"),
		func(ctx context.Context, c caller, in *backupsInput) (*reply[[]wire.Backup], error) {
			return answer(h.backups.List(ctx, c.Scope, in.BackupQuery))
		})
	scoped(h, operation(viewers, http.MethodGet, "/backups/{id}", "get-backup", "Show a backup"),
		func(ctx context.Context, c caller, in *OfBackup) (*reply[wire.Backup], error) {
			return answer(h.backups.Get(ctx, c.Scope, in.ID))
		})
	scoped(h, operation(admins, http.MethodDelete, "/backups/{id}", "delete-backup", "Delete a backup"),
		func(ctx context.Context, c caller, in *OfBackup) (*struct{}, error) {
			return nil, h.backups.Delete(ctx, c.Caller, in.ID)
		})
	download := operation(admins, http.MethodGet, "/backups/{id}/archive", "download-backup", "Download a backup's encrypted archive")
	download.Responses = map[string]*huma.Response{"200": response("The archive.", archiveType, nil)}
	scoped(h, download, h.downloadBackup)
	upload := creation(deployers, "/backups", "import-backup", "Import an archive from any environment or installation")
	upload.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{archiveType: {}}}
	scoped(h, upload, h.importBackup)
	route(h, operation(tenantAdmins, http.MethodGet, inTenant+"/backup-key", "get-backup-key", "Export the key to the tenant's archives"),
		func(ctx context.Context, c caller, _ *InTenant) (*reply[wire.BackupKey], error) {
			key, err := h.backups.ExportKey(ctx, c.Caller)
			return answer(wire.BackupKey{Key: key}, err)
		})
	server := h.change(http.MethodPost, root+"/server/backups", "back-up-server", "Back up the server's database and secrets", false)
	server.Extensions[ruleKey] = operators
	route(h, server, h.backUpServer)
	h.routeBackupSchedules()
}

func (h *handlers) routeBackupSchedules() {
	scoped(h, operation(viewers, http.MethodGet, "/backup-schedules", "list-backup-schedules", "List the schedules of backups"),
		func(ctx context.Context, c caller, _ *InScope) (*reply[[]wire.BackupSchedule], error) {
			return answer(h.backups.Schedules(ctx, c.Scope))
		})
	// A schedule deletes backups, which is for admins.
	scoped(h, operation(admins, http.MethodPut, "/backup-schedules/{name}", "set-backup-schedule", "Back up a stack on a schedule"),
		func(ctx context.Context, c caller, in *scheduleInput) (*reply[wire.BackupSchedule], error) {
			return answer(h.backups.SetSchedule(ctx, c.Caller, in.Name, in.Body))
		})
	scoped(h, operation(admins, http.MethodDelete, "/backup-schedules/{name}", "remove-backup-schedule", "End a schedule, and keep its backups"),
		func(ctx context.Context, c caller, in *Named) (*struct{}, error) {
			return nil, h.backups.RemoveSchedule(ctx, c.Caller, in.Name)
		})
}

func (h *handlers) backUp(ctx context.Context, c caller, in *backupInput) (*changeOutput, error) {
	req := cmp.Or(in.Body, &wire.BackupRequest{})
	order := in.order(c, app.KindBackup, req.Timeout)
	order.Backup = req.BackupChoices
	return h.submit(ctx, order, in.Changing, Planning{})
}

func (h *handlers) restore(ctx context.Context, c caller, in *restoreInput) (*changeOutput, error) {
	order := app.RestoreOf(c.Caller, in.ID, *cmp.Or(in.Body, &wire.RestoreRequest{}))
	order.Expected = in.ExpectedRevision
	return h.submit(ctx, order, in.Changing, in.Planning)
}

func (h *handlers) backUpServer(ctx context.Context, c caller, in *Changing) (*changeOutput, error) {
	run, err := h.backups.BackUpServer(ctx, c.Actor, in.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	return h.started(ctx, run, *in)
}

func (h *handlers) importBackup(ctx context.Context, c caller, in *importBackupInput) (*reply[wire.Backup], error) {
	_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(12 * dataUploadTimeout)) // as in Resolve
	return answer(h.backups.Import(ctx, c.Caller, in.Key, in.archive))
}

func (h *handlers) downloadBackup(ctx context.Context, c caller, in *OfBackup) (*huma.StreamResponse, error) {
	file, size, err := h.backups.Download(ctx, c.Caller, in.ID)
	return &huma.StreamResponse{Body: func(reply huma.Context) {
		defer file.Close()
		reply.SetHeader("Content-Type", archiveType)
		reply.SetHeader("Content-Length", strconv.FormatInt(size, 10))
		_, _ = io.Copy(reply.BodyWriter(), file) // the length tells the caller of a failure
	}}, err
}
