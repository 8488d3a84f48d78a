package cluster

import (
	"net/http"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestAgentsAndSwarmsAreHealed(t *testing.T) {
	world.OneIn(t, 4)
	server := new(world.Server).OnLAN(t)
	w1 := world.Workers(t)[0]
	server.Join(t, w1)
	app := expect.Files{
		"app.yaml":     "name: notes\nweb: {service: web, port: 8080}\nhooks: {post_install: {exec: web, run: echo dear diary >>/data/page}}\n",
		"compose.yaml": "services: {web: {image: IMAGE, command: [testapp], volumes: [data:/data]}}\nvolumes: {data: {}}\n",
	}
	awaitHealed := func(stack, address string, heals int) {
		t.Helper()
		world.Await(t, stack+" to be healed", func() bool {
			healed := 0
			for _, d := range world.Decode[[]wire.Deployment](t, server.Call(http.MethodGet, server.Scope()+"/deployments", nil), http.StatusOK) {
				if d.Stack == stack && d.Kind == "heal" && d.Status == "succeeded" {
					healed++
				}
			}
			return healed == heals && server.FetchAt(address, stack+".localhost", "/file/data/page").Body == "dear diary\n"
		})
	}

	server.Install(t, onNodes(t, server, "notes", app, "w1"))
	for _, container := range []string{expect.Container(t, server, "notes", "web"), "shc-gateway-" + server.Instance(t)} {
		w1.Docker(t, "rm", "--force", container)
	}
	awaitHealed("notes", w1.Address, 1)
	w1.StopEngine(t)
	w1.StartEngine(t)
	awaitHealed("notes", w1.Address, 2)

	world.AwaitSwarm(t)
	req := expect.Upload(t, server, "swarmed", app)
	req.Runtime = "swarm"
	server.Install(t, req)
	world.Docker(t, "service", "rm", world.Docker(t, "service", "ls", "--quiet", "--filter", "label=shc.stack=swarmed"))
	awaitHealed("swarmed", "127.0.0.1", 1)
}

// Swarm takes exit code 0 for the end of a task's work, even if its engine stopped it.
func TestASwarmServerReturnsAfterItsEngineRestarts(t *testing.T) {
	world.OneIn(t, 4)
	server := (&world.Server{Flags: []string{"--sweep-interval=1s"}}).OnLAN(t)
	w1 := world.Workers(t)[0]
	server.Join(t, w1)
	app := expect.Files{"compose.yaml": `services:
  worker: {image: IMAGE, command: [sh, -c, "trap 'exit 0' TERM; echo worker >>/data/starts; sleep 1d & wait"], volumes: [data:/data]}
  once: {image: IMAGE, command: [sh, -c, "echo once >>/data/once"], volumes: [data:/data]}
volumes: {data: {}}
`}
	for _, node := range []struct {
		name    string
		docker  func(world.T, ...string) string
		restart func(world.T)
	}{
		{"w1", w1.Docker, func(t world.T) { w1.StopEngine(t); w1.StartEngine(t) }},
		{"local", world.Docker, world.RestartEngine},
	} {
		req := onSwarm(t, server, node.name, app)
		req.Nodes = []string{node.name}
		server.Install(t, req)
		world.Await(t, "the replicas to be seen", func() bool {
			return len(server.Query(t, "SELECT state FROM last_seen JOIN stacks ON id = stack_id WHERE name = '"+node.name+"'")) == 2
		})
		node.restart(t)
		var worker string
		world.Await(t, "the worker on "+node.name, func() bool {
			worker = node.docker(t, "ps", "-q", "--filter", "label=shc.stack="+node.name, "--filter", "label=shc.service=worker")
			return worker != ""
		})
		world.Await(t, "the stack to show as running", func() bool { return expect.Stack(t, server, node.name).Status == "running" })
		expect.Equal(t, "the one-shot's runs", node.docker(t, "exec", worker, "cat", "/data/once"), "once")
	}
}
