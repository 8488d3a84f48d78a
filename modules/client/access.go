package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"shc/modules/wire"
)

// filter narrows a list that may span tenants to as much of Scope as is set.
func (c *Client) filter() url.Values {
	return with(with(nil, "tenant", c.Scope.Tenant), "environment", c.Scope.Environment)
}

// AllowedCalls lists the ids, in the OpenAPI document, of the calls that the token's role allows.
func (c *Client) AllowedCalls(ctx context.Context) ([]string, error) {
	return decode[[]string](c.send(ctx, call{method: http.MethodGet, path: "/whoami/calls"}))
}

// OpenAPI needs no Token.
func (c *Client) OpenAPI(ctx context.Context) (json.RawMessage, error) {
	return decode[json.RawMessage](c.send(ctx, call{method: http.MethodGet, whole: "/openapi.json"}))
}

// CreateToken makes a token for as much of Scope as is set.
func (c *Client) CreateToken(ctx context.Context, req wire.TokenRequest) (wire.Token, error) {
	req.Tenant, req.Environment = c.Scope.Tenant, c.Scope.Environment
	return decode[wire.Token](c.send(ctx, call{method: http.MethodPost, path: "/tokens", value: req}))
}

func (c *Client) Tokens(ctx context.Context) ([]wire.Token, error) {
	return decode[[]wire.Token](c.send(ctx, call{method: http.MethodGet, path: "/tokens", query: c.filter()}))
}

func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return done(c.send(ctx, call{method: http.MethodDelete, path: path("tokens", id)}))
}

// CreateUser makes a user for the whole tenant, unless Scope has an environment.
func (c *Client) CreateUser(ctx context.Context, req wire.UserRequest) (wire.User, error) {
	req.Environment = c.Scope.Environment
	return decode[wire.User](c.sendToTenant(ctx, call{method: http.MethodPost, path: "/users", value: req}))
}

func (c *Client) Users(ctx context.Context) ([]wire.User, error) {
	return decode[[]wire.User](c.sendToTenant(ctx, call{method: http.MethodGet, path: "/users"}))
}

func (c *Client) RemoveUser(ctx context.Context, name string) error {
	return done(c.sendToTenant(ctx, call{method: http.MethodDelete, path: path("users", name)}))
}

func (c *Client) SetPassword(ctx context.Context, user, password string) error {
	return done(c.sendToTenant(ctx, call{method: http.MethodPut, path: path("users", user, "password"), value: wire.PasswordRequest{Password: password}}))
}

func (c *Client) ChangePassword(ctx context.Context, change wire.ChangePassword) error {
	return done(c.send(ctx, call{method: http.MethodPut, path: "/login/password", value: change}))
}

// LogIn needs no Token.
func (c *Client) LogIn(ctx context.Context, req wire.LoginRequest) (wire.Token, error) {
	return decode[wire.Token](c.send(ctx, call{method: http.MethodPost, path: "/login", value: req}))
}

func (c *Client) LogOut(ctx context.Context) error {
	return done(c.send(ctx, call{method: http.MethodDelete, path: "/login"}))
}

// Audit lists the newest events first. A zero limit is the server's default.
func (c *Client) Audit(ctx context.Context, q wire.AuditQuery) ([]wire.AuditEvent, error) {
	query := with(c.filter(), "limit", q.Limit)
	for name, value := range map[string]string{"actor": q.Actor, "code": q.Code, "since": q.Since, "before": q.Before} {
		with(query, name, value)
	}
	return decode[[]wire.AuditEvent](c.send(ctx, call{method: http.MethodGet, path: "/audit", query: query}))
}
