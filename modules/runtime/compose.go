package runtime

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

const (
	defaultStopGrace = 10 * time.Second
	replicasAtOnce   = 8
)

// composeDriver runs each replica as a plain container.
type composeDriver struct{ networks *network.Service }

func (composeDriver) Observe(ctx context.Context, host node.Host, labels docker.Labels) ([]Replica, error) {
	labels = maps.Clone(labels)
	labels[spec.LabelRole] = spec.RoleService
	found, err := host.Engine().Containers(ctx, labels)
	replicas := make([]Replica, 0, len(found))
	for _, c := range found {
		number, _ := strconv.Atoi(c.Labels[spec.LabelReplica])
		generation, _ := strconv.Atoi(c.Labels[spec.LabelGeneration])
		replicas = append(replicas, Replica{
			ID: c.ID, Name: strings.TrimPrefix(strings.Join(c.Names, ","), "/"), Number: number, Generation: generation, summary: c,
			StackID: c.Labels[spec.LabelStackID], Service: c.Labels[spec.LabelService], State: c.State, Status: c.Status,
			Finished: strings.HasPrefix(c.Status, "Exited (0)"), Unhealthy: strings.HasSuffix(c.Status, "(unhealthy)"),
			Starting: strings.HasSuffix(c.Status, "(health: starting)"),
		})
	}
	slices.SortFunc(replicas, func(a, b Replica) int {
		return cmp.Or(strings.Compare(a.Service, b.Service), a.Number-b.Number, b.Generation-a.Generation)
	})
	return replicas, err
}

func (d composeDriver) Apply(ctx context.Context, t Target, service spec.Service, want Want) error {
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
	addresses, err := addressesOf(ctx, d.networks, t, service.Name)
	if err != nil {
		return err
	}
	createOne := func(replica int) error {
		req, err := t.replicaRequest(shape, replica)
		if err != nil {
			return err
		}
		req.Endpoints = addresses.endpoints(t, service, replica, !want.Unnamed)
		_, created, err := t.engine().EnsureContainer(ctx, req)
		if err != nil {
			return errs.StackFailed.Newf("the engine refused service %s: %v", service.Name, err)
		}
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
		return c, errs.StackFailed.Newf("replica %d of service %s has been removed from the engine", replica, service).
			Hint("make it again with: shc upgrade %s", t.Name)
	}
	return c, err
}

func (composeDriver) start(ctx context.Context, t Target, service spec.Service, replica int, want Want) error {
	c, err := t.inspectReplica(ctx, service.Name, replica)
	if err != nil {
		return err
	}
	startedAt, _ := time.Parse(time.RFC3339Nano, c.State.StartedAt) // zero if it never started
	due := !c.State.Running && startedAt.Before(want.Since)
	if due {
		err = t.engine().Start(ctx, c.ID)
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

func (d composeDriver) chosen(ctx context.Context, t Target, service string, only []int) ([]Replica, error) {
	replicas, err := d.Observe(ctx, t.Host, t.owner(spec.LabelService, service))
	return slices.DeleteFunc(replicas, func(r Replica) bool {
		return only != nil && (!slices.Contains(only, r.Number) || r.container() != t.Current.Layout.Container(service, r.Number))
	}), err
}

func (d composeDriver) stop(ctx context.Context, t Target, service spec.Service, want Want) error {
	replicas, err := d.chosen(ctx, t, service.Name, want.Only)
	if err != nil {
		return err
	}
	return each(ctx, replicas, func(replica Replica) error {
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

func (d composeDriver) Remove(ctx context.Context, t Target, service string, only ...int) error {
	replicas, err := d.chosen(ctx, t, service, only)
	return cmp.Or(err, t.removeReplicas(ctx, replicas))
}

func (t Target) removeReplicas(ctx context.Context, replicas []Replica) error {
	return each(ctx, replicas, func(replica Replica) error { return t.engine().Remove(ctx, replica.ID) })
}

func (d composeDriver) Endpoints(ctx context.Context, t Target) (map[spec.Container]netip.Addr, error) {
	return d.networks.Addresses(ctx, t.Host, t.Scope, t.ID)
}
