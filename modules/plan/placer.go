package plan

import (
	"cmp"
	"slices"
	"strings"

	"shc/modules/placement"
	"shc/modules/spec"
)

type placer struct {
	Input
	Swarm
	Rollout
	index   map[string]int
	reasons map[string][]string
}

// lower gives the rolling services a method that needs less room, and reports whether there were any.
func (p *placer) lower(to Method) (lowered bool) {
	for i, move := range p.Moves {
		if !move.Rolls() {
			continue
		}
		service, _ := p.After.Service(move.Service)
		cause, _, _ := strings.Cut(move.Cause, "; rolls")
		if lowered, p.Moves[i].Method, p.Moves[i].Cause = true, to, cause+"; rolls, with one extra replica"; to == InPlace {
			p.Moves[i].Interrupts, p.Moves[i].Cause = move.Interrupts || service.Replicas == 1, cause+"; stops first, as the swarm has no room for an extra replica"
			p.Extra, p.OneAtATime, p.OverQuota = placement.Cost{}, false, false
		}
	}
	return lowered
}

// seat is a replica that is to be placed.
type seat struct {
	service string
	replica int
}

// wanted is a demand, with the replicas behind each of its own.
type wanted struct {
	placement.Demand
	seats [][]seat
}

func (p *placer) place() error {
	var all []wanted
	home := wanted{seats: make([][]seat, 1)}
	for _, move := range p.Moves {
		service, _ := p.After.Service(move.Service)
		switch {
		case len(move.Create) == 0:
		case p.Bound[service.Name]:
			home.absorb(p.demandsOf(service, move))
		default:
			all = append(all, p.demandsOf(service, move)...)
		}
	}
	if home.Count > 0 {
		all = append(all, home)
	}
	demands := make([]placement.Demand, len(all))
	for i, w := range all {
		demands[i] = w.Demand
	}
	placed, err := placement.Place(p.Nodes, demands)
	if err == nil {
		p.record(all, placed)
	}
	return err
}

// nodeOf is where a container is, or -1.
func (p *placer) nodeOf(c spec.Container) int {
	at := slices.IndexFunc(p.Seen, func(s Seen) bool { return s.Container == c })
	if at >= 0 {
		if node, known := p.index[p.Seen[at].Node]; known {
			return node
		}
	}
	return -1
}

func (p *placer) demandsOf(service spec.Service, move Move) []wanted {
	if p.reasons[service.Name] == nil {
		p.reasons[service.Name] = p.ruledOut(p.After.Stack, service)
	}
	old, _ := p.Before.Service(service.Name)
	w := wanted{Name: service.Name, Need: placement.ReplicaCost(service).Room(), Count: len(move.Create), RuledOut: p.reasons[service.Name]}
	extra := wanted{w.Demand, [][]seat{{{service.Name, service.Replicas + 1}}}}
	w.MaxPerNode, extra.Name, extra.Count = maxPerNode(service, w.RuledOut), "the extra replica of "+service.Name, 1
	for replica := 1; replica <= service.Replicas; replica++ {
		node := p.nodeOf(p.Before.Layout.Container(service.Name, replica))
		switch {
		case !slices.Contains(move.Create, replica) && node >= 0:
			w.Beside = append(w.Beside, node)
		case !slices.Contains(move.Create, replica):
		case move.Method == Keep || move.Method == StartFirst || old.Replicas == 0:
			w.seats = append(w.seats, []seat{{service.Name, replica}})
		default:
			stay := placement.Stay{Node: node, Need: w.Need.Less(placement.ReplicaCost(old).Room())}
			w.seats, w.Stays = append(w.seats, []seat{{service.Name, replica}}), append(w.Stays, stay)
		}
	}
	if move.Method == StandIn {
		return []wanted{w, extra}
	}
	return []wanted{w}
}

// absorb makes one demand of all that must share a node.
func (w *wanted) absorb(parts []wanted) {
	for _, part := range parts {
		if w.Count == 0 {
			w.Name, w.Count, w.RuledOut, w.Stays = part.Name, 1, make([]string, len(part.RuledOut)), []placement.Stay{{Node: -1}}
		} else {
			w.Name = "the services with volumes, which stay together,"
		}
		for node, reason := range part.RuledOut {
			if w.RuledOut[node] = cmp.Or(w.RuledOut[node], reason); part.MaxPerNode > 0 && part.Count+len(part.Beside) > part.MaxPerNode {
				w.RuledOut[node] = cmp.Or(w.RuledOut[node], "the replicas of "+part.Name+" must be apart, and yet with their volumes")
			}
		}
		stay := &w.Stays[0]
		for number := range part.Count {
			if part.Stays != nil && stay.Node < 0 {
				stay.Node = part.Stays[number].Node
			}
			w.Need, stay.Need, w.seats[0] = w.Need.Plus(part.Need), stay.Need.Plus(part.NeedOn(number, stay.Node)), append(w.seats[0], part.seats[number]...)
		}
	}
}

func (p *placer) record(all []wanted, placed [][]int) {
	p.Takes, p.HomeNode = map[string]placement.Resources{}, p.Home
	nodes := map[seat]string{}
	for i, w := range all {
		for number, node := range placed[i] {
			id := p.Swarm.Nodes[node].ID
			p.Takes[id] = p.Takes[id].Plus(w.NeedOn(number, node))
			for _, s := range w.seats[number] {
				if nodes[s] = id; p.Bound[s.service] {
					p.HomeNode = id
				}
			}
		}
	}
	for _, move := range p.Moves {
		if service, _ := p.After.Service(move.Service); service.Replicas > 0 {
			p.Layout.Services[service.Name] = p.placementOf(service, move, nodes)
		}
	}
}

func (p *placer) placementOf(service spec.Service, move Move, chosen map[seat]string) spec.Placement {
	before, made := p.Before.Layout.Services[service.Name], spec.Placement{Generation: p.Layout.Services[service.Name].Generation}
	for replica := 1; replica <= service.Replicas || chosen[seat{service.Name, replica}] != ""; replica++ {
		id := chosen[seat{service.Name, replica}]
		if node := p.nodeOf(p.Before.Layout.Container(service.Name, replica)); id == "" && node >= 0 {
			id = p.Swarm.Nodes[node].ID
		} else if id == "" {
			id = before.Nodes[replica-1]
		}
		made.Nodes = append(made.Nodes, id)
	}
	if made.Roaming = before.Roaming; len(move.Create) > 0 {
		made.Roaming = p.roamingOf(service)
	}
	if len(p.Writes[service.Name]) > 0 && len(service.Ports) == 0 {
		made.Latches = p.latchesFor(made.Nodes, before.Latches)
	}
	return made
}

// latchesFor keeps a replica's latch where it can, so that Swarm itself holds a successor back.
func (p *placer) latchesFor(nodes []string, before []uint16) (latches []uint16) {
	for i, id := range nodes {
		var others []spec.Port
		if node, known := p.index[id]; known {
			others = p.Swarm.Nodes[node].Ports
		}
		taken := func(latch uint16) bool {
			return slices.ContainsFunc(slices.Concat(others, p.After.HeldPorts()), spec.Port{Host: latch, Protocol: "udp"}.Clashes)
		}
		if i < len(before) && !taken(before[i]) {
			latches = append(latches, before[i])
			continue
		}
		latch := uint16(spec.FirstLatch)
		for taken(latch) || slices.Contains(latches, latch) || hasLatch(p.Before.Layout, latch) || hasLatch(p.Layout, latch) {
			latch++
		}
		latches = append(latches, latch)
	}
	return latches
}

func hasLatch(layout spec.Layout, latch uint16) bool {
	for _, placed := range layout.Services {
		if slices.Contains(placed.Latches, latch) {
			return true
		}
	}
	return false
}

func (p *placer) roamingOf(service spec.Service) spec.Roaming {
	roaming := spec.Roaming{
		Agent: p.NeedsAgent[service.Name] != "", Fenced: p.Fence, MaxPerNode: maxPerNode(service, p.reasons[service.Name]),
		// Swarm's constraints cannot say "one of these nodes", nor "a label of the engine or of the node".
		Pinned: p.Bound[service.Name] || len(service.Ports) > 0 || service.Spread.Global || len(p.Only) > 0 || len(p.After.Platform.Features) > 0,
	}
	if platform := p.platformFor(p.After.Platform, service); len(platform.Arch) == 1 {
		roaming.Arch = placement.KernelArchitecture(platform.Arch[0])
	}
	return roaming
}
