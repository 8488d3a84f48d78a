package network

import (
	"context"
	"fmt"
	"net/netip"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// A shared network is a /22. Routed replicas have fixed places in it, so that the gateway's routes
// hold across restarts; the engine hands out only its last quarter.
const (
	sharedBits  = 22
	firstPlace  = 2
	enginePlace = 768
)

// SharedName is the engine's name for an environment's shared network. Names hold no underscore.
func SharedName(node Node, scope spec.Scope) string {
	return "shc_" + scope.Tenant + "_" + scope.Environment + "_" + node.Instance()
}

func sharedLabels(node Node, scope spec.Scope) docker.Labels {
	labels := node.Labels(scope)
	labels[spec.LabelRole] = spec.RoleShared
	return labels
}

// EnsureShared makes the environment's shared network unless it exists. It is internal, because
// joining any other kind breaks the gateway's open connections.
func (s *Service) EnsureShared(ctx context.Context, node Node, scope spec.Scope) (created bool, err error) {
	s.sharing.Lock()
	defer s.sharing.Unlock()
	name, labels := SharedName(node, scope), sharedLabels(node, scope)
	if _, err := node.Engine().OwnedNetwork(ctx, name, labels); !docker.IsNotFound(err) {
		return false, err
	}
	return s.Ensure(ctx, node, Request{
		NetworkRequest: docker.NetworkRequest{Name: name, Owner: labels, Labels: labels, Internal: true},
		Scope:          scope, Bits: sharedBits,
		pool: func(prefix netip.Prefix) docker.AddressPool {
			handedOut := netip.PrefixFrom(at(prefix, enginePlace), 24)
			return docker.AddressPool{Subnet: prefix.String(), Gateway: at(prefix, 1).String(), IPRange: handedOut.String()}
		},
	})
}

func at(prefix netip.Prefix, place uint64) netip.Addr {
	return toAddress(toNumber(prefix.Addr()) + place)
}

// An address goes with its stack's row.
type address struct {
	Node string
	spec.Scope
	Place   uint64
	StackID string
	Service string
	Replica int
}

// ReserveAddresses gives each replica that the gateway must reach a place in the shared network.
// The caller holds the node's lock.
func ReserveAddresses(tx *gorm.DB, node string, scope spec.Scope, stackID string, stack *spec.Stack) error {
	var places []uint64
	if err := db.Within(tx, scope.Tenant, scope.Environment).Model(&address{}).Where("node = ?", node).Pluck("place", &places).Error; err != nil {
		return err
	}
	var taken [enginePlace + 1]bool
	for _, place := range places {
		taken[place] = true
	}
	var rows []address
	place := uint64(firstPlace)
	for _, service := range stack.Services {
		for replica := 1; replica <= service.Replicas && stack.JoinsShared(service.Name); replica++ {
			for taken[place] {
				place++
			}
			if place == enginePlace {
				return errs.NoSubnet.Newf("%s has room for %d routed replicas on node %s, and %d are in use",
					scope.Path(), enginePlace-firstPlace, node, len(places))
			}
			taken[place], rows = true, append(rows, address{node, scope, place, stackID, service.Name, replica})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return tx.Create(rows).Error
}

// Addresses returns the shared addresses of a service's replicas, in order.
func (s *Service) Addresses(ctx context.Context, node Node, scope spec.Scope, stackID, service string) ([]netip.Addr, error) {
	shared := Request{NetworkRequest: docker.NetworkRequest{Name: SharedName(node, scope)}, Scope: scope}
	prefix, found, err := s.allocated(ctx, node, shared)
	if err != nil {
		return nil, err
	} else if !found {
		return nil, fmt.Errorf("%s has no shared network yet", scope.Path())
	}
	var places []uint64
	err = db.Within(s.db.Read(ctx), scope.Tenant, scope.Environment).Model(&address{}).
		Where("stack_id = ? AND service = ?", stackID, service).Order("replica").Pluck("place", &places).Error
	addresses := make([]netip.Addr, len(places))
	for i, place := range places {
		addresses[i] = at(prefix, place)
	}
	return addresses, err
}

// AllShared lists the shared networks of every environment on the node.
func AllShared(ctx context.Context, node Node) ([]docker.Network, error) {
	return node.Engine().Networks(ctx, docker.Labels{spec.LabelInstance: node.Instance(), spec.LabelRole: spec.RoleShared})
}

// RemoveShared removes an environment's shared network, which nothing is in, and frees its subnet.
func (s *Service) RemoveShared(ctx context.Context, node Node, scope spec.Scope) error {
	name := SharedName(node, scope)
	found, err := node.Engine().OwnedNetwork(ctx, name, sharedLabels(node, scope))
	if err == nil {
		err = node.Engine().RemoveNetwork(ctx, found.ID)
	}
	if err != nil && !docker.IsNotFound(err) {
		return err
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		return db.Within(tx, scope.Tenant, scope.Environment).Where("node = ? AND network = ?", node.Describe().Name, name).Delete(&subnet{}).Error
	})
}
