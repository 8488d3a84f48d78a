package runtime

import (
	"context"
	"fmt"
	"io"
	"maps"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

const (
	defaultStopGrace = 10 * time.Second
	replicasAtOnce   = 8
	unlessStopped    = "unless-stopped"
)

// composeDriver runs each replica as a plain container.
type composeDriver struct{ *Runtime }

func (composeDriver) Observe(ctx context.Context, t Target, labels docker.Labels) ([]Replica, error) {
	labels = maps.Clone(labels)
	labels[spec.LabelRole] = spec.RoleService
	found, err := t.engine().Containers(ctx, labels)
	return t.replicasOf(found), err
}

func (t Target) replicasOf(found []docker.ContainerSummary) []Replica {
	replicas := make([]Replica, len(found))
	for i, c := range found {
		r := labelled(c.Labels)
		r.ID, r.Name, r.Node, r.State, r.Status, r.summary = c.ID, strings.TrimPrefix(strings.Join(c.Names, ","), "/"), t.Node, c.State, c.Status, c
		r.Finished, r.Unhealthy = strings.HasPrefix(c.Status, "Exited (0)"), docker.IsUnhealthy(c)
		r.Starting = strings.HasSuffix(c.Status, "(health: starting)")
		replicas[i] = r
	}
	return sortReplicas(replicas)
}

func (d composeDriver) Apply(ctx context.Context, _ *steps.Step, t Target, service spec.Service, want Want) error {
	switch want.State {
	case Created:
		return d.create(ctx, t, service, want)
	case Running:
		return each(ctx, want.replicas(service), func(replica int) error { return d.start(ctx, t, service, replica, want) })
	default:
		return d.stop(ctx, t, service, want)
	}
}

// each waits for every call that it began, and begins none after a failure or cancel.
func each[R any](ctx context.Context, replicas []R, act func(R) error) error {
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(replicasAtOnce)
	for _, replica := range replicas {
		group.Go(func() error {
			if failed.Err() != nil {
				return context.Cause(failed)
			}
			return act(replica)
		})
	}
	return group.Wait()
}

func (d composeDriver) create(ctx context.Context, t Target, service spec.Service, want Want) error {
	shape, err := t.shapeOf(ctx, service)
	if err != nil {
		return err
	}
	addresses, err := d.addressesOf(ctx, t, service.Name)
	if err != nil {
		return err
	}
	createOne := func(replica int) error {
		req, err := t.replicaRequest(shape, replica)
		if err != nil {
			return err
		}
		req.Endpoints = addresses.endpoints(t, service, replica, !want.Unnamed)
		id, created, err := t.engine().EnsureContainer(ctx, req)
		if err != nil {
			return errs.StackFailed.Newf("the engine refused service %s: %v", service.Name, err)
		}
		d.roster.add(rosterKey{t.Node, t.ID}, t.Revision == 1, id)
		want.Report(req.Name, resultOf(created, "created"))
		return nil
	}
	// The first container fills its empty volumes from the image, which two must not do at once.
	replicas := want.replicas(service)
	if err := createOne(replicas[0]); err != nil {
		return err
	}
	return each(ctx, replicas[1:], createOne)
}

func resultOf(changed bool, result string) string {
	if changed {
		return result
	}
	return "unchanged"
}

func (t Target) inspectReplica(ctx context.Context, service string, replica int) (docker.Container, error) {
	c, err := t.engine().Owned(ctx, t.containerName(service, replica), t.owner())
	if docker.IsNotFound(err) {
		return c, errRemoved(t, spec.Container{Service: service, Replica: replica})
	}
	return c, err
}

func (composeDriver) start(ctx context.Context, t Target, service spec.Service, replica int, want Want) error {
	c, err := t.inspectReplica(ctx, service.Name, replica)
	if err != nil {
		return err
	}
	if service.Restart.Policy == restartAlways && c.HostConfig.RestartPolicy.Name != restartAlways {
		err = t.engine().SetRestart(ctx, c.ID, restartAlways)
	}
	due := !c.State.Running && startOf(c).Before(want.Since)
	if due && err == nil {
		err = t.engine().Start(ctx, c.ID)
	} else if c.State.Paused && err == nil {
		due, err = true, t.engine().SetPaused(ctx, c.ID, false)
	}
	switch {
	case docker.IsPortTaken(err) && len(service.Ports) > 0:
		return errs.PortTaken.Newf("another program on node %s holds a port of service %s (%s): %v", t.Node, service.Name, listPorts(service), err).
			Hint("stop that program, or publish another port")
	case err != nil:
		return errs.StackFailed.Newf("service %s could not be started: %v", service.Name, err)
	}
	want.Report(t.containerName(service.Name, replica), resultOf(due, "started"))
	return nil
}

func listPorts(service spec.Service) string {
	ports := make([]string, len(service.Ports))
	for i, port := range service.Ports {
		ports[i] = port.String()
	}
	return strings.Join(ports, ", ")
}

func (d composeDriver) stop(ctx context.Context, t Target, service spec.Service, want Want) error {
	replicas, err := chosen(ctx, d, t, service.Name, want.Only)
	if err != nil {
		return err
	}
	return each(ctx, replicas, func(replica Replica) error {
		if service.Restart.Policy == restartAlways { // or the engine would start it with itself
			if err := t.engine().SetRestart(ctx, replica.ID, unlessStopped); err != nil && !docker.IsNotFound(err) {
				return fmt.Errorf("stop %s: %w", replica.Name, err)
			}
		}
		if err := t.engine().Stop(ctx, replica.ID, stopGrace(service)); err != nil {
			return fmt.Errorf("stop %s: %w", replica.Name, err)
		}
		want.Report(replica.Name, "stopped")
		return nil
	})
}

func stopGrace(service spec.Service) time.Duration {
	if service.StopGrace != nil {
		return time.Duration(*service.StopGrace)
	}
	return defaultStopGrace
}

func (composeDriver) Discard(ctx context.Context, t Target, replicas []Replica) error {
	return each(ctx, replicas, func(replica Replica) error { return t.engine().Remove(ctx, replica.ID) })
}

func (d composeDriver) Endpoints(ctx context.Context, t Target, _ ...spec.Container) (map[spec.Container]string, error) {
	addresses, err := d.networks.Addresses(ctx, t.Host, t.Scope, t.ID)
	endpoints := map[spec.Container]string{}
	for c, address := range addresses {
		endpoints[c] = address.String()
	}
	return endpoints, err
}

func (composeDriver) Logs(ctx context.Context, t Target, replica Replica, options docker.LogOptions, stdout, stderr io.Writer) error {
	return t.engine().Logs(ctx, replica.ID, options, stdout, stderr)
}
