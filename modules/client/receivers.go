package client

import (
	"context"
	"net/http"

	"shc/modules/wire"
)

// sendToReceivers goes to the tenant's receivers, or for an operator who names no tenant, to those that hear of everything.
func (c *Client) sendToReceivers(ctx context.Context, request call) (*reply, error) {
	who, err := c.Whoami(ctx)
	if err != nil {
		return nil, err
	}
	if request.path = "/receivers" + request.path; who.Role == "operator" && c.Scope.Tenant == "" {
		return c.send(ctx, request)
	}
	return c.sendToTenant(ctx, request)
}

func (c *Client) Receivers(ctx context.Context) ([]wire.Receiver, error) {
	return decode[[]wire.Receiver](c.sendToReceivers(ctx, call{method: http.MethodGet}))
}

// AddReceiver returns it with its secret.
func (c *Client) AddReceiver(ctx context.Context, req wire.ReceiverRequest) (wire.Receiver, error) {
	return decode[wire.Receiver](c.sendToReceivers(ctx, call{method: http.MethodPost, value: req}))
}

func (c *Client) RemoveReceiver(ctx context.Context, name string) error {
	return done(c.sendToReceivers(ctx, call{method: http.MethodDelete, path: path(name)}))
}

func (c *Client) TestReceiver(ctx context.Context, name string) (wire.Attempt, error) {
	return decode[wire.Attempt](c.sendToReceivers(ctx, call{method: http.MethodPost, path: path(name, "test")}))
}
