package ingress

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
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
	// found has the last findings on each node.
	found map[string]*findings
	// fencesSwarm says of each node whether the last rules that its firewall took fence in Swarm's tasks.
	fencesSwarm map[string]bool
	// workers are the addresses of the swarm's nodes that have no agent.
	workers []netip.Addr
}

// NewFirewall makes a Firewall.
func NewFirewall(nodes *node.Nodes, networks *network.Service, settings FirewallSettings, log *slog.Logger) *Firewall {
	return &Firewall{
		FirewallSettings: settings, nodes: nodes, networks: networks, log: log, turns: limit.NewGate(1), news: make(chan struct{}, 1),
		found: map[string]*findings{}, fencesSwarm: map[string]bool{},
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
	found, err := f.observe(ctx, host, look{node: nodeName}, nil)
	if err == nil {
		err = f.run(ctx, host, f.rulesFor(host, found))
	}
	f.logFailure(ctx, err)
}

// Sync opens the ports that the node's containers publish now, and closes the rest.
func (f *Firewall) Sync(ctx context.Context, nodeName string) {
	f.logFailure(ctx, f.enforce(ctx, look{node: nodeName, again: true}))
}

// SyncStack is Sync for one stack's containers, which takes no longer on a node that has hundreds.
func (f *Firewall) SyncStack(ctx context.Context, nodeName, stackID string) {
	f.logFailure(ctx, f.enforce(ctx, look{node: nodeName, again: true, stackID: stackID}))
}

// Require refuses a node whose firewall is not in force at this moment.
func (f *Firewall) Require(ctx context.Context, nodeName string) error {
	err := f.enforce(ctx, look{node: nodeName})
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

// enforce sends the node its rules. Those who wait together for the same look share one.
func (f *Firewall) enforce(ctx context.Context, l look) error {
	if f.Waived {
		return nil
	}
	asked := time.Now()
	leave, err := f.turns.Enter(ctx, l.node)
	if err != nil {
		return err
	}
	defer leave()
	last := f.foundOn(l.node)
	if l.again && last != nil && last.inForce[l.stackID].After(asked) {
		return nil
	}
	host, began := f.nodes.Host(l.node), time.Now()
	found, err := f.observe(ctx, host, l, last)
	if err != nil {
		return err
	}
	rules := f.rulesFor(host, found)
	if err = host.SendRules(ctx, rules); err != nil && !errors.Is(err, control.ErrRefused) && ctx.Err() == nil {
		err = f.run(ctx, host, rules)
	}
	if err == nil {
		f.noteTaken(l, found, began)
	}
	return err
}

func (f *Firewall) noteTaken(l look, found *findings, began time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.fencesSwarm[l.node] = found.overlays; l.again {
		found.inForce[l.stackID] = began
	}
}

// FencesSwarm reports whether the node's firewall is known to fence in Swarm's tasks, which it goes on doing while the node is silent.
func (f *Firewall) FencesSwarm(nodeName string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.Waived || f.fencesSwarm[nodeName]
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
