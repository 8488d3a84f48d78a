package ingress

import (
	"context"
	"maps"
	"slices"
	"time"

	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// How long a replica is given to finish its requests, and its streams, unless its stop_grace_period is longer.
// While requests are held, each second of it is a second of waiting for everyone else.
const (
	drainRequests, drainStreams         = 5 * time.Minute, 30 * time.Second
	heldDrainRequests, heldDrainStreams = 30 * time.Second, 2 * time.Second
)

type admitOptions struct {
	Service  string `json:"service"`
	Replicas []int  `json:"replicas"`
}

type drainOptions struct {
	Containers []spec.Container `json:"containers"`
	Hold       bool             `json:"hold,omitempty"`
}

func (s *Service) defineRolling(engine *steps.Engine, stacks *stack.Store) {
	s.admit = steps.Define(engine, steps.Kind[admitOptions]{Name: "routes.admit", Do: stack.With(stacks, s.doAdmit), Undo: stack.With(stacks, s.undoAdmit), Releases: true})
	s.drain = steps.Define(engine, steps.Kind[drainOptions]{Name: "routes.drain", Do: stack.With(stacks, s.doDrain), Undo: stack.With(stacks, s.undoDrain), Releases: true})
	s.switchRoutes = steps.Define(engine, steps.Kind[steps.None]{Name: "routes.switch", Do: stack.With(stacks, s.doSwitch), Undo: stack.With(stacks, s.undoSwitch), Releases: true})
	s.holding = steps.Define(engine, steps.Kind[steps.None]{
		Name: "routes.hold", Undo: stack.With(stacks, s.stopHolding),
		Salvage: stack.With(stacks, func(ctx context.Context, step *steps.Step, installed *stack.Installed, o steps.None) error {
			if !step.LeftInPlace() {
				return nil
			}
			return s.stopHolding(ctx, step, installed, o)
		}),
	})
}

// Holding comes before a rollout. However that fails, no request is left waiting for a replica that will not come.
func (s *Service) Holding(installed *stack.Installed) steps.Node {
	return ifRouted(installed, s.holding, "hold requests when no replica serves")
}

func (s *Service) stopHolding(ctx context.Context, _ *steps.Step, installed *stack.Installed, _ steps.None) error {
	return s.edit(ctx, installed, func(routes served) served {
		for i := range routes {
			routes[i].Hold = false
		}
		return routes
	})
}

// Admit sends requests to replicas that are ready.
func (s *Service) Admit(label string, installed *stack.Installed, service string, replicas []int) steps.Node {
	if len(installed.Spec().RoutesTo(service)) == 0 {
		return steps.Node{}
	}
	return s.admit(label, admitOptions{service, replicas})
}

// admitted returns the routes that the replicas are to serve, with only their endpoints. Those that the
// new revision drops are among them, since they last until it has succeeded.
func (s *Service) admitted(ctx context.Context, installed *stack.Installed, o admitOptions) (served, error) {
	addresses, err := s.endpoints(ctx, installed)
	routes := installed.Spec().RoutesTo(o.Service)
	for _, old := range installed.Previous.Spec.RoutesTo(o.Service) {
		if !declares(installed.Spec(), wire.Route{Host: old.Host, Path: old.Path}) && slices.ContainsFunc(routes, func(r spec.Route) bool { return r.Port == old.Port }) {
			routes = append(routes, old)
		}
	}
	var added served
	for _, route := range routes {
		added = append(added, wire.Route{Host: route.Host, Path: route.Path, Health: route.Health, Plain: route.Plain, Endpoints: endpointsOf(installed.Current, addresses, route, o.Replicas)})
	}
	return added, err
}

func (s *Service) doAdmit(ctx context.Context, _ *steps.Step, installed *stack.Installed, o admitOptions) error {
	added, err := s.admitted(ctx, installed, o)
	if err != nil {
		return err
	}
	return s.edit(ctx, installed, added.addTo)
}

func (added served) addTo(routes served) served {
	for _, route := range added {
		at := routes.index(spec.Route{Host: route.Host, Path: route.Path})
		if at < 0 {
			routes = append(routes, route)
			continue
		}
		routes[at].Endpoints, routes[at].Hold = slices.Compact(slices.Sorted(slices.Values(append(routes[at].Endpoints, route.Endpoints...)))), false
	}
	return routes
}

func (s *Service) undoAdmit(ctx context.Context, step *steps.Step, installed *stack.Installed, o admitOptions) error {
	added, err := s.admitted(ctx, installed, o)
	if err != nil {
		return err
	}
	leaving := map[string]bool{}
	for _, route := range added {
		for _, endpoint := range route.Endpoints {
			leaving[endpoint] = true
		}
	}
	hold := false
	err = s.edit(ctx, installed, func(routes served) served {
		routes = without(routes, func(endpoint string) bool { return leaving[endpoint] })
		// A new path would otherwise keep requests from the shorter one that served them before.
		routes = slices.DeleteFunc(routes, func(r wire.Route) bool { return r.Hold && !declares(installed.Previous.Spec, r) })
		hold = slices.ContainsFunc(routes, func(r wire.Route) bool { return r.Hold })
		return routes
	})
	if err != nil {
		return err
	}
	var addresses []string
	for endpoint := range leaving {
		addresses = append(addresses, wire.AddressOf(endpoint))
	}
	return s.await(ctx, step, installed, installed.Spec(), o.Service, addresses, hold)
}

// without takes the chosen endpoints out. A route that loses its last holds its requests.
func without(routes served, chosen func(endpoint string) bool) served {
	for i, route := range routes {
		if slices.ContainsFunc(route.Endpoints, chosen) {
			routes[i].Endpoints = slices.DeleteFunc(route.Endpoints, chosen)
			routes[i].Hold = len(routes[i].Endpoints) == 0
		}
	}
	return routes
}

// Drain takes containers out of their routes, and waits for their requests.
func (s *Service) Drain(label string, installed *stack.Installed, containers []spec.Container, hold bool) steps.Node {
	service := containers[0].Service
	routed := func(st *spec.Stack) bool { return st.Routed(service) || len(st.RoutesTo(service)) > 0 }
	if !routed(installed.Previous.Spec) && !routed(installed.Spec()) && installed.Status != stack.Split {
		return steps.Node{}
	}
	return s.drain(label, drainOptions{containers, hold})
}

func (s *Service) doDrain(ctx context.Context, step *steps.Step, installed *stack.Installed, o drainOptions) error {
	placed, err := s.endpoints(ctx, installed, o.Containers...)
	if err != nil {
		return err
	}
	service, addresses, borrowed := o.Containers[0].Service, map[string]bool{}, map[string]bool{}
	for _, c := range o.Containers {
		if address, own := placed[c]; own {
			addresses[address] = true
		}
	}
	if before := installed.Previous; before.Spec.NetworkOwner(service) != service {
		for _, route := range before.Spec.RoutesTo(service) {
			for _, endpoint := range endpointsOf(*before, placed, route, []int{1}) {
				borrowed[endpoint] = true
			}
		}
	}
	leaving := func(endpoint string) bool {
		return borrowed[endpoint] || addresses[wire.AddressOf(endpoint)]
	}
	if err := s.remember(ctx, step, installed, leaving); err != nil {
		return err
	}
	if err := s.edit(ctx, installed, func(routes served) served { return without(routes, leaving) }); err != nil {
		return err
	}
	for endpoint := range borrowed {
		addresses[wire.AddressOf(endpoint)] = true
	}
	return s.await(ctx, step, installed, installed.Previous.Spec, service, slices.Collect(maps.Keys(addresses)), o.Hold)
}

// remember saves the stack's routes with only the chosen endpoints, unless the step has done so before.
func (s *Service) remember(ctx context.Context, step *steps.Step, installed *stack.Installed, chosen func(endpoint string) bool) error {
	if saved, err := step.Saved(new(served)); saved || err != nil {
		return err
	}
	_, routes, err := readRoutes(s.db.Read(ctx), installed)
	if err != nil {
		return err
	}
	for i := range routes {
		routes[i].Endpoints = slices.DeleteFunc(routes[i].Endpoints, func(endpoint string) bool { return !chosen(endpoint) })
	}
	return step.Save(append(served{}, routes...))
}

func (s *Service) undoDrain(ctx context.Context, step *steps.Step, installed *stack.Installed, _ drainOptions) error {
	var before served
	if _, err := step.Saved(&before); err != nil {
		return err
	}
	return s.edit(ctx, installed, slices.DeleteFunc(before, func(r wire.Route) bool { return len(r.Endpoints) == 0 }).addTo)
}

func (s *Service) await(ctx context.Context, step *steps.Step, installed *stack.Installed, of *spec.Stack, name string, addresses []string, hold bool) error {
	drain := wire.Drain{Addresses: addresses, Requests: drainRequests, Streams: drainStreams}
	if hold {
		drain.Requests, drain.Streams = heldDrainRequests, heldDrainStreams
	}
	if service, _ := of.Service(name); service.StopGrace != nil {
		grace := min(time.Duration(*service.StopGrace), 10*time.Minute) // an undo has no longer
		drain.Requests, drain.Streams = max(drain.Requests, grace), max(drain.Streams, grace)
	}
	drained, err := s.nodes.Host(installed.Gateway()).Drain(ctx, drain)
	if drained.Left > 0 {
		step.Logf(ctx, "%d requests or streams were still open when the wait for them ended", drained.Left)
	}
	return err
}

func (s *Service) doSwitch(ctx context.Context, step *steps.Step, installed *stack.Installed, _ steps.None) error {
	if err := s.remember(ctx, step, installed, func(string) bool { return true }); err != nil {
		return err
	}
	return s.publishRoutes(ctx, installed)
}

func (s *Service) undoSwitch(ctx context.Context, step *steps.Step, installed *stack.Installed, _ steps.None) error {
	var before served
	if saved, err := step.Saved(&before); !saved || err != nil {
		return err
	}
	return s.edit(ctx, installed, func(served) served { return before })
}
