package tree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"shc/modules/cli/screen"
	"shc/modules/narrate"
	"shc/modules/wire"
)

// View says how much of a tree to show.
type View struct {
	Now time.Time
	// Whole folds nothing, and numbers the steps.
	Whole bool
	// Height is the most lines that may be used. Zero is no limit.
	Height int
}

// interest decides which rows stay when not all fit.
type interest int

const (
	past interest = iota
	ahead
	detail
	active
)

type row struct {
	line     screen.Line
	interest interest
}

// Frame draws the deployment as it is now.
func (v View) Frame(d wire.Deployment) []screen.Line {
	rows := []row{{v.header(d), active}}
	for _, root := range d.Steps { // the header stands for it
		for _, step := range root.Steps {
			rows = append(rows, v.rows(step, 1)...)
		}
	}
	return fit(rows, v.Height)
}

func (v View) header(d wire.Deployment) screen.Line {
	status := d.Status
	if !d.Finished() {
		status = running
	}
	line := screen.Line{mark(status, v.Now), screen.Bold.Of(" " + d.Kind + " " + d.Stack)}
	if d.Status == running && !d.RollingBack {
		line = line.Add(screen.Cyan, fmt.Sprintf("%s %.0f%%", bar(d.Progress), 100*d.Progress))
	} else {
		line = line.Add(screen.Plain, narrate.Status(d))
	}
	return line.Add(screen.Dim, narrate.Took(&d.CreatedAt, d.FinishedAt, v.Now)).Add(screen.Dim, "deployment "+d.ID)
}

func (v View) rows(step wire.Step, depth int) []row {
	rows := []row{{v.stepLine(step, depth), interestOf(step)}}
	if v.folds(step) {
		return rows
	}
	for _, part := range step.Parts {
		if !part.Condition { // the step's own line says what it waits for
			rows = append(rows, partRow(part, depth+1))
		}
	}
	for _, child := range step.Steps {
		rows = append(rows, v.rows(child, depth+1)...)
	}
	return rows
}

func (v View) folds(step wire.Step) bool {
	if len(step.Steps) == 0 {
		return !v.Whole && step.Status != running
	}
	return !v.Whole && interestOf(step) != active && step.Status != cancelled
}

func interestOf(step wire.Step) interest {
	for inner := range narrate.All([]wire.Step{step}) {
		if inner.Status == running || inner.Status == failed || inner.Undo != nil && (inner.Undo.Status == running || inner.Undo.Status == failed) {
			return active
		}
	}
	if step.Status == pending {
		return ahead
	}
	return past
}

// fit keeps the most interesting rows, in their order. A running block ranks with its steps and
// comes before them, so no active row loses its parent.
func fit(rows []row, height int) []screen.Line {
	kept := make([]int, len(rows))
	for i := range kept {
		kept[i] = i
	}
	if height > 0 && len(rows) > height {
		slices.SortStableFunc(kept, func(a, b int) int { return cmp.Compare(rows[b].interest, rows[a].interest) })
		kept = kept[:max(1, height-1)]
		slices.Sort(kept)
	}
	var lines []screen.Line
	for _, i := range kept {
		lines = append(lines, rows[i].line)
	}
	if len(kept) < len(rows) && height > 1 {
		lines = append(lines, screen.Line{indent(1), screen.Dim.Of(fmt.Sprintf("… %d more", len(rows)-len(kept)))})
	}
	return lines
}

func indent(depth int) screen.Span { return screen.Plain.Of(strings.Repeat("  ", depth)) }
