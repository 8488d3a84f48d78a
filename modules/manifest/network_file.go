package manifest

import (
	"slices"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
	"shc/modules/wire"
)

// ReadNetwork reads a network.yaml. It returns what it could read, whatever the faults.
func ReadNetwork(name string, content []byte) (wire.Network, []errs.Finding) {
	r, network := &reader{}, wire.Network{Segments: map[string]wire.Segment{}}
	if root := r.parse(name, content); root != nil {
		r.mapping(root, networkFields(r, &network))
		r.require(root, "name")
	}
	slices.SortStableFunc(r.faults, errs.ByPlace)
	return network, r.faults
}

func networkFields(r *reader, network *wire.Network) fields {
	shape := either(listOf(scalar), func() *schema { return segmentFields(r, new(wire.Segment)).schema() })
	return fields{
		"name": r.name(&network.Name),
		"segments": r.named(shape, func(n *input.Node) {
			segment := wire.Segment{Stacks: []string{}}
			if known := segmentFields(r, &segment); n.Kind == input.Map {
				r.mapping(n, known)
			} else {
				known["stacks"].read(n)
			}
			if err := spec.CheckName("segment", n.Key); err != nil {
				r.fault(n, "a segment's name is %s", wantName)
			}
			slices.Sort(segment.Stacks)
			segment.Stacks = slices.Compact(segment.Stacks)
			network.Segments[n.Key] = segment
		}).about("Each lists the stacks that may join it."),
	}
}

func segmentFields(r *reader, segment *wire.Segment) fields {
	return fields{
		"swarm": r.flag(&segment.Swarm).about("It spans the swarm's nodes. Otherwise its stacks are on one node."),
		"stacks": {schema: oneOrMany(scalar), read: func(n *input.Node) {
			for _, item := range list(n) {
				segment.Stacks = append(segment.Stacks, "")
				r.name(&segment.Stacks[len(segment.Stacks)-1]).read(item)
			}
		}},
	}
}
