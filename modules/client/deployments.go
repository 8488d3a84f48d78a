package client

import (
	"context"
	"net/http"

	"shc/modules/wire"
)

func (c *Client) Deployment(ctx context.Context, id string) (wire.Deployment, error) {
	return decode[wire.Deployment](c.send(ctx, call{method: http.MethodGet, path: path("deployments", id)}))
}

func (c *Client) DeploymentLogs(ctx context.Context, id string) ([]wire.StepLog, error) {
	return decode[[]wire.StepLog](c.send(ctx, call{method: http.MethodGet, path: path("deployments", id, "logs")}))
}

// StepLog returns what one step has logged after its first from bytes.
func (c *Client) StepLog(ctx context.Context, id string, step int, from int64) (wire.StepLog, error) {
	logs, err := decode[[]wire.StepLog](c.send(ctx, call{method: http.MethodGet, path: path("deployments", id, "logs"), query: with(with(nil, "step", step), "from", from)}))
	return append(logs, wire.StepLog{})[0], err
}

// Cancel returns before the deployment has been undone.
func (c *Client) Cancel(ctx context.Context, id string) (wire.Deployment, error) {
	return decode[wire.Deployment](c.send(ctx, call{method: http.MethodPost, path: path("deployments", id, "cancel")}))
}

// DeleteDeployment deletes the record of one that is not live.
func (c *Client) DeleteDeployment(ctx context.Context, id string) error {
	return done(c.send(ctx, call{method: http.MethodDelete, path: path("deployments", id)}))
}

// TakeDown starts the deployment that removes a stack's containers, and then the record of its live deployment.
// It returns none if that is no longer live, and only the record has gone.
func (c *Client) TakeDown(ctx context.Context, live, stack, timeout string) (wire.Deployment, error) {
	answer, err := c.send(ctx, call{method: http.MethodDelete, path: path("deployments", live), query: with(with(nil, "confirm", stack), "timeout", timeout), change: true})
	if err == nil && answer.empty {
		return wire.Deployment{}, answer.Close()
	}
	return decode[wire.Deployment](answer, err)
}
