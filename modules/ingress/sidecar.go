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

// create keeps a running container that matches the request, and replaces any other.
func (c sidecar) create(ctx context.Context, req docker.ContainerRequest) (id string, err error) {
	described, err := json.Marshal(req)
	if err != nil {
		return "", err
	}
	hash, engine := fmt.Sprintf("%.16x", sha256.Sum256(described)), c.host.Engine()
	req.Config.Labels[spec.LabelHash] = hash
	old, err := engine.Owned(ctx, req.Name, req.Owner)
	if err == nil && (old.Config.Labels[spec.LabelHash] != hash || !old.State.Running) {
		// A stopped one may still list a network that is gone.
		err = cmp.Or(engine.Stop(ctx, old.ID, 10*time.Second), engine.Remove(ctx, old.ID))
	}
	if err != nil && !docker.IsNotFound(err) {
		return "", err
	}
	id, _, err = engine.EnsureContainer(ctx, req)
	return id, err
}

// onceUp repeats send until the program that has just been started answers.
func onceUp(ctx context.Context, send func() error) error {
	for giveUp := time.Now().Add(sidecarBoot); ; time.Sleep(10 * time.Millisecond) {
		if err := send(); err == nil || errors.Is(err, control.ErrRefused) || ctx.Err() != nil || time.Now().After(giveUp) {
			return err
		}
	}
}
