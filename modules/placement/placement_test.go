package placement_test

import (
	"fmt"
	"testing"

	"shc/modules/placement"
	"shc/modules/spec"
)

var node = placement.Node{Name: "n", OS: "linux", Arch: "amd64", Labels: []string{"gpu=true", "ssd=false", "zone=a"}, Size: placement.Resources{CPU: 2000, Memory: 1 << 30}}

func TestRoom(t *testing.T) {
	cost := placement.CostOf(&spec.Stack{Services: []spec.Service{
		{Replicas: 3}, {Replicas: 2, Resources: spec.Resources{CPUReservation: 500, MemoryReservation: 256 << 20}}, {Replicas: 0},
	}})
	need := placement.Resources{CPU: cost.CPU, Memory: cost.Memory}
	if err := placement.CheckRoom(node, placement.Resources{CPU: 970, Memory: 416 << 20}, need); err != nil {
		t.Errorf("an exact fit gave %v", err)
	}
	const want = "X403013NODCAP: the stack reserves 1.03 CPU and 608MiB, and node n has 1.029 CPU and 1GiB free of 2 CPU and 1GiB"
	if got := fmt.Sprint(placement.CheckRoom(node, placement.Resources{CPU: 971}, need)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPlatform(t *testing.T) {
	if err := placement.CheckPlatform(node, spec.Platform{OS: "linux", Arch: []string{"arm64", "amd64"}, Features: []string{"gpu", "zone=a"}}); err != nil {
		t.Error(err)
	}
	const want = "X403012PLATFM: the app needs the architecture arm64 and the label ssd and the label zone=b, which node n (linux/amd64) lacks"
	if got := fmt.Sprint(placement.CheckPlatform(node, spec.Platform{Arch: []string{"arm64"}, Features: []string{"ssd", "zone=b"}})); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
