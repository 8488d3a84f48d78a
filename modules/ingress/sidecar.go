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

// successor is the name of a container that is being made while the last one serves.
func (c sidecar) successor() string { return c.name() + "-next" }

// create keeps a running container that matches the request, and otherwise makes one for start to put in its place.
func (c sidecar) create(ctx context.Context, req docker.ContainerRequest) (id string, err error) {
	described, err := json.Marshal(req)
	if err != nil {
		return "", err
	}
	hash, engine := fmt.Sprintf("%.16x", sha256.Sum256(described)), c.host.Engine()
	req.Config.Labels[spec.LabelHash] = hash
	if err := c.ifExists(ctx, c.successor(), func(left docker.Container) error { return engine.Remove(ctx, left.ID) }); err != nil {
		return "", err
	}
	err = c.ifExists(ctx, c.name(), func(old docker.Container) error {
		if !old.State.Running { // it may still list a network that is gone
			return engine.Remove(ctx, old.ID)
		} else if old.Config.Labels[spec.LabelHash] != hash {
			req.Name = c.successor()
		}
		return nil
	})
	if err == nil {
		id, _, err = engine.EnsureContainer(ctx, req)
	}
	return id, err
}

// start ends the old container first, since only one can hold the ports. The new one takes its name before it runs:
// the engine cannot rename one that is running in an overlay.
func (c sidecar) start(ctx context.Context, id string) error {
	engine := c.host.Engine()
	err := c.ifExists(ctx, c.successor(), func(docker.Container) error {
		err := c.ifExists(ctx, c.name(), func(old docker.Container) error {
			return cmp.Or(engine.Stop(ctx, old.ID, 10*time.Second), engine.Remove(ctx, old.ID))
		})
		if err != nil {
			return err
		}
		return engine.Rename(ctx, id, c.name())
	})
	if err != nil {
		return err
	}
	return engine.Start(ctx, id)
}

func (c sidecar) ifExists(ctx context.Context, name string, act func(docker.Container) error) error {
	found, err := c.host.Engine().Owned(ctx, name, c.owner())
	if docker.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	return act(found)
}

// onceUp repeats send until the program that has just been started answers.
func onceUp(ctx context.Context, send func() error) error {
	for giveUp := time.Now().Add(sidecarBoot); ; time.Sleep(10 * time.Millisecond) {
		if err := send(); err == nil || errors.Is(err, control.ErrRefused) || ctx.Err() != nil || time.Now().After(giveUp) {
			return err
		}
	}
}
