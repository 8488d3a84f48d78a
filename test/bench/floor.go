package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"shc/modules/platform/docker"
	"shc/test/world"
)

const (
	floorTimeout = 2 * time.Minute
	floorPoll    = 10 * time.Millisecond
)

func (s stack) floorLabels() docker.Labels { return docker.Labels{"floor": s.name} }

func (s stack) floorNetwork() string { return "floor-" + s.name }

// floor makes only the Engine API calls that a stack cannot do without.
type floor struct{ engine *docker.Client }

func (f floor) up(s stack) error {
	ctx, cancel := context.WithTimeout(context.Background(), floorTimeout)
	defer cancel()
	if _, err := f.engine.EnsureNetwork(ctx, docker.NetworkRequest{Name: s.floorNetwork(), Owner: s.floorLabels(), Labels: s.floorLabels()}); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	var previous chan struct{}
	for i := range s.ports {
		after, ready := previous, make(chan struct{})
		if s.chained {
			previous = ready
		}
		group.Go(func() error {
			defer close(ready)
			return f.runService(ctx, s, i, after)
		})
	}
	return group.Wait()
}

func (f floor) again(s stack) error {
	ctx, cancel := context.WithTimeout(context.Background(), floorTimeout)
	defer cancel()
	last := len(s.ports) - 1
	_, err := f.engine.Containers(ctx, s.floorLabels())
	if err != nil || s.edit == nothing {
		return err
	}
	old := containerRequest(s, last).Name
	return cmp.Or(f.engine.Stop(ctx, old, 10*time.Second), f.engine.Remove(ctx, old), f.runService(ctx, s, last, nil))
}

// runService creates the container at once, and starts it when after, if any, is closed.
func (f floor) runService(ctx context.Context, s stack, i int, after <-chan struct{}) error {
	id, _, err := f.engine.EnsureContainer(ctx, containerRequest(s, i))
	if err != nil {
		return err
	}
	if after != nil {
		<-after
	}
	if err := f.engine.Start(ctx, id); err != nil {
		return err
	}
	for answers(s.ports[i], "") != nil {
		select {
		case <-time.After(floorPoll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if s.interval == 0 {
		return nil
	}
	return f.checkHealth(ctx, id)
}

func (f floor) checkHealth(ctx context.Context, id string) error {
	code, err := f.engine.Exec(ctx, id, docker.Process{Command: healthCommand, Stdout: io.Discard, Stderr: io.Discard})
	if err == nil && code != 0 {
		return fmt.Errorf("the health check exited with %d", code)
	}
	return err
}

func containerRequest(s stack, i int) docker.ContainerRequest {
	const port = appPort + "/tcp"
	req := docker.ContainerRequest{
		Name: s.floorNetwork() + "-" + serviceName(i), Owner: s.floorLabels(), Endpoints: []docker.Endpoint{{Network: s.floorNetwork()}},
		Config: docker.Config{Image: world.Image, Cmd: s.command(i), Labels: s.floorLabels(), ExposedPorts: docker.PortSet{port: {}}},
		Host:   docker.HostConfig{PortBindings: docker.PortMap{port: {{HostPort: strconv.Itoa(s.ports[i])}}}},
	}
	if s.interval > 0 {
		req.Config.Healthcheck = &docker.HealthConfig{Test: healthTest(), Interval: s.interval, Retries: healthRetries}
	}
	return req
}

func (floor) check(s stack) error { return s.answers() }

func (f floor) down(s stack) error { return removeLabelled(f.engine, s.floorLabels()) }
