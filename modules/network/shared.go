package network

import (
	"context"
	"net/netip"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/docker"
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
			handedOut := netip.PrefixFrom(At(prefix, enginePlace), 24)
			return docker.AddressPool{Subnet: prefix.String(), Gateway: At(prefix, 1).String(), IPRange: handedOut.String()}
		},
	})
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
