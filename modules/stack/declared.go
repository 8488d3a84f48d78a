package stack

import (
	"maps"
	"slices"

	"shc/modules/wire"
)

// Declared is the part of a revision's request that its last deploy gave, and that the next one drops unless it gives it again.
// Its JSON is a stored format.
type Declared struct {
	// Deployed is false for a stack that has only been installed and upgraded.
	Deployed bool `json:"deployed,omitempty"`
	// These are names.
	Vars   []string `json:"vars,omitempty"`
	Scale  []string `json:"scale,omitempty"`
	Images []string `json:"images,omitempty"`
	// These are as the request has them.
	Hosts     []string `json:"hosts,omitempty"`
	Ports     []string `json:"ports,omitempty"`
	Segments  []string `json:"segments,omitempty"`
	Integrate []string `json:"integrate,omitempty"`

	Nodes bool `json:"nodes,omitempty"`
	HA    bool `json:"ha,omitempty"`
	Disk  bool `json:"disk,omitempty"`
}

func joined(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func keys[V any](values map[string]V) []string { return slices.Collect(maps.Keys(values)) }

// Adding returns what is declared once a deploy has given the request too.
func (d Declared) Adding(req wire.StackRequest) Declared {
	return Declared{
		Deployed: true, Vars: joined(d.Vars, keys(req.Vars), keys(req.Secrets)), Scale: joined(d.Scale, keys(req.Scale)), Images: joined(d.Images, keys(req.Images)),
		Hosts: joined(d.Hosts, req.Hosts), Ports: joined(d.Ports, req.Ports), Segments: joined(d.Segments, req.Segments), Integrate: joined(d.Integrate, req.Integrate),
		Nodes: d.Nodes || len(req.Nodes) > 0, HA: d.HA || req.HA != nil, Disk: d.Disk || req.Disk != "",
	}
}

// Less returns what is still declared once an upgrade has set some of it by other means. An upgrade must repeat the entries of a
// list to keep them, so that alone does not make them its own.
func (d Declared) Less(req wire.UpgradeRequest) Declared {
	set := Declared{Vars: req.Unset}.Adding(req.StackRequest)
	without := func(names, taken []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(taken, name) })
	}
	d.Vars, d.Scale, d.Images = without(d.Vars, set.Vars), without(d.Scale, set.Scale), without(d.Images, set.Images)
	d.Nodes, d.HA, d.Disk = d.Nodes && !set.Nodes, d.HA && !set.HA, d.Disk && !set.Disk
	return d
}
