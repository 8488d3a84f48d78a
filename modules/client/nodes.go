package client

import (
	"context"
	"net/http"

	"shc/modules/wire"
)

func (c *Client) Nodes(ctx context.Context) ([]wire.Node, error) {
	return decode[[]wire.Node](c.send(ctx, call{method: http.MethodGet, path: "/nodes"}))
}

func (c *Client) Leftovers(ctx context.Context) ([]wire.NodeLeftover, error) {
	return decode[[]wire.NodeLeftover](c.send(ctx, call{method: http.MethodGet, path: "/leftovers"}))
}

func (c *Client) JoinToken(ctx context.Context, req wire.JoinTokenRequest) (wire.JoinToken, error) {
	return decode[wire.JoinToken](c.send(ctx, call{method: http.MethodPost, path: "/join-tokens", value: req}))
}

func (c *Client) ChangeNode(ctx context.Context, name string, change wire.NodeChange) error {
	return done(c.send(ctx, call{method: http.MethodPatch, path: path("nodes", name), value: change}))
}

func (c *Client) ActivateNode(ctx context.Context, name string) error {
	return done(c.send(ctx, call{method: http.MethodPost, path: path("nodes", name, "activate")}))
}

// DrainNode returns once the moves have started, as RemoveNode does.
func (c *Client) DrainNode(ctx context.Context, name, timeout string) (wire.Evacuation, error) {
	return decode[wire.Evacuation](c.send(ctx, call{method: http.MethodPost, path: path("nodes", name, "drain"), query: with(nil, "timeout", timeout), change: true}))
}

func (c *Client) RemoveNode(ctx context.Context, name, timeout string) (wire.Evacuation, error) {
	return decode[wire.Evacuation](c.send(ctx, call{method: http.MethodDelete, path: path("nodes", name), query: with(nil, "timeout", timeout), change: true}))
}
