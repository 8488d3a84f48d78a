package app

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"shc/modules/placement"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/quota"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
)

// copyPlan is what a revision does on one node. A Swarm stack has one, on the swarm's manager.
type copyPlan struct {
	node    string
	seen    []plan.Seen
	rollout plan.Rollout
	// held is the stack's reservation there, which had says that it has. growth is what the revision needs beyond it, extra replicas apart.
	held   quota.Reservation
	had    bool
	growth placement.Cost
}

func (c copyPlan) more() placement.Cost { return c.growth.Plus(c.rollout.Extra) }

// onEach has the steps of each copy run side by side, on its node.
func (a *admission) onEach(label string, plan func(copyPlan, *stack.Installed) steps.Node) steps.Node {
	byNode, nodes := map[string]copyPlan{}, make([]string, len(a.copies))
	for i, c := range a.copies {
		byNode[c.node], nodes[i] = c, c.node
	}
	return a.OnEach(label, nodes, func(one *stack.Installed) steps.Node { return plan(byNode[one.Node], one) })
}

func (s *Service) rolling(a *admission, label string, plan func(runtime.Roller) steps.Node) steps.Node {
	return a.onEach(label, func(c copyPlan, one *stack.Installed) steps.Node {
		return plan(s.Runtime.Roller(one, c.rollout, s.Ingress))
	})
}

func (s *Service) services(a *admission, label string, chosen func(plan.Move) bool) steps.Node {
	return s.rolling(a, label, func(r runtime.Roller) steps.Node { return r.Services(label, chosen) })
}

// atHomes is like onEach, for the nodes that have the revision's volumes and directory.
func (a *admission) atHomes(label string, plan func(*stack.Installed) steps.Node) steps.Node {
	return a.OnEach(label, a.Current.Nodes, plan)
}

// prepareNodes pins the images on one node before the others get them, so that a tag that moves meanwhile gives no two the same name for different code.
func (s *Service) prepareNodes(a *admission) []steps.Node {
	var first steps.Node
	if pinning := a.Gateways()[0]; len(a.Current.Nodes) > 1 || a.Node != pinning {
		first = s.Runtime.Images(a.On(pinning)).At(pinning)
	}
	return []steps.Node{first, a.atHomes("prepare", func(one *stack.Installed) steps.Node {
		at := slices.IndexFunc(a.copies, func(c copyPlan) bool { return c.node == one.Gateway() })
		return s.Runtime.Prepare(one, a.copies[at].rollout, s.Ingress.JoinShared(one))
	})}
}

func (a *admission) moves() (moves []plan.Move) {
	for _, c := range a.copies {
		moves = append(moves, c.rollout.Moves...)
	}
	return moves
}

// planCopies plans the way from what each node has to the revision. now is nil for an install.
func (s *Service) planCopies(ctx context.Context, o *Order, a *admission, now *present, images *runtime.Pinner, quotas []quota.Quota) (err error) {
	if a.Current.Terms.Images, err = images.PinAll(ctx, a.Spec()); err != nil {
		return err
	}
	nodes, planOne := a.Gateways(), func(in plan.Input) (plan.Rollout, error) { return plan.Plan(in), nil }
	if a.OnSwarm() {
		if planOne, err = s.swarmPlanner(ctx, o, a, now, images); err != nil {
			return err
		}
	} else if now != nil {
		nodes = union(nodes, slices.Sorted(maps.Keys(now.seen)))
	}
	held, err := quota.Held(s.DB.Read(ctx), a.Scope, a.ID)
	for _, name := range nodes {
		c, one := copyPlan{node: name}, a.On(name)
		c.growth = placement.Growth(cmp.Or(one.Previous, &stack.Revision{Spec: &spec.Stack{}}).Spec, one.Spec())
		if c.held, c.had = held[name]; !c.had {
			c.held = reservationOf(one).Plus(placement.CostOf(one.Spec()).Times(-1))
		}
		a.copies = append(a.copies, c)
	}
	a.Current.Copies = nil
	for i := 0; i < len(a.copies) && err == nil; i++ {
		c := &a.copies[i]
		var in plan.Input
		if in, err = s.inputFor(ctx, a, now, c, images, quotas); err == nil {
			c.rollout, err = planOne(in)
		}
		if a.OnSwarm() {
			a.Current.Layout = c.rollout.Layout
		} else {
			a.Current.SetLayout(c.node, c.rollout.Layout)
		}
	}
	a.Node = a.Current.Nodes[0]
	return err
}

func (s *Service) inputFor(ctx context.Context, a *admission, now *present, c *copyPlan, images *runtime.Pinner, quotas []quota.Quota) (in plan.Input, err error) {
	one := a.On(c.node)
	in = plan.Input{Before: plan.Side{Stack: &spec.Stack{}}, After: sideOf(one.Current), Writes: images.Writes(one.Spec())}
	if now == nil {
		return in, nil
	}
	c.seen, in.Restoring = now.seen[c.node], a.Current.Backup != ""
	in.Before, in.Generation, in.Seen, in.Split, in.Stopped = sideOf(*one.Previous), a.Revision, c.seen, now.split(), now.Status == stack.Stopped
	if in.Room, err = s.roomFor(ctx, a, *c, quotas); err == nil {
		in.Lost, err = s.Runtime.LostNetworks(ctx, now.Stack, now.good, c.node)
	}
	return in, err
}

func reservationOf(one *stack.Installed) quota.Reservation {
	r := quota.ReservationOf(one.Scope, one.ID, one.Gateway(), one.Spec())
	r.OnSwarm = one.OnSwarm()
	return r
}

// union keeps the order in which the names first come.
func union(lists ...[]string) (all []string) {
	for _, name := range slices.Concat(lists...) {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}

// occupied returns the nodes that may have the stack's replicas, a failed revision's too. It leaves out those that have stopped.
func (s *Service) occupied(ctx context.Context, installed *stack.Installed) ([]string, error) {
	held, err := quota.Held(s.DB.Read(ctx), installed.Scope, installed.ID)
	return s.unstopped(union(installed.Gateways(), slices.Sorted(maps.Keys(held)))), err
}

func (s *Service) unstopped(nodes []string) []string {
	return slices.DeleteFunc(slices.Clone(nodes), func(name string) bool { return s.Nodes.Host(name).Stopped() })
}

// requireFirewalls passes over a silent node, since its rules outlive its agent.
func (s *Service) requireFirewalls(ctx context.Context, nodes []string) (err error) {
	for _, name := range nodes {
		if err == nil && s.Nodes.Host(name).Present {
			if err = s.Firewall.Require(ctx, name); err != nil && !s.Nodes.Host(name).Serves(ctx) { // its link had died unnoticed
				return errs.NodeAway.Newf("node %s has stopped answering", name).Hint("try again; a deployment then waits for the node")
			}
		}
	}
	return err
}
