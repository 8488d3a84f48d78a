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

// NoteFates records how the replicas that may be one-shots have fared, so that healing can tell one that has finished
// from a server, even when its container is gone.
func (r *Runtime) NoteFates(ctx context.Context, sight Sight, rows []stack.Stack) error {
	known, err := r.stacks.Fates(ctx, sight.Host.Name)
	if err != nil {
		return err
	}
	changed := map[stack.ReplicaKey]stack.Fate{}
	for _, row := range rows {
		replicas := sight.Replicas[row.ID]
		for i, replica := range replicas {
			replaced := i > 0 && replicas[i-1].Service == replica.Service && replicas[i-1].Number == replica.Number // the newest comes first
			if replaced || !slices.ContainsFunc(row.Summary.Services, func(s stack.ServiceSummary) bool { return s.Name == replica.Service && s.MayFinish }) {
				continue
			}
			key := stack.ReplicaKey{StackID: row.ID, Container: replica.container()}
			if fate := sight.fateOf(ctx, replica, known[key]); fate != known[key] {
				changed[key] = fate
			}
		}
	}
	return r.stacks.SetFates(ctx, sight.Host.Name, changed)
}

// fateOf has to tell the exit code 0 of a one-shot from that of a server which was asked to stop.
func (s Sight) fateOf(ctx context.Context, replica Replica, last stack.Fate) stack.Fate {
	engine := s.Host.Engine()
	switch {
	case replica.Running():
		return stack.WasRunning
	case replica.State != "exited" || replica.Unstarted() || last == stack.HasFinished && replica.Finished:
		return last
	case !replica.Finished || replica.service == nil && (last == stack.WasStopped || engine.WasSignalled(replica.ID)):
		return stack.WasStopped
	case replica.service != nil:
		return stack.HasFinished
	}
	c, err := engine.Inspect(ctx, replica.ID)
	switch {
	case err != nil || c.State.Running:
		return last
	case !startOf(c).Before(s.EngineStart):
		return stack.HasFinished
	case last == stack.WasRunning: // it ended with its engine
		return stack.WasStopped
	}
	return last
}

// startOf is zero for a container that has never started.
func startOf(c docker.Container) time.Time {
	at, _ := time.Parse(time.RFC3339Nano, c.State.StartedAt)
	return at
}
