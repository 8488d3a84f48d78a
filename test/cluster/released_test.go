package cluster

import (
	"os"
	"path/filepath"
	"testing"

	"shc/test/expect"
	"shc/test/world"
)

// The stored identity names this address.
const releasedURL = "http://127.0.0.1:7420"

// Each folder in testdata is a release's data directory, with its database as SQL, and the identity of its agent w1.
// That server ran notes on w1, and site on another swarm than this one. The folders never change, and their keys guard nothing else.
func TestWhatEachReleaseStoredOfItsNodesStillOpens(t *testing.T) {
	identities, _ := filepath.Glob("testdata/*/identity.json")
	if len(identities) == 0 {
		t.Fatal("there is no release to open")
	}
	for _, path := range identities {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			server := new(world.Server).Restore(t, filepath.Dir(path))
			server.Listen = releasedURL
			server.OnLAN(t)
			identity, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			agent := (&world.Agent{Worker: world.Workers(t)[0], DataDir: world.Folder(t, "agent", expect.Files{"identity.json": string(identity)})}).Launch(t)
			world.Await(t, "w1 to link", func() bool { n := server.Node(t, "w1"); return n.Status == "ready" && n.Swarm != "" })
			node := server.Node(t, "w1")
			expect.Equal(t, "the node's label and address", node.Labels["disk"]+" "+node.Address, "fast 192.0.2.11")

			server.Must(t, "upgrade", "notes", "--var", "word=upgraded", "--pull")
			expect.Equal(t, "the stored secret", fetchFrom(server, agent.Worker, "notes.localhost", "/env/PASSWORD"), "a stored password")
			expect.Refusal(t, server, "upgrade notes --node local", 4, "on node w1 alone")
			server.Must(t, "upgrade", "site", "--pull")
			expect.Equal(t, "the Swarm stack's var", server.Fetch("site.localhost", "/env/WORD").Body, "stored")
			expect.Equal(t, "its replicas under --ha", len(expect.Stack(t, server, "site").Services[0].Containers), 2)
		})
	}
}
