package ingress

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/wire"
)

// How soon a Swarm worker without an agent is noticed.
const workersInterval = time.Minute

func addressesOf(host node.Host) []netip.Addr {
	addresses := slices.Clone(host.Facts.Addresses)
	if public, err := netip.ParseAddr(host.Address); err == nil && !slices.Contains(addresses, public) {
		addresses = append(addresses, public)
	}
	return addresses
}

// withPeers closes the other nodes to the host's containers, apart from the ports that shc publishes there.
// Nothing is opened at an address that two nodes claim, since one of them may be lying, nor at one that the operator blocks.
func (f *Firewall) withPeers(host node.Host, rules wire.FirewallRules) wire.FirewallRules {
	hosts, claims := f.nodes.All(), map[netip.Addr]int{}
	f.mu.Lock()
	defer f.mu.Unlock()
	open := map[netip.Addr][]wire.OpenPort{}
	for _, address := range f.workers {
		if slices.Contains(rules.Bridges, network.SwarmBridge) { // until shc uses the swarm, its workers are machines like any other
			claims[address]++
			open[address] = f.Open
		}
	}
	for _, peer := range hosts {
		for _, address := range addressesOf(peer) {
			claims[address]++
			open[address] = slices.Concat(f.Open, f.publishedOn(peer.Name))
		}
	}
	rules.Blocked = slices.Clone(rules.Blocked)
	for _, address := range slices.SortedFunc(maps.Keys(claims), netip.Addr.Compare) {
		if slices.Contains(addressesOf(host), address) || !address.IsValid() {
			continue
		}
		rules.Blocked = append(rules.Blocked, netip.PrefixFrom(address, address.BitLen()))
		if claims[address] > 1 || !address.Is4() || slices.ContainsFunc(f.Blocked, func(p netip.Prefix) bool { return p.Contains(address) }) {
			continue
		}
		for _, port := range open[address] {
			if !port.Address.IsValid() || port.Address == address {
				rules.Beyond = append(rules.Beyond, wire.OpenPort{Address: address, Number: port.Number, Protocol: port.Protocol})
			}
		}
	}
	return rules
}

func (f *Firewall) tellPeers() {
	select {
	case f.news <- struct{}{}:
	default:
	}
}

// Follow keeps each firewall's account of the other nodes up to date, until ctx ends.
func (f *Firewall) Follow(ctx context.Context) {
	for !f.Waived && ctx.Err() == nil {
		changed := f.nodes.Changed()
		if members, err := f.nodes.Members(ctx); err == nil && len(members) > 1 {
			f.noteWorkers(members)
			f.onEach(members, func(m node.Member) { f.logFailure(ctx, f.enforce(ctx, look{node: m.Name})) })
		}
		select {
		case <-changed:
		case <-f.news:
		case <-time.After(workersInterval):
		case <-ctx.Done():
		}
	}
}

func (f *Firewall) noteWorkers(members []node.Member) {
	var workers []netip.Addr
	for _, m := range members {
		if address, err := netip.ParseAddr(m.Swarm.Status.Addr); err == nil && !m.HasAgent() && !address.IsUnspecified() {
			workers = append(workers, address)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.workers = workers
}

func (f *Firewall) onEach(members []node.Member, act func(node.Member)) {
	var acting sync.WaitGroup
	for _, m := range members {
		if m.Host.Present {
			acting.Go(func() { act(m) })
		}
	}
	acting.Wait()
}

// Fenced returns the ids of the members whose firewalls are in force at this moment. With lookAgain, those first
// catch up with the installation's overlays, and the swarm is told which nodes they are.
func (f *Firewall) Fenced(ctx context.Context, members []node.Member, lookAgain bool) map[string]bool {
	var mu sync.Mutex
	fenced := map[string]bool{}
	f.noteWorkers(members)
	f.onEach(members, func(m node.Member) {
		err := f.enforce(ctx, look{node: m.Name, again: lookAgain})
		// A node that has lost its link keeps its firewall, and without the mark Swarm would move its tasks.
		if lookAgain && !f.Waived && ctx.Err() == nil && (err == nil || m.Host.Serves(ctx)) {
			err = errors.Join(err, f.nodes.MarkFenced(ctx, m, err == nil))
		}
		f.logFailure(ctx, err)
		mu.Lock()
		defer mu.Unlock()
		fenced[m.Swarm.ID] = err == nil
	})
	return fenced
}
