package runtime

import (
	"context"
	"net/netip"
	"slices"

	"shc/modules/network"
	"shc/modules/platform/docker"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

// addresses turn a layout's seats and places into what the engine is told.
type addresses struct {
	subnets map[string]netip.Prefix
	shared  map[spec.Container]netip.Addr
	// overlays has the environment's, if the service must join it.
	overlays []string
	segments []docker.Endpoint
}

func (r *Runtime) addressesOf(ctx context.Context, t Target, service string) (a addresses, err error) {
	if a.subnets, err = r.networks.Subnets(ctx, t.holder()); err == nil {
		a.segments, err = r.onSegments(ctx, t, t.service(service))
	}
	if err != nil || !t.Spec().JoinsShared(service) {
		return a, err
	}
	shared, err := r.sharedWithLinks(ctx, t)
	if t.Spec().Plugged(service) {
		a.overlays = shared[1:]
	}
	if err == nil {
		a.shared, err = r.networks.Addresses(ctx, t.Host, t.Scope, t.ID)
	}
	return a, err
}

// private returns a replica's endpoints in the stack's own networks.
func (a addresses) private(t Target, service spec.Service, replica int, named bool) (endpoints []docker.Endpoint) {
	seats := t.Current.Layout.Services[service.Name].Seats
	for _, attachment := range service.Networks {
		if replica <= len(seats) && seats[replica-1][attachment.Network] > 0 {
			attachment.IPv4 = network.At(a.subnets[t.networkName(attachment.Network)], seats[replica-1][attachment.Network]).String()
		}
		if !named {
			attachment.Aliases = nil
		}
		endpoints = append(endpoints, t.endpointOf(attachment))
	}
	return endpoints
}

func (a addresses) endpoints(t Target, service spec.Service, replica int, named bool) []docker.Endpoint {
	endpoints := a.private(t, service, replica, named)
	for _, endpoint := range a.segments {
		if !named {
			endpoint.Config.Aliases = nil
		}
		endpoints = append(endpoints, endpoint)
	}
	if address, joins := a.shared[t.Current.Layout.Container(service.Name, replica)]; joins {
		if !named {
			service.SharedAliases = nil
		}
		endpoints = append(endpoints, fixedAt(network.SharedName(t.Host, t.Scope), address.String(), service.SharedAliases))
		for _, overlay := range a.overlays {
			endpoints = append(endpoints, docker.Endpoint{Network: overlay, Config: docker.EndpointConfig{Aliases: service.SharedAliases}})
		}
	}
	return endpoints
}

func fixedAt(network, address string, aliases []string) docker.Endpoint {
	return docker.Endpoint{Network: network, Config: docker.EndpointConfig{Aliases: aliases, IPAMConfig: &docker.EndpointAddress{IPv4Address: address}}}
}

func fixedAddress(endpoint *docker.EndpointConfig) string {
	if endpoint == nil || endpoint.IPAMConfig == nil {
		return ""
	}
	return endpoint.IPAMConfig.IPv4Address
}

// doConnect gives replicas whichever of their aliases and seats they lack.
func (r *Runtime) doConnect(ctx context.Context, _ *steps.Step, t Target, o serviceOptions) error {
	addresses, err := r.addressesOf(ctx, t, o.Service)
	if err != nil {
		return err
	}
	return each(ctx, o.Only, func(replica int) error {
		c, err := t.inspectReplica(ctx, o.Service, replica)
		for _, want := range addresses.endpoints(t, t.service(o.Service), replica, true) {
			if err != nil {
				break
			}
			has := c.NetworkSettings.Networks[want.Network]
			if has == nil || want.Config.IPAMConfig != nil && fixedAddress(has) != fixedAddress(&want.Config) ||
				slices.ContainsFunc(want.Config.Aliases, func(alias string) bool { return !slices.Contains(has.Aliases, alias) }) {
				err = t.engine().Rejoin(ctx, c.ID, want)
			}
		}
		return err
	})
}
