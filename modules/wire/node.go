package wire

import "time"

// NodeLinkPath is where agents connect.
const NodeLinkPath = "/node-link"

// Node is a machine that runs containers: the server's own, one with an agent, or a Swarm worker without one.
type Node struct {
	Name    string            `json:"name"`
	Status  string            `json:"status" enum:"ready,silent,drained"`
	Agent   bool              `json:"agent" doc:"Whether shc itself runs there."`
	Swarm   string            `json:"swarm,omitempty" enum:"manager,worker" doc:"Its role in the server's swarm."`
	Address string            `json:"address,omitempty" doc:"The public address, for its hosts' DNS records."`
	OS      string            `json:"os"`
	Arch    string            `json:"arch"`
	Labels  map[string]string `json:"labels"`
	Size    Room              `json:"size"`
	Free    Room              `json:"free" doc:"What is not reserved."`
}

// Room is CPUs and bytes of memory.
type Room struct {
	CPU    float64 `json:"cpu"`
	Memory int64   `json:"memory"`
}

// NodeChange changes what it names.
type NodeChange struct {
	Address *string           `json:"address,omitempty" doc:"An IP address, or empty for none."`
	Labels  map[string]string `json:"labels,omitempty" maxProperties:"100"`
	Unlabel []string          `json:"unlabel,omitempty" maxItems:"100" doc:"Labels to take off."`
}

// Evacuation says what became of the stacks on a node that was drained or removed.
type Evacuation struct {
	Node   string     `json:"node"`
	Moving []Resident `json:"moving" doc:"Each has a deployment that takes it to other nodes."`
	Pinned []Resident `json:"pinned" doc:"These stay."`
}

// Resident is a stack, or kept data, on a node.
type Resident struct {
	Tenant      string `json:"tenant"`
	Environment string `json:"environment"`
	Stack       string `json:"stack"`
	Deployment  string `json:"deployment,omitempty"`
	Reason      string `json:"reason,omitempty" doc:"Why it stays."`
}

// Placed is a stack that has a reservation on a node.
type Placed struct {
	Tenant      string `json:"tenant"`
	Environment string `json:"environment"`
	Stack       string `json:"stack"`
	Reserved    Room   `json:"reserved"`
}

// JoinTokenRequest asks for a token that lets one machine join.
type JoinTokenRequest struct {
	Advertise string `json:"advertise,omitempty" doc:"The URL at which the machine reaches the API. Defaults to the server's --advertise."`
	Expires   string `json:"expires,omitempty" doc:"A duration; 1h by default."`
}

// JoinToken is shown once.
type JoinToken struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}
