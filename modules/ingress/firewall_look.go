package ingress

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/spec"
	"shc/modules/wire"
)

// look says what to ask a node's engine before its rules are sent. The first look at a node takes in all of it.
type look struct {
	node  string
	again bool
	// stackID narrows it to one stack's containers.
	stackID string
}

// findings are what a node's rules are made from. Only inForce changes once they are shared, in the node's turn.
type findings struct {
	bridges  []string
	overlays bool
	// ports are by the id of the stack that publishes them, and published has them all.
	ports     map[string][]wire.OpenPort
	published []wire.OpenPort
	// inForce is when the last look with each stackID began whose rules the firewall has taken.
	inForce map[string]time.Time
}

func (f *Firewall) foundOn(nodeName string) *findings {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.found[nodeName]
}

// observe asks the engine and not the database, since a port that is only reserved may be one of the node's own.
func (f *Firewall) observe(ctx context.Context, host node.Host, l look, last *findings) (found *findings, err error) {
	switch {
	case last != nil && !l.again:
		return last, nil
	case last != nil && l.stackID != "":
		found, err = last.withStack(ctx, host, l.stackID)
	default:
		found, err = f.findAll(ctx, host)
	}
	if err != nil {
		return nil, err
	}
	found.published = inOrder(slices.Concat(slices.Collect(maps.Values(found.ports))...))
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(f.publishedOn(host.Name), found.published) {
		f.tellPeers()
	}
	f.found[host.Name] = found
	return found, nil
}

func (f *Firewall) findAll(ctx context.Context, host node.Host) (*findings, error) {
	found := &findings{ports: map[string][]wire.OpenPort{}, inForce: map[string]time.Time{}}
	containers, err := host.Engine().Containers(ctx, docker.Labels{spec.LabelInstance: host.Instance()})
	if err == nil {
		found.bridges, err = network.FencedBridges(ctx, host)
	}
	if err == nil {
		found.overlays, err = f.networks.HasOverlays(ctx)
	}
	for _, c := range containers {
		stackID := c.Labels[spec.LabelStackID]
		found.ports[stackID] = append(found.ports[stackID], publishedBy(c)...)
	}
	return found, err
}

func (last findings) withStack(ctx context.Context, host node.Host, stackID string) (*findings, error) {
	containers, err := host.Engine().Containers(ctx, docker.Labels{spec.LabelInstance: host.Instance(), spec.LabelStackID: stackID})
	last.ports = maps.Clone(last.ports)
	last.ports[stackID] = publishedBy(containers...)
	return &last, err
}

// publishedOn needs the lock.
func (f *Firewall) publishedOn(nodeName string) []wire.OpenPort {
	if found := f.found[nodeName]; found != nil {
		return found.published
	}
	return nil
}

func (f *Firewall) rulesFor(host node.Host, found *findings) wire.FirewallRules {
	rules := wire.FirewallRules{Bridges: found.bridges, Blocked: f.Blocked, Open: slices.Concat(f.Open, found.published)}
	if found.overlays {
		rules.Bridges, rules.Discard = append(slices.Clip(found.bridges), network.SwarmBridge), spec.LatchTarget
	}
	return f.withPeers(host, rules)
}

func publishedBy(containers ...docker.ContainerSummary) (open []wire.OpenPort) {
	for _, c := range containers {
		for _, port := range c.Ports {
			address, _ := netip.ParseAddr(port.IP) // one that is not published has none
			if address.IsUnspecified() {
				address = netip.Addr{}
			}
			if port.PublicPort != 0 && !address.IsLoopback() && (port.PublicPort < spec.FirstLatch || port.PrivatePort != spec.LatchTarget) {
				open = append(open, wire.OpenPort{Address: address, Number: port.PublicPort, Protocol: port.Type})
			}
		}
	}
	return open
}

func inOrder(open []wire.OpenPort) []wire.OpenPort {
	slices.SortFunc(open, func(a, b wire.OpenPort) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), strings.Compare(a.Protocol, b.Protocol), a.Address.Compare(b.Address))
	})
	return slices.Compact(open)
}

// LagsBehind reports whether the node's containers publish other ports than at the last Sync, as after a restart by the engine.
func (f *Firewall) LagsBehind(nodeName string, containers []docker.ContainerSummary) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.Waived && !slices.Equal(f.publishedOn(nodeName), inOrder(publishedBy(containers...)))
}
