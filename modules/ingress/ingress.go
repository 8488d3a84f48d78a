// Package ingress reserves host names and ports, runs the gateway, and tells it its routes.
package ingress

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"sync"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/db"
	"shc/modules/platform/limit"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Endpoints says where the gateway reaches a revision's containers, and those others of its stack.
type Endpoints func(ctx context.Context, installed *stack.Installed, others ...spec.Container) (map[spec.Container]string, error)

// HostsHook hears of a node's routed hosts, and whose they are, each time its gateway has been sent its routes.
type HostsHook func(ctx context.Context, node string, hosts map[string]spec.Scope) error

// Service reads and writes the hosts and ports tables.
type Service struct {
	Site
	db        *db.DB
	nodes     *node.Nodes
	networks  *network.Service
	endpoints Endpoints
	onHosts   HostsHook

	// turns orders what is said to each gateway, so that an older table never follows a newer.
	turns *limit.Gate
	// views has a *view for each node.
	views sync.Map

	hosts, ports, join, publish, republish, withdraw, release steps.Maker[steps.None]
	claims, holding, switchRoutes, trim                       steps.Maker[steps.None]
	admit                                                     steps.Maker[admitOptions]
	drain                                                     steps.Maker[drainOptions]
}

// view goes into each of a gateway's tables. Its turn guards it.
type view struct {
	loopback  netip.Addr
	unhealthy []netip.Addr
	// unsent says that the gateway has yet to hear of unhealthy.
	unsent bool
}

func (s *Service) viewOf(host node.Host) *view {
	stored, _ := s.views.LoadOrStore(host.Name, &view{})
	v, _ := stored.(*view)
	return v
}

// withGateway acts on a node's gateway, in its turn.
func (s *Service) withGateway(ctx context.Context, nodeName string, act func(node.Host) error) error {
	leave, err := s.turns.Enter(ctx, nodeName)
	if err != nil {
		return err
	}
	defer leave()
	return act(s.nodes.Host(nodeName))
}

// New defines the kinds of step that touch ingress.
func New(engine *steps.Engine, database *db.DB, stacks *stack.Store, nodes *node.Nodes, networks *network.Service, site Site, endpoints Endpoints, onHosts HostsHook) *Service {
	s := &Service{Site: site, db: database, nodes: nodes, networks: networks, endpoints: endpoints, onHosts: onHosts, turns: limit.NewGate(1)}
	on := func(act func(context.Context, *stack.Installed) error) func(context.Context, *steps.Step, steps.None) error {
		return stack.With(stacks, func(ctx context.Context, _ *steps.Step, installed *stack.Installed, _ steps.None) error {
			return act(ctx, installed)
		})
	}
	type kind = steps.Kind[steps.None]
	s.hosts = steps.Define(engine, kind{Name: "hosts.reserve", Undo: on(s.releaseHosts), Releases: true})
	s.ports = steps.Define(engine, kind{Name: "ports.reserve", Undo: on(s.releasePorts), Releases: true})
	s.claims = steps.Define(engine, kind{Name: "ingress.reserve", Undo: on(s.releaseClaims), Releases: true})
	s.trim = steps.Define(engine, kind{Name: "ingress.trim", Do: on(s.releaseUnused)})
	s.join = steps.Define(engine, kind{Name: "gateway.join", Do: on(s.joinShared)})
	s.publish = steps.Define(engine, kind{Name: "routes.publish", Do: on(s.publishRoutes), Undo: on(s.withdrawRoutes)})
	s.republish = steps.Define(engine, kind{Name: "routes.resume", Do: on(s.publishRoutes)})
	s.withdraw = steps.Define(engine, kind{Name: "routes.withdraw", Do: on(s.withdrawRoutes)})
	s.release = steps.Define(engine, kind{Name: "hosts.release", Do: on(s.releaseHosts)})
	s.defineRolling(engine, stacks)
	return s
}

// mayBeRouted also covers a split stack, whose other revision may have hosts.
func mayBeRouted(installed *stack.Installed) bool {
	return len(installed.Spec().Routes) > 0 || installed.Status == stack.Split || installed.Status == stack.Down ||
		installed.Previous != nil && len(installed.Previous.Spec.Routes) > 0
}

func ifRouted(installed *stack.Installed, maker steps.Maker[steps.None], label string) steps.Node {
	if !mayBeRouted(installed) {
		return steps.Node{}
	}
	return maker(label, steps.None{})
}

// ReservedHosts stands for the host names that Reserve took for an install.
func (s *Service) ReservedHosts(installed *stack.Installed) steps.Node {
	return ifRouted(installed, s.hosts, fmt.Sprintf("reserve %.200s", strings.Join(installed.Spec().Hosts(), ", "))).AtSubmit()
}

// ReservedPorts stands for the ports that Reserve took for an install.
func (s *Service) ReservedPorts(installed *stack.Installed) steps.Node {
	if len(installed.Spec().HeldPorts()) == 0 || installed.OnSwarm() {
		return steps.Node{}
	}
	return s.ports("reserve ports", steps.None{}).AtSubmit()
}

// Reserved stands for all that Reserve took for an upgrade.
func (s *Service) Reserved() steps.Node {
	return s.claims("reserve hosts and ports", steps.None{}).AtSubmit()
}

// Trim frees what only earlier revisions used.
func (s *Service) Trim() steps.Node { return s.trim("release old hosts and ports", steps.None{}) }

// JoinShared makes the environment's shared network, with the gateway in it. Both outlive the stack.
func (s *Service) JoinShared(installed *stack.Installed) steps.Node {
	if !installed.Spec().UsesShared() {
		return steps.Node{}
	}
	return s.join("connect the gateway", steps.None{})
}

// Publish gives the stack exactly its revision's routes.
func (s *Service) Publish(installed *stack.Installed) steps.Node {
	if installed.Previous != nil {
		return ifRouted(installed, s.switchRoutes, "publish routes")
	}
	return ifRouted(installed, s.publish, "publish routes")
}

// Republish sends requests to a stack that was stopped. It is never undone.
func (s *Service) Republish(installed *stack.Installed) steps.Node {
	return ifRouted(installed, s.republish, "publish routes")
}

// Withdraw has the gateway answer 503 for the stack.
func (s *Service) Withdraw(installed *stack.Installed) steps.Node {
	return ifRouted(installed, s.withdraw, "withdraw routes")
}

// Release frees the stack's host names.
func (s *Service) Release(installed *stack.Installed) steps.Node {
	return ifRouted(installed, s.release, "release host names")
}
