// Package docker is the only importer of the Docker SDK. Its calls have deadlines, can be
// repeated after a crash, and never adopt an object whose labels say it is someone else's.
package docker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/versions"
	"github.com/docker/docker/client"
)

const (
	readTimeout   = 30 * time.Second
	changeTimeout = 2 * time.Minute
	// How long a create that a killed server sent may still be under way in the engine.
	settleTimeout = 15 * time.Second
)

// DefaultHost is where the engine is without DOCKER_HOST.
const DefaultHost = client.DefaultDockerHost

// ErrNotOurs says that an object with the wanted name lacks our labels.
var ErrNotOurs = errors.New("the name is taken by something that shc did not make for this purpose")

// An engine that is starting accepts connections long before it answers them.
var errSilent = fmt.Errorf("the engine did not answer in %s: %w", readTimeout, context.DeadlineExceeded)

// Client talks to one engine.
type Client struct {
	api *client.Client
	// Engines below 23 can deadlock when containers go down at the same time.
	teardown chan struct{}
	// Engine 29 gives containers only 1024 open files unless asked, which databases outgrow.
	fewOpenFiles bool

	mu       sync.Mutex
	watchers map[string]map[chan struct{}]bool
	endings  map[string]ending
}

// Dialer opens a connection to an engine's socket.
type Dialer func(context.Context) (net.Conn, error)

func newClient(options ...client.Opt) (*Client, error) {
	pooled := &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: 32, IdleConnTimeout: 90 * time.Second},
		CheckRedirect: client.CheckRedirect,
	}
	api, err := client.NewClientWithOpts(append([]client.Opt{client.WithHTTPClient(pooled), client.WithHost(client.DefaultDockerHost)}, options...)...)
	return &Client{api: api, watchers: map[string]map[chan struct{}]bool{}, endings: map[string]ending{}}, err
}

func through(dial Dialer) client.Opt {
	return client.WithDialContext(func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) })
}

// Connect reaches the engine that DOCKER_HOST names, and agrees on an API version.
func Connect(ctx context.Context) (*Client, error) { return negotiate(ctx, client.WithHostFromEnv()) }

// ConnectThrough is like Connect, for an engine on another machine.
func ConnectThrough(ctx context.Context, dial Dialer) (*Client, error) {
	return negotiate(ctx, through(dial))
}

// Unreachable returns a client whose every call fails with the cause.
func Unreachable(cause error) *Client {
	c, _ := newClient(through(func(context.Context) (net.Conn, error) { return nil, cause })) // the default host always parses
	return c
}

// Dial opens a new connection to the engine's socket.
func (c *Client) Dial(ctx context.Context) (net.Conn, error) { return c.api.Dialer()(ctx) }

func negotiate(ctx context.Context, where client.Opt) (*Client, error) {
	c, err := newClient(where, client.WithAPIVersionNegotiation())
	if err != nil {
		return nil, err
	}
	api := c.api
	ctx, cancel := reading(ctx)
	defer cancel()
	ping, err := api.Ping(ctx)
	if err != nil {
		return nil, err
	}
	api.NegotiateAPIVersionPing(ping)
	if !c.Speaks("1.41") {
		return nil, fmt.Errorf("the engine speaks API %s; shc needs Engine 20.10 or later", api.ClientVersion())
	}
	c.fewOpenFiles = versions.GreaterThanOrEqualTo(ping.APIVersion, "1.52")
	if !c.Speaks("1.42") {
		c.teardown = make(chan struct{}, 1)
	}
	return c, nil
}

// Close drops idle connections.
func (c *Client) Close() error { return c.api.Close() }

// Speaks reports whether the engine has the API version. An older one silently ignores newer fields.
func (c *Client) Speaks(version string) bool {
	return versions.GreaterThanOrEqualTo(c.api.ClientVersion(), version)
}

// Ping checks that the engine answers.
func (c *Client) Ping(ctx context.Context) error {
	ctx, cancel := reading(ctx)
	defer cancel()
	_, err := c.api.Ping(ctx)
	return err
}

// Info describes the engine's machine.
type Info struct {
	Version, OS, Arch string
	CPUs              int
	Memory            int64
	Labels            []string
	// SwarmID is the engine's id in its swarm, if it is in one.
	SwarmID string
	Manager bool
	// Root is where it keeps images, containers and volumes.
	Root string
}

// Info asks the engine about its machine.
func (c *Client) Info(ctx context.Context) (Info, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	info, err := c.api.Info(ctx)
	if err != nil {
		return Info{}, err
	}
	// Unlike Info, this names the architecture as images do.
	version, err := c.api.ServerVersion(ctx)
	return Info{version.Version, version.Os, version.Arch, info.NCPU, info.MemTotal, info.Labels, info.Swarm.NodeID, info.Swarm.ControlAvailable, info.DockerRootDir}, err
}

// StartedAt is when the engine last started without its containers, by its own clock: it then makes its default bridge
// anew. It is zero for an engine that has none.
func (c *Client) StartedAt(ctx context.Context) (time.Time, error) {
	bridge, err := c.OwnedNetwork(ctx, "bridge", nil)
	return bridge.Created, ignoreNotFound(err)
}

// IsNotFound reports whether the engine said that the object is absent.
func IsNotFound(err error) bool { return cerrdefs.IsNotFound(err) }

// IsUnreachable reports whether the engine could not be asked.
func IsUnreachable(err error) bool {
	return client.IsErrConnectionFailed(err) || errors.Is(err, errSilent)
}

// IsConflict reports whether the engine refused because of an object's state.
func IsConflict(err error) bool { return cerrdefs.IsConflict(err) }

func ignoreNotFound(err error) error {
	if IsNotFound(err) {
		return nil
	}
	return err
}

func reading(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, readTimeout, errSilent)
}

// changing ignores cancellation: the engine would finish the change anyway, perhaps after the
// undo had looked for it.
func changing(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), changeTimeout)
}

// settle repeats try while it says that the engine is still busy with an earlier request.
func settle(ctx context.Context, try func() (busy bool, err error)) error {
	giveUp := time.Now().Add(settleTimeout)
	for {
		busy, err := try()
		if !busy || time.Now().After(giveUp) {
			return err
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return err
		}
	}
}

// Labels mark what shc makes, and select it again.
type Labels map[string]string

func (l Labels) filter() filters.Args {
	args := filters.NewArgs()
	for key, value := range l {
		args.Add("label", key+"="+value)
	}
	return args
}

// On reports whether an object's labels include all of l.
func (l Labels) On(object map[string]string) bool {
	for key, value := range l {
		if object[key] != value {
			return false
		}
	}
	return true
}
