package placement

import (
	"cmp"

	"shc/modules/spec"
)

// What a container counts for when it reserves nothing, as nine in ten do.
const (
	defaultCPU    = 10
	defaultMemory = 32 << 20
)

// Cost is what containers take. CPU and Memory count against the node; CPU and Charged, their hard
// limits on memory, count against quotas.
type Cost struct{ CPU, Memory, Charged int64 }

// Room is the part that counts against a node.
func (c Cost) Room() Resources { return Resources{c.CPU, c.Memory} }

// Plus adds two costs.
func (c Cost) Plus(other Cost) Cost {
	return Cost{c.CPU + other.CPU, c.Memory + other.Memory, c.Charged + other.Charged}
}

// Times multiplies a cost.
func (c Cost) Times(n int) Cost {
	return Cost{c.CPU * int64(n), c.Memory * int64(n), c.Charged * int64(n)}
}

// Max takes the larger of each amount.
func (c Cost) Max(other Cost) Cost {
	return Cost{max(c.CPU, other.CPU), max(c.Memory, other.Memory), max(c.Charged, other.Charged)}
}

// ReplicaCost is what one of the service's containers takes.
func ReplicaCost(service spec.Service) Cost {
	r := service.Resources
	return Cost{cmp.Or(r.CPUReservation, defaultCPU), cmp.Or(r.MemoryReservation, defaultMemory), memoryLimit(r, 0)}
}

// Growth is the most that a stack takes beyond before while each replica gives way to its successor.
func Growth(before, after *spec.Stack) (growth Cost) {
	for _, next := range after.Services {
		old, _ := before.Service(next.Name)
		replaced := min(old.Replicas, next.Replicas)
		larger := ReplicaCost(next).Plus(ReplicaCost(old).Times(-1)).Max(Cost{})
		growth = growth.Plus(larger.Times(replaced)).Plus(ReplicaCost(next).Times(next.Replicas - replaced))
	}
	return growth
}

// CostOf is what a stack takes.
func CostOf(stack *spec.Stack) Cost { return Growth(&spec.Stack{}, stack) }
