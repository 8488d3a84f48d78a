package runtime

import (
	"context"
	"maps"
	"slices"
	"sync"

	"shc/modules/platform/docker"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Beyond either of these, it is quicker to list the whole environment.
const mostAskedByID, mostAskedByLabel = 500, 8

// roster remembers the ids of each stack's containers, and nothing of their state. An engine can select containers by many ids,
// but by only one stack's label, and takes a tenth of a second to list a thousand.
type roster struct {
	mu      sync.Mutex
	entries map[rosterKey]rosterEntry
}

type rosterKey struct{ node, stackID string }

type rosterEntry struct {
	ids []string
	// whole says that no container is older than the entry and not in it.
	whole bool
}

// add never drops an id, since a listing may be older than a container that has been added meanwhile.
func (r *roster) add(key rosterKey, whole bool, ids ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	old := r.entries[key]
	r.entries[key] = rosterEntry{slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.ids, ids)))), old.whole || whole}
}

func (r *roster) drop(key rosterKey, gone []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	old := r.entries[key]
	r.entries[key] = rosterEntry{slices.DeleteFunc(slices.Clone(old.ids), func(id string) bool { return slices.Contains(gone, id) }), old.whole}
}

// of reports whether the ids can be all that the stack has. Something other than shc may have made one that is lacking.
func (r *roster) of(node string, row stack.Stack) (ids []string, all bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entry, wanted := r.entries[rosterKey{node, row.ID}], 0
	for _, service := range row.Summary.Services {
		wanted += service.Replicas
	}
	return entry.ids, entry.whole && (len(entry.ids) >= wanted || row.Status == stack.Down)
}

// learn takes all of the containers of some stacks.
func (r *roster) learn(node string, found []docker.ContainerSummary) (byStack map[string][]string) {
	byStack = map[string][]string{}
	for _, c := range found {
		if id := c.Labels[spec.LabelStackID]; c.Labels[spec.LabelRole] == spec.RoleService {
			byStack[id] = append(byStack[id], c.ID)
		}
	}
	for id, ids := range byStack {
		r.add(rosterKey{node, id}, true, ids...)
	}
	return byStack
}

// renew takes all of a node's containers, and forgets the stacks that have none.
func (r *roster) renew(node string, found []docker.ContainerSummary) {
	byStack := r.learn(node, found)
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.entries, func(key rosterKey, _ rosterEntry) bool { return key.node == node && byStack[key.stackID] == nil })
}

// containers asks a node's engine for those of an environment's stacks. It may return other stacks' too.
func (r *roster) containers(ctx context.Context, t Target, rows []stack.Stack) ([]docker.ContainerSummary, error) {
	labels := t.Host.Labels(t.Scope)
	labels[spec.LabelRole] = spec.RoleService
	found, unknown, err := r.known(ctx, t, rows, labels)
	if err != nil {
		return nil, err
	} else if len(unknown) > mostAskedByLabel {
		return r.list(ctx, t, labels, unknown...)
	}
	for _, id := range unknown {
		labels[spec.LabelStackID] = id
		own, err := r.list(ctx, t, labels, id)
		if err != nil {
			return nil, err
		}
		found = append(found, own...)
	}
	return found, nil
}

// list takes labels that select all the containers of those stacks, which may have none.
func (r *roster) list(ctx context.Context, t Target, labels docker.Labels, stackIDs ...string) ([]docker.ContainerSummary, error) {
	found, err := t.engine().Containers(ctx, labels)
	if err != nil {
		return nil, err
	}
	r.learn(t.Node, found)
	for _, id := range stackIDs {
		r.add(rosterKey{t.Node, id}, true)
	}
	return found, nil
}

// known returns the containers of the stacks that still have all that are remembered, and the ids of the other stacks.
func (r *roster) known(ctx context.Context, t Target, rows []stack.Stack, labels docker.Labels) (found []docker.ContainerSummary, unknown []string, err error) {
	var asked []string
	byStack := map[string][]string{}
	for _, row := range rows {
		if ids, all := r.of(t.Node, row); all && len(asked)+len(ids) <= mostAskedByID {
			asked, byStack[row.ID] = append(asked, ids...), ids
		} else {
			unknown = append(unknown, row.ID)
		}
	}
	if len(unknown) > mostAskedByLabel {
		return nil, unknown, nil
	}
	if found, err = t.engine().ContainersAmong(ctx, asked, labels); err != nil {
		return nil, nil, err
	}
	exists := map[string]bool{}
	for _, c := range found {
		exists[c.ID] = true
	}
	for id, ids := range byStack {
		if gone := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return exists[id] }); len(gone) > 0 {
			r.drop(rosterKey{t.Node, id}, gone)
			unknown = append(unknown, id)
		}
	}
	return slices.DeleteFunc(found, func(c docker.ContainerSummary) bool { return slices.Contains(unknown, c.Labels[spec.LabelStackID]) }), unknown, nil
}
