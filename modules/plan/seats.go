package plan

import (
	"slices"

	"shc/modules/spec"
)

// The first two addresses are the network's own and its gateway's.
const firstSeat = 2

// bitsFor is the length of a subnet with seats for twice the network's containers and some more, for upgrades.
// It is 0 where the compose file chooses the addresses.
func bitsFor(stack *spec.Stack, network spec.Network) int {
	if len(network.Pools) > 0 || network.Driver != "" {
		return 0
	}
	seats, bits := 8, 26
	for _, service := range stack.Services {
		if service.Joins(network.Name) {
			seats += 2 * service.Replicas
		}
	}
	for 1<<(32-bits) < seats {
		bits--
	}
	return bits
}

// planNetworks keeps each network that it can. full has those that have run out of seats.
func (p *planner) planNetworks(full map[string]bool) {
	p.Layout.Networks, p.NewNetworks = map[string]spec.Subnet{}, map[string]string{}
	fenced := func(s Side) bool { return !slices.Contains(s.Grants, spec.HostAccess) }
	for _, network := range p.After.Networks {
		at := slices.IndexFunc(p.Before.Networks, func(n spec.Network) bool { return n.Name == network.Name })
		subnet, cause := spec.Subnet{Generation: p.Generation, Bits: bitsFor(p.After.Stack, network)}, ""
		switch {
		case at < 0 || slices.Contains(p.Lost, network.Name):
			cause = "private to the stack"
		case !Same(p.Before.Networks[at], network):
			cause = "its settings change"
		case fenced(p.Before) != fenced(p.After):
			cause = "the grant " + string(spec.HostAccess) + " changes"
		case full[network.Name]:
			cause = "it has too few addresses"
		default:
			if subnet = p.Before.Layout.Networks[network.Name]; subnet.Bits == 0 { // 0.2.0 stored no layout
				subnet.Bits = bitsFor(p.Before.Stack, network)
			}
		}
		if p.Layout.Networks[network.Name] = subnet; cause != "" {
			p.NewNetworks[network.Name] = cause
		}
	}
}

// seating hands out the seats that no container has.
type seating struct {
	layout spec.Layout
	taken  map[spec.NetworkKey]map[int]bool
	// full is a network that had none left.
	full string
}

func (s *seating) take(network spec.NetworkKey, seat int) {
	if s.taken[network] == nil {
		s.taken[network] = map[int]bool{}
	}
	s.taken[network][seat] = true
}

// seat gives a replica the seats of the container that it is or follows, and free ones where that has none.
func (s *seating) seat(service spec.Service, like Seen) spec.Seats {
	seats := spec.Seats{}
	for _, attachment := range service.Networks {
		key, bits := s.layout.Network(attachment.Network), s.layout.Networks[attachment.Network].Bits
		if bits == 0 || attachment.IPv4 != "" {
			continue
		}
		seat := like.Seats[key]
		if seat == 0 {
			seat = firstSeat
			for s.taken[key][seat] {
				seat++
			}
			if s.take(key, seat); seat >= 1<<(32-bits)-1 {
				s.full = key.Name
			}
		}
		seats[key.Name] = seat
	}
	return seats
}

// seatAll completes the layout, or returns a network that is too small for it.
func (p *planner) seatAll() (full string) {
	s := &seating{layout: p.Layout, taken: map[spec.NetworkKey]map[int]bool{}}
	for _, seen := range p.Seen {
		for network, seat := range seen.Seats {
			s.take(network, seat)
		}
	}
	p.Layout.Services = map[string]spec.Placement{}
	starts := slices.ContainsFunc(p.Moves, func(m Move) bool { return len(m.Create)+len(m.Start) > 0 })
	for i, move := range p.Moves {
		service, _ := p.After.Service(move.Service)
		if service.Replicas == 0 {
			continue
		}
		placement, replicas := spec.Placement{Generation: p.Generation}, service.Replicas
		if move.Method == Keep {
			placement.Generation = p.Before.Layout.Services[move.Service].Generation
		}
		if move.Method == StandIn {
			replicas++
		}
		for replica := 1; replica <= replicas; replica++ {
			like := p.predecessor(move, replica, service.Replicas)
			placement.Seats = append(placement.Seats, s.seat(service, like))
			if move.Method == Keep && like.Adrift && starts { // at its next start, it could take a new container's seat
				p.Moves[i].Anchor, p.Moves[i].Interrupts = append(p.Moves[i].Anchor, replica), like.Running
				p.Moves[i].Cause = move.Cause + "; reconnects once, to fix its address"
			}
		}
		p.Layout.Services[move.Service] = placement
	}
	return s.full
}

// predecessor returns the container whose seats a replica has or takes.
func (p *planner) predecessor(move Move, replica, replicas int) Seen {
	good, _ := p.find(p.Before.Layout.Container(move.Service, replica))
	switch {
	case move.Method == Keep:
		return good
	case move.Method == StartFirst || replica > replicas:
		return Seen{}
	}
	if at := slices.IndexFunc(p.seen[move.Service], func(s Seen) bool { return s.Replica == replica && s.Running }); at >= 0 && !good.Running {
		return p.seen[move.Service][at]
	}
	return good
}
