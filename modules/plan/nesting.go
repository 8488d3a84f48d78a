package plan

import (
	"slices"
	"strings"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// CheckNesting refuses relative binds that would hide kept files. Each bind is a volume of its own,
// so what is under ./a/b lives in another volume once that path is bound too, or is no longer.
func CheckNesting(stackName string, kept []string, after *spec.Stack) error {
	var next []string
	for _, volume := range after.Volumes {
		next = append(next, volume.Name)
	}
	for _, old := range kept {
		for _, bind := range next {
			if inside(bind, old) && !slices.Contains(kept, bind) || inside(old, bind) && !slices.Contains(next, old) {
				return errs.DataKept.Newf("the bind %s would hide files that are kept in the volume %s", bind, old).
					Hint("bind the same paths as before, or save those files and run: shc volume remove %s %s", stackName, old)
			}
		}
	}
	return nil
}

func inside(name, dir string) bool {
	return strings.HasPrefix(dir, ".") && strings.HasPrefix(name, dir+"/")
}
