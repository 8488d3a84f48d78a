package runtime

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"shc/modules/node"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Sharers returns the replicas of other stacks that have this one's data, on every node that answers. A row with no id
// stands for kept data. That has no deployment to wait for a node, so each of its own must answer now.
func (r *Runtime) Sharers(ctx context.Context, row stack.Stack) ([]Replica, error) {
	var views []*stack.Installed
	for _, host := range r.nodes.Present() {
		views = append(views, &stack.Installed{Scope: row.Scope, Runtime: spec.Compose, Node: host.Name})
	}
	if r.nodes.Local().SwarmID != "" {
		views = append(views, &stack.Installed{Scope: row.Scope, Runtime: spec.Swarm, Node: node.LocalName})
	}
	var answered sync.Map
	replicas, err := r.observeEach(ctx, views, func(ctx context.Context, t Target) ([]Replica, error) {
		if t.OnSwarm() == row.OnSwarm() && (row.OnSwarm() || slices.Contains(row.Nodes(), t.Node)) {
			found, err := t.driver.Observe(ctx, t, dataOwner(t.Host, row.Scope, row.DataID))
			answered.Store(t.Node, err == nil)
			return found, err
		}
		// An engine or a swarm that the stack does not need must not hold it up.
		ctx, cancel := context.WithTimeout(ctx, observePatience)
		defer cancel()
		found, _ := t.driver.Observe(ctx, t, dataOwner(t.Host, row.Scope, row.DataID))
		return found, nil
	})
	for _, name := range row.Nodes() {
		if heard, _ := answered.Load(name); row.ID == "" && name != "" && heard != true {
			err = cmp.Or[error](err, errs.NodeAway.Newf("node %s does not answer, so the data of %s may be in use there", name, row.Name).
				Hint("bring the node back; or an operator gives it up with: shc node remove %s", name))
		}
	}
	return slices.DeleteFunc(replicas, func(r Replica) bool { return r.StackID == row.ID }), err
}
