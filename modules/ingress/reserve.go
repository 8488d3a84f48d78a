package ingress

import (
	"context"
	"fmt"

	"gorm.io/gorm"

	"shc/modules/network"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

type hostRow struct {
	Name string `gorm:"primaryKey"`
	spec.Scope
	StackID string
	Node    string
	Routes  []wire.Route `gorm:"serializer:json"`
}

func (hostRow) TableName() string { return "hosts" }

type portRow struct {
	Node     string
	Protocol string
	Number   uint16
	Address  string // empty for every address
	spec.Scope
	StackID string
}

func (portRow) TableName() string { return "ports" }

func ofStack(tx *gorm.DB, row stack.Stack) *gorm.DB {
	return db.Within(tx, row.Tenant, row.Environment).Where("stack_id = ?", row.ID)
}

// Reserve takes the stack's host names, ports and shared addresses, or refuses. The caller holds the node's lock.
func Reserve(tx *gorm.DB, installed *stack.Installed) error {
	if err := reserveHosts(tx, installed); err != nil {
		return err
	}
	if err := reservePorts(tx, installed); err != nil {
		return err
	}
	return network.ReserveAddresses(tx, installed.Node, installed.Scope, installed.ID, installed.Spec())
}

func reserveHosts(tx *gorm.DB, installed *stack.Installed) error {
	for _, name := range installed.Spec().Hosts() {
		var held []hostRow
		if err := tx.Where("name = ?", name).Find(&held).Error; err != nil {
			return err
		}
		if len(held) > 0 {
			return taken(tx, installed, held[0].StackID, errs.HostTaken, "host "+name, "choose another --host")
		}
		row := hostRow{Name: name, Scope: installed.Scope, StackID: installed.ID, Node: installed.Node, Routes: []wire.Route{}}
		if err := tx.Create(&row).Error; err != nil {
			return err
		}
	}
	return nil
}

func heldPorts(stack *spec.Stack) []spec.Port {
	var ports []spec.Port
	for _, service := range stack.Services {
		ports = append(ports, service.HeldPorts()...)
	}
	return ports
}

func reservePorts(tx *gorm.DB, installed *stack.Installed) error {
	wanted := heldPorts(installed.Spec())
	if len(wanted) == 0 {
		return nil
	}
	var held, rows []portRow
	if err := tx.Where("node = ?", installed.Node).Find(&held).Error; err != nil {
		return err
	}
	byNumber := map[uint16][]portRow{}
	for _, row := range held {
		byNumber[row.Number] = append(byNumber[row.Number], row)
	}
	for _, port := range wanted {
		row := portRow{installed.Node, port.Protocol, port.Host, port.HostIP, installed.Scope, installed.ID}
		for _, other := range byNumber[row.Number] {
			if port.Clashes(spec.Port{HostIP: other.Address, Host: other.Number, Protocol: other.Protocol}) {
				return taken(tx, installed, other.StackID, errs.PortTaken, "port "+port.String(), "publish another port, or route to the service with --host")
			}
		}
		rows = append(rows, row)
	}
	return tx.Create(rows).Error
}

// taken names the holder only inside the caller's own environment.
func taken(tx *gorm.DB, wanting *stack.Installed, holderID string, code errs.Code, what, hint string) error {
	name, err := stack.NameOf(tx, wanting.Scope, holderID)
	if err != nil {
		return err
	}
	holder := "another stack"
	if name != "" {
		holder = fmt.Sprintf("stack %q", name)
	}
	return code.Newf("%s is taken by %s", what, holder).Hint("%s", hint)
}

func (s *Service) releaseHosts(ctx context.Context, installed *stack.Installed) error {
	err := s.db.Write(ctx, func(tx *gorm.DB) error { return ofStack(tx, installed.Stack).Delete(&hostRow{}).Error })
	if err != nil {
		return err
	}
	return s.Sync(ctx, installed.Node)
}

func (s *Service) releasePorts(ctx context.Context, installed *stack.Installed) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error { return ofStack(tx, installed.Stack).Delete(&portRow{}).Error })
}
