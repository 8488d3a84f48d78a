// Package narrate puts a deployment into words, for the command line and the console alike.
package narrate

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"shc/modules/wire"
)

// Actions yields the steps that are not blocks, in the tree's order.
func Actions(steps []wire.Step) iter.Seq[wire.Step] {
	return func(yield func(wire.Step) bool) {
		for step := range All(steps) {
			if len(step.Steps) == 0 && !yield(step) {
				return
			}
		}
	}
}

// Innermost returns the steps that have the status, but for the blocks around others that do.
func Innermost(steps []wire.Step, status string) (found []wire.Step) {
	for _, step := range steps {
		inner := Innermost(step.Steps, status)
		if found = append(found, inner...); inner == nil && step.Status == status {
			found = append(found, step)
		}
	}
	return found
}

// All yields blocks and actions, in the tree's order.
func All(steps []wire.Step) iter.Seq[wire.Step] {
	return func(yield func(wire.Step) bool) { walk(steps, yield) }
}

func walk(steps []wire.Step, yield func(wire.Step) bool) bool {
	for _, step := range steps {
		if !yield(step) || !walk(step.Steps, yield) {
			return false
		}
	}
	return true
}

// Status is a deployment's status, with what became of its clean-up.
func Status(d wire.Deployment) string {
	switch {
	case d.RollingBack:
		return "rolling back"
	case d.SilentNode != "":
		return d.Status + ", node " + d.SilentNode + " is silent"
	case d.Rollback == "done":
		return d.Status + ", rolled back"
	case d.Rollback == "stuck":
		return d.Status + ", rollback stuck"
	case d.Rollback == "skipped":
		return d.Status + ", left in place"
	}
	return d.Status
}

// Parallel reports whether a block's steps run side by side.
func Parallel(step wire.Step) bool { return step.Kind == "parallel" || step.Kind == "graph" }

// Why is the first line of a step's error, else its reason.
func Why(step wire.Step) string {
	if step.Error == nil || step.Status != "failed" {
		return step.Reason
	}
	first, _, _ := strings.Cut(step.Error.Message, "\n")
	return first
}

// Undo says what the clean-up did about a step. It is empty for nil.
func Undo(undo *wire.Undo) string {
	if undo == nil {
		return ""
	}
	words := map[string]string{"running": "undoing", "done": "undone", "failed": "undo failed", "not_reversed": "not reversed"}
	return cmp.Or(words[undo.Status], undo.Status)
}

// CleanedUp returns the actions that the clean-up has come to, in its order.
func CleanedUp(d wire.Deployment) []wire.Step {
	if d.Task != "" { // nobody expects a job to be reversed
		return nil
	}
	steps := slices.DeleteFunc(slices.Collect(Actions(d.Steps)), func(step wire.Step) bool { return step.Undo == nil })
	slices.SortFunc(steps, func(a, b wire.Step) int { return cmp.Compare(b.Undo.Order, a.Undo.Order) })
	return steps
}

// Leftovers says what the steps went on without removing.
func Leftovers(d wire.Deployment) (left []string) {
	for step := range Actions(d.Steps) {
		var output wire.Leftover
		if json.Unmarshal(step.Output, &output) == nil && output.Left != "" {
			left = append(left, output.Left)
		}
	}
	return left
}
