package placement

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// SwarmNode is what placement knows of a node of the swarm.
type SwarmNode struct {
	Node
	ID, Hostname, Role, IP string
	// NodeLabels and EngineLabels are apart for constraints.
	NodeLabels, EngineLabels map[string]string
	// Closed says why it takes no replica at all.
	Closed        string
	Agent, Fenced bool
	Free          Resources
	// Ports are those that other stacks and services hold.
	Ports []spec.Port
}

// Architecture turns a kernel's name for one into that of images.
func Architecture(name string) string {
	return cmp.Or(map[string]string{"x86_64": "amd64", "x86-64": "amd64", "aarch64": "arm64", "armv7l": "arm"}[name], name)
}

// KernelArchitecture is the reverse, which Swarm's constraints compare with.
func KernelArchitecture(name string) string {
	return cmp.Or(map[string]string{"amd64": "x86_64", "arm64": "aarch64", "arm": "armv7l"}[name], name)
}

// Meets follows Swarm: values ignore case, and a label that is missing is empty.
func (n *SwarmNode) Meets(c spec.Constraint) bool {
	var has string
	if key, found := cutPrefixFold(c.Key, "node.labels."); found {
		has = n.NodeLabels[key]
	} else if key, found := cutPrefixFold(c.Key, "engine.labels."); found {
		has = n.EngineLabels[key]
	}
	switch strings.ToLower(c.Key) {
	case "node.id":
		has = n.ID
	case "node.hostname":
		has = n.Hostname
	case "node.role":
		has = n.Role
	case "node.platform.os":
		has = n.OS
	case "node.platform.arch":
		has = KernelArchitecture(n.Arch)
	case "node.ip":
		address, _ := netip.ParseAddr(n.IP) // one that has none is in no range
		if within, err := netip.ParsePrefix(c.Value); err == nil {
			return within.Contains(address) != c.Not
		}
		has = n.IP
	}
	return strings.EqualFold(has, c.Value) != c.Not
}

func cutPrefixFold(text, prefix string) (string, bool) {
	if len(text) > len(prefix) && strings.EqualFold(text[:len(prefix)], prefix) {
		return text[len(prefix):], true
	}
	return "", false
}

// Place makes the three checks, and returns the node of each demand's replicas.
func Place(nodes []SwarmNode, demands []Demand) ([][]int, error) {
	free := make([]Resources, len(nodes))
	for i, node := range nodes {
		if node.Closed == "" {
			free[i] = node.Free
		}
	}
	if why := cmp.Or(checkEligible(demands), checkPool(free, demands), checkLargest(free, demands)); why != "" {
		return nil, refusal(why, nodes, demands)
	}
	if placed, fits := Pack(free, demands); fits {
		return placed, nil
	}
	return nil, refusal("every replica fits some node, but not all of them together", nodes, demands)
}

func checkEligible(demands []Demand) string {
	for _, d := range demands {
		open := 0
		for node := range d.RuledOut {
			if d.allows(node) {
				open++
			}
		}
		switch all := d.Count + len(d.Beside); {
		case d.RuledOut == nil || d.Count == 0:
		case open == 0:
			return "every node is ruled out for " + d.Name
		case d.MaxPerNode > 0 && d.Count > open*d.MaxPerNode:
			return fmt.Sprintf("%s has %d replicas, of which a node may take %d, and only %d of the nodes may take any", d.Name, all, d.MaxPerNode, open)
		}
	}
	return ""
}

func checkPool(free []Resources, demands []Demand) string {
	var total Resources
	for _, d := range demands {
		for number := range d.Count {
			total = total.Plus(d.least(number))
		}
	}
	if pool := Sum(free); !pool.Covers(total) {
		return fmt.Sprintf("the stack needs %s, and the whole swarm has %s free", total, pool)
	}
	return ""
}

func checkLargest(free []Resources, demands []Demand) string {
	for _, d := range demands {
		fits := d.Count == 0
		for node := 0; node < len(free) && !fits; node++ {
			fits = d.allows(node) && (free[node].Covers(d.Need) || slices.ContainsFunc(d.Stays, func(s Stay) bool { return s.Node == node && free[node].Covers(s.Need) }))
		}
		if !fits {
			return fmt.Sprintf("%s needs %s on one node, and none that may take it has that much free", d.Name, d.Need)
		}
	}
	return ""
}

// A row of the table names this many demands at most.
const mostShown = 6

func refusal(why string, nodes []SwarmNode, demands []Demand) error {
	demands = slices.DeleteFunc(slices.Clone(demands), func(d Demand) bool { return d.Count == 0 })
	slices.SortStableFunc(demands, func(a, b Demand) int { return cmp.Compare(b.Need.Memory, a.Need.Memory) })
	var rows []errs.Finding
	var roomiest Resources
	nameWidth := 0
	for _, node := range nodes {
		nameWidth = max(nameWidth, len(node.Name))
	}
	for i, node := range nodes {
		var cells []string
		for _, d := range demands[:min(len(demands), mostShown)] {
			cells = append(cells, d.on(i, node))
		}
		if node.Closed != "" {
			cells = []string{"ruled out: " + node.Closed}
		} else if node.Free.Memory > roomiest.Memory {
			roomiest = node.Free
		}
		rows = append(rows, errs.Finding{Field: "node " + node.Name, Message: fmt.Sprintf("%*s%-28s  %s", nameWidth-len(node.Name), "", "free "+node.Free.String(), strings.Join(cells, "; "))})
	}
	return errs.From(errs.NoSwarmRoom.Faults("no room in the swarm: "+why, rows), errs.NoSwarmRoom).
		Hint("the largest replica that would fit reserves %s; lower reservations or replicas, or add a node", roomiest)
}

// on says how many of the replicas the node would take if it took nothing else.
func (d *Demand) on(at int, node SwarmNode) string {
	if !d.allows(at) {
		return d.Name + " ruled out: " + d.RuledOut[at]
	}
	fit := int64(cmp.Or(d.MaxPerNode, d.Count))
	if d.Need.CPU > 0 {
		fit = min(fit, node.Free.CPU/d.Need.CPU)
	}
	if d.Need.Memory > 0 {
		fit = min(fit, node.Free.Memory/d.Need.Memory)
	}
	return fmt.Sprintf("%d of %d %s would fit", min(fit, int64(d.Count)), d.Count, d.Name)
}
