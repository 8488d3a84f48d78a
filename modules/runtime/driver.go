package runtime

import (
	"context"
	"net/netip"
	"time"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/spec"
)

// Driver runs one service. Order, policy, routes and throwaway containers are above it.
type Driver interface {
	// Observe returns the replicas that have the labels, by service and number.
	Observe(ctx context.Context, host node.Host, labels docker.Labels) ([]Replica, error)
	// Apply brings every replica to the wanted state. It may be repeated.
	Apply(ctx context.Context, t Target, service spec.Service, want Want) error
	// Remove removes the revision's replicas of those numbers, or without any all that the service has.
	Remove(ctx context.Context, t Target, service string, only ...int) error
	// Endpoints are the addresses at which the gateway reaches the stack's containers.
	Endpoints(ctx context.Context, t Target) (map[spec.Container]netip.Addr, error)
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

	summary docker.ContainerSummary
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
