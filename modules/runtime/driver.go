package runtime

import (
	"context"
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
	Remove(ctx context.Context, t Target, service string) error
	// Endpoints are the addresses at which the gateway reaches a port of the service.
	Endpoints(ctx context.Context, t Target, service string, port uint16) ([]string, error)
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
	// Since keeps Running from starting again what has been started since then, such as a finished one-shot.
	Since time.Time
	// Report hears what became of each replica.
	Report func(replica, result string)
}

// Replica is one container of a service.
type Replica struct {
	ID, Name         string
	StackID, Service string
	Number           int
	State, Status    string
	// Finished is exit code 0.
	Finished, Unhealthy bool
}

// Running reports whether the engine shows the replica as running.
func (r Replica) Running() bool { return r.State == "running" }
