package network

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// A place goes with its stack's row. Each generation has its own, so that an address means one container to the gateway.
type place struct {
	Node string
	spec.Scope
	Place   int
	StackID string
	spec.Container
	// Revision took the place.
	Revision int
}

// Holder is a revision of a stack on its node.
type Holder struct {
	spec.Scope
	Node, StackID string
	Revision      int
}

// ReservePlaces gives each of the containers that has none a place in the shared network. The caller holds the nodes' lock.
func ReservePlaces(tx *gorm.DB, h Holder, containers []spec.Container) error {
	var held, rows []place
	if err := db.Within(tx, h.Tenant, h.Environment).Where("node = ?", h.Node).Find(&held).Error; err != nil {
		return err
	}
	var taken [enginePlace + 1]bool
	placed := map[spec.Container]bool{}
	for _, row := range held {
		taken[row.Place], placed[row.Container] = true, placed[row.Container] || row.StackID == h.StackID
	}
	next := firstPlace
	for _, c := range slices.DeleteFunc(slices.Clone(containers), func(c spec.Container) bool { return placed[c] }) {
		for taken[next] {
			next++
		}
		if next == enginePlace {
			return errs.NoSubnet.Newf("%s has room for %d routed replicas on node %s, and %d are in use", h.Path(), enginePlace-firstPlace, h.Node, len(held))
		}
		taken[next], rows = true, append(rows, place{h.Node, h.Scope, next, h.StackID, c, h.Revision})
	}
	if len(rows) == 0 {
		return nil
	}
	return tx.Create(rows).Error
}

// ReleasePlaces frees the chosen places of a stack. chosen is given the revision that took each.
func ReleasePlaces(tx *gorm.DB, scope spec.Scope, stackID string, chosen func(node string, c spec.Container, revision int) bool) error {
	var held []place
	err := db.Within(tx, scope.Tenant, scope.Environment).Where("stack_id = ?", stackID).Find(&held).Error
	byNode := map[string][]int{}
	for _, row := range held {
		if chosen(row.Node, row.Container, row.Revision) {
			byNode[row.Node] = append(byNode[row.Node], row.Place)
		}
	}
	for node, places := range byNode {
		err = cmp.Or(err, Holder{Scope: scope, Node: node, StackID: stackID}.rows(tx).Where("place IN ?", places).Delete(&place{}).Error)
	}
	return err
}

// Addresses returns the shared addresses of a stack's containers. There are none before the network has been made.
func (s *Service) Addresses(ctx context.Context, node Node, scope spec.Scope, stackID string) (map[spec.Container]netip.Addr, error) {
	prefix, found, err := s.allocated(ctx, node, Request{Name: SharedName(node, scope), Scope: scope})
	if err != nil || !found {
		return nil, err
	}
	var held []place
	err = Holder{Scope: scope, Node: node.Describe().Name, StackID: stackID}.rows(s.db.Read(ctx)).Find(&held).Error
	addresses := map[spec.Container]netip.Addr{}
	for _, row := range held {
		addresses[row.Container] = At(prefix, row.Place)
	}
	return addresses, err
}
