package ingress

import (
	"context"
	"net/netip"
	"reflect"
	"slices"
	"strconv"

	"gorm.io/gorm"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// served is what a stack's rows tell the gateway.
type served []wire.Route

func (routes served) index(route spec.Route) int {
	return slices.IndexFunc(routes, func(r wire.Route) bool { return r.Host == route.Host && r.Path == route.Path })
}

func declares(st *spec.Stack, route wire.Route) bool {
	return slices.ContainsFunc(st.Routes, func(r spec.Route) bool { return r.Host == route.Host && r.Path == route.Path })
}

// endpointsOf returns where the revision's replicas of those numbers take a route's requests.
func endpointsOf(revision stack.Revision, addresses map[spec.Container]string, route spec.Route, replicas []int) (endpoints []string) {
	owner := revision.Spec.NetworkOwner(route.Service)
	for _, replica := range replicas {
		if owner != route.Service { // they all share its one
			replica = 1
		}
		if address, placed := addresses[revision.Layout.Container(owner, replica)]; placed {
			endpoints = append(endpoints, address+":"+strconv.Itoa(int(route.Port)))
		}
	}
	return slices.Compact(endpoints)
}

func (s *Service) publishRoutes(ctx context.Context, installed *stack.Installed) error {
	addresses, err := s.endpoints(ctx, installed)
	if err != nil {
		return err
	}
	var routes served
	for _, route := range installed.Spec().Routes {
		service, _ := installed.Spec().Service(route.Service)
		endpoints := endpointsOf(installed.Current, addresses, route, spec.UpTo(service.Replicas))
		routes = append(routes, wire.Route{Host: route.Host, Path: route.Path, Health: route.Health, Plain: route.Plain, Endpoints: endpoints})
	}
	return s.edit(ctx, installed, func(served) served { return routes })
}

func (s *Service) withdrawRoutes(ctx context.Context, installed *stack.Installed) error {
	return s.edit(ctx, installed, func(routes served) served {
		for i := range routes {
			routes[i].Endpoints, routes[i].Hold = nil, false
		}
		return routes
	})
}

func readRoutes(query *gorm.DB, installed *stack.Installed) (rows []hostRow, routes served, err error) {
	err = ofStack(query, installed.Stack).Where("node = ?", installed.Gateway()).Order("name").Find(&rows).Error
	for _, row := range rows {
		for _, route := range row.Routes {
			route.Endpoints = slices.Clone(route.Endpoints)
			routes = append(routes, route)
		}
	}
	return rows, routes, err
}

// edit changes a stack's routes, and returns once the gateway has them.
func (s *Service) edit(ctx context.Context, installed *stack.Installed, change func(served) served) error {
	err := s.db.Write(ctx, func(tx *gorm.DB) error {
		if err := stack.Lock(tx, installed.Scope, installed.ID); err != nil { // its services roll side by side
			return err
		}
		rows, routes, err := readRoutes(tx, installed)
		byHost := map[string][]wire.Route{}
		for _, route := range change(routes) {
			byHost[route.Host] = append(byHost[route.Host], route)
		}
		for _, row := range rows {
			if next := append([]wire.Route{}, byHost[row.Name]...); err == nil && !reflect.DeepEqual(next, row.Routes) {
				err = ofStack(tx, installed.Stack).Select("routes").Updates(&hostRow{Name: row.Name, Node: row.Node, Routes: next}).Error
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.Sync(ctx, installed.Gateway())
}

// Sync sends a node's gateway its whole route table, starting the gateway again if it does not answer.
func (s *Service) Sync(ctx context.Context, nodeName string) error {
	return s.withGateway(ctx, nodeName, func(host node.Host) error {
		if err := s.send(ctx, host); err == nil || ctx.Err() != nil {
			return err
		}
		return s.runGateway(ctx, host)
	})
}

func (s *Service) send(ctx context.Context, host node.Host) error {
	var rows []hostRow
	if err := s.db.Read(ctx).Where("node = ?", host.Describe().Name).Order("name").Find(&rows).Error; err != nil {
		return err
	}
	table, hosts := wire.RouteTable{Trusted: s.Trusted, Loopback: s.viewOf(host).loopback}, map[string]spec.Scope{}
	for _, row := range rows {
		if table.Routes = append(table.Routes, row.Routes...); len(row.Routes) > 0 && !row.Routes[0].Plain {
			hosts[row.Name] = row.Scope
		}
	}
	table.Unhealthy = routedOf(s.viewOf(host).unhealthy, table.Routes)
	if err := host.SendRoutes(ctx, table); err != nil {
		return err
	}
	return s.onHosts(ctx, host.Describe().Name, hosts)
}

// routedOf drops the addresses that no route leads to, so that a replica that a rollback has removed leaves no trace in the table.
func routedOf(addresses []netip.Addr, routes []wire.Route) []netip.Addr {
	routed := map[netip.Addr]bool{}
	for _, route := range routes {
		for _, endpoint := range route.Endpoints {
			if parsed, err := netip.ParseAddrPort(endpoint); err == nil { // on Swarm it is a name
				routed[parsed.Addr()] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(addresses), func(address netip.Addr) bool { return !routed[address] })
}

// AvoidUnhealthy keeps the gateway's requests from those of the node's containers that fail their health checks.
func (s *Service) AvoidUnhealthy(ctx context.Context, nodeName string, containers []docker.ContainerSummary) error {
	var addresses []netip.Addr
	for _, c := range containers {
		if c.Labels[spec.LabelRole] != spec.RoleService || !docker.IsUnhealthy(c) {
			continue
		}
		scope := spec.Scope{Tenant: c.Labels[spec.LabelTenant], Environment: c.Labels[spec.LabelEnvironment]}
		if endpoint := c.NetworkSettings.Networks[network.SharedName(s.nodes.Host(nodeName), scope)]; endpoint != nil {
			address, _ := netip.ParseAddr(endpoint.IPAddress) // one that has just stopped has none, which matches nothing
			addresses = append(addresses, address)
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return s.withGateway(ctx, nodeName, func(host node.Host) error {
		v := s.viewOf(host)
		if slices.Equal(addresses, v.unhealthy) && !v.unsent {
			return nil
		}
		v.unhealthy = addresses
		err := s.send(ctx, host)
		v.unsent = err != nil
		return err
	})
}
