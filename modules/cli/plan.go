package cli

import (
	"maps"
	"slices"
	"strings"

	"shc/modules/cli/screen"
	"shc/modules/wire"
)

func (s *session) printPlan(plan wire.Plan, err error) error {
	if err != nil {
		return err
	}
	return s.out.print(plan, describePlan(plan)...)
}

func describePlan(plan wire.Plan) []screen.Line {
	var changes [][]string
	var interrupted []string
	for _, change := range plan.Changes {
		if len(change.Nodes) > 0 {
			change.Cause += "; on " + strings.Join(change.Nodes, ", ")
		}
		changes = append(changes, []string{change.Op, change.Resource, change.Name, change.Cause})
		if change.Interrupts {
			interrupted = append(interrupted, change.Name)
		}
	}
	var notes []string
	for _, note := range plan.Notes {
		notes = append(notes, strings.TrimPrefix(note.Field+": "+note.Message, ": "))
	}
	return slices.Concat(
		screen.Fields([]string{"Stack:", plan.Stack}, []string{"App:", appAt(plan.App, plan.Version)}),
		screen.Section("Changes:", screen.Columns(changes...)),
		screen.Section("Interrupts:", texts(interrupted)),
		screen.Section("Touches, and no rollback reverses:", texts(plan.Touches)),
		screen.Section("Notes:", texts(notes)),
		screen.Section("Grants:", texts(plan.Grants)),
		describeVars(plan.Vars),
		screen.Section("URLs:", texts(plan.URLs)),
	)
}

func describeVars(vars map[string]string) []screen.Line {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		pairs = append(pairs, name+"="+vars[name])
	}
	return screen.Section("Vars:", texts(pairs))
}

func appAt(app, version string) string { return strings.TrimSpace(app + " " + version) }
