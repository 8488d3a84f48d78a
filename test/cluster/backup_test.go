package cluster

import (
	"strings"
	"testing"

	"shc/test/expect"
	"shc/test/world"
)

func TestBackupsAreRestoredOnAnyNode(t *testing.T) {
	if !world.All {
		t.Skip("make test-all runs it")
	}
	server, w1, w2 := withAgents(t, &world.Server{Flags: []string{"--storage-shared", world.Folder(t, "shared", nil)}})
	do := func(command string) string { return strings.TrimSpace(server.Must(t, strings.Fields(command)...)) }
	inside := func(stack, node, script string) string {
		return server.Must(t, "stack", "exec", stack, "db", "--node", node, "--", "sh", "-c", script)
	}
	volumes := func(stack string) string {
		return do(`volume list --transform .[]|select(.stack=="` + stack + `").node`)
	}
	server.Install(t, onNodes(t, server, "one", diary, "w1"))
	inside("one", "w1", "printf old > /data/entry")
	id := do("backup create one")
	inside("one", "w1", "printf new > /data/entry")

	do("backup restore --replace --node w2 " + id)
	expect.Equal(t, "the file on the other node, and where the volumes are", inside("one", "w2", "cat /data/entry")+" "+volumes("one"), "old w2")
	expect.Equal(t, "what the first node has", w1.Docker(t, "volume", "ls", "-q", "--filter", "label=shc.stack=one"), "")

	server.Install(t, onNodes(t, server, "copies", diary, "w1", "w2"))
	inside("copies", "w1", "printf first > /data/entry")
	inside("copies", "w2", "printf second > /data/entry")
	both := do("backup create copies")
	expect.Refusal(t, server, "backup restore --stack pair --node w1 "+both, 2, "volumes of 2 nodes")
	do("backup restore --stack pair --node w2 --node local " + both)
	expect.Equal(t, "the file of each copy", inside("pair", "w2", "cat /data/entry")+" "+inside("pair", "local", "cat /data/entry"), "first second")

	do("backup restore --stack swarmed --runtime swarm " + id)
	home := expect.Stack(t, server, "swarmed").Node
	expect.Equal(t, "the file on Swarm", inside("swarmed", home, "cat /data/entry; printf swarm > /data/entry"), "old")
	ofSwarm := do("backup create swarmed")
	expect.Equal(t, "how Swarm's was made", do("backup show --transform .consistency "+ofSwarm), "stop")
	inside("swarmed", home, "printf later > /data/entry")
	do("backup restore --replace " + ofSwarm)
	expect.Equal(t, "the file after a restore on Swarm", server.Fetch("swarmed.localhost", "/file/data/entry").Body, "swarm")

	do("uninstall swarmed --volumes --yes")
	server.Install(t, onSwarm(t, server, "site", expect.Migrated))
	do("backup create site")
	expect.Equal(t, "what has started on Swarm", do("stack exec site web -- cat /data/log"), expect.MigratedAndRested)
	do("uninstall site --volumes --yes")
	w2.Kill()
	world.Await(t, "the node to fall silent", func() bool { return server.Node(t, "w2").Status == "silent" })
	expect.Refusal(t, server, "backup create one", 1, "node w2 does not answer")
	do("node remove w2 --yes --idempotency-key lost")
	do("node remove w2 --yes --idempotency-key lost")
	do("backup restore --replace " + id)
	expect.Equal(t, "the file after its node was lost", inside("one", "local", "cat /data/entry")+" "+volumes("one"), "old local")
}
