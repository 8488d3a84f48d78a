package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docker/go-units"

	"shc/modules/cli/screen"
	"shc/modules/wire"
)

func (s *session) printPlan(plan wire.Plan, err error) error {
	if err != nil {
		return err
	}
	return s.out.print(plan, describePlan(plan)...)
}

func describeChanges(changes []wire.Change) []screen.Line {
	var rows [][]string
	for _, change := range changes {
		if len(change.Nodes) > 0 {
			change.Cause = strings.TrimPrefix(change.Cause+"; on "+strings.Join(change.Nodes, ", "), "; ")
		}
		rows = append(rows, []string{change.Op, change.Resource, change.Name, change.Cause})
	}
	return screen.Columns(rows...)
}

func describePlan(plan wire.Plan) []screen.Line {
	var interrupted []string
	for _, change := range plan.Changes {
		if change.Interrupts {
			interrupted = append(interrupted, change.Name)
		}
	}
	if plan.Deferred != "" {
		return screen.Fields([]string{"Stack:", plan.Stack}, []string{"Planned when it is deployed:", plan.Deferred})
	}
	var notes []string
	for _, note := range plan.Notes {
		notes = append(notes, strings.TrimPrefix(note.Field+": "+note.Message, ": "))
	}
	return slices.Concat(
		screen.Fields([]string{"Stack:", plan.Stack}, []string{"App:", appAt(plan.App, plan.Version)}),
		screen.Section("Changes:", describeChanges(plan.Changes)),
		screen.Section("Interrupts:", texts(interrupted)),
		screen.Section("Touches, and no rollback reverses:", texts(plan.Touches)),
		screen.Section("Quota:", texts(describeTakes(plan.Takes))),
		screen.Section("Notes:", texts(notes)),
		screen.Section("Grants:", texts(plan.Grants)),
		describeVars(plan.Vars),
		screen.Section("URLs:", texts(plan.URLs)),
	)
}

// describeTakes leaves out what stays the same.
func describeTakes(takes *wire.Amounts) (lines []string) {
	if takes == nil {
		return nil
	}
	number := func(n float64) string { return fmt.Sprint(n) }
	for _, amount := range []struct {
		name  string
		value float64
		show  func(float64) string
	}{{"cpu", *takes.CPU, number}, {"memory", float64(*takes.Memory), units.BytesSize}, {"disk", float64(*takes.Disk), units.BytesSize}, {"stacks", float64(*takes.Stacks), number}} {
		if amount.value > 0 {
			lines = append(lines, amount.name+" +"+amount.show(amount.value))
		} else if amount.value < 0 {
			lines = append(lines, amount.name+" -"+amount.show(-amount.value))
		}
	}
	return lines
}

func describeVars(vars map[string]string) []screen.Line {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		pairs = append(pairs, name+"="+vars[name])
	}
	return screen.Section("Vars:", texts(pairs))
}

func appAt(app, version string) string { return strings.TrimSpace(app + " " + version) }
