package ingress

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"shc/modules/node"
	"shc/modules/platform/control"
	"shc/modules/platform/docker"
	"shc/modules/spec"
)

const sidecarBoot = 30 * time.Second

// sidecar is one of shc's own programs, in a container that the engine keeps running.
type sidecar struct {
	host node.Host
	// role is also the name of the program, and of its folder.
	role string
}

func (c sidecar) name() string { return "shc-" + c.role + "-" + c.host.Instance() }

func (c sidecar) owner() docker.Labels {
	owner := c.host.Labels(spec.SystemScope())
	owner[spec.LabelRole] = c.role
	return owner
}

// request describes the container, with no network and no capabilities.
func (c sidecar) request(ctx context.Context, flags ...string) (docker.ContainerRequest, error) {
	image, err := c.host.SelfImage(ctx)
	dir, user := c.host.Home(c.role)
	return docker.ContainerRequest{
		Name: c.name(), Owner: c.owner(),
		Config: docker.Config{Image: image, Cmd: append([]string{c.role, "--dir", "/" + c.role}, flags...), User: user, Labels: c.owner()},
		Host: docker.HostConfig{
			Mounts:        []docker.Mount{{Type: docker.BindMount, Source: dir, Target: "/" + c.role}},
			RestartPolicy: docker.RestartPolicy{Name: "always"}, LogConfig: docker.RotatedLog("", nil),
			ReadonlyRootfs: true, CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges"},
		},
	}, err
}

// retiring is the name under which a container serves on while its successor is made.
func (c sidecar) retiring() string { return c.name() + "-old" }

// create keeps a running container that matches the request, and otherwise makes one for start to put in its place.
func (c sidecar) create(ctx context.Context, req docker.ContainerRequest) (id string, err error) {
	described, err := json.Marshal(req)
	if err != nil {
		return "", err
	}
	hash, engine := fmt.Sprintf("%.16x", sha256.Sum256(described)), c.host.Engine()
	req.Config.Labels[spec.LabelHash] = hash
	old, err := engine.Owned(ctx, req.Name, req.Owner)
	switch {
	case err != nil:
	case !old.State.Running: // it may still list a network that is gone
		err = engine.Remove(ctx, old.ID)
	case old.Config.Labels[spec.LabelHash] != hash:
		if err = c.ifRetiring(ctx, engine.Remove); err == nil { // one that a crash left
			err = engine.Rename(ctx, old.ID, c.retiring())
		}
	}
	if err != nil && !docker.IsNotFound(err) {
		return "", err
	}
	id, _, err = engine.EnsureContainer(ctx, req)
	return id, err
}

// start does as little as it can between the old container's end and the new one's start, since only one can hold the ports.
func (c sidecar) start(ctx context.Context, id string) error {
	engine := c.host.Engine()
	err := c.ifRetiring(ctx, func(ctx context.Context, old string) error { return engine.Stop(ctx, old, 10*time.Second) })
	if err != nil {
		return err
	}
	return cmp.Or(engine.Start(ctx, id), c.ifRetiring(ctx, engine.Remove))
}

func (c sidecar) ifRetiring(ctx context.Context, act func(ctx context.Context, id string) error) error {
	old, err := c.host.Engine().Owned(ctx, c.retiring(), c.owner())
	if docker.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	return act(ctx, old.ID)
}

// onceUp repeats send until the program that has just been started answers.
func onceUp(ctx context.Context, send func() error) error {
	for giveUp := time.Now().Add(sidecarBoot); ; time.Sleep(10 * time.Millisecond) {
		if err := send(); err == nil || errors.Is(err, control.ErrRefused) || ctx.Err() != nil || time.Now().After(giveUp) {
			return err
		}
	}
}
