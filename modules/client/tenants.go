package client

import (
	"context"
	"net/http"

	"shc/modules/wire"
)

func (c *Client) CreateTenant(ctx context.Context, name string) (wire.Tenant, error) {
	return decode[wire.Tenant](c.send(ctx, call{method: http.MethodPost, path: "/tenants", value: wire.NameRequest{Name: name}}))
}

func (c *Client) Tenants(ctx context.Context) ([]wire.Tenant, error) {
	return decode[[]wire.Tenant](c.send(ctx, call{method: http.MethodGet, path: "/tenants"}))
}

func (c *Client) Tenant(ctx context.Context) (wire.Tenant, error) {
	return decode[wire.Tenant](c.sendToTenant(ctx, call{method: http.MethodGet}))
}

// RemoveTenant takes the name, so that no default is ever removed.
func (c *Client) RemoveTenant(ctx context.Context, name string) error {
	return done(c.send(ctx, call{method: http.MethodDelete, path: path("tenants", name)}))
}

func (c *Client) Allow(ctx context.Context, allowances wire.Allowances) (wire.Tenant, error) {
	return decode[wire.Tenant](c.sendToTenant(ctx, call{method: http.MethodPost, path: "/allow", value: allowances}))
}

func (c *Client) Disallow(ctx context.Context, allowances wire.Allowances) (wire.Tenant, error) {
	return decode[wire.Tenant](c.sendToTenant(ctx, call{method: http.MethodPost, path: "/disallow", value: allowances}))
}

func (c *Client) CreateEnvironment(ctx context.Context, name string) (wire.Environment, error) {
	return decode[wire.Environment](c.sendToTenant(ctx, call{method: http.MethodPost, path: "/environments", value: wire.NameRequest{Name: name}}))
}

func (c *Client) Environments(ctx context.Context) ([]wire.Environment, error) {
	return decode[[]wire.Environment](c.sendToTenant(ctx, call{method: http.MethodGet, path: "/environments"}))
}

func (c *Client) RemoveEnvironment(ctx context.Context, name string) error {
	return done(c.sendToTenant(ctx, call{method: http.MethodDelete, path: path("environments", name)}))
}

// Quota is the whole tenant's, unless Scope has an environment. Its disk use is as last measured.
func (c *Client) Quota(ctx context.Context) (wire.Quota, error) {
	return c.quota(ctx, call{method: http.MethodGet, query: with(nil, "wait", "false")})
}

// MeasuredQuota is like Quota, but waits a little for the disk use to be measured.
func (c *Client) MeasuredQuota(ctx context.Context) (wire.Quota, error) {
	return c.quota(ctx, call{method: http.MethodGet})
}

func (c *Client) SetQuota(ctx context.Context, req wire.QuotaRequest) (wire.Quota, error) {
	return c.quota(ctx, call{method: http.MethodPatch, value: req})
}

func (c *Client) quota(ctx context.Context, request call) (wire.Quota, error) {
	if request.path = "/quota"; c.Scope.Environment == "" {
		return decode[wire.Quota](c.sendToTenant(ctx, request))
	}
	return decode[wire.Quota](c.sendScoped(ctx, request))
}
