package cluster

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestAStackSpreadsOverThreeNodes(t *testing.T) {
	server, _, _ := withAgents(t, new(world.Server))
	provider := onSwarm(t, server, "store", store)
	provider.Nodes = []string{"w2"}
	server.Install(t, provider)
	before := server.Inventory(t)

	broken := onSwarm(t, server, "shop", shop, "store")
	broken.Vars = map[string]string{"need": "127.0.0.1:1"}
	problem := expect.Failure(t, server, broken, errs.StackFailed, "service web (replica", "exit code 1", "cannot reach 127.0.0.1:1")
	expect.Equal(t, "the rollback", server.Deployment(t, problem.Deployment).Rollback, "done")
	server.RequireInventory(t, before)

	installed := server.Install(t, onSwarm(t, server, "shop", shop, "store"))
	expect.Words(t, expect.Logs(t, server, installed.ID), "kept for shop", "served by", "message of the day")
	expect.Equal(t, "the nodes of web", nodesOf(t, server, "shop", "web"), "local w1 w2")
	expect.Equal(t, "the replicas that were found to run", strings.Count(expect.Conditions(world.Step(t, installed, "wait for web")), "container runs: passed"), 3)
	expect.Equal(t, "the stacks on w2", placedOn(t, server, "w2"), "shop store")
	expect.Equal(t, "the measured service on w2", expect.Usage(t, server, "store").Services[0].Memory > 0, true)
	served := map[string]bool{}
	for range 6 {
		served[server.Fetch("shop.localhost", "/").Body] = true
	}
	expect.Equal(t, "the replicas that answer", len(served), 3)
	expect.Equal(t, "a var that looks like a template", server.Fetch("shop.localhost", "/env/WORD").Body, "{{.Node.ID}} one")
	expect.Equal(t, "the config", server.Fetch("shop.localhost", "/file/motd").Body, "message of the day")
	expect.Equal(t, "the secret's length", len(server.Fetch("shop.localhost", "/file/run/secrets/token").Body), 24)
	inventory := server.Inventory(t)
	expect.Equal(t, "Swarm's secrets and configs", fmt.Sprint(len(inventory.With("secret ")), len(inventory.With("config "))), "1 1")
	for _, node := range []string{"local", "w1"} {
		expect.Words(t, server.Must(t, "stack", "exec", "shop", "web", "--node", node, "--", "sh", "-c", `testapp -get "$DB"`), "kept for shop")
	}
	expect.Words(t, server.Must(t, "run", "shop", "ask"), "kept for shop", "served by")
	expect.Words(t, server.Must(t, "stack", "logs", "shop"), "@w1 | listening on 8080", "@w2 | listening on 8080")

	load := server.Load(t, "shop.localhost", "/slow/4s")
	server.Must(t, "upgrade", "shop", "--var", "word=two")
	expect.Equal(t, "the new value", server.Fetch("shop.localhost", "/env/WORD").Body, "two")
	good := server.Inventory(t)
	expect.Refusal(t, server, "upgrade shop --var need=127.0.0.1:1", 5, "cannot reach 127.0.0.1:1", "rolled back")
	world.Await(t, "the failed tasks to go", func() bool { return len(server.Inventory(t)) == len(good) })
	server.RequireInventory(t, good)
	t.Logf("%d requests were served", load.RequireNoFailure(t))

	expect.Takes(t, server, http.MethodPost, server.Scope()+"/stacks/shop/rollback?", wire.RollbackRequest{}, "0 0 0 0")
	server.Must(t, "stack", "stop", "shop")
	expect.Equal(t, "a stopped stack's page", server.Fetch("shop.localhost", "/").Status, http.StatusServiceUnavailable)
	server.Must(t, "stack", "start", "shop")
	expect.Words(t, server.Fetch("shop.localhost", "/env/WORD").Body, "one")
	server.Uninstall(t, "shop", true)
	server.RequireInventory(t, before)
	server.Uninstall(t, "store", true)
	server.RequireInventory(t, nil)
}

func TestWorkersNeedNoAgentUntilAFeatureDoes(t *testing.T) {
	server := new(world.Server).OnLAN(t)
	image := world.PushToLAN(t, world.Image, "private/app:1")
	login := server.Command("registry", "login", world.LANRegistry, "--user", world.RegistryUser)
	login.Stdin = strings.NewReader(world.RegistryPassword)
	expect.Equal(t, "the login's exit code", world.Run(login).Code, 0)
	req := onSwarm(t, server, "site", expect.Files{"compose.yaml": `services:
  web: {image: ` + image + `, command: [testapp], expose: [8080], depends_on: {first: {condition: service_completed_successfully}},
    deploy: {placement: {constraints: [node.role==worker]}}, tmpfs: ["/scratch:size=1m"]}
  first: {image: IMAGE, command: [echo, done], network_mode: none}
  each: {image: IMAGE, command: [testapp], deploy: {mode: global}}
`})
	req.HA, req.Hosts = new(true), []string{"site.localhost=web"}
	server.Install(t, req)
	expect.Equal(t, "the nodes of web", nodesOf(t, server, "site", "web"), "w1 w2")
	expect.Equal(t, "the nodes of the global service", nodesOf(t, server, "site", "each"), "local w1 w2")
	expect.Equal(t, "the stacks on a worker", placedOn(t, server, "w1"), "site")
	expect.Equal(t, "the services that can be measured", len(expect.Usage(t, server, "site").Services), 1)
	expect.Equal(t, "the status", expect.Stack(t, server, "site").Status, "running")
	expect.Words(t, server.Fetch("site.localhost", "/").Body, "served by")
	expect.Words(t, server.Must(t, "stack", "logs", "site", "--service", "web"), "@w1 | listening")
	expect.Refusal(t, server, "stack exec site web -- true", 4, string(errs.NeedsAgent), "shc agent")
	expect.Words(t, server.Must(t, "upgrade", "site", "--dry-run", "--scale", "web=3"), "replicas 2 → 3")
	expect.Equal(t, "an upgrade that changes nothing", server.Upgrade(t, "site", wire.UpgradeRequest{}).Revision, 1)

	workers := "deploy: {placement: {constraints: [node.role==worker]}}"
	expect.Failure(t, server, onSwarm(t, server, "data", expect.Files{"compose.yaml": "services:\n  db: {image: IMAGE, volumes: [/data], " + workers + "}\n"}),
		errs.NoSwarmRoom, "it has no agent, which is needed for its volumes", "it fails node.role==worker")
	member := server.Tenant(t, "acme")
	expect.Failure(t, member, onSwarm(t, member, "site", expect.Files{"compose.yaml": "services:\n  web: {image: shc.invalid/self, " + workers + "}\n"}),
		errs.NoSwarmRoom, "no agent with a firewall")
	unspeakable := onSwarm(t, server, "odd", expect.Files{"compose.yaml": "services:\n  web:\n    image: IMAGE\n    privileged: true\n    cpuset: '0'\n    ports: [127.0.0.1:8000:80]\n"})
	unspeakable.Allow = []string{"privileged"}
	expect.Failure(t, server, unspeakable, errs.InvalidCompose, "compose.yaml:4: services.web.privileged: cannot be expressed on Swarm", "cpuset", "a port's address")

	world.Derive(t, "shc-test/manager-only:1", "true")
	expect.Failure(t, server, onSwarm(t, server, "absent", expect.Files{"compose.yaml": "services:\n  web: {image: shc-test/manager-only:1, command: [testapp], " + workers + "}\n"}),
		errs.StackFailed, "was rejected by node w", "No such image", "push it to one")
	server.Uninstall(t, "site", true)
	server.Must(t, "registry", "logout", world.LANRegistry)
	server.RequireInventory(t, nil)
}

func placedOn(t *testing.T, server *world.Server, node string) string {
	t.Helper()
	return expect.Listed(t, server, "/api/v1/nodes/"+node+"/stacks", func(p wire.Placed) string { return p.Stack })
}
