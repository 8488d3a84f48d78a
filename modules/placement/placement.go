// Package placement decides whether a stack can run on a node. It does no I/O.
package placement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/docker/go-units"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// Resources are thousandths of a CPU, and bytes.
type Resources struct{ CPU, Memory int64 }

func (r Resources) String() string {
	return fmt.Sprintf("%g CPU and %s", float64(r.CPU)/1000, units.BytesSize(float64(r.Memory)))
}

// Node is what placement knows of a machine.
type Node struct {
	Name, OS, Arch string
	Labels         []string // NAME or NAME=VALUE
	Size           Resources
}

// CheckRoom refuses a need that does not fit beside what is reserved.
func CheckRoom(node Node, reserved, need Resources) error {
	free := Resources{max(0, node.Size.CPU-reserved.CPU), max(0, node.Size.Memory-reserved.Memory)}
	if need.CPU <= free.CPU && need.Memory <= free.Memory {
		return nil
	}
	return errs.NoCapacity.Newf("the stack reserves %s, and node %s has %s free of %s", need, node.Name, free, node.Size).
		Hint("lower its reservations or replicas, or uninstall another stack")
}

// CheckPlatform refuses a node that lacks what the app needs, and names all that it lacks.
func CheckPlatform(node Node, want spec.Platform) error {
	var lacks []string
	if want.OS != "" && want.OS != node.OS {
		lacks = append(lacks, "the system "+want.OS)
	}
	if len(want.Arch) > 0 && !slices.Contains(want.Arch, node.Arch) {
		lacks = append(lacks, "the architecture "+strings.Join(want.Arch, " or "))
	}
	for _, feature := range want.Features {
		if !slices.ContainsFunc(node.Labels, func(label string) bool { return offers(label, feature) }) {
			lacks = append(lacks, "the label "+feature)
		}
	}
	if len(lacks) == 0 {
		return nil
	}
	return errs.WrongPlatform.Newf("the app needs %s, which node %s (%s/%s) lacks", strings.Join(lacks, " and "), node.Name, node.OS, node.Arch)
}

func offers(label, feature string) bool {
	name, value, _ := strings.Cut(label, "=")
	return label == feature || name == feature && value != "false"
}
