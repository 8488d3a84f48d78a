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
	// Scope is where stacks, volumes and repos are looked for. An empty part is the token's own, else production.
	Scope spec.Scope
	// Transport defaults to http.DefaultTransport. Redirects are never followed.
	Transport http.RoundTripper
	// IdempotencyKey and ExpectedRevision, if set, go with each call that starts a deployment.
	IdempotencyKey   string
	ExpectedRevision int

	mu       sync.Mutex
	identity *wire.Identity
}

// In returns a client of the same server and token, for another scope.
func (c *Client) In(scope spec.Scope) *Client {
	return &Client{URL: c.URL, Token: c.Token, Transport: c.Transport, Scope: scope}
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

// sendToTenant sends a call whose path is under the tenant's.
func (c *Client) sendToTenant(ctx context.Context, request call) (*reply, error) {
	tenant := c.Scope.Tenant
	if tenant == "" {
		who, err := c.Whoami(ctx)
		if err != nil {
			return nil, err
		}
		tenant = who.Tenant
	}
	request.path = path("tenants", tenant) + request.path
	return c.send(ctx, request)
}

// sendScoped sends a call whose path is under the environment's.
func (c *Client) sendScoped(ctx context.Context, request call) (*reply, error) {
	environment := c.Scope.Environment
	if environment == "" {
		who, err := c.Whoami(ctx)
		if err != nil {
			return nil, err
		}
		environment = cmp.Or(who.Environment, spec.DefaultScope().Environment)
	}
	request.path = path("environments", environment) + request.path
	return c.sendToTenant(ctx, request)
}

func get[T any](ctx context.Context, c *Client, path string, query url.Values) (T, error) {
	return decode[T](c.sendScoped(ctx, call{method: http.MethodGet, path: path, query: query}))
}

func (c *Client) remove(ctx context.Context, path string, query url.Values) error {
	return done(c.sendScoped(ctx, call{method: http.MethodDelete, path: path, query: query}))
}

// done ends a call whose reply has no body.
func done(answer *reply, err error) error {
	if err != nil {
		return err
	}
	return answer.Close()
}
