package runtime

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Overlaid reports whether a stack has an integration whose other end it can reach only through the environment's overlay.
type Overlaid func(ctx context.Context, scope spec.Scope, dataID string) (bool, error)

// sharedWithLinks returns the networks in which the stack's containers meet its providers and consumers.
func (r *Runtime) sharedWithLinks(ctx context.Context, t Target) ([]string, error) {
	overlay := network.OverlayName(t.manager, t.Scope)
	if t.OnSwarm() {
		return []string{overlay}, nil
	}
	names := []string{network.SharedName(t.Host, t.Scope)}
	if len(t.Spec().Links)+len(t.Spec().Sockets) == 0 {
		return names, nil
	}
	overlaid, err := r.Overlaid(ctx, t.Scope, t.DataID)
	if overlaid {
		names = append(names, overlay)
	}
	return names, err
}

// EnsureOverlay makes the environment's overlay, and brings a provider's containers into it. They stay there until
// they are next replaced: a plain container on an overlay cannot restart while the swarm's manager is away.
func (r *Runtime) EnsureOverlay(ctx context.Context, provider *stack.Installed, service string) error {
	t := r.target(provider)
	if err := r.networks.EnsureOverlay(ctx, t.manager, t.Scope, r.nodes.Routes); err != nil || t.OnSwarm() {
		return err
	}
	owner := t.service(t.Spec().NetworkOwner(service))
	return each(ctx, provider.Current.Nodes, func(name string) error {
		return r.doConnect(ctx, nil, r.target(provider.On(name)), serviceOptions{Service: owner.Name, Only: spec.UpTo(owner.Replicas)})
	})
}

// doReadySwarm comes between a stack's overlays and its first task.
func (r *Runtime) doReadySwarm(ctx context.Context, s *steps.Step, t Target, _ steps.None) error {
	for {
		silent, err := r.fenceSwarm(ctx, t)
		if err != nil || silent == "" {
			return err
		} else if err := cmp.Or(s.Await(ctx, silent), s.Pause(ctx, lookGap)); err != nil {
			return err
		}
	}
}

// fenceSwarm names a node on which Swarm would start a task, although its firewall can neither be told nor is known to fence tasks in.
// Each member is judged by the link that it was asked over.
func (r *Runtime) fenceSwarm(ctx context.Context, t Target) (silent string, _ error) {
	members, err := r.nodes.Swarm(ctx)
	if err != nil {
		return "", err
	}
	fenced := r.firewall.Fenced(ctx, members, true)
	for _, m := range members {
		switch {
		case fenced[m.Swarm.ID] || !t.needsFenceOn(m.Swarm.ID):
		case m.Host.Present && m.Host.Serves(ctx):
			return "", errs.NoFirewall.Newf("node %s cannot enforce its firewall", m.Name)
		case m.HasAgent() && !m.Down() && !m.Host.Stopped() && !r.firewall.FencesSwarm(m.Name):
			silent = m.Name
		}
	}
	return silent, nil
}

func (t Target) needsFenceOn(swarmID string) bool {
	for _, placed := range t.Current.Layout.Services {
		if placed.Roaming.Fenced && slices.Contains(placed.Nodes, swarmID) {
			return true
		}
	}
	return false
}

// doSpreadImages gives the swarm's agents the images that only the server's engine has.
func (r *Runtime) doSpreadImages(ctx context.Context, s *steps.Step, t Target, o mendOptions) error {
	members, err := r.nodes.Swarm(ctx)
	refs := map[string]bool{}
	for _, service := range o.among(t.Spec().Services) {
		if service.Replicas == 0 {
			continue
		}
		ref, image, unread := t.localImage(ctx, service.Image)
		if err = cmp.Or(err, unread); unread == nil && !strings.Contains(ref, "@") {
			refs[image.ID] = true
		}
	}
	return cmp.Or(err, each(ctx, members, func(m node.Member) error {
		for ref := range refs {
			if !m.Host.Present || m.Drained() || !t.mayRunOn(m) {
				break
			}
			if _, err := m.Host.Engine().Image(ctx, ref); docker.IsNotFound(err) {
				if _, err := r.bringing(ctx, m.Host, ref, func() error { return t.swarm().CopyImage(ctx, ref, m.Host.Engine()) }); err != nil {
					return errs.PullFailed.Newf("cannot copy an image to node %s: %v", m.Name, err)
				}
				s.ReportPart(steps.Part{Name: m.Name, Result: "copied"})
			}
		}
		return nil
	}))
}

// mayRunOn reports whether a replica is on the node, or may be moved there.
func (t Target) mayRunOn(m node.Member) bool {
	for _, placed := range t.Current.Layout.Services {
		if !placed.Roaming.Pinned || slices.Contains(placed.Nodes, m.Swarm.ID) {
			return true
		}
	}
	return false
}
