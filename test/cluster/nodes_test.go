package cluster

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

// notes has a file from its bundle, a volume, hooks of every kind and no restart policy.
var notes = expect.Files{
	"app.yaml": `name: notes
vars: {word: {default: one}, boot: {default: 0s}, password: {secret: true, generate: 24}}
web: {service: web, port: 8080}
hooks:
  pre_install: {service: keeper, run: 'echo "made by a hook" >> /data/note'}
jobs:
  where: {exec: keeper, run: 'cat /data/note'}
`,
	"compose.yaml": `services:
  keeper: {image: IMAGE, command: [testapp, -lock, /data/lock], expose: [8080], volumes: [data:/data]}
  web:
    image: IMAGE
    command: [testapp, -delay, "${boot}"]
    environment: {WORD: "${word}", PASSWORD: "${password}"}
    volumes: ["./page.txt:/page.txt:ro"]
    depends_on: [keeper]
volumes: {data: {}}
`,
	"page.txt": "from the bundle",
}

var stateless = expect.Files{
	"app.yaml":     "name: site\nvars: {word: {default: one}, boot: {default: 0s}, reserve: {default: 32m}}\nweb: {service: web, port: 8080}\n",
	"compose.yaml": "services:\n  web: {image: IMAGE, command: [testapp, -delay, \"${boot}\"], environment: {WORD: \"${word}\"}, mem_reservation: \"${reserve}\"}\n",
}

func TestAComposeStackRunsOnAnotherNode(t *testing.T) {
	server, w1, w2 := withAgents(t, new(world.Server))
	world.Derive(t, "shc-test/only-here:1", "echo copied > /mark")
	req := onNodes(t, server, "notes", notes, "w1")
	req.Images = map[string]string{"web": "shc-test/only-here:1"}
	server.Install(t, req)
	expect.Equal(t, "the page", fetchFrom(server, w1.Worker, "notes.localhost", "/file/page.txt"), "from the bundle")
	expect.Equal(t, "the image's own file", fetchFrom(server, w1.Worker, "notes.localhost", "/file/mark"), "copied\n")
	expect.Equal(t, "the server's own gateway", server.Fetch("notes.localhost", "/").Status, http.StatusNotFound)
	expect.Words(t, server.Must(t, "run", "notes", "where"), "made by a hook")
	expect.Words(t, server.Must(t, "stack", "logs", "notes"), "web-1@w1 | listening")
	expect.Equal(t, "whether its memory is measured", expect.Usage(t, server, "notes").Services[0].Memory > 0, true)
	piped := server.Command("stack", "exec", "notes", "web", "--", "wc", "-c")
	piped.Stdin = strings.NewReader(strings.Repeat("x", 1<<20))
	expect.Words(t, world.Run(piped).Stdout, "1048576")
	rendered, _ := os.ReadFile(filepath.Join(w1.DataDir, "stacks/default/production/notes/vars.yaml"))
	expect.Words(t, string(rendered), "word: one")
	expect.Refusal(t, server, "upgrade notes --node w2", 4, string(errs.DataPinned), "on node w1 alone")

	// Copies succeed together, or fail together.
	server.Install(t, onNodes(t, server, "site", stateless, "w1", "w2"))
	before := server.Inventory(t)
	world.Daemon(t, w2.On(world.Program("testapp"), "-port", "9999"), w2.Address+":9999")
	expect.Refusal(t, server, "upgrade site --var word=two --port 9999/tcp=web:8080", 5, "node w2")
	server.RequireInventory(t, before)
	expect.Equal(t, "the copy that could have upgraded", fetchFrom(server, w1.Worker, "site.localhost", "/env/WORD"), "one")
	server.Must(t, "upgrade", "site", "--var", "word=two", "--node", "w2", "--node", "local")
	expect.Equal(t, "the copies", nodesOf(t, server, "site", "web"), "local w2")
	expect.Equal(t, "the new copy", server.Fetch("site.localhost", "/env/WORD").Body, "two")
	expect.Equal(t, "the node that it left", server.FetchAt(w1.Address, "site.localhost", "/").Status, http.StatusNotFound)

	// Without --node, a stack goes where it fits, and beside its provider.
	server.Install(t, onNodes(t, server, "store", store, "w2"))
	consumer := expect.Upload(t, server, "shop", shop, "store")
	consumer.Scale, consumer.Vars = map[string]int{"web": 1}, map[string]string{"boot": "0s"}
	server.Install(t, consumer)
	expect.Equal(t, "the consumer's node", expect.Stack(t, server, "shop").Node, "w2")
	server.Must(t, "upgrade", "shop", "--node", "w1")
	expect.Words(t, server.Must(t, "run", "shop", "ask"), "kept for shop")
	onOverlay := onSwarm(t, server, "spread", shop, "store")
	onOverlay.Scale, onOverlay.Vars, onOverlay.Nodes = consumer.Scale, consumer.Vars, []string{"w1"}
	expect.Words(t, expect.Logs(t, server, server.Install(t, onOverlay).ID), "kept for spread")
	server.Uninstall(t, "spread", true)
	server.Must(t, "node", "drain", "local")
	server.Install(t, expect.Upload(t, server, "free", stateless))
	picked := expect.Stack(t, server, "free").Node
	other := map[string]string{"w1": "w2", "w2": "w1"}[picked]
	drain := []string{"node", "drain", picked, "--idempotency-key", "once", "--timeout", "5m"}
	server.Must(t, append(drain, "--wait=false")...)
	expect.Words(t, server.Must(t, drain...), "default/production/free", "Pinned to "+picked, "own disk", "--node")
	expect.Equal(t, "the node that it moved to", nodesOf(t, server, "free", "web"), other)
	expect.Equal(t, "the deployments of an install and a drain that was repeated", server.Must(t, "deployments", "free", "--transform", "length"), "2\n")
	expect.Refusal(t, server, "install hello --node "+picked, 4, "drained")

	for _, stack := range []string{"free", "shop", "store", "site", "notes"} {
		server.Uninstall(t, stack, true)
	}
	server.RequireInventory(t, nil)
}

func TestADeploymentOutlastsItsNodesSilence(t *testing.T) {
	world.OneIn(t, 3)
	server := (&world.Server{Flags: []string{"--node-patience", "2s"}}).OnLAN(t)
	agent := server.Join(t, world.Workers(t)[0])
	requireCorrect := func(word string) {
		t.Helper()
		world.Await(t, "the stack to run", func() bool { return expect.Stack(t, server, "notes").Status == "running" })
		world.Await(t, "the page", func() bool { return fetchFrom(server, agent.Worker, "notes.localhost", "/env/WORD") == word })
		expect.Equal(t, "the hook's runs", server.Must(t, "stack", "exec", "notes", "keeper", "--", "cat", "/data/note"), "made by a hook\n")
		expect.Equal(t, "the containers", len(server.Inventory(t).With("container on w1")), 2)
	}
	midway := func(id string) string {
		world.Await(t, "the wait for web", func() bool { return world.Step(t, server.Deployment(t, id), "wait for web").Status == "running" })
		return id
	}

	req := onNodes(t, server, "notes", notes, "w1")
	req.Vars = map[string]string{"boot": "2s"}
	id := midway(server.Submit(t, req))
	mend := agent.CutLink(t, server)
	awaitPending(t, server, id)
	mend()
	requireSucceeded(t, server, id)
	requireCorrect("one")

	id = midway(startUpgrade(t, server, "notes", map[string]string{"word": "two"}))
	agent.Kill()
	world.Await(t, "the node to be named", func() bool { return server.Deployment(t, id).SilentNode == "w1" })
	server.Signal(syscall.SIGKILL)
	server.Start(t)
	expect.Equal(t, "the node that is named after a restart", server.Deployment(t, id).SilentNode, "w1")
	expect.Equal(t, "the stack meanwhile", fetchFrom(server, agent.Worker, "notes.localhost", "/env/WORD"), "one")
	agent.Launch(t)
	requireSucceeded(t, server, id)
	requireCorrect("two")

	id = midway(startUpgrade(t, server, "notes", map[string]string{"word": "three"}))
	agent.StopEngine(t)
	awaitPending(t, server, id)
	agent.StartEngine(t)
	requireSucceeded(t, server, id)
	requireCorrect("three")
	agent.StopEngine(t)
	agent.StartEngine(t)
	requireCorrect("three")

	// One that never reached the node goes whole. One that did is undone when the node is back.
	before := server.Inventory(t)
	id = midway(startUpgrade(t, server, "notes", map[string]string{"word": "four"}))
	agent.Kill()
	awaitPending(t, server, id)
	unstarted := server.Submit(t, onNodes(t, server, "site", stateless, "w1"))
	awaitPending(t, server, unstarted)
	expect.Problem(t, server.Call(http.MethodDelete, "/api/v1/deployments/"+unstarted, nil), errs.Conflict)
	world.Await(t, "the node to be named", func() bool { return server.Deployment(t, unstarted).SilentNode == "w1" })
	expect.Words(t, server.Run("deployments", "delete", unstarted).Stderr, "Deleted the record")
	expect.Words(t, server.Run("deployments", "delete", id).Stderr, "Cancelled", "until node w1 is back")
	waiting := server.Submit(t, onNodes(t, server, "site", stateless, "w1"))
	agent.Launch(t)
	requireSucceeded(t, server, waiting)
	server.Uninstall(t, "site", true)
	world.Await(t, "the undo", func() bool { return server.Deployment(t, id).Rollback == "done" })
	requireCorrect("three")
	server.RequireInventory(t, before)

	// A node that is silent may have a later install on the data, so none of it goes.
	server.Uninstall(t, "notes", false)
	agent.StopEngine(t)
	expect.Words(t, server.Run("volume", "remove", "notes", "(secret vars)", "--yes").Stderr, string(errs.NodeAway), "node w1")
	agent.StartEngine(t)
	agent.Kill()
	expect.Refusal(t, server, "volume remove notes --yes", 1, string(errs.NodeAway), "node w1")
	agent.Launch(t)
	world.Await(t, "the removal", func() bool { return server.Run("volume", "remove", "notes", "--yes").Code == 0 })
}

func TestANodeHasOnlyWhatIsItsOwn(t *testing.T) {
	server := (&world.Server{Flags: []string{world.SharedImages}}).OnLAN(t)
	workers := world.Workers(t)
	token := strings.TrimSpace(server.Must(t, "node", "token"))
	w1 := (&world.Agent{Worker: workers[0]}).Launch(t, "--join", token, "--name", "w1")
	world.Await(t, "w1 to join", func() bool { return server.Node(t, "w1").Agent })
	refused := func(words string, flags ...string) {
		t.Helper()
		expect.Words(t, (&world.Agent{Worker: workers[1]}).Launch(t, flags...).Ended(t).Stderr, words)
	}
	refused("unknown, used or expired", "--join", token, "--name", "again")
	refused("unknown, used or expired", "--join", server.Must(t, "node", "token", "--expires", "1ns"), "--name", "late")
	refused("not a whole join token", "--join", token[:len(token)-9])
	refused("there is a node w1 already", "--join", server.Must(t, "node", "token"), "--name", "w1")
	impostor := new(world.Server).OnLAN(t)
	refused("not the server that made the join token", "--join", server.Must(t, "node", "token", "--advertise", impostor.Listen))
	w2 := server.Join(t, workers[1])

	member := server.Tenant(t, "acme")
	member.Install(t, onNodes(t, member, "notes", notes, "w2"))
	member.Install(t, onSwarm(t, member, "site", stateless))
	password := fetchFrom(server, w2.Worker, "notes.production.acme.localhost", "/env/PASSWORD")
	expect.Equal(t, "the password's length", len(password), 24)
	if found := world.Run(w1.On("grep", "-rlE", "notes|"+password, w1.DataDir)); found.Code != 1 {
		t.Errorf("w1 has heard of the stack on w2: %s", found)
	}
	identity, _ := os.ReadFile(filepath.Join(w1.DataDir, "identity.json"))
	for _, credential := range append(strings.Split(string(identity), `"`), token) {
		if len(credential) > 40 {
			expect.Problem(t, server.As(credential).Call(http.MethodGet, "/api/v1/nodes", nil), errs.Unauthenticated)
		}
	}

	// Containers reach every gateway, and nothing else of any node.
	var open, closed []string
	for _, w := range workers {
		world.Daemon(t, w.On(world.Program("testapp"), "-port", "9998"), w.Address+":9998")
		open, closed = append(open, fmt.Sprint(w.Address, ":", server.HTTPPort)), append(closed, w.Address+":9998", w.Address+":7946")
	}
	open, closed = append(open, fmt.Sprint(world.OnLAN, ":", server.HTTPPort)), append(closed, strings.TrimPrefix(server.Listen, "http://"), world.OnLAN+":2377")
	for _, stack := range []string{"notes", "site"} {
		reached := strings.Fields(member.Must(t, slices.Concat([]string{"stack", "exec", stack, "web", "--", "testapp", "-reach"}, open, closed)...))
		slices.Sort(reached)
		expect.Equal(t, "what "+stack+" reaches", fmt.Sprint(reached), fmt.Sprint(slices.Sorted(slices.Values(open))))
	}

	removal := world.Decode[wire.Evacuation](t, server.Call(http.MethodDelete, "/api/v1/nodes/w2", nil), http.StatusOK)
	expect.Equal(t, "what was pinned there", removal.Pinned[0].Stack, "notes")
	expect.Words(t, w2.Ended(t).Stderr, "this node has been removed")
	expect.Words(t, server.Must(t, "audit"), string(errs.NodeJoined), string(errs.NodeRemoved))
	refused("still recorded on an earlier node w2", "--join", server.Must(t, "node", "token"), "--name", "w2")
	expect.Refusal(t, member, "upgrade notes", 4, string(errs.DataPinned))
	w2.Launch(t, "--join", server.Must(t, "node", "token"), "--name", "w2")
	world.Await(t, "the stack to be back", func() bool { return expect.Stack(t, member, "notes").Status == "running" })
}
