package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gorm.io/gorm"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/tenant"
	"shc/modules/wire"
)

// SetNetwork gives a virtual network all of its segments. With a nil request it removes the network.
func (s *Service) SetNetwork(ctx context.Context, caller Caller, name string, req *wire.NetworkRequest) error {
	leave, err := s.removing.Enter(ctx, caller.Path()+" network "+name)
	if err != nil {
		return err
	}
	defer leave()
	ctx = context.WithoutCancel(ctx)
	var old, next network.Virtual
	err = s.DB.Write(ctx, func(tx *gorm.DB) (err error) {
		if err = tenant.Lock(tx, caller.Scope); err == nil {
			old, err = network.FindVirtual(tx, caller.Scope, name)
		}
		if err == nil {
			next, err = changeNetwork(tx, caller, old, req)
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.removeSegments(ctx, caller.Scope, slices.DeleteFunc(old.All(), func(gone network.Segment) bool {
		return slices.ContainsFunc(next.All(), func(kept network.Segment) bool { return kept.Path == gone.Path && kept.Swarm == gone.Swarm })
	}))
}

func changeNetwork(tx *gorm.DB, caller Caller, old network.Virtual, req *wire.NetworkRequest) (next network.Virtual, _ error) {
	users, err := stack.SegmentUsers(tx, caller.Scope)
	if err == nil {
		next, err = old.With(cmp.Or(req, &wire.NetworkRequest{}).Segments, users)
	}
	switch {
	case err != nil:
		return next, err
	case req == nil && old.Revision == 0:
		return next, NoNetwork(caller.Scope, old.Name)
	case req == nil:
		return next, cmp.Or(old.Delete(tx), caller.Record(tx, errs.NetworkRemoved, old.Name))
	case req.ExpectedRevision != nil && *req.ExpectedRevision != old.Revision:
		return next, errs.OtherRevision.Newf("network %s has revision %d, and %d was expected", old.Name, old.Revision, *req.ExpectedRevision).Hint("try again")
	case old.Revision > 0 && plan.Same(old.Segments, next.Segments):
		return next, nil
	}
	var grants []string
	for _, segment := range next.All() {
		grants = append(grants, segment.Path+": "+strings.Join(segment.Stacks, " "))
	}
	err = next.Save(tx)
	return next, cmp.Or(err, caller.Record(tx, errs.NetworkSet, old.Name, grants...))
}

// NoNetwork is the error for a virtual network that does not exist.
func NoNetwork(scope spec.Scope, name string) error {
	return errs.NotFound.Newf("there is no virtual network %.60q in %s", name, scope.Path()).Hint("list them with: shc network list")
}

// removeSegments takes the server's own node last, since the swarm keeps an overlay while any node uses it. A silent node keeps an empty network.
func (s *Service) removeSegments(ctx context.Context, scope spec.Scope, segments []network.Segment) error {
	for _, host := range slices.Backward(s.Nodes.Present()) {
		for _, segment := range segments {
			if segment.Swarm && host.Name != node.LocalName {
				continue
			} else if err := s.Networks.Remove(ctx, host, scope, spec.RoleSegment, segment.EngineName(host, scope)); err != nil {
				return err
			}
		}
	}
	return nil
}

// reachSegments refuses a revision on those nodes unless it may join its segments, and would meet the others there.
func (s *Service) reachSegments(query *gorm.DB, row stack.Stack, st *spec.Stack, nodes []string) error {
	segments, err := network.Granted(query, row.Scope, row.Name, st.Segments())
	if err != nil || len(segments) == 0 {
		return err
	}
	others, err := stack.OnSegments(query, row.Scope)
	for _, segment := range segments {
		apart := slices.IndexFunc(others, func(other stack.Joined) bool {
			return other.Name != row.Name && slices.Contains(other.Summary.Segments, segment.Path) && !slices.Equal(other.Summary.Nodes, nodes)
		})
		outside := slices.IndexFunc(nodes, func(name string) bool { return s.Nodes.Host(name).SwarmID == "" })
		const hint = "give the segment swarm: true, or keep its stacks on one node with the runtime compose"
		switch {
		case segment.Swarm && !row.OnSwarm() && outside >= 0:
			return errs.DataPinned.Newf("segment %s spans the swarm, and node %s is not in that", segment.Path, nodes[outside])
		case segment.Swarm:
		case row.OnSwarm() || len(nodes) > 1:
			return errs.DataPinned.Newf("segment %s is on one node, and stack %s would not be", segment.Path, row.Name).Hint(hint)
		case apart >= 0:
			return errs.DataPinned.Newf("segment %s is on node %s, with stack %s", segment.Path, others[apart].Summary.Nodes[0], others[apart].Name).Hint(hint)
		}
	}
	return err
}
