package app

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/quota"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/wire"
)

var adviceOn = map[string]string{
	wire.LeftUnknown: "The database has no record of this stack, and may be older than it. Restore a newer backup, or remove these with docker.",
	wire.LeftNewer:   "The stack runs a newer revision than the database has, and is not healed. Restore a newer backup, or deploy it again with shc upgrade.",
	wire.LeftHeld:    "These have no owner, and will be removed once no stack is unknown or newer.",
	wire.LeftForeign: "These were made under another database. If that was this server's, restore it; if it is another installation's, all is well.",
	wire.LeftData:    "No stack has these volumes, and shc never removes one by itself. Import them into a stack, or remove them with docker.",
}

// Look is a node as the engine and the database have it. It takes one listing, and unseals nothing.
type Look struct {
	runtime.Sight
	// Stacks has those that are placed on the node, or have replicas there.
	Stacks []stack.Stack
	// Busy has the ids of the stacks that a change holds.
	Busy map[string]bool
}

// Look reads the stacks after the listing, so that none is older than its containers.
func (s *Service) Look(ctx context.Context, nodeName string) (look Look, err error) {
	if look.Busy, err = steps.Held(s.DB.Read(ctx)); err != nil {
		return look, err
	}
	if look.Sight, err = s.Runtime.See(ctx, nodeName); err == nil {
		look.Stacks, err = s.Stacks.Near(ctx, nodeName, slices.Collect(maps.Keys(look.Replicas)))
	}
	return look, err
}

// Places reports whether the stack's present revision has replicas that this look would show.
func (l Look) Places(row stack.Stack) bool {
	if row.OnSwarm() {
		return l.SwarmSeen
	}
	return slices.Contains(row.Nodes(), l.Host.Name)
}

// stray is what a node should not have, as far as the database knows.
type stray struct {
	*runtime.Remains
	reason string
	// moved says that its stack lives on, elsewhere.
	moved bool
}

func (s *Service) straysIn(ctx context.Context, look Look) (strays []stray, _ error) {
	all, err := look.Remains(ctx)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, remains := range all {
		ids = append(ids, remains.StackID)
	}
	owners, err := s.Stacks.With(ctx, look.Stacks, ids)
	if err != nil {
		return nil, err
	}
	rows := map[string]stack.Stack{}
	for _, row := range owners {
		rows[row.ID] = row
	}
	for _, remains := range all {
		row, exists := rows[remains.StackID]
		found := stray{Remains: remains, moved: exists}
		if exists && runtime.Ahead(row, look.Busy[row.ID], look.Replicas[row.ID]) {
			found.reason = wire.LeftNewer
		} else if !exists || !row.OnSwarm() && !look.Places(row) {
			if found.reason, err = s.whyUnplaced(ctx, look.Host.Name, found); err != nil {
				return nil, err
			}
		}
		if found.reason != "" {
			strays = append(strays, found)
		}
	}
	s.outdated.Store(look.Host.Name, slices.ContainsFunc(strays, func(found stray) bool { return found.reason != wire.LeftHeld }))
	return strays, nil
}

// whyUnplaced returns "" for a stack that a deployment is just bringing to the node.
func (s *Service) whyUnplaced(ctx context.Context, nodeName string, found stray) (string, error) {
	// The deployment is read first, since a new stack's reservations are stored together with it.
	if known, err := s.Steps.Knows(ctx, found.Tenant, found.Environment, found.StackID); err != nil || !known && !found.moved {
		return wire.LeftUnknown, err
	}
	held, err := quota.Held(s.DB.Read(ctx), found.Scope, found.StackID)
	if _, here := held[nodeName]; here || held[node.LocalName].OnSwarm {
		return "", err
	}
	return wire.LeftHeld, err
}

// requireNoSuccessor keeps a stack off data that a later one has taken over, which a restored database has never heard of.
// What an earlier stack has left is known, and goes at the next sweep.
func (s *Service) requireNoSuccessor(ctx context.Context, row stack.Stack) error {
	sharers, err := s.Runtime.Sharers(ctx, row)
	for _, other := range sharers {
		if known, err := s.Steps.Knows(ctx, row.Tenant, row.Environment, other.StackID); err != nil {
			return err
		} else if !known {
			return errs.StackAhead.Newf("the data of stack %s is in use by %s, of a later install that the database does not have", row.Name, other.Name).
				Hint("restore a newer backup of the server, or remove that install's containers with docker; see: shc node leftovers")
		}
	}
	return err
}

// isOutdated reports whether any node, when it was last looked at, had something newer than the database.
func (s *Service) isOutdated() bool {
	return slices.ContainsFunc(s.Nodes.All(), func(host node.Host) bool {
		outdated, _ := s.outdated.Load(host.Name)
		return outdated == true
	})
}

func (found stray) view(nodeName string) wire.NodeLeftover {
	return wire.NodeLeftover{
		Node: nodeName, Tenant: found.Tenant, Environment: found.Environment, Stack: found.Stack,
		Reason: found.reason, Advice: adviceOn[found.reason], Objects: found.Names(),
	}
}

// RemoveStrays removes what has no owner on a node, unless the database is outdated. It returns what it has left.
func (s *Service) RemoveStrays(ctx context.Context, look Look) (left []wire.NodeLeftover, _ error) {
	strays, err := s.straysIn(ctx, look)
	for _, found := range strays {
		if found.reason == wire.LeftHeld && !s.isOutdated() {
			err = cmp.Or(err, found.Remove(ctx))
			continue
		}
		if left = append(left, found.view(look.Host.Name)); found.reason == wire.LeftHeld && found.moved { // it may be writing to a provider's volumes
			err = cmp.Or(err, found.Stop(ctx))
		}
	}
	return left, err
}

// ForeignStacks returns those that a node has of other databases.
func (s *Service) ForeignStacks(ctx context.Context, host node.Host) (left []wire.NodeLeftover, _ error) {
	foreign, err := runtime.ForeignRemains(ctx, host)
	for _, remains := range foreign {
		left = append(left, stray{Remains: remains, reason: wire.LeftForeign}.view(host.Name))
	}
	return left, err
}

// Leftovers lists what the nodes that answer have, and the database cannot account for. It removes nothing.
func (s *Service) Leftovers(ctx context.Context) ([]wire.NodeLeftover, error) {
	left := []wire.NodeLeftover{}
	for _, host := range s.Nodes.Present() {
		look, err := s.Look(ctx, host.Name)
		if err != nil {
			return nil, err
		}
		strays, err := s.straysIn(ctx, look)
		for _, found := range strays {
			left = append(left, found.view(host.Name))
		}
		foreign, unseen := s.ForeignStacks(ctx, host)
		data, unlisted := s.unownedVolumes(ctx, host)
		if err := cmp.Or(err, unseen, unlisted); err != nil {
			return nil, err
		}
		left = append(append(left, foreign...), data...) // slices.Concat would make nil of an empty list
	}
	return left, nil
}

func (s *Service) unownedVolumes(ctx context.Context, host node.Host) (left []wire.NodeLeftover, _ error) {
	volumes, err := host.Engine().ListVolumes(ctx, docker.Labels{spec.LabelInstance: host.Instance()})
	records, _, unread := storage.Everywhere(s.DB.Read(ctx))
	byData := map[string]wire.NodeLeftover{}
	for _, v := range volumes {
		if id := v.Labels[spec.LabelData]; records[id].ID == "" && v.Labels[spec.LabelStack] != "" {
			byData[id] = wire.NodeLeftover{
				Node: host.Name, Tenant: v.Labels[spec.LabelTenant], Environment: v.Labels[spec.LabelEnvironment], Stack: v.Labels[spec.LabelStack],
				Reason: wire.LeftData, Advice: adviceOn[wire.LeftData], Objects: append(byData[id].Objects, "volume "+v.Name),
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byData)) {
		left = append(left, byData[id])
	}
	return left, cmp.Or(err, unread)
}
