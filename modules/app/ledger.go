package app

import (
	"cmp"
	"slices"

	"gorm.io/gorm"

	"shc/modules/ingress"
	"shc/modules/node"
	"shc/modules/placement"
	"shc/modules/platform/errs"
	"shc/modules/quota"
	"shc/modules/spec"
)

// ledger is all that stacks hold on the nodes, on both runtimes.
type ledger struct {
	reserved map[string]placement.Resources
	ports    map[string][]ingress.HeldBy
	// rooms are by the swarm's ids.
	rooms map[string][]quota.Room
}

func readLedger(query *gorm.DB) (l ledger, _ error) {
	var noSums, noPorts error
	l.reserved, noSums = quota.Reserved(query)
	l.ports, noPorts = ingress.Ports(query)
	rooms, err := quota.SwarmRooms(query)
	l.rooms = map[string][]quota.Room{}
	for _, room := range rooms {
		l.rooms[room.SwarmID] = append(l.rooms[room.SwarmID], room)
	}
	return l, cmp.Or(noSums, noPorts, err)
}

func (l ledger) reservedOn(host node.Host) placement.Resources {
	reserved := l.reserved[host.Name]
	for _, room := range l.rooms[host.SwarmID] {
		reserved = reserved.Plus(room.Resources)
	}
	return reserved
}

// portsOn leaves out those of one stack.
func (l ledger) portsOn(host node.Host, except string) (ports []spec.Port) {
	for _, held := range l.ports[host.Name] {
		if held.StackID != except {
			ports = append(ports, held.Port)
		}
	}
	return append(ports, l.swarmPortsOn(host.SwarmID, except)...)
}

func (l ledger) swarmPortsOn(id, except string) (ports []spec.Port) {
	for _, room := range l.rooms[id] {
		if room.StackID != except {
			ports = append(ports, room.Ports...)
		}
	}
	return ports
}

// reserveRoom takes what each copy needs on its node. The caller holds the nodes' lock.
func (s *Service) reserveRoom(tx *gorm.DB, a *admission) error {
	ledger, err := readLedger(tx)
	for _, c := range a.copies {
		if err == nil && !a.OnSwarm() {
			err = s.requireRoom(ledger, a, c)
		}
		if err == nil {
			err = quota.Set(tx, c.held.Plus(c.more()))
		}
	}
	if err == nil && a.OnSwarm() {
		err = s.reserveOnSwarm(tx, ledger, a)
	}
	return err
}

func (s *Service) requireRoom(ledger ledger, a *admission, c copyPlan) error {
	host := s.Nodes.Host(c.node)
	if !c.had && host.State != node.Active && slices.Contains(a.Current.Nodes, c.node) {
		return errs.NoCapacity.Newf("node %s is drained", c.node)
	}
	for _, port := range a.On(c.node).Spec().HeldPorts() {
		if slices.ContainsFunc(ledger.swarmPortsOn(host.SwarmID, a.ID), port.Clashes) {
			return errs.PortTaken.Newf("port %s is taken by another stack", port).Hint("publish another port, or route to the service with --host")
		}
	}
	return placement.CheckRoom(host.Describe(), ledger.reservedOn(host), c.more().Room())
}
