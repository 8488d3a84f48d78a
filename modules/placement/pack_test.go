package placement

import (
	"math/rand/v2"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

func randomCase(random *rand.Rand) (nodes []SwarmNode, demands []Demand) {
	amount := func(most int64) Resources { return Resources{random.Int64N(most), 1 + random.Int64N(most)} }
	nodes = make([]SwarmNode, 1+random.IntN(4))
	for i := range nodes {
		nodes[i].Free = amount(16)
	}
	for range 1 + random.IntN(3) {
		d := Demand{Need: amount(6), Count: 1 + random.IntN(2), MaxPerNode: random.IntN(3), RuledOut: make([]string, len(nodes))}
		if random.IntN(3) == 0 {
			d.RuledOut[random.IntN(len(nodes))] = "it is unsuitable"
		}
		if random.IntN(4) == 0 {
			d.Beside = []int{random.IntN(len(nodes))}
		}
		if random.IntN(4) == 0 {
			for range d.Count {
				d.Stays = append(d.Stays, Stay{random.IntN(len(nodes)+1) - 1, d.Need.Less(amount(6))})
			}
		}
		demands = append(demands, d)
	}
	return nodes, demands
}

// holds checks a placement by the rules alone.
func holds(nodes []SwarmNode, demands []Demand, placed [][]int) bool {
	used := make([]Resources, len(nodes))
	for i, d := range demands {
		count := map[int]int{}
		for _, node := range d.Beside {
			count[node]++
		}
		for replica, node := range placed[i] {
			used[node] = used[node].Plus(d.NeedOn(replica, node))
			if count[node]++; d.RuledOut[node] != "" || d.MaxPerNode > 0 && count[node] > d.MaxPerNode || !nodes[node].Free.Covers(used[node]) {
				return false
			}
		}
	}
	return true
}

func anyHolds(nodes []SwarmNode, demands []Demand) bool {
	ways := 1
	for _, d := range demands {
		for range d.Count {
			ways *= len(nodes)
		}
	}
	for way := range ways {
		placed := make([][]int, len(demands))
		for i, d := range demands {
			for range d.Count {
				placed[i], way = append(placed[i], way%len(nodes)), way/len(nodes)
			}
		}
		if holds(nodes, demands, placed) {
			return true
		}
	}
	return false
}

func TestPlaceRefusesExactlyWhatBruteForceDoes(t *testing.T) {
	random, verdicts := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for range 5000 {
		nodes, demands := randomCase(random)
		placed, err := Place(nodes, demands)
		if possible := anyHolds(nodes, demands); possible != (err == nil) || possible && !holds(nodes, demands, placed) {
			t.Fatalf("got %v and %v, and brute force says %t, for\n%+v\n%+v", placed, err, possible, nodes, demands)
		}
		free := make([]Resources, len(nodes))
		for i, node := range nodes {
			free[i] = node.Free
		}
		switch {
		case err != nil && strings.Contains(err.Error(), "together"):
			verdicts["refused by the packing"]++
		case err == nil && !newPacking(free, demands).spread() && !newPacking(free, demands).tighten():
			verdicts["found only by the search"]++
		}
	}
	if len(verdicts) != 2 {
		t.Errorf("the cases are too easy: %v", verdicts)
	}
}

func TestARefusalHasEachNodesRoomAndReason(t *testing.T) {
	const gib = 1 << 30
	nodes := []SwarmNode{
		{Name: "a", Free: Resources{2000, 3 * gib}},
		{Name: "arm", Free: Resources{4000, 8 * gib}},
		{Name: "old", Free: Resources{4000, 8 * gib}, Closed: "it is drained"},
	}
	_, err := Place(nodes, []Demand{{Name: "db", Need: Resources{500, 4 * gib}, Count: 1, RuledOut: []string{"", "it lacks the architecture amd64", "it is drained"}}})
	const want = `X403014SWMFRG: no room in the swarm: db needs 0.5 CPU and 4GiB on one node, and none that may take it has that much free
  node a:   free 2 CPU and 3GiB           0 of 1 db would fit
  node arm: free 4 CPU and 8GiB           db ruled out: it lacks the architecture amd64
  node old: free 4 CPU and 8GiB           ruled out: it is drained`
	if !errs.Is(err, errs.NoSwarmRoom) || err.Error() != want {
		t.Errorf("got:\n%v\nwant:\n%s", err, want)
	}
}

func TestConstraintsReadAsSwarmReadsThem(t *testing.T) {
	node := SwarmNode{OS: "linux", Arch: "amd64", Hostname: "W1", Role: "worker", IP: "10.0.0.7", NodeLabels: map[string]string{"Zone": "north"}}
	for text, want := range map[string]bool{
		"node.hostname == w1": true, "Node.Role!=manager": true, "node.labels.Zone==NORTH": true, "node.labels.zone==north": false, "node.labels.ssd!=true": true,
		"engine.labels.Zone==north": false, "node.ip==10.0.0.0/24": true, "node.ip!=10.0.0.7": false, "node.platform.arch==x86_64": true, "node.platform.arch==amd64": false,
	} {
		if constraint, valid := spec.ParseConstraint(text); !valid || node.Meets(constraint) != want {
			t.Errorf("%s: valid is %t, and it should be met: %t", text, valid, want)
		}
	}
	for _, text := range []string{"", "node.role", "node.role=worker", "node.colour==red", "node.role==", "node.role==a\nb"} {
		if _, valid := spec.ParseConstraint(text); valid {
			t.Errorf("%q was taken for a constraint", text)
		}
	}
}
