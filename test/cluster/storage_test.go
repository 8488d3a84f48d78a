package cluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/test/expect"
	"shc/test/world"
)

// diary crashes, and leaves lock.clash, if it finds another writer.
var diary = expect.Files{
	"app.yaml": "name: diary\nweb: {service: db, port: 8080}\n",
	"compose.yaml": `services:
  db: {image: IMAGE, command: [testapp, -lock, /data/lock], volumes: [data:/data], restart: always, deploy: {placement: {constraints: [node.role==worker]}}}
volumes: {data: {}}
`,
}

func TestDataDecidesWhereAStackRuns(t *testing.T) {
	world.OneIn(t, 3)
	shared := world.Folder(t, "shared", nil)
	server, w1, w2 := withAgents(t, &world.Server{Flags: []string{"--storage-shared", shared}})
	write := func(stack string) {
		server.Must(t, "stack", "exec", stack, "db", "--", "sh", "-c", "echo dear diary > /data/entry")
	}
	read := func(stack string) string { return server.Fetch(stack+".localhost", "/file/data/entry").Body }
	requireOneWriter := func() {
		t.Helper()
		if clashes, _ := filepath.Glob(filepath.Join(shared, "*", "*.clash")); clashes != nil {
			t.Fatalf("two writers met: %v", clashes)
		}
	}

	server.Must(t, "node", "drain", "w2")
	local := onSwarm(t, server, "local", diary)
	local.StorageProvider = "local"
	server.Install(t, local)
	server.Install(t, onSwarm(t, server, "shared", diary))
	server.Install(t, onSwarm(t, server, "site", expect.Files{"app.yaml": stateless["app.yaml"], "compose.yaml": strings.Replace(stateless["compose.yaml"], "{image", "{deploy: {placement: {constraints: [node.role==worker]}}, image", 1)}))
	server.Must(t, "node", "activate", "w2")
	expect.Equal(t, "the provider of a Swarm stack", expect.Stack(t, server, "shared").Storage, "shared")
	write("local")
	write("shared")

	// A cut cable moves what is stateless, and nothing that has data.
	plug := w1.Unplug(t)
	world.Await(t, "Swarm to move the stateless replica", func() bool {
		return nodesOf(t, server, "site", "web") == "w2" && server.Fetch("site.localhost", "/").Status == 200
	})
	expect.Equal(t, "the writers that Swarm has started", nodesOf(t, server, "local", "db")+nodesOf(t, server, "shared", "db"), "")
	expect.Equal(t, "the volumes on w2", len(server.Inventory(t).With("volume on w2")), 0)
	plug()
	world.Await(t, "both to be back", func() bool { return read("local")+read("shared") == "dear diary\ndear diary\n" })
	requireOneWriter()
	world.Await(t, "the agent to be back", func() bool { return server.Node(t, "w1").Status == "ready" })

	drained := server.Must(t, "node", "drain", "w1")
	expect.Words(t, drained, "Moves:", "production/shared", "Pinned to w1:", "production/local", "own disk")
	expect.Equal(t, "the nodes after a drain", nodesOf(t, server, "local", "db")+" "+nodesOf(t, server, "shared", "db"), "w1 w2")
	server.Must(t, "stack", "restart", "local")
	expect.Equal(t, "the data that moved, and that stayed", read("shared")+read("local"), "dear diary\ndear diary\n")
	server.Must(t, "node", "activate", "w1")

	w2.StopEngine(t)
	server.Must(t, "node", "remove", "w2")
	expect.Equal(t, "the node after a removal", nodesOf(t, server, "shared", "db"), "w1")
	expect.Equal(t, "the data that moved again", read("shared"), "dear diary\n")
	w2.StartEngine(t)
	requireOneWriter()

	// The same data serves a compose stack, and is deleted from anywhere.
	server.Uninstall(t, "shared", false)
	again := expect.Upload(t, server, "shared", diary)
	again.StorageProvider = "local"
	expect.Failure(t, server, again, errs.DataKept, "provider shared")
	again.StorageProvider, again.Nodes = "", []string{"w1"}
	server.Install(t, again)
	expect.Refusal(t, server, "node remove w1", 4, "is running", "shc node drain w1")
	server.Must(t, "upgrade", "shared", "--node", "local")
	expect.Equal(t, "the data of a compose stack that moved", read("shared"), "dear diary\n")
	requireOneWriter()
	server.Uninstall(t, "shared", false)
	server.Must(t, "volume", "remove", "shared", "--yes")
	left, _ := os.ReadDir(shared)
	expect.Equal(t, "the folders that are left", len(left), 0)
}

// No kernel that the tests run on is known to have an NFS client, so this shows only the request and its failure.
func TestAnNFSServerThatCannotBeMountedLeavesNothing(t *testing.T) {
	server := (&world.Server{Flags: []string{"--storage-nfs", "127.0.0.1:/export/shc,nfsvers=4,port=1"}}).Start(t)
	req := expect.Upload(t, server, "diary", diary)
	req.StorageProvider = "shared"
	expect.Failure(t, server, req, errs.Unsupported, "--storage-shared")
	req.StorageProvider = "nfs"
	problem := expect.Failure(t, server, req, errs.StepFailed, "storage provider nfs", ":/export/shc", "addr=127.0.0.1,nfsvers=4,port=1")
	expect.Equal(t, "the rollback", server.Deployment(t, problem.Deployment).Rollback, "done")
	server.RequireInventory(t, nil)
}
