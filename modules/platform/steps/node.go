// Package steps runs trees of steps so that each ends whole or is undone, even across a crash.
// It knows nothing of what the steps do. docs/deployments.md has the rules.
package steps

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// The kinds of block.
const (
	kindSequence = "sequence"
	kindParallel = "parallel"
	kindTry      = "try"
	kindDAG      = "dag"
	kindGraph    = "graph"
	kindTidy     = "tidy"
)

// The phases of a try block.
const (
	phaseTry     = "try"
	phaseCatch   = "catch"
	phaseFinally = "finally"
)

// Node is a block or an action in a plan. Its JSON is a stored format.
type Node struct {
	Kind    string          `json:"kind"`
	Label   string          `json:"label"`
	Options json.RawMessage `json:"options,omitempty"`
	Timeout time.Duration   `json:"timeout,omitempty"`
	Phase   string          `json:"phase,omitempty"`
	Flag    string          `json:"flag,omitempty"`
	// Key names the node for the Needs of its siblings in a DAG or graph.
	Key   string   `json:"key,omitempty"`
	Needs []string `json:"needs,omitempty"`
	// Committed marks an action whose effect the submitting transaction made, so that it is
	// undone even if the run never reaches it.
	Committed bool `json:"committed,omitempty"`
	// SkipReason keeps the node in the tree without running it.
	SkipReason string `json:"skip,omitempty"`
	// NoReturn leaves a failed run as it is, once any action in the node has started.
	NoReturn bool `json:"no_return,omitempty"`
	// Turn names what only one node of any run may have at a time.
	Turn string `json:"turn,omitempty"`
	// Place is the machine that the node acts on. A node without one has its parent's.
	Place string `json:"place,omitempty"`
	// Input is what the action first finds as Saved. Unlike Options, it is never shown.
	Input json.RawMessage `json:"-"`

	Children []Node `json:"-"`
}

// Sequence runs its children in order, and stops at the first failure.
func Sequence(label string, children ...Node) Node { return block(kindSequence, label, children) }

// Parallel runs its children at once, and waits for every one of them.
func Parallel(label string, children ...Node) Node { return block(kindParallel, label, children) }

// DAG runs its children one at a time, each after those it needs, and stops at the first failure.
func DAG(label string, children ...Node) Node { return block(kindDAG, label, children) }

// Graph starts each child as soon as those it needs have succeeded. A failure cancels the others.
func Graph(label string, children ...Node) Node { return block(kindGraph, label, children) }

// Try runs catch if try failed, and finally in any case. Either may be the zero Node.
func Try(label string, try, catch, finally Node) Node {
	try.Phase, catch.Phase, finally.Phase = phaseTry, phaseCatch, phaseFinally
	return block(kindTry, label, []Node{try, catch, finally})
}

// Tidy is a child of the root that runs in order once the run has succeeded, and can no longer be
// cancelled or undone. A failure leaves the run's clean-up stuck, and is retried.
func Tidy(label string, children ...Node) Node { return block(kindTidy, label, children) }

// block leaves out zero Nodes, and is itself zero without children, so that plans need no
// conditions around optional parts.
func block(kind, label string, children []Node) Node {
	children = slices.DeleteFunc(slices.Clone(children), Node.IsZero)
	if len(children) == 0 {
		return Node{}
	}
	return Node{Kind: kind, Label: label, Children: children}
}

// IsZero reports whether the node stands for nothing to do.
func (n Node) IsZero() bool { return n.Kind == "" }

// IsBlock reports whether the node only runs other nodes.
func (n Node) IsBlock() bool {
	return slices.Contains([]string{kindSequence, kindParallel, kindTry, kindDAG, kindGraph, kindTidy}, n.Kind)
}

// Within bounds the node's time. Zero is no bound.
func (n Node) Within(timeout time.Duration) Node { n.Timeout = timeout; return n }

// Raises names the rollback flag that is raised once any action in the node has started.
func (n Node) Raises(flag string) Node { n.Flag = flag; return n }

// Named gives the node a key, and the keys of the siblings that it needs.
func (n Node) Named(key string, needs ...string) Node { n.Key, n.Needs = key, needs; return n }

// AtSubmit marks the action as Committed.
func (n Node) AtSubmit() Node { n.Committed = true; return n }

// WithNoReturn sets NoReturn.
func (n Node) WithNoReturn(noReturn bool) Node { n.NoReturn = noReturn; return n }

// Taking sets Turn. The wait for it does not count towards the node's timeout.
func (n Node) Taking(turn string) Node { n.Turn = turn; return n }

// Given sets Input.
func (n Node) Given(input any) Node { n.Input = mustJSON(input); return n }

// Skipped keeps the node from running.
func (n Node) Skipped(reason string) Node { n.SkipReason = reason; return n }

// inNeededOrder returns the positions of nodes so that each follows those it needs, and otherwise
// keeps its place.
func inNeededOrder(nodes []Node) ([]int, error) {
	const visiting, visited = 1, 2
	byKey := make(map[string]int, len(nodes))
	for i, node := range nodes {
		if _, twice := byKey[node.Key]; twice && node.Key != "" {
			return nil, fmt.Errorf("two steps are named %q", node.Key)
		}
		byKey[node.Key] = i
	}
	marks, order := make([]int, len(nodes)), make([]int, 0, len(nodes))
	var visit func(int) error
	visit = func(i int) error {
		switch marks[i] {
		case visited:
			return nil
		case visiting:
			return fmt.Errorf("step %q needs itself", nodes[i].Key)
		}
		marks[i] = visiting
		for _, key := range nodes[i].Needs {
			needed, ok := byKey[key]
			if !ok || key == "" {
				return fmt.Errorf("step %q needs %q, which is not beside it", nodes[i].Label, key)
			}
			if err := visit(needed); err != nil {
				return err
			}
		}
		marks[i], order = visited, append(order, i)
		return nil
	}
	for i := range nodes {
		if err := visit(i); err != nil {
			return nil, err
		}
	}
	return order, nil
}
