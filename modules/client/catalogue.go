package client

import (
	"context"
	"net/http"

	"shc/modules/wire"
)

func (c *Client) AddRepo(ctx context.Context, req wire.RepoRequest) (wire.Repo, error) {
	return decode[wire.Repo](c.sendScoped(ctx, call{method: http.MethodPost, path: "/repos", value: req}))
}

func (c *Client) RemoveRepo(ctx context.Context, name string) error {
	return c.remove(ctx, path("repos", name), nil)
}

func (c *Client) Repos(ctx context.Context) ([]wire.Repo, error) {
	return get[[]wire.Repo](ctx, c, "/repos", nil)
}

func (c *Client) Apps(ctx context.Context) ([]wire.App, error) {
	return get[[]wire.App](ctx, c, "/apps", nil)
}

// App returns the app that an install would take. repo and version may be empty.
func (c *Client) App(ctx context.Context, name, repo, version string) (wire.App, error) {
	return get[wire.App](ctx, c, path("apps", name), with(with(nil, "repo", repo), "version", version))
}
