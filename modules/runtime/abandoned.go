package runtime

import (
	"cmp"
	"context"
	"slices"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/spec"
)

// RemoveAbandonedTasks removes, of a node's containers, those of Swarm services that are gone. Swarm forgets the container
// of a task that ended with its engine, and that would keep its volumes from being deleted for good.
func (r *Runtime) RemoveAbandonedTasks(ctx context.Context, host node.Host, containers []docker.ContainerSummary) error {
	ended := slices.DeleteFunc(slices.Clone(containers), func(c docker.ContainerSummary) bool {
		return c.Labels[spec.LabelRole] != spec.RoleTask || c.State == "running" || c.State == "removing"
	})
	if len(ended) == 0 {
		return nil
	}
	services, err := r.nodes.Local().Engine().Services(ctx, ours(host))
	if docker.IsNoManager(err) {
		return nil
	} else if err != nil {
		return err
	}
	for _, c := range ended {
		if !isTaskOfAny(c, services) {
			err = cmp.Or(err, host.Engine().Remove(ctx, c.ID))
		}
	}
	return err
}

func isTaskOfAny(c docker.ContainerSummary, services []docker.Service) bool {
	return slices.ContainsFunc(services, func(s docker.Service) bool { return s.ID == c.Labels["com.docker.swarm.service.id"] })
}
