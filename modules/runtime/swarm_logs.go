package runtime

import (
	"context"
	"io"
	"slices"
	"strings"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
)

// Logs has those of the replica's earlier tasks too, as a container's log has its earlier runs.
func (d swarmDriver) Logs(ctx context.Context, t Target, replica Replica, options docker.LogOptions, stdout, stderr io.Writer) error {
	members, err := d.nodes.Swarm(ctx)
	tasks := slices.DeleteFunc(slices.Clone(replica.tasks), func(task docker.Task) bool {
		return task.Status.ContainerStatus == nil || task.Status.ContainerStatus.ContainerID == "" ||
			!slices.ContainsFunc(members, func(m node.Member) bool { return m.Swarm.ID == task.NodeID && !m.Down() })
	})
	if options.Tail > 0 {
		tasks = tasks[:min(len(tasks), 1)]
	}
	follow := options.Follow
	for i, task := range slices.Backward(tasks) {
		if options.Follow = follow && i == 0; err == nil {
			err = d.taskLogs(ctx, t, task, options, stdout, stderr)
		}
	}
	return err
}

// taskLogs asks the node's own engine if it can, since Swarm may serve no logs of a node that it once lost.
func (d swarmDriver) taskLogs(ctx context.Context, t Target, task docker.Task, options docker.LogOptions, stdout, stderr io.Writer) error {
	if host := d.nodes.InSwarm(task.NodeID); host.Present {
		err := host.Engine().Logs(ctx, task.Status.ContainerStatus.ContainerID, options, stdout, stderr)
		if docker.IsNotFound(err) { // Swarm has tidied it away
			return nil
		}
		return err
	}
	err := t.swarm().TaskLogs(ctx, task.ID, options, stdout, stderr)
	if err != nil && strings.Contains(err.Error(), "incomplete log stream") {
		return errs.NodeAway.Newf("Swarm cannot get the logs of node %s", d.nodes.WorkerName(task.NodeID)).Hint("an operator can run shc agent there, or restart its engine")
	}
	return err
}
