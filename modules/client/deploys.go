package client

import (
	"context"
	"net/http"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func Deploy(req wire.DeployRequest) Change {
	return Change{call{method: http.MethodPut, path: path("stacks", req.Name), value: req}}
}

// HasBundle reports whether the environment has the bundle of that digest.
func (c *Client) HasBundle(ctx context.Context, digest string) (bool, error) {
	_, err := get[wire.Bundle](ctx, c, path("bundles", digest), nil)
	if errs.Is(err, errs.NotFound) {
		return false, nil
	}
	return err == nil, err
}

func (c *Client) Networks(ctx context.Context) ([]wire.Network, error) {
	return get[[]wire.Network](ctx, c, "/networks", nil)
}

func (c *Client) Network(ctx context.Context, name string) (wire.Network, error) {
	return get[wire.Network](ctx, c, path("networks", name), nil)
}

func (c *Client) SetNetwork(ctx context.Context, name string, req wire.NetworkRequest) (wire.Network, error) {
	return decode[wire.Network](c.sendScoped(ctx, call{method: http.MethodPut, path: path("networks", name), value: req}))
}

func (c *Client) RemoveNetwork(ctx context.Context, name string) error {
	return c.remove(ctx, path("networks", name), nil)
}

func (c *Client) Follows(ctx context.Context) ([]wire.Follow, error) {
	return get[[]wire.Follow](ctx, c, "/follows", nil)
}

func (c *Client) SetFollow(ctx context.Context, stack string, req wire.FollowRequest) (wire.Follow, error) {
	return decode[wire.Follow](c.sendScoped(ctx, call{method: http.MethodPut, path: path("follows", stack), value: req}))
}

func (c *Client) RemoveFollow(ctx context.Context, stack string) error {
	return c.remove(ctx, path("follows", stack), nil)
}

// SyncFollow is the change that deploys what a stack follows.
func SyncFollow(stack, timeout string) Change {
	return Change{call{method: http.MethodPost, path: path("follows", stack, "sync"), query: with(nil, "timeout", timeout)}}
}
