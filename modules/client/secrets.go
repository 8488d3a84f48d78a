package client

import (
	"context"
	"net/http"

	"shc/modules/wire"
)

func (c *Client) SetSecret(ctx context.Context, name, value string) error {
	return done(c.sendScoped(ctx, call{method: http.MethodPut, path: path("secrets", name), value: wire.SecretRequest{Value: value}}))
}

func (c *Client) Secrets(ctx context.Context) ([]wire.Secret, error) {
	return get[[]wire.Secret](ctx, c, "/secrets", nil)
}

func (c *Client) RemoveSecret(ctx context.Context, name string) error {
	return c.remove(ctx, path("secrets", name), nil)
}

// Reveal returns a stack's secret vars: all of them, or the one that is named.
func (c *Client) Reveal(ctx context.Context, stack, name string) (map[string]string, error) {
	return decode[map[string]string](c.sendScoped(ctx, call{method: http.MethodPost, path: path("stacks", stack, "reveal"), query: with(nil, "var", name)}))
}

func (c *Client) SetRegistry(ctx context.Context, registry string, login wire.RegistryRequest) error {
	return done(c.sendToTenant(ctx, call{method: http.MethodPut, path: path("registries", registry), value: login}))
}

func (c *Client) Registries(ctx context.Context) ([]wire.Secret, error) {
	return decode[[]wire.Secret](c.sendToTenant(ctx, call{method: http.MethodGet, path: "/registries"}))
}

func (c *Client) RemoveRegistry(ctx context.Context, registry string) error {
	return done(c.sendToTenant(ctx, call{method: http.MethodDelete, path: path("registries", registry)}))
}
