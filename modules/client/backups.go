package client

import (
	"context"
	"io"
	"net/http"

	"shc/modules/wire"
)

func BackUp(stack string, req wire.BackupRequest) Change {
	return Change{call{method: http.MethodPost, path: path("stacks", stack, "backups"), value: req}}
}

// BackUpServer is the change that archives the server's database and secrets.
func BackUpServer() Change {
	return Change{call{method: http.MethodPost, whole: "/api/v1/server/backups"}}
}

func Restore(backup string, req wire.RestoreRequest) Change {
	return Change{call{method: http.MethodPost, path: path("backups", backup, "restore"), value: req}}
}

func (c *Client) Backups(ctx context.Context, q wire.BackupQuery) ([]wire.Backup, error) {
	return get[[]wire.Backup](ctx, c, "/backups", with(with(with(nil, "stack", q.Stack), "offset", q.Offset), "limit", q.Limit))
}

func (c *Client) Backup(ctx context.Context, id string) (wire.Backup, error) {
	return get[wire.Backup](ctx, c, path("backups", id), nil)
}

func (c *Client) DeleteBackup(ctx context.Context, id string) error {
	return c.remove(ctx, path("backups", id), nil)
}

// DownloadBackup writes the archive, and fails if it breaks off.
func (c *Client) DownloadBackup(ctx context.Context, id string, to io.Writer) error {
	answer, err := c.sendScoped(ctx, call{method: http.MethodGet, path: path("backups", id, "archive")})
	if err != nil {
		return err
	}
	defer answer.Close()
	_, err = io.Copy(to, answer)
	return err
}

// ImportBackup streams an archive to the server. An empty key is the tenant's own.
func (c *Client) ImportBackup(ctx context.Context, archive io.Reader, key string) (wire.Backup, error) {
	upload := call{method: http.MethodPost, path: "/backups", body: archive, contentType: "application/octet-stream", header: http.Header{wire.BackupKeyHeader: {key}}}
	return decode[wire.Backup](c.sendScoped(ctx, upload))
}

func (c *Client) BackupSchedules(ctx context.Context) ([]wire.BackupSchedule, error) {
	return get[[]wire.BackupSchedule](ctx, c, "/backup-schedules", nil)
}

func (c *Client) SetBackupSchedule(ctx context.Context, stack string, req wire.BackupScheduleRequest) (wire.BackupSchedule, error) {
	return decode[wire.BackupSchedule](c.sendScoped(ctx, call{method: http.MethodPut, path: path("backup-schedules", stack), value: req}))
}

func (c *Client) RemoveBackupSchedule(ctx context.Context, stack string) error {
	return c.remove(ctx, path("backup-schedules", stack), nil)
}

func (c *Client) BackupKey(ctx context.Context) (wire.BackupKey, error) {
	return decode[wire.BackupKey](c.sendToTenant(ctx, call{method: http.MethodGet, path: "/backup-key"}))
}
