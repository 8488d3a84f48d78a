package runtime

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"

	"shc/modules/network"
	"shc/modules/plan"
	"shc/modules/platform/docker"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Survey returns what a stack has on one node, or in the swarm, for planning. good is its last good revision; where that
// has no digest for an image, as before 0.3.0, Survey gives it the one that its containers run.
func (r *Runtime) Survey(ctx context.Context, row stack.Stack, good *stack.Revision, nodeName string) ([]plan.Seen, error) {
	t := r.target((&stack.Installed{Stack: row, Current: *good}).On(nodeName))
	replicas, err := t.driver.Observe(ctx, t, t.owner())
	if err != nil {
		return nil, err
	} else if t.OnSwarm() {
		return t.seeOnSwarm(replicas), nil
	}
	subnets, err := r.networks.Subnets(ctx, t.holder())
	pins, seen := map[string]string{}, make([]plan.Seen, len(replicas))
	maps.Copy(pins, good.Terms.Images)
	for i, replica := range replicas {
		seen[i] = t.see(replica, subnets)
		if ref := t.service(replica.Service).Image; t.Current.Layout.Has(t.Spec(), replica.container()) && ref != spec.SelfImage && !IsDigest(pins[ref]) {
			pins[ref] = replica.summary.ImageID
		}
	}
	good.Terms.Images = pins
	return seen, err
}

func (t Target) seeOnSwarm(replicas []Replica) (seen []plan.Seen) {
	for _, r := range replicas {
		one := plan.Seen{
			Container: r.container(), Running: r.State != "exited", Finished: r.Finished, Unhealthy: r.State == "restarting", Node: r.SwarmID,
			Exclusive: writesToVolume(r.service.Spec.TaskTemplate) || len(r.service.Spec.EndpointSpec.Ports) > 0,
		}
		if placed := t.Current.Layout.Services[r.Service]; t.isNew(one.Container) && r.Number <= len(placed.Nodes) {
			one.Node = cmp.Or(one.Node, placed.Nodes[r.Number-1])
		}
		seen = append(seen, one)
	}
	return seen
}

func (t Target) see(replica Replica, subnets map[string]netip.Prefix) plan.Seen {
	c := replica.summary
	seen := plan.Seen{
		Container: replica.container(), Finished: replica.Finished, Unhealthy: replica.Unhealthy || replica.State == "restarting",
		Running: slices.Contains([]string{"running", "restarting", "paused"}, replica.State), Seats: map[spec.NetworkKey]int{},
		Exclusive: c.HostConfig.NetworkMode == string(spec.HostNamespace),
	}
	for _, mount := range c.Mounts {
		seen.Exclusive = seen.Exclusive || mount.RW && mount.Type != "tmpfs"
	}
	for _, port := range c.Ports {
		seen.Exclusive = seen.Exclusive || port.PublicPort != 0
	}
	for name, endpoint := range c.NetworkSettings.Networks {
		subnet, private := subnets[name]
		if !private {
			continue
		}
		key := t.networkKey(name)
		address, _ := netip.ParseAddr(cmp.Or(fixedAddress(endpoint), endpoint.IPAddress)) // one that is stopped may have none
		seen.Seats[key] = network.Offset(subnet, address)
		seen.Adrift = seen.Adrift || fixedAddress(endpoint) == "" && slices.ContainsFunc(t.Spec().Networks, func(n spec.Network) bool { return n.Name == key.Name && n.Driver == "" })
	}
	return seen
}

// LostNetworks returns those of a revision's networks that the engine does not have.
func (r *Runtime) LostNetworks(ctx context.Context, row stack.Stack, good stack.Revision, nodeName string) ([]string, error) {
	t := r.target((&stack.Installed{Stack: row, Current: good}).On(nodeName))
	found, err := t.networker().Engine().Networks(ctx, t.owner())
	return t.lostNetworks(found), err
}

func (t Target) lostNetworks(found []docker.Network) (lost []string) {
	for _, n := range t.Spec().Networks {
		if !slices.ContainsFunc(found, func(has docker.Network) bool { return has.Name == t.networkName(n.Name) }) {
			lost = append(lost, n.Name)
		}
	}
	return lost
}
