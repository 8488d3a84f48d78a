// Package cluster tests shc on three real engines, which form one swarm.
package cluster

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/faults"
	"shc/test/world"
)

func TestMain(m *testing.M) { world.Main(m) }

func TestFaults(t *testing.T) { faults.RunOnCluster(t) }

// withAgents starts a server whose two workers have agents.
func withAgents(t *testing.T, server *world.Server) (*world.Server, *world.Agent, *world.Agent) {
	t.Helper()
	server.OnLAN(t)
	workers := world.Workers(t)
	return server, server.Join(t, workers[0]), server.Join(t, workers[1])
}

func onSwarm(t *testing.T, server *world.Server, stack string, app expect.Files, integrate ...string) wire.StackRequest {
	t.Helper()
	req := expect.Upload(t, server, stack, app, integrate...)
	req.Runtime = "swarm"
	return req
}

func onNodes(t *testing.T, server *world.Server, stack string, app expect.Files, nodes ...string) wire.StackRequest {
	t.Helper()
	req := expect.Upload(t, server, stack, app)
	req.Nodes = nodes
	return req
}

// nodesOf lists the node of each running replica of a service, in order.
func nodesOf(t *testing.T, server *world.Server, stack, service string) string {
	t.Helper()
	var nodes []string
	for _, s := range expect.Stack(t, server, stack).Services {
		for _, c := range s.Containers {
			if s.Name == service && c.State == "running" {
				nodes = append(nodes, c.Node)
			}
		}
	}
	slices.Sort(nodes)
	return strings.Join(nodes, " ")
}

// fetchFrom asks a worker's own gateway for a page.
func fetchFrom(server *world.Server, w *world.Worker, host, path string) string {
	return server.FetchAt(w.Address, host, path).Body
}

func awaitPending(t *testing.T, server *world.Server, id string) {
	t.Helper()
	world.Await(t, "deployment "+id+" to be pending", func() bool { return server.Deployment(t, id).Status == "pending" })
}

func requireSucceeded(t *testing.T, server *world.Server, id string) {
	t.Helper()
	if ended := server.Ended(t, id); ended.Status != "succeeded" {
		t.Fatalf("the %s is %s: %v", ended.Kind, ended.Status, ended.Error)
	}
}

func startUpgrade(t *testing.T, server *world.Server, stack string, vars map[string]string) string {
	t.Helper()
	reply := server.Call(http.MethodPatch, server.Scope()+"/stacks/"+stack, wire.StackRequest{Vars: vars})
	return world.Decode[wire.Deployment](t, reply, http.StatusAccepted).ID
}

// store is a provider with a volume, whose consumers each get a file.
var store = expect.Files{
	"app.yaml": `name: store
sockets:
  db:
    interface: files
    service: db
    connect: {exec: db, run: 'echo "kept for $link_user" > /data/$link_user'}
    purge: {service: db, run: 'rm -f /data/$link_user'}
    values: {port: "8080", url: "http://${link_host}:8080/file/data/${link_user}"}
`,
	"compose.yaml": `services:
  db: {image: IMAGE, command: [testapp, -lock, /data/lock], expose: [8080], volumes: [data:/data], restart: always}
volumes: {data: {}}
`,
}

// shop has a slow start, no health check, a config, a secret and a sibling.
var shop = expect.Files{
	"app.yaml": `name: shop
vars:
  word: {default: "{{.Node.ID}} one"}
  boot: {default: 1s}
  need: {default: ""}
  token: {secret: true, generate: 24}
  db_url: {secret: true, default: "integration+db://url"}
web: {service: web, port: 8080}
plugs: {db: {interface: files, required: true}}
hooks:
  pre_install: {service: web, run: 'testapp -get "$db_url" && testapp -get http://cache:8080/ && cat /motd'}
jobs:
  ask: {exec: web, run: 'testapp -get "$db_url" && testapp -get http://cache:8080/'}
`,
	"compose.yaml": `services:
  web:
    image: IMAGE
    command: [testapp, -delay, "${boot}", -need, "${need}"]
    environment: {WORD: "${word}", DB: "${db_url}"}
    depends_on: [cache]
    configs: [motd]
    secrets: [token]
    deploy: {replicas: 3}
  cache: {image: IMAGE, command: [testapp]}
configs: {motd: {content: "message of the day"}}
secrets: {token: {environment: token}}
`,
}
