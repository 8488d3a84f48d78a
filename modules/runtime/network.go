package runtime

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"shc/modules/network"
	"shc/modules/plan"
	"shc/modules/platform/docker"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

// The size of a network whose addresses the engine hands out.
const unseatedBits = 22

type networkOptions struct {
	Network string `json:"network"`
}

func (r *Runtime) defineNetworks(engine *steps.Engine) {
	r.createNetwork = steps.Define(engine, steps.Kind[networkOptions]{
		Name: "network.create",
		Do:   on(r, r.doCreateNetwork),
		Undo: on(r, func(ctx context.Context, s *steps.Step, t Target, o networkOptions) error {
			return r.freeNetworks(ctx, s, t, func(name string) bool { return name == t.networkName(o.Network) })
		}),
	})
	r.removeNetworks = steps.Define(engine, steps.Kind[steps.None]{
		Name: "network.remove",
		Do: on(r, func(ctx context.Context, s *steps.Step, t Target, _ steps.None) error {
			return r.freeNetworks(ctx, s, t, func(string) bool { return true })
		}),
	})
	r.removeOldNetworks = steps.Define(engine, steps.Kind[steps.None]{
		Name: "network.remove-old",
		Do: on(r, func(ctx context.Context, s *steps.Step, t Target, _ steps.None) error {
			return r.freeNetworks(ctx, s, t, func(name string) bool {
				return !slices.ContainsFunc(t.Spec().Networks, func(n spec.Network) bool { return t.networkName(n.Name) == name })
			})
		}),
	})
}

func (r *Runtime) freeNetworks(ctx context.Context, s *steps.Step, t Target, chosen func(name string) bool) error {
	if err := r.awaitDiscarded(ctx, s, t); err != nil {
		return err
	}
	if err := t.removeNetworks(ctx, chosen); err != nil {
		return err
	}
	return r.networks.Forget(ctx, t.holder(), chosen)
}

func (r *Runtime) privateNetworks(rollout plan.Rollout) []steps.Node {
	var nodes []steps.Node
	for _, name := range slices.Sorted(maps.Keys(rollout.NewNetworks)) {
		nodes = append(nodes, r.createNetwork("create network "+name, networkOptions{name}))
	}
	return nodes
}

func (r *Runtime) doCreateNetwork(ctx context.Context, s *steps.Step, t Target, o networkOptions) error {
	stack := t.Spec()
	n := stack.Networks[slices.IndexFunc(stack.Networks, func(n spec.Network) bool { return n.Name == o.Network })]
	req := docker.NetworkRequest{
		Name: t.networkName(n.Name), Owner: t.owner(), Labels: t.labels(n.Labels, spec.LabelRole, spec.RolePrivate),
		Driver: n.Driver, Options: n.Options, Internal: n.Internal, IPv6: n.IPv6,
	}
	for _, pool := range n.Pools {
		req.Pools = append(req.Pools, docker.AddressPool{Subnet: pool.Subnet, Gateway: pool.Gateway, IPRange: pool.Range, AuxAddress: pool.Reserved})
	}
	bits := t.Current.Layout.Networks[n.Name].Bits
	request := network.Request{
		NetworkRequest: req, Scope: t.Scope, StackID: t.ID, Bits: cmp.Or(bits, unseatedBits), Seated: bits > 0,
		HostAccess: slices.Contains(stack.Grants, spec.HostAccess),
	}
	if t.OnSwarm() { // each node takes an address too, and so does each task until Swarm forgets it
		request.Driver, request.Bits, request.Seated, request.Avoid = docker.Overlay, min(request.Bits-1, 24), false, r.nodes.Routes
	}
	created, err := r.networks.Ensure(ctx, t.networker(), request)
	if err == nil {
		s.ReportPart(steps.Part{Name: req.Name, Result: resultOf(created, "created")})
	}
	return err
}

func (t Target) removeNetworks(ctx context.Context, chosen func(name string) bool) error {
	found, err := t.networker().Engine().Networks(ctx, t.owner())
	for _, n := range found {
		if !chosen(n.Name) {
			continue
		}
		if err := t.networker().Engine().RemoveNetwork(ctx, n.ID); err != nil {
			return err
		}
	}
	return err
}
