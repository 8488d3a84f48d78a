// Package build makes images on the server's own node, within limits and behind its firewall.
package build

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/docker/go-units"

	"shc/modules/bundle"
	"shc/modules/manifest/recipe"
	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/wire"
)

const (
	dockerfile = "Dockerfile"
	// A process that the kernel killed ends so.
	killed = 137
)

// Limits hold for each build.
type Limits struct {
	Memory int64
	Time   time.Duration
}

// Builder runs one of each tenant's builds at a time.
type Builder struct {
	Limits
	nodes    *node.Nodes
	networks *network.Service
	turns    *limit.Gate
	// running has the names of the builds' networks. Sweep holds mu, so that none is taken up again while it is being removed.
	mu      sync.Mutex
	running map[string]bool
}

// New makes a Builder.
func New(limits Limits, nodes *node.Nodes, networks *network.Service) *Builder {
	return &Builder{Limits: limits, nodes: nodes, networks: networks, turns: limit.NewGate(1), running: map[string]bool{}}
}

// Job is one image to build.
type Job struct {
	*recipe.Recipe
	Scope spec.Scope
	Caps  spec.Caps
	// Salt is the environment's own, and keeps its cached steps from every other's.
	Salt, Ref string
	// BaseIDs has the image that each of the recipe's bases stands for.
	BaseIDs map[string]string
}

// Run returns the image's id. What the build prints goes to the step's log.
func (b *Builder) Run(ctx context.Context, step *steps.Step, job Job) (id string, err error) {
	part := steps.Part{Name: wire.BuildPart + job.Service, Result: "waiting"}
	ticket := b.turns.Join(job.Scope.Tenant)
	defer ticket.Leave()
	if ticket.Waited() {
		step.ReportPart(part)
	}
	select {
	case <-ticket.Turn():
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	part.Result = "building"
	step.ReportPart(part)
	err = b.withNetwork(ctx, step, job, func(name string) (err error) {
		id, err = b.build(ctx, step, job, name)
		return err
	})
	part.Result = "built"
	if err != nil {
		part.Result = "failed"
	}
	step.ReportPart(part)
	return id, err
}

func (b *Builder) build(ctx context.Context, step *steps.Step, job Job, networkName string) (string, error) {
	tooLong := errs.BuildFailed.Newf("the build of service %s took more than %s", job.Service, b.Time).Hint("an operator sets that with: shc serve --build-timeout")
	ctx, cancel := context.WithTimeoutCause(ctx, b.Time, tooLong)
	defer cancel()
	host, memory := b.nodes.Local(), min(b.Memory, cmp.Or(job.Caps.Memory, b.Memory))
	text, lines := job.Dockerfile(job.BaseIDs, labelsOf(host, job))
	archive, packing := io.Pipe()
	defer archive.Close()
	go func() {
		packing.CloseWithError(bundle.WriteTar(packing, append(slices.Clip(job.Files), bundle.File{Path: dockerfile, Content: []byte(text)})))
	}()
	log := newLog(ctx, step, job, lines)
	id, err := host.Engine().Build(ctx, docker.BuildRequest{
		Tag: job.Ref, Dockerfile: dockerfile, Network: networkName, Args: job.Args, Labels: job.Labels, ExtraHosts: job.ExtraHosts,
		Memory: memory, CPU: job.Caps.CPU, ShmSize: job.ShmSize, NoCache: job.NoCache,
	}, archive, log.add)
	if log.End(); err == nil {
		return id, nil
	}
	refusal := errs.BuildFailed.Newf("the build of service %s failed%s: %v", job.Service, log.place(), err)
	switch failed, _ := errors.AsType[*docker.BuildError](err); {
	case errors.Is(context.Cause(ctx), tooLong):
		refusal = tooLong
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case failed != nil && failed.ExitCode == killed:
		refusal = errs.BuildFailed.Newf("the build of service %s was killed%s, perhaps for passing its memory limit of %s", job.Service, log.place(), units.BytesSize(float64(memory))).
			Hint("that is the lower of the tenant's quota and the server's --build-memory")
	case failed != nil && failed.ExitCode != 0:
		refusal = errs.BuildFailed.Newf("the build of service %s failed%s", job.Service, log.place())
		refusal.ExitCode = &failed.ExitCode
	}
	refusal.Output = step.LastLines(20)
	refusal.Next = cmp.Or(refusal.Next, "read the whole log with: shc deployments logs "+step.Run().ID)
	return "", refusal.Masked(log.mask)
}

// labelsOf sets every key that shc selects containers by, since the build's own containers would take a base image's.
func labelsOf(host node.Host, job Job) docker.Labels {
	labels := host.Labels(job.Scope)
	labels[spec.LabelRole], labels[spec.LabelHash], labels[spec.LabelStackID], labels[spec.LabelData] = spec.RoleBuild, job.Salt, "", ""
	return labels
}

func (b *Builder) setRunning(name string, running bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if running {
		b.running[name] = true
	} else {
		delete(b.running, name)
	}
}

// withNetwork lends a build a bridge of its own, which the firewall fences in like any stack's.
func (b *Builder) withNetwork(ctx context.Context, step *steps.Step, job Job, use func(name string) error) error {
	if job.Offline {
		return use("none")
	}
	host, name := b.nodes.Local(), "shc-build-"+step.Run().ID
	b.setRunning(name, true)
	defer b.setRunning(name, false)
	err := b.networks.EnsureForBuild(ctx, host, job.Scope, name)
	if err == nil {
		err = use(name)
	}
	_ = b.remove(context.WithoutCancel(ctx), job.Scope, name) // Sweep tries again
	return err
}

func (b *Builder) remove(ctx context.Context, scope spec.Scope, name string) error {
	host := b.nodes.Local()
	// The engine removes the container of a build that was cut off a moment later.
	err := host.Engine().AwaitNone(ctx, docker.Labels{spec.LabelInstance: host.Instance(), spec.LabelRole: spec.RoleBuild}, func(c docker.ContainerSummary) bool {
		return c.HostConfig.NetworkMode == name
	})
	return cmp.Or(err, b.networks.Remove(ctx, host, scope, spec.RoleBuild, name))
}

// Sweep removes the networks of the builds that a crash has ended.
func (b *Builder) Sweep(ctx context.Context) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	host := b.nodes.Local()
	found, err := host.Engine().Networks(ctx, docker.Labels{spec.LabelInstance: host.Instance(), spec.LabelRole: spec.RoleBuild})
	for _, n := range found {
		if !b.running[n.Name] {
			err = errors.Join(err, b.remove(ctx, spec.Scope{Tenant: n.Labels[spec.LabelTenant], Environment: n.Labels[spec.LabelEnvironment]}, n.Name))
		}
	}
	return err
}
