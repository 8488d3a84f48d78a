package cluster

import (
	"os/exec"
	"strings"
	"testing"

	"shc/test/expect"
	"shc/test/world"
)

func TestImportsOnOtherNodes(t *testing.T) {
	if !world.All {
		t.Skip("make test-all runs it")
	}
	server, w1, _ := withAgents(t, &world.Server{Flags: []string{"--storage-shared", world.Folder(t, "shared", nil)}})
	app, old := world.Folder(t, "diary", diary.Filled()), world.Folder(t, "old", map[string]string{"entry": "from a folder"})
	read := func(stack, node string) string {
		return server.Must(t, "stack", "exec", stack, "db", "--node", node, "--", "cat", "/data/entry")
	}

	w1.Docker(t, "run", "-d", "--name", "old", "--network", "none", "-v", "old_data:/data", world.Image, "sh", "-c", "echo -n from a volume > /data/entry; exec testapp")
	t.Cleanup(func() { w1.Docker(t, "rm", "-f", "old"); w1.Docker(t, "volume", "rm", "old_data") })
	world.Await(t, "the old app to write", func() bool { return w1.Docker(t, "exec", "old", "ls", "/data") == "entry" })
	expect.Refusal(t, server, "install "+app+" --node w2 --import data=old_data", 2, "node w2 has no Docker volume old_data")
	expect.Refusal(t, server, "install "+app+" --node w1 --import data=old_data", 4, "in use on node w1", "container old")
	w1.Docker(t, "stop", "-t", "0", "old")
	server.Must(t, "install", app, "--stack", "one", "--node", "w1", "--import", "data=old_data")
	expect.Equal(t, "the file on an agent's node", read("one", "w1"), "from a volume")

	copies := server.Command("install", app, "--stack", "copies", "--node", "w1", "--node", "w2", "--import", "data=-")
	copies.Stdin = strings.NewReader(world.Run(exec.Command("tar", "-cC", old, ".")).Stdout)
	if result := world.Run(copies); result.Code != 0 {
		t.Fatal(result)
	}
	expect.Equal(t, "the file of each copy", read("copies", "w1")+", "+read("copies", "w2"), "from a folder, from a folder")

	server.Must(t, "install", app, "--stack", "swarmed", "--runtime", "swarm", "--import", "data="+old)
	expect.Equal(t, "the provider on Swarm", expect.Stack(t, server, "swarmed").Storage, "shared")
	expect.Equal(t, "the file on Swarm", server.Fetch("swarmed.localhost", "/file/data/entry").Body, "from a folder")
}
