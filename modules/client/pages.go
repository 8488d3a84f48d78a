package client

import (
	"context"
	"net/http"
	"net/url"

	"shc/modules/wire"
)

func pageQuery(p wire.Page) url.Values { return with(with(nil, "offset", p.Offset), "limit", p.Limit) }

func (c *Client) FindStacks(ctx context.Context, q wire.StackQuery) ([]wire.Stack, error) {
	return get[[]wire.Stack](ctx, c, "/stacks", with(with(pageQuery(q.Page), "search", q.Search), "socket", q.Socket))
}

func (c *Client) FindApps(ctx context.Context, q wire.AppQuery) ([]wire.App, error) {
	return get[[]wire.App](ctx, c, "/apps", with(with(pageQuery(q.Page), "search", q.Search), "latest", q.Latest))
}

func (c *Client) FindDeployments(ctx context.Context, q wire.DeploymentQuery) ([]wire.Deployment, error) {
	return get[[]wire.Deployment](ctx, c, "/deployments", with(pageQuery(wire.Page{Offset: q.Offset, Limit: q.Limit}), "stack", q.Stack))
}

func (c *Client) FindVolumes(ctx context.Context, q wire.VolumeQuery) ([]wire.Volume, error) {
	return get[[]wire.Volume](ctx, c, "/volumes", with(pageQuery(q.Page), "stack", q.Stack))
}

// PlacedOn lists the stacks on a node, by tenant, environment and name.
func (c *Client) PlacedOn(ctx context.Context, node string, page wire.Page) ([]wire.Placed, error) {
	return decode[[]wire.Placed](c.send(ctx, call{method: http.MethodGet, path: path("nodes", node, "stacks"), query: pageQuery(page)}))
}
