package runtime

import (
	"cmp"
	"context"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/spec"
)

// Stray says whether what a node has of a stack belongs there no more.
type Stray func(scope spec.Scope, stackID string) (bool, error)

// leftover is something on a node, with the way to remove it.
type leftover struct {
	labels map[string]string
	remove func() error
}

// RemoveStrays removes what stacks have left on a node. The engine may finish a killed server's last request after
// the next server's undo has looked, and a node that was away has what moved off it meanwhile.
func (r *Runtime) RemoveStrays(ctx context.Context, host node.Host, stray Stray) error {
	found, err := r.leftoversOn(ctx, host)
	verdicts := map[string]bool{"": false}
	for _, thing := range found {
		id := thing.labels[spec.LabelStackID]
		if _, judged := verdicts[id]; !judged && err == nil {
			verdicts[id], err = stray(spec.Scope{Tenant: thing.labels[spec.LabelTenant], Environment: thing.labels[spec.LabelEnvironment]}, id)
		}
		if verdicts[id] && err == nil {
			err = thing.remove()
		}
	}
	return err
}

// leftoversOn lists things in the order in which they can be removed. What is Swarm's is only for its manager to touch.
func (r *Runtime) leftoversOn(ctx context.Context, host node.Host) (found []leftover, _ error) {
	ours, engine, manages := docker.Labels{spec.LabelInstance: host.Instance()}, host.Engine(), host.Name == node.LocalName
	containers, noContainers := engine.Containers(ctx, ours)
	if noContainers == nil {
		r.roster.renew(host.Name, containers)
	}
	networks, err := engine.Networks(ctx, ours)
	if manages && host.SwarmID != "" {
		services, _ := engine.Services(ctx, ours) // it may have left its swarm
		for _, s := range services {
			found = append(found, leftover{s.Spec.Labels, func() error {
				return cmp.Or(engine.RemoveService(ctx, s.ID), engine.RemoveFiles(ctx, docker.Labels{spec.LabelInstance: host.Instance(), spec.LabelStackID: s.Spec.Labels[spec.LabelStackID]}))
			}})
		}
	}
	for _, c := range containers {
		if c.Labels[spec.LabelRole] != spec.RoleTask {
			found = append(found, leftover{c.Labels, func() error { return engine.Remove(ctx, c.ID) }})
		}
	}
	for _, n := range networks {
		if manages || n.Driver != docker.Overlay {
			found = append(found, leftover{n.Labels, func() error { return engine.RemoveNetwork(ctx, n.ID) }})
		}
	}
	return found, cmp.Or(noContainers, err)
}
