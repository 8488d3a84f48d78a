package cluster

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

// sized is a service whose replicas each reserve a share, in hundredths, of a node's memory.
func sized(t *testing.T, server *world.Server, name string, replicas int, share int64, more string) string {
	t.Helper()
	memory := server.Node(t, "local").Size.Memory * share / 100
	return fmt.Sprintf("  %s: {image: shc-test/app:1, command: [testapp], deploy: {replicas: %d, resources: {reservations: {memory: %db}}%s}}\n", name, replicas, memory, more)
}

func ofServices(services ...string) expect.Files {
	return expect.Files{"compose.yaml": "services:\n" + strings.Join(services, "")}
}

// foreign reserves a share of one node for a service that is not shc's.
func foreign(t *testing.T, server *world.Server, node string, share int64) {
	t.Helper()
	memory := server.Node(t, "local").Size.Memory * share / 100
	id := world.Docker(t, "service", "create", "--detach", "--no-resolve-image", "--constraint", "node.hostname=="+node, "--reserve-memory", fmt.Sprint(memory), world.Image, "testapp")
	t.Cleanup(func() { world.Docker(t, "service", "rm", id) })
	world.Await(t, "the foreign task", func() bool { return world.Docker(t, "service", "ps", "--format", "{{.Node}}", id) == node })
}

func TestThePreflightTellsTheTruth(t *testing.T) {
	world.OneIn(t, 2)
	server := new(world.Server).OnLAN(t)
	refuse := func(app expect.Files, words ...string) {
		t.Helper()
		req, before := onSwarm(t, server, "big", app), server.Inventory(t)
		rows, began := server.Query(t, "SELECT id FROM deployments"), time.Now()
		expect.Failure(t, server, req, errs.NoSwarmRoom, append(words, "node local: ", "node w1: ", "node w2: ", "free ")...)
		t.Logf("refused in %s", time.Since(began))
		expect.Equal(t, "the deployments", len(server.Query(t, "SELECT id FROM deployments")), len(rows))
		server.RequireInventory(t, before)
	}
	refuse(ofServices(sized(t, server, "a", 4, 80, "")), "the whole swarm has")
	refuse(ofServices(sized(t, server, "a", 4, 60, "")), "not all of them together", "1 of 4 a would fit")
	refuse(ofServices(sized(t, server, "a", 4, 1, ", placement: {max_replicas_per_node: 1}")), "a node may take 1")
	refuse(ofServices(sized(t, server, "a", 1, 1, ", placement: {constraints: [node.labels.zone==north]}")), "it fails node.labels.zone==north")
	refuse(expect.Files{"app.yaml": "name: big\nplatform: {arch: [s390x]}\n", "compose.yaml": ofServices(sized(t, server, "a", 1, 1, ""))["compose.yaml"]}, "it lacks the architecture s390x")

	// Spread evenly, the three of b would leave no node to either of a.
	server.Install(t, onSwarm(t, server, "tight", ofServices(sized(t, server, "a", 2, 90, ""), sized(t, server, "b", 3, 30, ""))))
	packed := strings.Fields(nodesOf(t, server, "tight", "b"))
	expect.Equal(t, "the nodes of b", fmt.Sprint(packed), fmt.Sprint([]string{packed[0], packed[0], packed[0]}))
	server.Uninstall(t, "tight", true)

	server.Must(t, "node", "label", "w1", "zone=north")
	t.Cleanup(func() { world.Docker(t, "node", "update", "--label-rm", "zone", "w1") })
	foreign(t, server, "w1", 50)
	foreign(t, server, "w2", 50)
	server.Install(t, expect.Upload(t, server, "plain", ofServices(sized(t, server, "a", 1, 50, ""))))
	refuse(ofServices(sized(t, server, "a", 1, 70, "")), "none that may take it has that much free", "0 of 1 a would fit")
	server.Must(t, "node", "drain", "w1")
	refuse(ofServices(sized(t, server, "a", 3, 40, "")), "ruled out: it is drained")
	server.Must(t, "node", "activate", "w1")

	// Five at once want a port that each of three nodes has once.
	ported := ofServices("  a: {image: IMAGE, command: [testapp], ports: [\"18080:8080\"]}\n")
	var rivals sync.WaitGroup
	statuses := make([]int, 5)
	for i := range statuses {
		req := onSwarm(t, server, fmt.Sprint("rival", i), ported)
		rivals.Go(func() { statuses[i] = server.Call(http.MethodPost, server.Scope()+"/stacks?wait=true", req).Status })
	}
	rivals.Wait()
	slices.Sort(statuses)
	expect.Equal(t, "the rivals' answers", fmt.Sprint(statuses), "[200 200 200 403 403]")
	refuse(ported, "its port 18080/tcp is taken")
}

func TestARollingUpdateTakesTheRoomThatThereIs(t *testing.T) {
	world.OneIn(t, 3)
	server := new(world.Server).OnLAN(t)
	req := onSwarm(t, server, "site", stateless)
	share := func(hundredths int64) string {
		return fmt.Sprint("reserve=", server.Node(t, "local").Size.Memory*hundredths/100, "b")
	}
	req.Scale, req.Vars = map[string]int{"web": 2}, map[string]string{"reserve": strings.TrimPrefix(share(60), "reserve=")}
	server.Install(t, req)
	load := server.Load(t, "site.localhost")
	expect.Words(t, server.Must(t, "upgrade", "site", "--var", "word=two", "--dry-run"), "with one extra replica")
	server.Must(t, "upgrade", "site", "--var", "word=two")
	expect.Words(t, server.Must(t, "upgrade", "site", "--var", share(90), "--scale", "web=3", "--dry-run"), "no room for an extra replica")
	server.Must(t, "upgrade", "site", "--var", share(90), "--scale", "web=3")
	expect.Refusal(t, server, "upgrade site --scale web=4", 3, string(errs.NoSwarmRoom))
	load.RequireNoFailure(t)
}

// Stacks of random sizes, limits and constraints come and go, so that each meets a swarm that is partly full.
func TestEveryAcceptedStackConverges(t *testing.T) {
	world.OneIn(t, 2)
	server := new(world.Server).OnLAN(t)
	random, cases := rand.New(rand.NewPCG(6, 1)), 4
	if world.All {
		cases = 50
	}
	limits := []string{"", "", "", ", placement: {max_replicas_per_node: 1}", ", placement: {constraints: [node.role==worker]}", ", placement: {constraints: [node.hostname!=w1]}"}
	foreign(t, server, "w2", 15)
	var installed []string
	refused := 0
	for accepted := 0; accepted < cases; {
		var services []string
		for i := range 1 + random.IntN(3) {
			services = append(services, sized(t, server, fmt.Sprint("s", i), 1+random.IntN(3), 5+random.Int64N(50), limits[random.IntN(len(limits))]))
		}
		name := fmt.Sprint("case", accepted)
		reply := server.Call(http.MethodPost, server.Scope()+"/stacks?wait=true", onSwarm(t, server, name, ofServices(services...)))
		if reply.Status == http.StatusForbidden {
			expect.Problem(t, reply, errs.NoSwarmRoom)
			if refused++; len(installed) > 0 && random.IntN(3) == 0 {
				server.Uninstall(t, installed[0], true)
				installed = installed[1:]
			}
			continue
		}
		world.Decode[wire.Deployment](t, reply, http.StatusOK)
		expect.Equal(t, "the status of\n"+strings.Join(services, ""), expect.Stack(t, server, name).Status, "running")
		installed, accepted = append(installed, name), accepted+1
	}
	t.Logf("%d stacks converged, and %d were refused", cases, refused)
}
