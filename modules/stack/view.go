package stack

import (
	"context"
	"slices"

	"shc/modules/platform/db"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

// Every revision from before there were other nodes ran on the server's own.
const firstNode = "local"

// On returns the revision as one node has it, which is not at all if it is not among Nodes.
func (r Revision) On(node string) Revision {
	switch at := slices.Index(r.Nodes, node); {
	case at < 0:
		r.Spec, r.Layout = r.Spec.Absent(), spec.Layout{}
	case at > 0:
		r.Layout = r.Copies[node]
	}
	return r
}

// SetLayout records where the containers are on one of Nodes.
func (r *Revision) SetLayout(node string, layout spec.Layout) {
	switch at := slices.Index(r.Nodes, node); {
	case at == 0:
		r.Layout = layout
	case at > 0 && r.Copies == nil:
		r.Copies = map[string]spec.Layout{node: layout}
	case at > 0:
		r.Copies[node] = layout
	}
}

// OnSwarm reports whether Swarm runs the stack's replicas.
func (s Stack) OnSwarm() bool { return s.Runtime == spec.Swarm }

// On returns the stack's copy on one node. A Swarm stack is one, whichever node is acted on. Only a whole stack may be stored.
func (i *Installed) On(node string) *Installed {
	view := *i
	if view.Node, view.oneCopy = node, true; i.OnSwarm() {
		return &view
	}
	if view.Current = i.Current.On(node); i.Previous != nil {
		view.Previous = new(i.Previous.On(node))
	}
	return &view
}

// Copies returns the stack's copy on each of its nodes. A copy has only itself.
func (i *Installed) Copies() (copies []*Installed) {
	if i.oneCopy {
		return []*Installed{i}
	}
	for _, node := range i.Current.Nodes {
		copies = append(copies, i.On(node))
	}
	return copies
}

// Gateway is the node whose gateway serves this copy.
func (i *Installed) Gateway() string {
	if i.OnSwarm() {
		return firstNode
	}
	return i.Node
}

// Gateways are the nodes that serve the revision's hosts.
func (i *Installed) Gateways() []string {
	if i.OnSwarm() {
		return []string{firstNode}
	}
	return i.Current.Nodes
}

// OnEach has plan's steps run on each of the nodes, side by side. One failure fails them all.
func (i *Installed) OnEach(label string, nodes []string, plan func(*Installed) steps.Node) steps.Node {
	branches := i.branches(nodes, plan)
	if len(nodes) == 1 {
		return branches[0]
	}
	return steps.Graph(label, branches...)
}

// InTurn is like OnEach, with one node after another.
func (i *Installed) InTurn(label string, nodes []string, plan func(*Installed) steps.Node) steps.Node {
	branches := i.branches(nodes, plan)
	if len(branches) == 1 {
		return branches[0]
	}
	return steps.Sequence(label, branches...)
}

func (i *Installed) branches(nodes []string, plan func(*Installed) steps.Node) (branches []steps.Node) {
	for _, node := range nodes {
		branch := plan(i.On(node))
		if len(nodes) > 1 {
			branch = steps.Sequence("on node "+node, branch)
		}
		branches = append(branches, branch.At(node))
	}
	return branches
}

// All returns the stacks of every tenant, for the operator's work on nodes.
func (s *Store) All(ctx context.Context) (rows []Stack, err error) {
	err = s.db.Read(ctx).Order("tenant, environment, name").Find(&rows).Error
	return rows, err
}

// Near returns every stack that is placed on the node, or that has one of the ids, and perhaps a few others. The first node has all of Swarm's.
func (s *Store) Near(ctx context.Context, node string, ids []string) (rows []Stack, _ error) {
	query := s.db.Read(ctx).Where("node = ?", node).Or(mentions(node))
	if node == firstNode {
		query = query.Or("runtime = ?", spec.Swarm)
	}
	if err := query.Order("tenant, environment, name").Find(&rows).Error; err != nil {
		return nil, err
	}
	return s.With(ctx, rows, ids)
}

// With adds to rows the stacks of those ids that it lacks.
func (s *Store) With(ctx context.Context, rows []Stack, ids []string) ([]Stack, error) {
	has := make(map[string]bool, len(rows))
	for _, row := range rows {
		has[row.ID] = true
	}
	more, err := db.Among[Stack](s.db.Read(ctx), "id", slices.DeleteFunc(ids, func(id string) bool { return has[id] }))
	return append(slices.Clip(rows), more...), err
}

// Nodes returns those of the stack's present revision, without unsealing it.
func (s Stack) Nodes() []string {
	if len(s.Summary.Nodes) == 0 {
		return []string{s.Node}
	}
	return s.Summary.Nodes
}
