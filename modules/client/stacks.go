package client

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"

	"shc/modules/bundle"
	"shc/modules/wire"
)

// Upload stores a tar.gz, and returns its digest.
func (c *Client) Upload(ctx context.Context, archive []byte) (string, error) {
	upload := call{method: http.MethodPost, path: "/bundles", body: bytes.NewReader(archive), contentType: "application/gzip"}
	stored, err := decode[wire.Bundle](c.sendScoped(ctx, upload))
	return stored.Digest, err
}

// UploadFiles stores files that are in memory as a bundle, and returns its digest.
func (c *Client) UploadFiles(ctx context.Context, files ...bundle.File) (string, error) {
	folder, err := bundle.Assemble(files)
	if err != nil {
		return "", err
	}
	return folder.Digest(), c.Keep(ctx, folder)
}

// Keep uploads a bundle, unless the environment has it.
func (c *Client) Keep(ctx context.Context, files *bundle.Bundle) error {
	if has, err := c.HasBundle(ctx, files.Digest()); has || err != nil {
		return err
	}
	archive, err := files.Pack()
	if err == nil {
		_, err = c.Upload(ctx, archive)
	}
	return err
}

// UploadData streams a tar or a tar.gz, and returns its id for an import.
func (c *Client) UploadData(ctx context.Context, archive io.Reader) (string, error) {
	stored, err := decode[wire.Upload](c.sendScoped(ctx, call{method: http.MethodPost, path: "/uploads", body: archive, contentType: "application/x-tar"}))
	return stored.ID, err
}

// Change is a call that starts a deployment.
type Change struct{ call }

func Install(req wire.StackRequest) Change {
	return Change{call{method: http.MethodPost, path: "/stacks", value: req}}
}

func Upgrade(stack string, req wire.UpgradeRequest) Change {
	return Change{call{method: http.MethodPatch, path: path("stacks", stack), value: req}}
}

func Rollback(stack string, req wire.RollbackRequest) Change {
	return Change{call{method: http.MethodPost, path: path("stacks", stack, "rollback"), value: req}}
}

func Uninstall(stack string, removal wire.Removal) Change {
	query := with(nil, "volumes", removal.Volumes)
	with(query, "skip_hooks", removal.SkipHooks)
	with(query, "timeout", removal.Timeout)
	return Change{call{method: http.MethodDelete, path: path("stacks", stack), query: query}}
}

// Submit returns as soon as the deployment has started.
func (c *Client) Submit(ctx context.Context, change Change) (wire.Deployment, error) {
	change.change, change.query = true, with(change.query, "expected_revision", c.ExpectedRevision)
	return decode[wire.Deployment](c.sendScoped(ctx, change.call))
}

// Plan says what Submit would do.
func (c *Client) Plan(ctx context.Context, change Change) (wire.Plan, error) {
	change.query = with(with(change.query, "dry_run", true), "expected_revision", c.ExpectedRevision)
	return decode[wire.Plan](c.sendScoped(ctx, change.call))
}

// Power is a change to whether a stack's containers run.
type Power string

const (
	Stop    Power = "stop"
	Start   Power = "start"
	Restart Power = "restart"
)

// Of returns the change for a stack. The timeout may be empty.
func (p Power) Of(stack, timeout string) Change {
	return Change{call{method: http.MethodPost, path: path("stacks", stack, string(p)), query: with(nil, "timeout", timeout)}}
}

func (c *Client) Stack(ctx context.Context, name string) (wire.Stack, error) {
	return get[wire.Stack](ctx, c, path("stacks", name), nil)
}

// RemoveVolume deletes one kept volume. The server refuses an empty name.
func (c *Client) RemoveVolume(ctx context.Context, stack, volume string) error {
	return c.remove(ctx, path("volumes", stack), url.Values{"volume": {volume}})
}

// RemoveData deletes every volume and secret that is kept under a stack's name.
func (c *Client) RemoveData(ctx context.Context, stack string) error {
	return c.remove(ctx, path("volumes", stack), nil)
}

// Run is the change that runs a job or a workflow. The timeout may be empty.
func Run(stack, name, timeout string) Change {
	return Change{call{method: http.MethodPost, path: path("stacks", stack, "jobs", name, "runs"), query: with(nil, "timeout", timeout)}}
}

func (c *Client) Jobs(ctx context.Context, stack string) ([]wire.Job, error) {
	return get[[]wire.Job](ctx, c, path("stacks", stack, "jobs"), nil)
}

func (c *Client) JobRuns(ctx context.Context, stack, name string) ([]wire.JobRun, error) {
	return get[[]wire.JobRun](ctx, c, path("stacks", stack, "jobs", name, "runs"), nil)
}

func (c *Client) Integrations(ctx context.Context) ([]wire.Integration, error) {
	return get[[]wire.Integration](ctx, c, "/integrations", nil)
}
