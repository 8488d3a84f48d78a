package runtime

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"shc/modules/plan"
	"shc/modules/platform/docker"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// Clashes returns the conflicts between a revision's new volumes and ports, and what its node has under their names.
func (r *Runtime) Clashes(ctx context.Context, one *stack.Installed) (found []wire.Change, _ error) {
	t, before := r.target(one), &spec.Stack{}
	if t.Previous != nil {
		before = t.Previous.Spec
	}
	for _, volume := range t.Spec().Volumes {
		if _, had := before.Volume(volume.Name); had {
			continue
		}
		made, err := t.engine().OwnedVolume(ctx, t.volumeName(volume.Name), t.dataOwner())
		switch conflict := (wire.Change{Op: wire.OpConflict, Resource: "volume", Name: volume.Name}); {
		case errors.Is(err, docker.ErrNotOurs):
			conflict.Cause = "node " + t.Node + " has a volume " + t.volumeName(volume.Name) + " that shc did not make"
			found = append(found, conflict)
		case docker.IsNotFound(err) || t.provided(volume.Name):
		case err != nil:
			return nil, err
		default:
			maps.DeleteFunc(made.Labels, func(key, _ string) bool { return spec.ReservedPrefix(key) != "" })
			if conflict.Cause = plan.Redefined(spec.Volume{Driver: made.Driver, Options: made.Options, Labels: made.Labels}, volume); conflict.Cause != "" {
				found = append(found, conflict)
			}
		}
	}
	ports, err := t.foreignPorts(ctx, slices.DeleteFunc(t.Spec().HeldPorts(), func(port spec.Port) bool { return slices.ContainsFunc(before.HeldPorts(), port.Clashes) }))
	return append(found, ports...), err
}

func (t Target) foreignPorts(ctx context.Context, wanted []spec.Port) (found []wire.Change, _ error) {
	if len(wanted) == 0 || t.OnSwarm() {
		return nil, nil
	}
	containers, err := t.engine().Containers(ctx, nil)
	for _, port := range wanted {
		if slices.ContainsFunc(containers, func(c docker.ContainerSummary) bool {
			return c.Labels[spec.LabelInstance] != t.Host.Instance() && publishes(c, port)
		}) {
			found = append(found, wire.Change{Op: wire.OpConflict, Resource: "port", Name: port.String(), Cause: "a container that shc did not make has it on node " + t.Node})
		}
	}
	return found, err
}

func publishes(c docker.ContainerSummary, port spec.Port) bool {
	for _, published := range c.Ports {
		held := spec.Port{HostIP: published.IP, Host: published.PublicPort, Protocol: strings.ToLower(cmp.Or(published.Type, "tcp"))}
		if address, _ := netip.ParseAddr(held.HostIP); address.IsUnspecified() {
			held.HostIP = ""
		}
		if port.Clashes(held) {
			return true
		}
	}
	return false
}
