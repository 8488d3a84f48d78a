package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"shc/modules/spec"
	"shc/modules/wire"
)

// Redefined says how a volume's definition differs from the one that it was made with, if it does.
func Redefined(made, wanted spec.Volume) string {
	var parts []string
	for part, same := range map[string]bool{
		"driver": cmp.Or(made.Driver, "local") == cmp.Or(wanted.Driver, "local"), "driver_opts": maps.Equal(made.Options, wanted.Options), "labels": maps.Equal(made.Labels, wanted.Labels),
	} {
		if !same {
			parts = append(parts, part)
		}
	}
	if slices.Sort(parts); parts == nil {
		return ""
	}
	return "it was made with other " + strings.Join(parts, " and ") + "; restore them, give it another name, or delete its data with: shc down --volumes"
}

// AsDeploy restates Diff's changes in a deploy's words. before is nil for an install, and moves are those of every node.
func AsDeploy(changes []wire.Change, before, after *spec.Stack, moves []Move) []wire.Change {
	for i, change := range changes {
		switch {
		case change.Resource == "service" && change.Op != "create" && change.Op != "delete":
			changes[i] = serviceAsDeploy(change, moves)
		case change.Op == "keep" && change.Cause == "unchanged":
			changes[i].Op, changes[i].Cause = wire.OpUnchanged, ""
		case change.Op == "replace":
			changes[i].Op = "update"
		}
		if change.Resource == "volume" && before != nil {
			old, had := before.Volume(change.Name)
			if next, has := after.Volume(change.Name); had && has && Redefined(old, next) != "" {
				changes[i].Op, changes[i].Cause = wire.OpConflict, Redefined(old, next)
			}
		}
	}
	if before == nil {
		return changes
	}
	return append(changes, varChanges(before, after)...)
}

// serviceAsDeploy lets the node where most happens speak.
func serviceAsDeploy(change wire.Change, moves []Move) wire.Change {
	change.Op, change.Cause = wire.OpUnchanged, ""
	for _, move := range moves {
		switch {
		case move.Service != change.Name || move.Idle() || change.Op == wire.OpReplace:
		case move.Op == "replace" && move.Holds:
			change.Op, change.Cause = wire.OpReplace, move.Cause
		case move.Cause == "unchanged":
			change.Op, change.Cause = "update", "it gets new routes"
		default:
			change.Op, change.Cause = "update", move.Cause
		}
	}
	return change
}

// varChanges quotes no value, since one that is shown may have been secret before.
func varChanges(before, after *spec.Stack) (changes []wire.Change) {
	values := func(st *spec.Stack) map[string]string {
		byName := map[string]string{}
		for _, v := range st.Vars {
			if !strings.HasPrefix(v.Name, "shc_") {
				byName[v.Name] = v.Value
			}
		}
		return byName
	}
	old, next := values(before), values(after)
	for _, name := range differing(old, next, func(a, b string) bool { return a == b }) {
		change := wire.Change{Op: "update", Resource: "var", Name: name, Cause: "it has a new value"}
		if _, had := old[name]; !had {
			change.Op, change.Cause = "create", "it is new"
		} else if _, has := next[name]; !has {
			change.Op, change.Cause = "delete", "the new revision does not have it"
		}
		changes = append(changes, change)
	}
	return changes
}
