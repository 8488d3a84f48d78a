package client

import (
	"context"
	"net/http"

	"shc/modules/wire"
)

// Provider needs no Token, and nor do BeginOIDC and FinishOIDC.
func (c *Client) Provider(ctx context.Context) (wire.Provider, error) {
	return decode[wire.Provider](c.send(ctx, call{method: http.MethodGet, path: "/login/oidc"}))
}

func (c *Client) BeginOIDC(ctx context.Context) (wire.OIDCFlow, error) {
	return decode[wire.OIDCFlow](c.send(ctx, call{method: http.MethodPost, path: "/login/oidc/flows"}))
}

// FinishOIDC returns a token for each tenant or environment in which the person's groups give a role.
func (c *Client) FinishOIDC(ctx context.Context, req wire.OIDCRequest) ([]wire.Token, error) {
	return decode[[]wire.Token](c.send(ctx, call{method: http.MethodPost, path: "/login/oidc", value: req}))
}
