package runtime

import (
	"context"
	"slices"

	"shc/modules/network"
	"shc/modules/platform/docker"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

type networkOptions struct {
	Network string `json:"network"`
}

func (r *Runtime) defineNetworks(engine *steps.Engine) {
	r.createNetwork = steps.Define(engine, steps.Kind[networkOptions]{
		Name: "network.create",
		Do:   on(r, r.doCreateNetwork),
		Undo: on(r, func(ctx context.Context, _ *steps.Step, t Target, o networkOptions) error {
			return t.removeNetworks(ctx, func(name string) bool { return name == t.networkName(o.Network) })
		}),
	})
	r.removeNetworks = steps.Define(engine, steps.Kind[steps.None]{
		Name: "network.remove",
		Do: on(r, func(ctx context.Context, _ *steps.Step, t Target, _ steps.None) error {
			return t.removeNetworks(ctx, func(string) bool { return true })
		}),
	})
}

func (r *Runtime) privateNetworks(stack *spec.Stack) []steps.Node {
	var nodes []steps.Node
	for _, n := range stack.Networks {
		nodes = append(nodes, r.createNetwork("create network "+n.Name, networkOptions{n.Name}))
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
	containers := 0
	for _, service := range stack.Services {
		if slices.ContainsFunc(service.Networks, func(a spec.Attachment) bool { return a.Network == n.Name }) {
			containers += service.Replicas
		}
	}
	created, err := r.networks.Ensure(ctx, t.Host, network.Request{
		NetworkRequest: req, Scope: t.Scope, StackID: t.ID, Bits: network.BitsFor(containers), HostAccess: slices.Contains(stack.Grants, spec.HostAccess),
	})
	if err == nil {
		s.ReportPart(steps.Part{Name: req.Name, Result: resultOf(created, "created")})
	}
	return err
}

func (t Target) removeNetworks(ctx context.Context, chosen func(name string) bool) error {
	found, err := t.engine().Networks(ctx, t.owner())
	for _, n := range found {
		if !chosen(n.Name) {
			continue
		}
		if err := t.engine().RemoveNetwork(ctx, n.ID); err != nil {
			return err
		}
	}
	return err
}
