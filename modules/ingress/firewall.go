package ingress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/control"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
	"shc/modules/spec"
	"shc/modules/wire"
)

// FirewallSettings are the operator's choices.
type FirewallSettings struct {
	// Waived runs no firewall, and lets members deploy all the same.
	Waived bool
	// Open are the node's own ports that containers may reach, and Blocked the further addresses that they may not.
	Open    []wire.OpenPort
	Blocked []netip.Prefix
}

// Firewall runs each node's firewall, and tells it its rules.
type Firewall struct {
	FirewallSettings
	nodes    *node.Nodes
	networks *network.Service
	log      *slog.Logger

	// turns orders what is said to each firewall, so that older rules never follow newer.
	turns *limit.Gate
	// news wakes Follow.
	news chan struct{}

	mu sync.Mutex
	// seen has each node's own rules, and published its containers' ports.
	seen      map[string]wire.FirewallRules
	published map[string][]wire.OpenPort
	// synced is when the last look at each node began whose findings are in force.
	synced map[string]time.Time
	// workers are the addresses of the swarm's nodes that have no agent.
	workers []netip.Addr
}

// NewFirewall makes a Firewall.
func NewFirewall(nodes *node.Nodes, networks *network.Service, settings FirewallSettings, log *slog.Logger) *Firewall {
	return &Firewall{
		FirewallSettings: settings, nodes: nodes, networks: networks, log: log, turns: limit.NewGate(1), news: make(chan struct{}, 1),
		seen: map[string]wire.FirewallRules{}, published: map[string][]wire.OpenPort{}, synced: map[string]time.Time{},
	}
}

func firewallOf(host node.Host) sidecar { return sidecar{host, spec.RoleFirewall} }

// Start runs this binary's firewall on the node, or removes it if it is waived. An operator can use a
// node where that fails, so the failure is only logged.
func (f *Firewall) Start(ctx context.Context, nodeName string) {
	leave, err := f.turns.Enter(ctx, nodeName)
	if err != nil {
		return
	}
	defer leave()
	host := f.nodes.Host(nodeName)
	if f.Waived {
		f.logFailure(ctx, f.remove(ctx, host))
		return
	}
	rules, err := f.observe(ctx, host)
	if err == nil {
		err = f.run(ctx, host, f.withPeers(host, rules))
	}
	f.logFailure(ctx, err)
}

// Sync opens the ports that the node's containers publish now, and closes the rest. Those who wait together share one look.
func (f *Firewall) Sync(ctx context.Context, nodeName string) {
	asked := time.Now()
	f.logFailure(ctx, f.inTurn(ctx, nodeName, func() error {
		f.mu.Lock()
		began, last := time.Now(), f.synced[nodeName]
		f.mu.Unlock()
		if last.After(asked) {
			return nil
		}
		err := f.send(ctx, nodeName, true)
		if err == nil {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.synced[nodeName] = began
		}
		return err
	}))
}

// Require refuses a node whose firewall is not in force at this moment.
func (f *Firewall) Require(ctx context.Context, nodeName string) error {
	err := f.enforce(ctx, nodeName, false)
	if err == nil || ctx.Err() != nil || docker.IsUnreachable(err) {
		return err
	}
	f.logFailure(ctx, err)
	return errs.NoFirewall.Newf("node %s cannot enforce its firewall, so only an operator may start containers there", nodeName).
		Hint("the server's log has the cause; an operator can waive the firewall with: shc serve --firewall off")
}

func (f *Firewall) logFailure(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		f.log.Error("cannot set the node's firewall", "error", err)
	}
}

func (f *Firewall) enforce(ctx context.Context, nodeName string, lookAgain bool) error {
	return f.inTurn(ctx, nodeName, func() error { return f.send(ctx, nodeName, lookAgain) })
}

func (f *Firewall) inTurn(ctx context.Context, nodeName string, act func() error) error {
	if f.Waived {
		return nil
	}
	leave, err := f.turns.Enter(ctx, nodeName)
	if err != nil {
		return err
	}
	defer leave()
	return act()
}

func (f *Firewall) send(ctx context.Context, nodeName string, lookAgain bool) (err error) {
	host := f.nodes.Host(nodeName)
	f.mu.Lock()
	rules, known := f.seen[nodeName]
	f.mu.Unlock()
	if lookAgain || !known {
		if rules, err = f.observe(ctx, host); err != nil {
			return err
		}
	}
	rules = f.withPeers(host, rules)
	if err = host.SendRules(ctx, rules); err == nil || errors.Is(err, control.ErrRefused) || ctx.Err() != nil {
		return err
	}
	return f.run(ctx, host, rules)
}

// observe asks the engine and not the database, since a port that is only reserved may be one of the node's own.
func (f *Firewall) observe(ctx context.Context, host node.Host) (wire.FirewallRules, error) {
	rules := wire.FirewallRules{Blocked: f.Blocked}
	containers, err := host.Engine().Containers(ctx, docker.Labels{spec.LabelInstance: host.Instance()})
	if err == nil {
		rules.Bridges, err = network.FencedBridges(ctx, host)
	}
	overlays, unread := f.networks.HasOverlays(ctx)
	if err := cmp.Or(err, unread); err != nil {
		return rules, err
	} else if overlays {
		rules.Bridges, rules.Discard = append(rules.Bridges, network.SwarmBridge), spec.LatchTarget
	}
	published := publishedBy(containers)
	rules.Open = slices.Concat(f.Open, published)
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(f.published[host.Name], published) {
		f.tellPeers()
	}
	f.seen[host.Name], f.published[host.Name] = rules, published
	return rules, nil
}

func publishedBy(containers []docker.ContainerSummary) (open []wire.OpenPort) {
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
	slices.SortFunc(open, func(a, b wire.OpenPort) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), strings.Compare(a.Protocol, b.Protocol), a.Address.Compare(b.Address))
	})
	return slices.Compact(open)
}

// LagsBehind reports whether the node's containers publish other ports than at the last Sync, as after a restart by the engine.
func (f *Firewall) LagsBehind(nodeName string, containers []docker.ContainerSummary) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.Waived && !slices.Equal(f.published[nodeName], publishedBy(containers))
}

func (f *Firewall) run(ctx context.Context, host node.Host, rules wire.FirewallRules) error {
	req, err := firewallOf(host).request(ctx, "--table", "shc-"+host.Instance())
	if err != nil {
		return err
	}
	// Only root holds a container's capabilities. The second lets it into the server's folder.
	req.Config.User, req.Host.CapAdd = "0:0", []string{"NET_ADMIN", "DAC_OVERRIDE"}
	req.Host.NetworkMode, req.Host.UsernsMode = "host", "host"
	id, err := firewallOf(host).create(ctx, req)
	if err == nil {
		err = firewallOf(host).start(ctx, id)
	}
	if err != nil {
		return fmt.Errorf("start the firewall: %w", err)
	}
	return onceUp(ctx, func() error { return host.SendRules(ctx, rules) })
}

// remove takes the rules away first, since they outlive the container.
func (f *Firewall) remove(ctx context.Context, host node.Host) error {
	c := firewallOf(host)
	if _, err := host.Engine().Owned(ctx, c.name(), c.owner()); docker.IsNotFound(err) {
		return nil
	}
	return errors.Join(f.run(ctx, host, wire.FirewallRules{}), host.Engine().RemoveAll(ctx, c.owner()))
}
