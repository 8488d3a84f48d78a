package policy

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/go-connections/nat"

	"shc/modules/spec"
)

func (t *translation) network() {
	from, to := t.from, &t.to
	to.Hostname, to.Domainname, to.MACAddress = from.Hostname, from.DomainName, from.MacAddress
	to.DNS, to.DNSOptions, to.DNSSearch = from.DNS, from.DNSOpts, from.DNSSearch
	to.ExtraHosts = slices.Sorted(slices.Values(from.ExtraHosts.AsList(":")))
	for key, values := range map[string][]string{"dns": to.DNS, "dns_opt": to.DNSOptions, "dns_search": to.DNSSearch, "extra_hosts": to.ExtraHosts} {
		if slices.ContainsFunc(values, func(value string) bool { return strings.ContainsFunc(value, func(c rune) bool { return c <= ' ' }) }) {
			t.refuse(t.at(key), "an entry cannot hold a space or a line break")
		}
	}
	attached := from.Networks
	// The library adds no network beside an empty network_mode, and the engine would take its own bridge.
	if from.NetworkMode == "bridge" || from.NetworkMode == "default" || from.NetworkMode == "" && len(attached) == 0 {
		attached = map[string]*types.ServiceNetworkConfig{"default": nil}
		t.note(t.at("network_mode"), "becomes the stack's default network")
	} else if to.NetworkMode = t.namespace("network_mode", from.NetworkMode, "host none bridge"); from.NetworkMode != "" && len(attached) > 0 {
		t.refuse(t.at("networks"), "cannot go with network_mode")
	}
	config := func(name string) *types.ServiceNetworkConfig {
		return cmp.Or(attached[name], &types.ServiceNetworkConfig{})
	}
	for _, name := range slices.SortedFunc(maps.Keys(attached), func(a, b string) int { return cmp.Or(config(b).Priority-config(a).Priority, strings.Compare(a, b)) }) {
		t.attach(name, config(name))
	}
	if from.ContainerName != "" {
		t.note(t.at("container_name"), "becomes an alias inside the stack")
	}
}

func (t *translation) attach(name string, config *types.ServiceNetworkConfig) {
	declared, found := t.Project.Networks[name]
	switch {
	case !found && name != "default":
		t.refuse(t.at("networks", name), "is not declared under the top-level networks")
	case bool(declared.External) && strings.Contains(declared.Name, "/"): // no network of an engine's is named so
		if t.to.Segments = append(t.to.Segments, declared.Name); !spec.IsSegment(declared.Name) {
			t.refuse([]string{"networks", name, "name"}, "is not NETWORK/SEGMENT")
		}
		name, config = "default", &types.ServiceNetworkConfig{Aliases: config.Aliases}
	case strings.Contains(declared.Name, "/"):
		t.refuse([]string{"networks", name}, "names a segment, so it needs external: true")
	case bool(declared.External):
		t.note([]string{"networks", name}, "is outside the stack, and becomes its default network")
		name, config = "default", &types.ServiceNetworkConfig{Aliases: config.Aliases}
	}
	t.useNetwork(name)
	aliases := slices.Concat(config.Aliases, distinct(t.linked[t.from.Name]), strings.Fields(t.from.ContainerName))
	if config.UseServiceNameAlias == nil || *config.UseServiceNameAlias {
		aliases = append([]string{t.from.Name}, aliases...)
	}
	if at := slices.IndexFunc(t.to.Networks, func(a spec.Attachment) bool { return a.Network == name }); at >= 0 {
		t.to.Networks[at].Aliases = append(t.to.Networks[at].Aliases, config.Aliases...)
		return
	}
	t.to.Networks = append(t.to.Networks, spec.Attachment{Network: name, Aliases: aliases, IPv4: config.Ipv4Address, IPv6: config.Ipv6Address, Options: config.DriverOpts})
}

func linkedIn(project *types.Project) map[string][]string {
	aliases := map[string][]string{}
	for _, service := range project.Services {
		for _, link := range service.Links {
			if name, alias, found := strings.Cut(link, ":"); found {
				aliases[name] = append(aliases[name], alias)
			}
		}
	}
	return aliases
}

func (a *admission) useNetwork(name string) {
	from, at := a.Project.Networks[name], []string{"networks", name}
	if _, used := a.networks[name]; used {
		return
	}
	if a.checkName(at); from.External {
		from = types.NetworkConfig{}
	}
	network := spec.Network{Name: name, Internal: from.Internal, Labels: a.labels(at, from.Labels), Options: from.DriverOpts, IPv6: from.EnableIPv6 != nil && *from.EnableIPv6}
	switch {
	case a.Swarm && from.Driver != "" && !among("bridge overlay", from.Driver):
		a.notOnSwarm(append(at, "driver"), "")
	case a.Swarm && network.IPv6:
		a.notOnSwarm(append(at, "enable_ipv6"), "")
	case a.Swarm:
	case from.Driver == "overlay":
		a.note(at, "becomes a bridge")
	case among("host null none", from.Driver):
		a.refuse(append(at, "driver"), "use network_mode instead")
	case from.Driver != "bridge":
		network.Driver = from.Driver
	}
	if from.EnableIPv4 != nil && !*from.EnableIPv4 || from.Ipam.Driver != "" && from.Ipam.Driver != "default" {
		a.refuse(at, "a network needs IPv4 and the default ipam driver")
	}
	for _, pool := range from.Ipam.Config {
		network.Pools = append(network.Pools, spec.AddressPool{Subnet: pool.Subnet, Gateway: pool.Gateway, Range: pool.IPRange, Reserved: pool.AuxiliaryAddresses})
	}
	a.noteRenamed(at, from.Name)
	a.networks[name] = network
}

func (a *admission) noteRenamed(at []string, name string) {
	if name != "" && name != a.Project.Name+"_"+at[1] {
		a.note(append(at, "name"), "has no effect: names are scoped to the stack")
	}
}

func (t *translation) expose(port spec.ContainerPort) {
	if !slices.Contains(t.to.Expose, port) {
		t.to.Expose = append(t.to.Expose, port)
	}
}

func (t *translation) published() {
	for _, port := range t.from.Ports {
		t.publish(port)
	}
	for _, text := range t.from.Expose {
		numbers, protocol, _ := strings.Cut(text, "/")
		first, last, err := nat.ParsePortRange(numbers)
		if err != nil || first == 0 || !among("tcp udp sctp", cmp.Or(protocol, "tcp")) {
			t.refuse(t.at("expose"), "%.40q is not a port such as 8080 or 53/udp", text)
			continue
		}
		for number := first; number <= last; number++ {
			t.expose(spec.ContainerPort{Number: uint16(number), Protocol: cmp.Or(protocol, "tcp")})
		}
	}
	if t.to.NetworkMode == spec.HostNamespace { // each declared port is one of the node's
		for _, port := range t.to.Expose {
			t.hold(spec.Port{Host: port.Number, Target: port.Number, Protocol: port.Protocol})
		}
	}
}

func (t *translation) publish(from types.ServicePortConfig) {
	port := spec.Port{Target: uint16(from.Target), Protocol: strings.ToLower(cmp.Or(from.Protocol, "tcp"))}
	host, err := strconv.ParseUint(cmp.Or(from.Published, "0"), 10, 16)
	address, badAddress := netip.ParseAddr(cmp.Or(from.HostIP, "0.0.0.0"))
	if port.Host = uint16(host); !address.IsUnspecified() {
		port.HostIP = address.Unmap().String()
	}
	switch {
	case port.Target == 0 || uint32(port.Target) != from.Target || badAddress != nil || !among("tcp udp sctp", port.Protocol):
		t.refuse(t.at("ports"), "needs a port from 1 to 65535, an IP address or none, and tcp, udp or sctp")
	case err != nil:
		t.refuse(t.at("ports"), "publishes %d on %.40q, which must be one port", from.Target, from.Published)
	case t.to.NetworkMode == spec.HostNamespace:
	case host == 0:
		t.note(t.at("ports"), "%d/%s stays inside the stack, since it has no port on the node", port.Target, port.Protocol)
	case t.to.NetworkMode != "":
		t.refuse(t.at("ports"), "cannot be published with network_mode: %s", t.to.NetworkMode)
	default:
		t.hold(port)
	}
	t.expose(spec.ContainerPort{Number: port.Target, Protocol: port.Protocol})
}

func (t *translation) hold(port spec.Port) {
	switch {
	case t.to.Replicas == 0 || slices.Contains(t.to.Ports, port):
	case t.to.Replicas > 1 && !t.Swarm:
		t.refuse(t.at("ports"), "%d replicas cannot share the node's port %s; route to them with --host", t.to.Replicas, port)
	case slices.ContainsFunc(t.ports, port.Clashes):
		t.refuse(t.at("ports"), "the stack publishes %s twice", port)
	default:
		t.to.Ports, t.ports = append(t.to.Ports, port), append(t.ports, port)
	}
}
