package wire

import "slices"

// Network is a virtual network: segments on which the stacks of one environment reach each other.
type Network struct {
	Name     string             `json:"name"`
	Revision int                `json:"revision"`
	Segments map[string]Segment `json:"segments"`
	// InUse is by segment.
	InUse map[string][]string `json:"in_use" doc:"The stacks that have joined each segment."`
}

// Segment is one part of a virtual network. Its JSON is a stored format.
type Segment struct {
	Stacks []string `json:"stacks" maxItems:"1000" doc:"The stacks that may join it. They need not exist."`
	Swarm  bool     `json:"swarm,omitempty" doc:"It spans the swarm's nodes. Otherwise its stacks are on one node."`
}

// NetworkRequest gives a virtual network all of its segments and grants.
type NetworkRequest struct {
	Segments         map[string]Segment `json:"segments" maxProperties:"64"`
	ExpectedRevision *int               `json:"expected_revision,omitempty" doc:"Refuse unless the network has this revision; 0 is that of one that does not exist."`
}

// Keeps reports whether a stack that has joined the segment as it was could stay on it.
func (s Segment) Keeps(stack string, was Segment) bool {
	return slices.Contains(s.Stacks, stack) && s.Swarm == was.Swarm
}
