package runtime

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Remains are what a node has of one stack, its volumes apart.
type Remains struct {
	spec.Scope
	Instance, StackID, Stack string

	host       node.Host
	services   []*docker.Service
	containers []docker.ContainerSummary
	networks   []docker.Network
}

type remainsByStack map[string]*Remains

func (all remainsByStack) of(host node.Host, labels docker.Labels) *Remains {
	id := labels[spec.LabelStackID]
	if all[id] == nil {
		all[id] = &Remains{
			Tenant: labels[spec.LabelTenant], Environment: labels[spec.LabelEnvironment],
			Instance: labels[spec.LabelInstance], StackID: id, Stack: labels[spec.LabelStack], host: host,
		}
	}
	return all[id]
}

func (all remainsByStack) sorted() []*Remains {
	delete(all, "") // those are the environment's, or shc's own
	return slices.SortedFunc(maps.Values(all), func(a, b *Remains) int { return cmp.Compare(a.Path()+" "+a.Stack, b.Path()+" "+b.Stack) })
}

// Remains adds the node's networks, and sorts everything by stack. What is Swarm's is only for its manager to touch.
func (s Sight) Remains(ctx context.Context) ([]*Remains, error) {
	all := remainsByStack{}
	for _, replicas := range s.Replicas {
		for _, replica := range replicas {
			if replica.service != nil {
				own := all.of(s.Host, replica.service.Spec.Labels)
				own.services = append(own.services, replica.service)
			}
		}
	}
	for _, c := range s.Containers {
		if c.Labels[spec.LabelRole] != spec.RoleTask {
			own := all.of(s.Host, c.Labels)
			own.containers = append(own.containers, c)
		}
	}
	networks, err := s.Host.Engine().Networks(ctx, ours(s.Host))
	for _, n := range networks {
		if s.Host.Name == node.LocalName || n.Driver != docker.Overlay {
			own := all.of(s.Host, n.Labels)
			own.networks = append(own.networks, n)
		}
	}
	return all.sorted(), err
}

// ForeignRemains returns the containers of the stacks that were made under another database than this one.
func ForeignRemains(ctx context.Context, host node.Host) ([]*Remains, error) {
	all := remainsByStack{}
	containers, err := host.Engine().ContainersWith(ctx, spec.LabelStackID)
	for _, c := range containers {
		if !ours(host).On(c.Labels) {
			own := all.of(host, c.Labels)
			own.containers = append(own.containers, c)
		}
	}
	return all.sorted(), err
}

// Names lists them, each after its kind.
func (r *Remains) Names() (names []string) {
	for _, s := range r.services {
		names = append(names, "service "+s.Spec.Name)
	}
	for _, c := range r.containers {
		names = append(names, "container "+strings.TrimPrefix(strings.Join(c.Names, ","), "/"))
	}
	for _, n := range r.networks {
		names = append(names, "network "+n.Name)
	}
	slices.Sort(names)
	return names
}

// Remove removes them all. The engine may finish a killed server's last request after the next server's
// undo has looked, and a node that was away has what moved off it meanwhile.
func (r *Remains) Remove(ctx context.Context) (err error) {
	engine := r.host.Engine()
	for _, s := range r.services {
		err = cmp.Or(err, engine.RemoveService(ctx, s.ID), engine.RemoveFiles(ctx, docker.Labels{spec.LabelInstance: r.Instance, spec.LabelStackID: r.StackID}))
	}
	for _, c := range r.containers {
		err = cmp.Or(err, engine.Remove(ctx, c.ID))
	}
	for _, n := range r.networks {
		err = cmp.Or(err, engine.RemoveNetwork(ctx, n.ID))
	}
	return err
}

// Stop stops the containers, and keeps them.
func (r *Remains) Stop(ctx context.Context) (err error) {
	for _, c := range r.containers {
		if c.State != "exited" {
			err = cmp.Or(err, r.host.Engine().Stop(ctx, c.ID, defaultStopGrace))
		}
	}
	return err
}

// Ahead reports whether any of a stack's replicas is of a revision that its row has not reached. busy says that a deployment has the stack.
func Ahead(row stack.Stack, busy bool, replicas []Replica) bool {
	settled := !busy && (row.Status == stack.Running || row.Status == stack.Stopped)
	return slices.ContainsFunc(replicas, func(r Replica) bool {
		// The engine may have made one for a failed revision after its undo had looked, but nothing has started that.
		return r.Generation > row.LastRevision || settled && r.Generation > row.Revision && !r.Unstarted()
	})
}

// Anywhere returns a stack's replicas on every node that answers, whether or not it should have any there.
func (r *Runtime) Anywhere(ctx context.Context, installed *stack.Installed) ([]Replica, error) {
	views := installed.Copies()
	if !installed.OnSwarm() {
		views = nil
		for _, host := range r.nodes.Present() {
			views = append(views, installed.On(host.Name))
		}
	}
	return r.observeEach(ctx, views, func(ctx context.Context, t Target) ([]Replica, error) { return t.driver.Observe(ctx, t, t.owner()) })
}
