package runtime

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

// Driver runs one service. Order, policy, routes and throwaway containers are above it.
type Driver interface {
	// Observe returns the replicas that have the labels, by service and number.
	Observe(ctx context.Context, t Target, labels docker.Labels) ([]Replica, error)
	// Apply brings every replica to the wanted state. It may be repeated.
	Apply(ctx context.Context, s *steps.Step, t Target, service spec.Service, want Want) error
	// Await follows a replica until it is ready, or cannot become so. Recheck does that only if it may have crashed since.
	Await(ctx context.Context, s *steps.Step, t Target, service spec.Service, replica int, o awaitOptions) error
	Recheck(ctx context.Context, s *steps.Step, t Target, service spec.Service, replica int) error
	// Retirees returns those of the containers that run, with what Revive needs. Halt stops one so that nothing else brings it back.
	Retirees(ctx context.Context, t Target, containers []spec.Container) ([]retiree, error)
	Halt(ctx context.Context, s *steps.Step, t Target, c spec.Container) error
	Revive(ctx context.Context, s *steps.Step, t Target, old retiree) error
	Discard(ctx context.Context, t Target, replicas []Replica) error
	// Endpoints are where the gateway reaches the revision's containers, and those others.
	Endpoints(ctx context.Context, t Target, others ...spec.Container) (map[spec.Container]string, error)
	Logs(ctx context.Context, t Target, replica Replica, options docker.LogOptions, stdout, stderr io.Writer) error
}

// State is how far a service is taken.
type State int

// The states.
const (
	Created State = iota
	Running
	Stopped
)

// Want is what Apply should reach.
type Want struct {
	State State
	// Only lists replicas of the revision. Without any, Stopped takes all that the service has, of any revision.
	Only []int
	// Unnamed creates the replicas without their DNS aliases.
	Unnamed bool
	// Since keeps Running from starting again what has been started since then, such as a finished one-shot.
	Since time.Time
	// Report hears what became of each replica.
	Report func(replica, result string)
}

// Replica is one container of a service.
type Replica struct {
	ID, Name           string
	StackID, Service   string
	Number, Generation int
	State, Status      string
	// Finished is exit code 0.
	Finished, Unhealthy bool
	// Starting says that its health check has yet to pass.
	Starting bool

	// Node has the replica, and SwarmID is that node's id if Swarm runs it. On a worker without an agent, Node is empty.
	Node, SwarmID string
	// Worker names such a worker.
	Worker string

	summary docker.ContainerSummary
	// A replica on Swarm has these instead. Its newest task comes first.
	service *docker.Service
	tasks   []docker.Task
}

func labelled(labels map[string]string) Replica {
	number, _ := strconv.Atoi(labels[spec.LabelReplica])
	generation, _ := strconv.Atoi(labels[spec.LabelGeneration])
	return Replica{Number: number, Generation: generation, StackID: labels[spec.LabelStackID], Service: labels[spec.LabelService]}
}

func sortReplicas(replicas []Replica) []Replica {
	slices.SortStableFunc(replicas, func(a, b Replica) int {
		return cmp.Or(strings.Compare(a.Service, b.Service), a.Number-b.Number, b.Generation-a.Generation)
	})
	return replicas
}

// chosen returns the revision's replicas of those numbers, or without any all that the service has.
func chosen(ctx context.Context, d Driver, t Target, service string, only []int) ([]Replica, error) {
	replicas, err := d.Observe(ctx, t, t.owner(spec.LabelService, service))
	return slices.DeleteFunc(replicas, func(r Replica) bool {
		return only != nil && (!slices.Contains(only, r.Number) || !t.isNew(r.container()))
	}), err
}

func errRemoved(t Target, c spec.Container) error {
	return errs.StackFailed.Newf("replica %d of service %s has been removed from the engine", c.Replica, c.Service).Hint("make it again with: shc upgrade %s", t.Name)
}

func (r Replica) container() spec.Container {
	return spec.Container{Service: r.Service, Generation: r.Generation, Replica: r.Number}
}

func (w Want) replicas(service spec.Service) []int {
	if w.Only == nil {
		return spec.UpTo(service.Replicas)
	}
	return w.Only
}

// Running reports whether the engine shows the replica as running.
func (r Replica) Running() bool { return r.State == "running" }
