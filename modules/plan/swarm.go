package plan

import (
	"cmp"
	"slices"
	"strings"

	"shc/modules/placement"
	"shc/modules/spec"
)

// Swarm is a swarm as one stack finds it.
type Swarm struct {
	Nodes []placement.SwarmNode
	// Home is the id of the node that has the stack's volumes, or empty while any will do.
	Home string
	// Bound has the services that mount those, or the node's own folders.
	Bound map[string]bool
	// NeedsAgent says, for each service that does, what for.
	NeedsAgent map[string]string
	// Fence keeps the stack on nodes with a firewall.
	Fence bool
	// Only lists the nodes that the stack may use, by name. It is empty for all.
	Only []string
	// Platform is the one that the stack's images are known to run on, where the app names none.
	Platform spec.Platform
}

// platformFor is the service's own, else the app's, else the swarm's usual one.
func (s Swarm) platformFor(app spec.Platform, service spec.Service) spec.Platform {
	app.OS = cmp.Or(app.OS, s.Platform.OS)
	if _, arch, named := strings.Cut(strings.ToLower(service.Platform), "/"); named {
		arch, _, _ = strings.Cut(arch, "/")
		app.Arch = []string{placement.Architecture(arch)}
	} else if len(app.Arch) == 0 {
		app.Arch = s.Platform.Arch
	}
	return app
}

// ruledOut says for each node why the service cannot run there.
func (s Swarm) ruledOut(st *spec.Stack, service spec.Service) []string {
	reasons, platform := make([]string, len(s.Nodes)), s.platformFor(st.Platform, service)
	for i := range s.Nodes {
		node := &s.Nodes[i]
		unmet := slices.IndexFunc(service.Spread.Constraints, func(c spec.Constraint) bool { return !node.Meets(c) })
		taken := slices.IndexFunc(service.Ports, func(p spec.Port) bool { return slices.ContainsFunc(node.Ports, p.Clashes) })
		switch lacks := placement.Lacks(node.Node, platform); {
		case node.Closed != "":
			reasons[i] = node.Closed
		case len(s.Only) > 0 && !slices.Contains(s.Only, node.Name):
			reasons[i] = "it is not among --node"
		case s.Bound[service.Name] && s.Home != "" && node.ID != s.Home:
			reasons[i] = "the stack's data is on another node"
		case lacks != "":
			reasons[i] = "it lacks " + lacks
		case unmet >= 0:
			reasons[i] = "it fails " + service.Spread.Constraints[unmet].String()
		case s.Fence && !node.Fenced:
			reasons[i] = "it has no agent with a firewall, which a member's stack needs"
		case s.NeedsAgent[service.Name] != "" && !node.Agent:
			reasons[i] = "it has no agent, which is needed for " + s.NeedsAgent[service.Name]
		case taken >= 0:
			reasons[i] = "its port " + service.Ports[taken].String() + " is taken"
		}
	}
	return reasons
}

func countOpen(ruledOut []string) (open int) {
	for _, reason := range ruledOut {
		if reason == "" {
			open++
		}
	}
	return open
}

// Scale gives global services their replicas, and with ha has each stateless service run on several nodes.
func (s Swarm) Scale(st *spec.Stack, ha bool) {
	for i, service := range st.Services {
		switch {
		case service.Replicas == 0:
		case service.Spread.Global:
			service.Replicas = max(1, countOpen(s.ruledOut(st, service)))
		case !ha || st.MustComplete(service.Name) || !s.Bound[service.Name] && len(st.SocketsOf(service.Name)) > 0: // a consumer's login is in one replica
		case s.Bound[service.Name]:
			if note := (spec.Note{Field: "services." + service.Name, Message: "stays with its volumes, so --ha does not spread it"}); !slices.Contains(st.Notes, note) {
				st.Notes = append(st.Notes, note)
			}
		default:
			service.Replicas, service.Spread.Apart = max(2, service.Replicas), true
		}
		st.Services[i] = service
	}
}

// Displace marks the replicas that cannot stay where they are. Those with the stack's data stay for as long as that does.
func (s Swarm) Displace(seen []Seen) {
	for i, replica := range seen {
		at := slices.IndexFunc(s.Nodes, func(n placement.SwarmNode) bool { return n.ID == replica.Node })
		switch {
		case replica.Node == "" || s.Bound[replica.Service] && replica.Node == s.Home:
		case at < 0:
			seen[i].Displaced = "its node has left the swarm"
		case s.Nodes[at].Closed != "":
			seen[i].Displaced = "it leaves node " + s.Nodes[at].Name + ", as " + s.Nodes[at].Closed
		case len(s.Only) > 0 && !slices.Contains(s.Only, s.Nodes[at].Name):
			seen[i].Displaced = "node " + s.Nodes[at].Name + " is not among --node"
		case s.Bound[replica.Service]:
			seen[i].Displaced = "it goes with the stack's volumes"
		}
	}
}

func maxPerNode(service spec.Service, ruledOut []string) int {
	most := service.Spread.MaxPerNode
	if service.Spread.Global || len(service.Ports) > 0 {
		return 1
	} else if nodes := max(2, countOpen(ruledOut)); service.Spread.Apart {
		even := (service.Replicas + nodes - 1) / nodes
		return min(cmp.Or(most, even), even)
	}
	return most
}

// OnSwarm is Plan, with a node for each new replica. Where the new replicas do not fit beside the old, it tries
// them in the old ones' room with one extra replica, and then with none.
func OnSwarm(in Input, swarm Swarm) (Rollout, error) {
	in.onSwarm, in.Room.Node = true, placement.Cost{CPU: placement.MostBytes, Memory: placement.MostBytes}
	p := &placer{Input: in, Swarm: swarm, Rollout: Plan(in), index: map[string]int{}, reasons: map[string][]string{}}
	for i, node := range swarm.Nodes {
		p.index[node.ID] = i
	}
	err := p.place()
	for _, next := range []Method{StandIn, InPlace} {
		if err != nil && p.lower(next) {
			err = p.place()
		}
	}
	return p.Rollout, err
}
