package tree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"shc/modules/cli/screen"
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
	line = line.Add(screen.Dim, Took(step.StartedAt, step.FinishedAt, v.Now)).Add(screen.Yellow, v.undoWord(step))
	if step.Status == failed && len(step.Steps) > 0 { // the step that failed is drawn below
		return line
	}
	return line.Add(screen.Dim, why(step))
}

func (v View) shape(step wire.Step) string {
	actions := len(slices.Collect(Actions(step.Steps)))
	switch {
	case actions < 2:
		return ""
	case v.folds(step):
		return fmt.Sprintf("(%d steps)", actions)
	case step.Kind == "parallel" || step.Kind == "graph":
		return "(parallel)"
	}
	return ""
}

// addProgress draws an action's bar by its own count, else against its deadline.
func (v View) addProgress(line screen.Line, step wire.Step) screen.Line {
	var progress wire.Progress
	if step.Progress != nil {
		progress = *step.Progress
	}
	clock, gauge := Took(step.StartedAt, nil, v.Now), ""
	if step.StartedAt != nil && step.Deadline != nil && step.Deadline.After(*step.StartedAt) {
		allowed := step.Deadline.Sub(*step.StartedAt)
		clock, gauge = clock+" of "+duration(allowed), bar(float64(v.Now.Sub(*step.StartedAt))/float64(allowed))
	}
	if progress.Total > 0 && progress.Unit == "seconds" {
		clock = Took(step.StartedAt, nil, v.Now) + " of " + duration(time.Duration(progress.Total)*time.Second)
	}
	if progress.Total > 0 {
		gauge = bar(float64(progress.Done) / float64(progress.Total))
	}
	line = line.Add(screen.Cyan, gauge).Add(screen.Dim, clock).Add(screen.Plain, progress.Text)
	if progress.Total > 0 && progress.Unit == "bytes" {
		line = line.Add(screen.Dim, bytesOf(progress.Done, progress.Total))
	}
	return line
}

func partRow(part wire.Part, depth int) row {
	line, rank := screen.Line{indent(depth + 1), screen.Dim.Of(part.Name)}.Add(screen.Dim, part.Result), past
	if part.Done < part.Total {
		line, rank = line.Add(screen.Cyan, bar(float64(part.Done)/float64(part.Total))), detail
	}
	if part.Total > 0 {
		line = line.Add(screen.Dim, bytesOf(part.Done, part.Total))
	}
	return row{line, rank}
}

// why is the first line of a step's error, else its reason.
func why(step wire.Step) string {
	if step.Error == nil || step.Status != failed {
		return step.Reason
	}
	first, _, _ := strings.Cut(step.Error.Message, "\n")
	return first
}

// undoWord for a folded block is that of its steps, where one that is not undone outweighs the rest.
func (v View) undoWord(step wire.Step) string {
	undo := step.Undo
	for inner := range Actions(step.Steps) {
		if v.folds(step) && inner.Undo != nil && (undo == nil || undo.Status == "done") {
			undo = inner.Undo
		}
	}
	if undo == nil {
		return ""
	}
	words := map[string]string{running: "undoing", "done": "undone", failed: "undo failed", "not_reversed": "not reversed"}
	return cmp.Or(words[undo.Status], undo.Status)
}
