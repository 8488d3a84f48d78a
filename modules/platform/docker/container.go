package docker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// ContainerRequest describes a container to create.
type ContainerRequest struct {
	Name string
	// Owner is the labels that a container already under Name must have to count as this one.
	Owner    Labels
	Config   Config
	Host     HostConfig
	Platform string
	// Endpoints are the networks to join, the primary one first.
	Endpoints []Endpoint
}

// Endpoint is a container's place in one network.
type Endpoint struct {
	Network string
	Config  EndpointConfig
}

// EnsureContainer creates the container unless it exists, and returns its id.
func (c *Client) EnsureContainer(ctx context.Context, req ContainerRequest) (id string, created bool, err error) {
	ctx, cancel := changing(ctx)
	defer cancel()
	if err := c.suitEngine(&req); err != nil {
		return "", false, err
	}
	unmaskSystemPaths(&req.Host)
	joined := map[string]*EndpointConfig{}
	for i, endpoint := range req.Endpoints {
		if i == 0 {
			req.Host.NetworkMode = NetworkMode(endpoint.Network)
		}
		if i == 0 || c.Speaks("1.44") { // older engines take one network at create
			joined[endpoint.Network] = &endpoint.Config
		}
	}
	err = settle(ctx, func() (bool, error) {
		made, err := c.api.ContainerCreate(ctx, &req.Config, &req.Host,
			&network.NetworkingConfig{EndpointsConfig: joined}, platformOf(req.Platform), req.Name)
		if !IsConflict(err) {
			id, created = made.ID, err == nil
			return false, err
		}
		existing, err := c.Owned(ctx, req.Name, req.Owner)
		if err == nil {
			id, joined = existing.ID, existing.NetworkSettings.Networks
		}
		return IsNotFound(err), err // the name is reserved before the container can be seen
	})
	for _, endpoint := range req.Endpoints {
		if err == nil && joined[endpoint.Network] == nil {
			err = c.api.NetworkConnect(ctx, endpoint.Network, id, &endpoint.Config)
		}
	}
	return id, created, err
}

// unmaskSystemPaths carries out the one security option that is the client's, and that the engine refuses.
func unmaskSystemPaths(host *HostConfig) {
	unmasks := func(option string) bool {
		return option == "systempaths=unconfined" || option == "systempaths:unconfined"
	}
	if slices.ContainsFunc(host.SecurityOpt, unmasks) {
		host.SecurityOpt = slices.DeleteFunc(slices.Clone(host.SecurityOpt), unmasks)
		host.MaskedPaths, host.ReadonlyPaths = []string{}, []string{} // nil would take the defaults
	}
}

// suitEngine evens out the differences between engine versions.
func (c *Client) suitEngine(req *ContainerRequest) error {
	if c.fewOpenFiles && !slices.ContainsFunc(req.Host.Ulimits, func(u *Ulimit) bool { return u.Name == "nofile" }) {
		req.Host.Ulimits = append(slices.Clone(req.Host.Ulimits), &Ulimit{Name: "nofile", Soft: 65536, Hard: 65536})
	}
	if check := req.Config.Healthcheck; check != nil && !c.Speaks("1.44") {
		req.Config.Healthcheck = new(*check)
		req.Config.Healthcheck.StartInterval = 0 // it only hastens the engine's first checks
	}
	if c.Speaks("1.42") {
		return nil
	}
	var mounts []Mount
	for _, m := range req.Host.Mounts {
		if m.BindOptions == nil || !m.BindOptions.CreateMountpoint {
			mounts = append(mounts, m)
			continue
		}
		// Only a bind in this form makes a missing host path, and a colon would change its meaning.
		if strings.Contains(m.Source+m.Target, ":") {
			return fmt.Errorf("engines before 23 cannot mount %s at %s, because of the colon", m.Source, m.Target)
		}
		access := "rw"
		if m.ReadOnly {
			access = "ro"
		}
		req.Host.Binds = append(req.Host.Binds,
			fmt.Sprintf("%s:%s:%s,%s", m.Source, m.Target, access, cmp.Or(m.BindOptions.Propagation, "rprivate")))
	}
	req.Host.Mounts = mounts
	return nil
}

// RotatedLog bounds the log of the engine's file drivers, where options do not. An empty driver is json-file.
func RotatedLog(driver string, options map[string]string) LogConfig {
	log := LogConfig{Type: cmp.Or(driver, "json-file"), Config: map[string]string{}}
	if log.Type == "json-file" || log.Type == "local" {
		log.Config["max-size"], log.Config["max-file"] = "10m", "3"
	}
	maps.Copy(log.Config, options)
	return log
}

func platformOf(platform string) *ocispec.Platform {
	if platform == "" {
		return nil
	}
	os, rest, _ := strings.Cut(platform, "/")
	arch, variant, _ := strings.Cut(rest, "/")
	return &ocispec.Platform{OS: os, Architecture: arch, Variant: variant}
}

// Inspect returns the container's present state.
func (c *Client) Inspect(ctx context.Context, id string) (Container, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	found, err := c.api.ContainerInspect(ctx, id)
	doubtHealth(found)
	return found, err
}

// Killed is the exit code after SIGKILL, which is also how the kernel enforces a memory limit.
const Killed = 137

// Owned inspects the container of that name, if it has the owner's labels.
func (c *Client) Owned(ctx context.Context, name string, owner Labels) (Container, error) {
	found, err := c.Inspect(ctx, name)
	if err == nil && !owner.On(found.Config.Labels) {
		return Container{}, fmt.Errorf("container %s: %w", name, ErrNotOurs)
	}
	return found, err
}

// Containers lists the containers that have the labels, running or not.
func (c *Client) Containers(ctx context.Context, labels Labels) ([]ContainerSummary, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	return c.list(ctx, container.ListOptions{All: true, Filters: labels.filter()})
}

// ContainersAmong is Containers, among those ids. The engine then looks at no others.
func (c *Client) ContainersAmong(ctx context.Context, ids []string, labels Labels) ([]ContainerSummary, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	ctx, cancel := reading(ctx)
	defer cancel()
	filter := labels.filter()
	for _, id := range ids {
		filter.Add("id", id)
	}
	return c.list(ctx, container.ListOptions{All: true, Filters: filter})
}

// Start starts the container unless it runs.
func (c *Client) Start(ctx context.Context, id string) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	return pastOverlays(func() error { return c.api.ContainerStart(ctx, id, container.StartOptions{}) })
}

// Rename gives a container another name.
func (c *Client) Rename(ctx context.Context, id, name string) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	return c.api.ContainerRename(ctx, id, name)
}

// SetPaused freezes a running container's processes, or lets them go on. One that has ended meanwhile counts as either.
func (c *Client) SetPaused(ctx context.Context, id string, paused bool) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	change := c.api.ContainerUnpause
	if paused {
		change = c.api.ContainerPause
	}
	err := change(ctx, id)
	if err != nil {
		if now, unread := c.Inspect(ctx, id); IsNotFound(unread) || unread == nil && (!now.State.Running || now.State.Paused == paused) {
			return nil
		}
	}
	return err
}

// SetRestart changes a container's restart policy.
func (c *Client) SetRestart(ctx context.Context, id string, policy RestartMode) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	_, err := c.api.ContainerUpdate(ctx, id, container.UpdateConfig{RestartPolicy: RestartPolicy{Name: policy}})
	return err
}

// IsPortTaken reports whether a start failed on a published port. The engine gives no code for it.
func IsPortTaken(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "address already in use") ||
		strings.Contains(err.Error(), "port is already allocated"))
}

// Stop sends the container's stop signal, and kills it after grace.
func (c *Client) Stop(ctx context.Context, id string, grace time.Duration) error {
	release, err := c.takeTeardown(ctx)
	if err != nil {
		return err
	}
	// One that ignores its signal must not hold up the whole engine for its grace period.
	timer := time.AfterFunc(time.Second, release)
	defer func() {
		if timer.Stop() {
			release()
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, grace+changeTimeout)
	defer cancel()
	seconds := int((grace + time.Second - 1) / time.Second)
	return ignoreNotFound(c.api.ContainerStop(ctx, id, container.StopOptions{Timeout: &seconds}))
}

// Remove kills and removes the container with its anonymous volumes. Absent counts as removed.
func (c *Client) Remove(ctx context.Context, id string) error {
	release, err := c.takeTeardown(ctx)
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := changing(ctx)
	defer cancel()
	return settle(ctx, func() (bool, error) {
		err := c.api.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
		return IsConflict(err), ignoreNotFound(err) // a removal is already in progress
	})
}

// RemoveAll removes the containers that have the labels.
func (c *Client) RemoveAll(ctx context.Context, labels Labels) error {
	found, err := c.Containers(ctx, labels)
	for _, summary := range found {
		if err := c.Remove(ctx, summary.ID); err != nil {
			return err
		}
	}
	return err
}

func (c *Client) takeTeardown(ctx context.Context) (release func(), err error) {
	if c.teardown == nil {
		return func() {}, nil
	}
	select {
	case c.teardown <- struct{}{}:
		return func() { <-c.teardown }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Wait returns the exit code of a started container once it has stopped.
func (c *Client) Wait(ctx context.Context, id string) (int, error) {
	exited, failed := c.api.ContainerWait(ctx, id, container.WaitConditionNotRunning)
	select {
	case result := <-exited:
		return int(result.StatusCode), nil
	case err := <-failed:
		return 0, err
	}
}
