// Package ingress reserves host names and ports, runs the gateway, and tells it its routes.
package ingress

import (
	"context"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/db"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Site is where the gateway is reached.
type Site struct {
	// Domain ends the default host names.
	Domain string
	// Address is invalid for every address of the node.
	Address netip.Addr
	Port    uint16
}

// DefaultHost is the name that a stack has without being given one.
func (s Site) DefaultHost(scope spec.Scope, stack string) string {
	if scope == spec.DefaultScope() {
		return stack + "." + s.Domain
	}
	return strings.Join([]string{stack, scope.Environment, scope.Tenant, s.Domain}, ".")
}

// Owns reports whether a stack may have the host name: one under its tenant's domains, or one that is
// its by default and under none of the other tenants'.
func (s Site) Owns(scope spec.Scope, stack string, domains, others []string, host string) bool {
	// A domain that holds the server's own does not reach into it, where all tenants' defaults are.
	holds := func(domain string) bool {
		return spec.InDomain(host, domain) && (!spec.InDomain(host, s.Domain) || !spec.InDomain(s.Domain, domain))
	}
	_, parent, _ := strings.Cut(host, ".")
	if own := s.DefaultHost(scope, stack); host == own || parent == own || spec.InDomain(parent, scope.Environment+"."+scope.Tenant+"."+s.Domain) {
		return !slices.ContainsFunc(others, holds)
	}
	return slices.ContainsFunc(domains, holds)
}

// URL is the address of HOST or HOST/PATH.
func (s Site) URL(route string) string {
	if s.Port == 80 {
		return "http://" + route
	}
	host, _, _ := strings.Cut(route, "/")
	return "http://" + host + ":" + strconv.Itoa(int(s.Port)) + route[len(host):]
}

// URLs are the addresses of a stack's routes.
func (s Site) URLs(summary stack.Summary) []string {
	urls := make([]string, len(summary.Routes))
	for i, route := range summary.Routes {
		urls[i] = s.URL(route)
	}
	return urls
}

// Endpoints says where the gateway reaches a route's service.
type Endpoints func(context.Context, *stack.Installed, spec.Route) ([]string, error)

// Service reads and writes the hosts and ports tables.
type Service struct {
	Site
	db        *db.DB
	nodes     *node.Nodes
	networks  *network.Service
	endpoints Endpoints

	// gateway orders everything that is said to the gateway, so that an older table never follows a newer.
	gateway sync.Mutex

	hosts, ports, join, publish, republish, withdraw, release steps.Maker[steps.None]
}

// New defines the kinds of step that touch ingress.
func New(engine *steps.Engine, database *db.DB, stacks *stack.Store, nodes *node.Nodes, networks *network.Service, site Site, endpoints Endpoints) *Service {
	s := &Service{Site: site, db: database, nodes: nodes, networks: networks, endpoints: endpoints}
	on := func(act func(context.Context, *stack.Installed) error) func(context.Context, *steps.Step, steps.None) error {
		return stack.With(stacks, func(ctx context.Context, _ *steps.Step, installed *stack.Installed, _ steps.None) error {
			return act(ctx, installed)
		})
	}
	type kind = steps.Kind[steps.None]
	s.hosts = steps.Define(engine, kind{Name: "hosts.reserve", Undo: on(s.releaseHosts), Releases: true})
	s.ports = steps.Define(engine, kind{Name: "ports.reserve", Undo: on(s.releasePorts), Releases: true})
	s.join = steps.Define(engine, kind{Name: "gateway.join", Do: on(s.joinShared)})
	s.publish = steps.Define(engine, kind{Name: "routes.publish", Do: on(s.publishRoutes), Undo: on(s.withdrawRoutes)})
	s.republish = steps.Define(engine, kind{Name: "routes.resume", Do: on(s.publishRoutes)})
	s.withdraw = steps.Define(engine, kind{Name: "routes.withdraw", Do: on(s.withdrawRoutes)})
	s.release = steps.Define(engine, kind{Name: "hosts.release", Do: on(s.releaseHosts)})
	return s
}

func ifRouted(stack *spec.Stack, maker steps.Maker[steps.None], label string) steps.Node {
	if len(stack.Routes) == 0 {
		return steps.Node{}
	}
	return maker(label, steps.None{})
}

// ReservedHosts stands for the host names that Reserve took.
func (s *Service) ReservedHosts(stack *spec.Stack) steps.Node {
	return ifRouted(stack, s.hosts, "reserve "+strings.Join(stack.Hosts(), ", ")).AtSubmit()
}

// ReservedPorts stands for the ports that Reserve took.
func (s *Service) ReservedPorts(stack *spec.Stack) steps.Node {
	if len(heldPorts(stack)) == 0 {
		return steps.Node{}
	}
	return s.ports("reserve ports", steps.None{}).AtSubmit()
}

// JoinShared makes the environment's shared network, with the gateway in it. Both outlive the stack.
func (s *Service) JoinShared(stack *spec.Stack) steps.Node {
	return ifRouted(stack, s.join, "connect the gateway")
}

// Publish sends requests to a new stack.
func (s *Service) Publish(stack *spec.Stack) steps.Node {
	return ifRouted(stack, s.publish, "publish routes")
}

// Republish sends requests to a stack that was stopped. It is never undone.
func (s *Service) Republish(stack *spec.Stack) steps.Node {
	return ifRouted(stack, s.republish, "publish routes")
}

// Withdraw has the gateway answer 503 for the stack.
func (s *Service) Withdraw(stack *spec.Stack) steps.Node {
	return ifRouted(stack, s.withdraw, "withdraw routes")
}

// Release frees the stack's host names.
func (s *Service) Release(stack *spec.Stack) steps.Node {
	return ifRouted(stack, s.release, "release host names")
}
