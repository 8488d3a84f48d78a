package client

import (
	"bytes"
	"context"
	"net/http"
	"net/url"

	"shc/modules/wire"
)

// Upload stores a tar.gz, and returns its digest.
func (c *Client) Upload(ctx context.Context, archive []byte) (string, error) {
	upload := call{method: http.MethodPost, path: "/bundles", body: bytes.NewReader(archive), contentType: "application/gzip"}
	stored, err := decode[wire.Bundle](c.sendScoped(ctx, upload))
	return stored.Digest, err
}

// Install returns as soon as the deployment has started, as every change does.
func (c *Client) Install(ctx context.Context, req wire.StackRequest) (wire.Deployment, error) {
	return decode[wire.Deployment](c.sendScoped(ctx, installing(req)))
}

func (c *Client) PlanInstall(ctx context.Context, req wire.StackRequest) (wire.Plan, error) {
	return c.plan(ctx, installing(req))
}

func (c *Client) Uninstall(ctx context.Context, stack string, removal wire.Removal) (wire.Deployment, error) {
	return decode[wire.Deployment](c.sendScoped(ctx, uninstalling(stack, removal)))
}

func (c *Client) PlanUninstall(ctx context.Context, stack string, removal wire.Removal) (wire.Plan, error) {
	return c.plan(ctx, uninstalling(stack, removal))
}

func installing(req wire.StackRequest) call {
	return call{method: http.MethodPost, path: "/stacks", value: req}
}

func uninstalling(stack string, removal wire.Removal) call {
	query := with(nil, "volumes", removal.Volumes)
	with(query, "skip_hooks", removal.SkipHooks)
	with(query, "timeout", removal.Timeout)
	return call{method: http.MethodDelete, path: path("stacks", stack), query: query}
}

func (c *Client) plan(ctx context.Context, change call) (wire.Plan, error) {
	change.query = with(change.query, "dry_run", true)
	return decode[wire.Plan](c.sendScoped(ctx, change))
}

// Power is a change to whether a stack's containers run.
type Power string

const (
	Stop    Power = "stop"
	Start   Power = "start"
	Restart Power = "restart"
)

// Power starts a deployment that stops, starts or restarts a stack. The timeout may be empty.
func (c *Client) Power(ctx context.Context, stack string, change Power, timeout string) (wire.Deployment, error) {
	power := call{method: http.MethodPost, path: path("stacks", stack, string(change)), query: with(nil, "timeout", timeout)}
	return decode[wire.Deployment](c.sendScoped(ctx, power))
}

func (c *Client) Stacks(ctx context.Context) ([]wire.Stack, error) {
	return get[[]wire.Stack](ctx, c, "/stacks", nil)
}

func (c *Client) Stack(ctx context.Context, name string) (wire.Stack, error) {
	return get[wire.Stack](ctx, c, path("stacks", name), nil)
}

func (c *Client) Volumes(ctx context.Context) ([]wire.Volume, error) {
	return get[[]wire.Volume](ctx, c, "/volumes", nil)
}

// RemoveVolume deletes one kept volume. The server refuses an empty name.
func (c *Client) RemoveVolume(ctx context.Context, stack, volume string) error {
	return c.remove(ctx, path("volumes", stack), url.Values{"volume": {volume}})
}

// RemoveData deletes every volume and secret that is kept under a stack's name.
func (c *Client) RemoveData(ctx context.Context, stack string) error {
	return c.remove(ctx, path("volumes", stack), nil)
}
