// Package client is the Go client of the HTTP API. A refusal or a failed connection is an *errs.Error.
package client

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"sync"

	"shc/modules/spec"
	"shc/modules/wire"
)

// Client calls one server with one token. It is safe for concurrent use.
type Client struct {
	URL, Token string
	// Scope is where stacks, volumes and repos are looked for. An empty part is the token's own.
	Scope spec.Scope
	// Transport defaults to http.DefaultTransport. Redirects are never followed.
	Transport http.RoundTripper

	mu       sync.Mutex
	identity *wire.Identity
}

// Whoami says whose token this is. It asks the server once.
func (c *Client) Whoami(ctx context.Context) (wire.Identity, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.identity == nil {
		who, err := decode[wire.Identity](c.send(ctx, call{method: http.MethodGet, path: "/whoami"}))
		if err != nil {
			return who, err
		}
		c.identity = &who
	}
	return *c.identity, nil
}

// sendScoped sends a call whose path is under the environment's.
func (c *Client) sendScoped(ctx context.Context, request call) (*reply, error) {
	scope := c.Scope
	if scope.Tenant == "" || scope.Environment == "" {
		who, err := c.Whoami(ctx)
		if err != nil {
			return nil, err
		}
		scope = spec.Scope{Tenant: cmp.Or(scope.Tenant, who.Tenant), Environment: cmp.Or(scope.Environment, who.Environment)}
	}
	request.path = path("tenants", scope.Tenant, "environments", scope.Environment) + request.path
	return c.send(ctx, request)
}

func get[T any](ctx context.Context, c *Client, path string, query url.Values) (T, error) {
	return decode[T](c.sendScoped(ctx, call{method: http.MethodGet, path: path, query: query}))
}

func (c *Client) remove(ctx context.Context, path string, query url.Values) error {
	answer, err := c.sendScoped(ctx, call{method: http.MethodDelete, path: path, query: query})
	if err != nil {
		return err
	}
	return answer.Close()
}
