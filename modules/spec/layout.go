package spec

// Layout says which containers and networks make up a revision. A generation is the number of the
// revision that made them, or 0 for an install's.
type Layout struct {
	Services map[string]Placement `json:"services,omitempty"`
	Networks map[string]Subnet    `json:"networks,omitempty"`
}

// Placement is where a service's replicas are.
type Placement struct {
	Generation int `json:"generation,omitempty"`
	// Seats has, for each replica, its fixed address in each private network, counted from the subnet's start.
	Seats []Seats `json:"seats,omitempty"`
	// Nodes has, on Swarm, the id of the node that each replica was placed on.
	Nodes   []string `json:"nodes,omitempty"`
	Roaming Roaming  `json:"roaming,omitzero"`
	// Latches has a port of its node for each replica that writes to a volume. When a node that was cut off returns, Swarm
	// starts a task's successor without waiting for the task's end, unless both want one port. Nothing passes through it.
	Latches []uint16 `json:"latches,omitempty"`
}

// Latches are UDP ports above those that Linux hands out, and lead to the container's discard port.
const FirstLatch, LatchTarget = 61000, 9

// Latch returns the replica's, if it has one.
func (p Placement) Latch(replica int) []Port {
	if replica > len(p.Latches) {
		return nil
	}
	return []Port{{Host: p.Latches[replica-1], Target: LatchTarget, Protocol: "udp"}}
}

// Roaming is where Swarm may move a replica by itself when its node fails, beside the service's own constraints.
type Roaming struct {
	// Pinned is nowhere.
	Pinned     bool   `json:"pinned,omitempty"`
	Agent      bool   `json:"agent,omitempty"`
	Fenced     bool   `json:"fenced,omitempty"`
	Arch       string `json:"arch,omitempty"`
	MaxPerNode int    `json:"max_per_node,omitempty"`
}

// Seats are one container's addresses, by network.
type Seats map[string]int

// Subnet is the size of a private network.
type Subnet struct {
	Generation int `json:"generation,omitempty"`
	// Bits is the length of the part that has seats. It is 0 where the compose file chooses the addresses.
	Bits int `json:"bits,omitempty"`
}

// Container names one replica of one generation.
type Container struct {
	Service    string `json:"service"`
	Generation int    `json:"generation,omitempty"`
	Replica    int    `json:"replica"`
}

// Container returns the revision's own replica of that number.
func (l Layout) Container(service string, replica int) Container {
	return Container{service, l.Services[service].Generation, replica}
}

// Has reports whether the container is one that the stack runs in this layout.
func (l Layout) Has(stack *Stack, c Container) bool {
	service, _ := stack.Service(c.Service)
	return c == l.Container(c.Service, c.Replica) && c.Replica <= service.Replicas
}

// Network returns the revision's own network of that name.
func (l Layout) Network(name string) NetworkKey {
	return NetworkKey{name, l.Networks[name].Generation}
}

// NetworkKey tells a network from the one that it replaces.
type NetworkKey struct {
	Name       string
	Generation int
}

// UpTo returns the replicas' numbers from 1 to count.
func UpTo(count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = i + 1
	}
	return numbers
}
