package tree

import (
	"fmt"
	"slices"

	"shc/modules/cli/screen"
	"shc/modules/narrate"
	"shc/modules/wire"
)

func (v View) stepLine(step wire.Step, depth int) screen.Line {
	style := screen.Plain
	if step.StartedAt == nil {
		style = screen.Dim
	}
	line := screen.Line{indent(depth), mark(step.Status, v.Now), style.Of(" " + label(step))}
	if v.Whole {
		line = append(line, screen.Dim.Of(fmt.Sprintf(" #%d", step.ID)))
	}
	line = line.Add(screen.Dim, v.shape(step))
	if step.Status == running {
		return v.addProgress(line, step)
	}
	line = line.Add(screen.Dim, narrate.Took(step.StartedAt, step.FinishedAt, v.Now)).Add(screen.Yellow, v.undoWord(step))
	if step.Status == failed && len(step.Steps) > 0 { // the step that failed is drawn below
		return line
	}
	return line.Add(screen.Dim, narrate.Why(step))
}

func (v View) shape(step wire.Step) string {
	actions := len(slices.Collect(narrate.Actions(step.Steps)))
	switch {
	case actions < 2:
		return ""
	case v.folds(step):
		return fmt.Sprintf("(%d steps)", actions)
	case narrate.Parallel(step):
		return "(parallel)"
	}
	return ""
}

func (v View) addProgress(line screen.Line, step wire.Step) screen.Line {
	gauge := narrate.GaugeOf(step, v.Now)
	if gauge.Known {
		line = line.Add(screen.Cyan, bar(gauge.Fraction))
	}
	return line.Add(screen.Dim, gauge.Clock).Add(screen.Plain, gauge.Text).Add(screen.Dim, gauge.Bytes)
}

func partRow(part wire.Part, depth int) row {
	line, rank := screen.Line{indent(depth + 1), screen.Dim.Of(part.Name)}.Add(screen.Dim, part.Result), past
	if part.Done < part.Total {
		line, rank = line.Add(screen.Cyan, bar(float64(part.Done)/float64(part.Total))), detail
	}
	if part.Total > 0 {
		line = line.Add(screen.Dim, narrate.Bytes(part.Done, part.Total))
	}
	return row{line, rank}
}

// undoWord for a folded block is that of its steps, where one that is not undone outweighs the rest.
func (v View) undoWord(step wire.Step) string {
	undo := step.Undo
	for inner := range narrate.Actions(step.Steps) {
		if v.folds(step) && inner.Undo != nil && (undo == nil || undo.Status == "done") {
			undo = inner.Undo
		}
	}
	return narrate.Undo(undo)
}
