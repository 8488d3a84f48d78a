package ingress

import (
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/db"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

type hostRow struct {
	Name string `gorm:"primaryKey"`
	spec.Scope
	StackID string
	Node    string       `gorm:"primaryKey"`
	Routes  []wire.Route `gorm:"serializer:json"`
	// Revision took the name.
	Revision int
}

func (hostRow) TableName() string { return "hosts" }

type portRow struct {
	Node     string
	Protocol string
	Number   uint16
	Address  string // empty for every address
	spec.Scope
	StackID  string
	Revision int
}

func (r portRow) port() spec.Port {
	return spec.Port{HostIP: r.Address, Host: r.Number, Protocol: r.Protocol}
}

func (r portRow) is(port spec.Port) bool {
	return r.Address == port.HostIP && r.Number == port.Host && r.Protocol == port.Protocol
}

func (portRow) TableName() string { return "ports" }

func ofStack(tx *gorm.DB, row stack.Stack) *gorm.DB {
	return db.Within(tx, row.Tenant, row.Environment).Where("stack_id = ?", row.ID)
}

// Reserve takes whichever of the revision's host names, ports and shared addresses the stack does not
// hold yet, or refuses. The caller holds the nodes' lock, without which two stacks could take one name on two nodes.
func Reserve(tx *gorm.DB, installed *stack.Installed) error {
	if err := requireUntaken(tx, installed); err != nil {
		return err
	}
	for _, name := range installed.Gateways() {
		if err := reserveOn(tx, installed.On(name)); err != nil {
			return err
		}
	}
	return nil
}

// A Swarm stack's ports are in its room, and Swarm chooses its addresses.
func reserveOn(tx *gorm.DB, installed *stack.Installed) error {
	if err := reserveHosts(tx, installed); err != nil || installed.OnSwarm() {
		return err
	}
	if err := reservePorts(tx, installed); err != nil {
		return err
	}
	var routed []spec.Container
	for _, name := range installed.Spec().Order() {
		for replica := range installed.Current.Layout.Services[name].Seats { // a stand-in has seats too
			if installed.Spec().JoinsShared(name) {
				routed = append(routed, installed.Current.Layout.Container(name, replica+1))
			}
		}
	}
	return network.ReservePlaces(tx, network.Holder{Scope: installed.Scope, Node: installed.Node, StackID: installed.ID, Revision: installed.Revision}, routed)
}

func reserveHosts(tx *gorm.DB, installed *stack.Installed) error {
	var held []string
	err := ofStack(tx, installed.Stack).Model(&hostRow{}).Where("node = ?", installed.Node).Pluck("name", &held).Error
	for _, name := range installed.Spec().Hosts() {
		if err == nil && !slices.Contains(held, name) {
			err = tx.Create(&hostRow{Name: name, Scope: installed.Scope, StackID: installed.ID, Node: installed.Node, Routes: []wire.Route{}, Revision: installed.Revision}).Error
		}
	}
	return err
}

func reservePorts(tx *gorm.DB, installed *stack.Installed) error {
	wanted := installed.Spec().HeldPorts()
	if len(wanted) == 0 {
		return nil
	}
	var held, rows []portRow
	if err := ofStack(tx, installed.Stack).Where("node = ?", installed.Node).Find(&held).Error; err != nil {
		return err
	}
	for _, port := range wanted {
		if !slices.ContainsFunc(held, func(row portRow) bool { return row.is(port) }) {
			rows = append(rows, portRow{installed.Node, port.Protocol, port.Host, port.HostIP, installed.Scope, installed.ID, installed.Revision})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return tx.Create(rows).Error
}

// HeldBy is a port, and the stack that has it.
type HeldBy struct {
	spec.Port
	StackID string
}

// Ports returns those that plain containers hold, by node.
func Ports(query *gorm.DB) (map[string][]HeldBy, error) {
	var rows []portRow
	err := query.Find(&rows).Error
	ports := map[string][]HeldBy{}
	for _, row := range rows {
		ports[row.Node] = append(ports[row.Node], HeldBy{row.port(), row.StackID})
	}
	return ports, err
}

// HeldPort returns the name of the stack that has reserved a TCP port of the node, if any has.
func HeldPort(query *gorm.DB, node string, number uint16) (stackName string, _ error) {
	var held []portRow
	if err := query.Where("node = ? AND protocol = 'tcp' AND number = ?", node, number).Find(&held).Error; err != nil || len(held) == 0 {
		return "", err
	}
	name, err := stack.NameOf(query, held[0].Scope, held[0].StackID)
	return held[0].Path() + "/" + name, err
}

func (s *Service) releaseHosts(ctx context.Context, installed *stack.Installed) error {
	return s.releasing(ctx, installed, func(tx *gorm.DB) error { return ofStack(tx, installed.Stack).Delete(&hostRow{}).Error })
}

func (s *Service) releasePorts(ctx context.Context, installed *stack.Installed) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error { return ofStack(tx, installed.Stack).Delete(&portRow{}).Error })
}

// releaseClaims gives up what an upgrade's revision took.
func (s *Service) releaseClaims(ctx context.Context, installed *stack.Installed) error {
	return s.releasing(ctx, installed, func(tx *gorm.DB) error {
		own := func() *gorm.DB { return ofStack(tx, installed.Stack).Where("revision = ?", installed.Revision) }
		return cmp.Or(own().Delete(&hostRow{}).Error, own().Delete(&portRow{}).Error,
			network.ReleasePlaces(tx, installed.Scope, installed.ID, func(_ string, _ spec.Container, revision int) bool { return revision == installed.Revision }))
	})
}

func (s *Service) releaseUnused(ctx context.Context, installed *stack.Installed) error {
	return s.releasing(ctx, installed, func(tx *gorm.DB) error {
		err := cmp.Or(node.Lock(tx),
			ofStack(tx, installed.Stack).Where("name NOT IN ? OR node NOT IN ?", append(installed.Spec().Hosts(), ""), installed.Gateways()).Delete(&hostRow{}).Error,
			ofStack(tx, installed.Stack).Delete(&portRow{}).Error,
			network.ReleasePlaces(tx, installed.Scope, installed.ID, func(node string, c spec.Container, _ int) bool {
				there := installed.Current.On(node)
				return !there.Layout.Has(there.Spec, c)
			}))
		for _, name := range installed.Current.Nodes {
			if err == nil && !installed.OnSwarm() {
				err = reservePorts(tx, installed.On(name))
			}
		}
		return err
	})
}

// releasing tells the gateways that answer. Any other gets its whole table when it is back.
func (s *Service) releasing(ctx context.Context, installed *stack.Installed, release func(*gorm.DB) error) error {
	var nodes []string
	err := s.db.Write(ctx, func(tx *gorm.DB) error {
		return cmp.Or(ofStack(tx, installed.Stack).Model(&hostRow{}).Distinct().Pluck("node", &nodes).Error, release(tx))
	})
	if mayBeRouted(installed) { // an earlier try may have deleted the rows
		nodes = append(nodes, installed.Gateways()...)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(nodes))) {
		if err == nil && s.nodes.Host(name).Present {
			err = s.Sync(ctx, name)
		}
	}
	return err
}
