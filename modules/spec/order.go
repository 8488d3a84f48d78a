package spec

import (
	"maps"
	"slices"
)

// Sorted returns the names so that each follows those it needs, or else a circle among them.
// A need that is not a key is left out.
func Sorted(needs map[string][]string) (order, cycle []string) {
	done := map[string]bool{}
	var visit func(name string, path []string)
	visit = func(name string, path []string) {
		finished, begun := done[name]
		if _, known := needs[name]; !known || finished || cycle != nil {
			return
		}
		if path = append(path, name); begun {
			cycle = slices.Clone(path[slices.Index(path, name):])
			return
		}
		done[name] = false
		for _, need := range needs[name] {
			visit(need, path)
		}
		done[name], order = true, append(order, name)
	}
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		visit(name, nil)
	}
	return order, cycle
}
