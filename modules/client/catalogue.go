package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"shc/modules/bundle"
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

// UploadRepo stores a tar.gz or a zip as a repo.
func (c *Client) UploadRepo(ctx context.Context, name string, how wire.RepoUpload, archive io.Reader) (wire.Repo, error) {
	query := with(with(with(url.Values{"priority": {strconv.Itoa(how.Priority)}}, "replace", how.Replace), "subfolder", how.Subfolder), "checksum", how.Checksum)
	upload := call{method: http.MethodPut, path: path("repos", name, "archive"), query: query, body: archive, contentType: "application/octet-stream"}
	return decode[wire.Repo](c.sendScoped(ctx, upload))
}

func (c *Client) SyncRepo(ctx context.Context, name string) (wire.Repo, error) {
	return decode[wire.Repo](c.sendScoped(ctx, call{method: http.MethodPost, path: path("repos", name, "sync")}))
}

// App returns the app that an install would take. repo and version may be empty.
func (c *Client) App(ctx context.Context, name, repo, version string) (wire.App, error) {
	return get[wire.App](ctx, c, path("apps", name), with(with(nil, "repo", repo), "version", version))
}

// ExportApp returns the files of the app that App shows.
func (c *Client) ExportApp(ctx context.Context, name, repo, version string) (*bundle.Bundle, error) {
	answer, err := c.sendScoped(ctx, call{method: http.MethodGet, path: path("apps", name, "archive"), query: with(with(nil, "repo", repo), "version", version)})
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	return bundle.Unpack(answer)
}
