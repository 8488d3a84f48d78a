package tree

import (
	"fmt"
	"slices"

	"shc/modules/cli/screen"
	"shc/modules/narrate"
	"shc/modules/wire"
)

// Culprits names the actions that failed, each with any error beside the deployment's own, else those that a timeout or a cancel cut short.
func Culprits(d wire.Deployment) []screen.Line {
	byStatus := map[string][]screen.Line{}
	for step := range narrate.Actions(d.Steps) {
		if step.Status == failed || step.StartedAt != nil {
			line := screen.Text(fmt.Sprintf("%s #%d", label(step), step.ID))
			if step.Status == failed && step.Error != nil && d.Error != nil && step.Error.Message != d.Error.Message {
				line = line.Add(screen.Red, step.Error.Error())
			}
			byStatus[step.Status] = append(byStatus[step.Status], line)
		}
	}
	if len(byStatus[failed]) > 0 {
		return screen.Section("Failed step:", byStatus[failed])
	}
	return screen.Section("Interrupted step:", byStatus[cancelled])
}

// Aftermath says what the clean-up of a failed deployment did, and what it left.
func Aftermath(d wire.Deployment) []screen.Line {
	if d.Task != "" {
		return nil
	}
	byOutcome := map[string][]screen.Line{}
	for _, step := range narrate.CleanedUp(d) {
		line := screen.Text(label(step))
		if step.Undo.Error != nil {
			line = line.Add(screen.Red, step.Undo.Error.Error())
		}
		byOutcome[step.Undo.Status] = append(byOutcome[step.Undo.Status], line)
	}
	return slices.Concat(
		screen.Section("Undone, in this order:", byOutcome["done"]),
		screen.Section("Not reversed:", byOutcome["not_reversed"]),
		screen.Section("Stuck, and still in place; the server keeps retrying:", byOutcome[failed]),
		screen.Section("Held until then:", byOutcome["held"]),
		screen.Section("Nothing was undone:", waysOn(d)),
	)
}

func waysOn(d wire.Deployment) []screen.Line {
	look := screen.Text("look at it with: shc stack show " + d.Stack)
	switch {
	case d.Rollback != skipped:
		return nil
	case d.Kind == "install":
		return []screen.Line{look, screen.Text("remove it with: shc uninstall " + d.Stack)}
	}
	return []screen.Line{look, screen.Text("the stack is split; go on with `shc upgrade " + d.Stack + "`, or back with `shc rollback " + d.Stack + "`")}
}
