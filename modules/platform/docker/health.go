package docker

import (
	"cmp"
	"context"
	"strings"

	"github.com/docker/docker/api/types/container"
)

const usualRetries = 3

// doubtHealth undoes what a pause does: the engine then calls a container unhealthy until its next check, though none has failed.
func doubtHealth(found Container) {
	if found.ContainerJSONBase == nil || found.State.Health == nil || found.Config.Healthcheck == nil {
		return
	}
	health := found.State.Health
	if found.State.Running && health.Status == container.Unhealthy && health.FailingStreak < cmp.Or(found.Config.Healthcheck.Retries, usualRetries) {
		health.Status = container.Starting
	}
}

// list has the same doubts as Inspect.
func (c *Client) list(ctx context.Context, options container.ListOptions) ([]ContainerSummary, error) {
	listed, err := c.api.ContainerList(ctx, options)
	for i, summary := range listed {
		if !IsUnhealthy(summary) {
			continue
		}
		if found, gone := c.Inspect(ctx, summary.ID); gone == nil && found.State.Health != nil && found.State.Health.Status == container.Starting {
			listed[i].Status = strings.TrimSuffix(summary.Status, unhealthyMark) + "(health: starting)"
		}
	}
	return listed, err
}

const unhealthyMark = "(unhealthy)"

// IsUnhealthy reports whether a listed container runs, and fails its health check.
func IsUnhealthy(c ContainerSummary) bool { return strings.HasSuffix(c.Status, unhealthyMark) }
