// Package placement decides where a stack can run. It does no I/O.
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

// Plus adds two amounts.
func (r Resources) Plus(other Resources) Resources {
	return Resources{r.CPU + other.CPU, r.Memory + other.Memory}
}

// Times multiplies an amount.
func (r Resources) Times(n int) Resources { return Resources{r.CPU * int64(n), r.Memory * int64(n)} }

// Less takes other away, down to nothing.
func (r Resources) Less(other Resources) Resources {
	return Resources{max(0, r.CPU-other.CPU), max(0, r.Memory-other.Memory)}
}

// Covers reports whether need fits.
func (r Resources) Covers(need Resources) bool { return need.CPU <= r.CPU && need.Memory <= r.Memory }

// shareOf is the larger of the two shares.
func (r Resources) shareOf(whole Resources) float64 {
	return max(float64(r.CPU)/float64(max(whole.CPU, 1)), float64(r.Memory)/float64(max(whole.Memory, 1)))
}

// Sum adds amounts up.
func Sum(all []Resources) (sum Resources) {
	for _, r := range all {
		sum = sum.Plus(r)
	}
	return sum
}

// Node is what placement knows of a machine.
type Node struct {
	Name, OS, Arch string
	Labels         []string // NAME or NAME=VALUE
	Size           Resources
}

// CheckRoom refuses a need that does not fit beside what is reserved.
func CheckRoom(node Node, reserved, need Resources) error {
	free := node.Size.Less(reserved)
	if free.Covers(need) {
		return nil
	}
	return errs.NoCapacity.Newf("the stack reserves %s, and node %s has %s free of %s", need, node.Name, free, node.Size).
		Hint("lower its reservations or replicas, or uninstall another stack")
}

// CheckPlatform refuses a node that lacks what the app needs, and names all that it lacks.
func CheckPlatform(node Node, want spec.Platform) error {
	if lacks := Lacks(node, want); lacks != "" {
		return errs.WrongPlatform.Newf("the app needs %s, which node %s (%s/%s) lacks", lacks, node.Name, node.OS, node.Arch).
			Hint("choose another --node; an operator gives a node a feature as a label")
	}
	return nil
}

// Lacks names what the node does not have of a platform, or is empty.
func Lacks(node Node, want spec.Platform) string {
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
	return strings.Join(lacks, " and ")
}

func offers(label, feature string) bool {
	name, value, _ := strings.Cut(label, "=")
	return label == feature || name == feature && value != "false"
}
