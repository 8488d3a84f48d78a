package runtime

import (
	"context"
	"slices"
	"time"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Sight is one listing of all that the installation runs on a node. On the swarm's manager, that includes the swarm's services.
type Sight struct {
	Host       node.Host
	Containers []docker.ContainerSummary
	// Replicas are by their stack's id.
	Replicas map[string][]Replica
	// Fates are set by NoteFates.
	Fates map[stack.ReplicaKey]stack.Fate
	// SwarmSeen says that the swarm has answered.
	SwarmSeen bool
	// EngineStart is asked for only if some replica has exited.
	EngineStart time.Time
}

func ours(host node.Host) docker.Labels { return docker.Labels{spec.LabelInstance: host.Instance()} }

// See lists what the node runs.
func (r *Runtime) See(ctx context.Context, nodeName string) (sight Sight, err error) {
	t := r.target(&stack.Installed{Node: nodeName})
	sight = Sight{Host: t.Host, Replicas: map[string][]Replica{}}
	if sight.Containers, err = t.engine().Containers(ctx, ours(t.Host)); err != nil {
		return sight, err
	}
	r.roster.renew(nodeName, sight.Containers)
	replicas := t.replicasOf(slices.DeleteFunc(slices.Clone(sight.Containers), func(c docker.ContainerSummary) bool { return c.Labels[spec.LabelRole] != spec.RoleService }))
	if slices.ContainsFunc(replicas, func(r Replica) bool { return r.State == "exited" }) {
		sight.EngineStart, err = t.engine().StartedAt(ctx)
	}
	if nodeName == node.LocalName && t.Host.SwarmID != "" {
		if services, unseen := (swarmDriver{r}).Observe(ctx, t, ours(t.Host)); unseen == nil { // it may have left its swarm
			replicas, sight.SwarmSeen = append(replicas, services...), true
		}
	}
	for _, replica := range replicas {
		sight.Replicas[replica.StackID] = append(sight.Replicas[replica.StackID], replica)
	}
	return sight, err
}

// Unstarted reports whether the replica was made, and has never been started.
func (r Replica) Unstarted() bool {
	return r.State == "created" || r.service != nil && len(r.tasks) == 0 && *r.service.Spec.Mode.Replicated.Replicas == 0
}
