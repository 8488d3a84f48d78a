package runtime

import (
	"context"

	"shc/modules/network"
	"shc/modules/platform/docker"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// ensuringSegments is never undone: a segment's network lasts as long as the segment.
func (r *Runtime) ensuringSegments(installed *stack.Installed) steps.Node {
	if len(installed.Spec().Segments()) == 0 {
		return steps.Node{}
	}
	return r.createSegments("create segments", steps.None{})
}

func (r *Runtime) doCreateSegments(ctx context.Context, _ *steps.Step, t Target, _ steps.None) error {
	segments, err := r.networks.Segments(ctx, t.Scope, t.Spec().Segments())
	if err != nil {
		return err
	}
	for _, segment := range segments {
		var host network.Node = t.Host
		if segment.Swarm {
			host = t.manager
		}
		if err := r.networks.EnsureSegment(ctx, host, t.Scope, segment, r.nodes.Routes); err != nil {
			return err
		}
	}
	return nil
}

// onSegments returns the service's endpoints there, at addresses that the engine chooses.
func (r *Runtime) onSegments(ctx context.Context, t Target, service spec.Service) (endpoints []docker.Endpoint, _ error) {
	segments, err := r.networks.Segments(ctx, t.Scope, service.Segments)
	for _, segment := range segments {
		endpoints = append(endpoints, docker.Endpoint{Network: segment.EngineName(t.Host, t.Scope), Config: docker.EndpointConfig{Aliases: t.segmentHosts(service)}})
	}
	return endpoints, err
}

// segmentHosts has the names of those that share the service's network stack too.
func (t Target) segmentHosts(service spec.Service) (hosts []string) {
	for _, other := range t.Spec().Services {
		if t.Spec().NetworkOwner(other.Name) == service.Name {
			hosts = append(hosts, spec.SegmentHost(t.Name, other.Name))
		}
	}
	return hosts
}
