package network

import (
	"context"
	"crypto/sha256"
	"fmt"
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

func labelsOf(node Node, scope spec.Scope, role string) docker.Labels {
	labels := node.Labels(scope)
	labels[spec.LabelRole] = role
	return labels
}

// OverlayName is that of the shared network that spans the swarm. Swarm takes 63 characters.
func OverlayName(node Node, scope spec.Scope) string {
	return fmt.Sprintf("shc_%.16s_%.16s_%.8x", scope.Tenant, scope.Environment, sha256.Sum256([]byte(SharedName(node, scope))))
}

// EnsureShared makes the environment's shared network unless it exists. It is internal, because
// joining any other kind breaks the gateway's open connections.
func (s *Service) EnsureShared(ctx context.Context, node Node, scope spec.Scope) error {
	return s.ensureOwn(ctx, node, spec.RoleShared, Request{
		Name: SharedName(node, scope), Internal: true, Scope: scope, Bits: sharedBits,
		pool: func(prefix netip.Prefix) docker.AddressPool {
			handedOut := netip.PrefixFrom(At(prefix, enginePlace), 24)
			return docker.AddressPool{Subnet: prefix.String(), Gateway: At(prefix, 1).String(), IPRange: handedOut.String()}
		},
	})
}

// EnsureOverlay is like EnsureShared, for the swarm that the node manages.
func (s *Service) EnsureOverlay(ctx context.Context, manager Node, scope spec.Scope, avoid func() []netip.Prefix) error {
	return s.ensureOwn(ctx, manager, spec.RoleShared, Request{Name: OverlayName(manager, scope), Driver: docker.Overlay, Internal: true, Scope: scope, Bits: sharedBits, Avoid: avoid})
}

// EnsureForBuild makes a network for one container at a time.
func (s *Service) EnsureForBuild(ctx context.Context, node Node, scope spec.Scope, name string) error {
	return s.ensureOwn(ctx, node, spec.RoleBuild, Request{Name: name, Scope: scope, Bits: 29})
}

// ensureOwn makes a network that is the environment's, and no stack's.
func (s *Service) ensureOwn(ctx context.Context, node Node, role string, req Request) error {
	leave, err := s.sharing.Enter(ctx, node.Describe().Name+" "+req.Name)
	if err != nil {
		return err
	}
	defer leave()
	labels := labelsOf(node, req.Scope, role)
	if _, err := node.Engine().OwnedNetwork(ctx, req.Name, labels); !docker.IsNotFound(err) {
		return err
	}
	req.Owner, req.Labels = labels, labels
	_, err = s.Ensure(ctx, node, req)
	return err
}

// AllShared lists the shared networks of every environment on the node.
func AllShared(ctx context.Context, node Node) ([]docker.Network, error) {
	return node.Engine().Networks(ctx, docker.Labels{spec.LabelInstance: node.Instance(), spec.LabelRole: spec.RoleShared})
}

// Remove removes one of an environment's own networks, which nothing is in, and frees its subnet.
func (s *Service) Remove(ctx context.Context, node Node, scope spec.Scope, role, name string) error {
	found, err := node.Engine().OwnedNetwork(ctx, name, labelsOf(node, scope, role))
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
