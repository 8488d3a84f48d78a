package runtime

import (
	"context"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/spec"
	"shc/modules/stack"
)

// RemoveStrays removes the containers and networks of the stacks that are gone. The engine may
// finish a killed server's last request after the next server's undo has looked.
func (r *Runtime) RemoveStrays(ctx context.Context, gone func(spec.Scope, string) (bool, error)) error {
	host := r.nodes.Host(node.LocalName)
	owners, err := ownersOn(ctx, host)
	for id, scope := range owners {
		stray, err := gone(scope, id)
		t := Target{&stack.Installed{Stack: stack.Stack{ID: id, Scope: scope}}, host}
		if err == nil && stray {
			err = t.engine().RemoveAll(ctx, t.owner())
		}
		if err == nil && stray {
			err = t.removeNetworks(ctx, func(string) bool { return true })
		}
		if err != nil {
			return err
		}
	}
	return err
}

// ownersOn returns the scope of each stack that has something on the node, by the stack's id.
func ownersOn(ctx context.Context, host node.Host) (map[string]spec.Scope, error) {
	ours := docker.Labels{spec.LabelInstance: host.Instance()}
	containers, err := host.Engine().Containers(ctx, ours)
	if err != nil {
		return nil, err
	}
	networks, err := host.Engine().Networks(ctx, ours)
	owners := map[string]spec.Scope{}
	add := func(labels map[string]string) {
		if id := labels[spec.LabelStackID]; id != "" {
			owners[id] = spec.Scope{Tenant: labels[spec.LabelTenant], Environment: labels[spec.LabelEnvironment]}
		}
	}
	for _, c := range containers {
		add(c.Labels)
	}
	for _, n := range networks {
		add(n.Labels)
	}
	return owners, err
}
