// Package upkeep tests self-healing and housekeeping, on real engines.
package upkeep

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestMain(m *testing.M) { world.Main(m) }

// With the first, only the engine's events can be what shc acts on.
const noSweeps, quickSweeps = "--sweep-interval=1h", "--sweep-interval=100ms"

// The worker and the one-shot look alike: neither has a port, a check or a restart policy, and both end with exit code 0.
var shop = expect.Files{
	"app.yaml": "name: shop\nvars: {word: {default: one}}\nweb: {service: web, port: 8080}\nhooks: {post_install: {exec: db, run: echo hook >>/data/log}}\n",
	"compose.yaml": `services:
  web:
    image: IMAGE
    command: [testapp, -upstream, "db:8080"]
    environment: [word]
    restart: always
    depends_on: {db: {condition: service_healthy}}
    configs: [motto]
  db: {image: IMAGE, command: [testapp], expose: [8080], volumes: [data:/data], healthcheck: {test: [CMD, "true"]}}
  worker: {image: IMAGE, command: [sh, -c, "trap 'exit 0' TERM; sleep 1d & wait"]}
  once: {image: IMAGE, command: [sh, -c, "echo once >>/data/log"], volumes: [data:/data]}
volumes: {data: {}}
configs: {motto: {content: carry on}}
`,
}

// requireShop waits for the way from the gateway through web to db's volume, where the one-shot and the hook have each written once.
func requireShop(t *testing.T, server *world.Server) {
	t.Helper()
	var page world.Reply
	world.Await(t, "shop to serve", func() bool {
		page = server.Fetch("shop.localhost", "/upstream/file/data/log")
		return page.Status == http.StatusOK
	})
	expect.Equal(t, "the data", page.Body, "once\nhook\n")
	expect.Equal(t, "the config", server.Fetch("shop.localhost", "/file/motto").Body, "carry on")
}

func history(t *testing.T, server *world.Server, stack string) []wire.Deployment {
	t.Helper()
	all := world.Decode[[]wire.Deployment](t, server.Call(http.MethodGet, server.Scope()+"/deployments", nil), http.StatusOK)
	return slices.DeleteFunc(all, func(d wire.Deployment) bool { return d.Stack != stack })
}

// awaitHeal does the damage, and returns the first heal that ends after it.
func awaitHeal(t *testing.T, server *world.Server, stack string, damage func()) wire.Deployment {
	t.Helper()
	last := history(t, server, stack)[0]
	before := last.ID
	damage()
	world.Await(t, "a heal of "+stack, func() bool {
		last = history(t, server, stack)[0]
		return last.ID != before && last.Finished()
	})
	expect.Equal(t, "the deployment's kind", last.Kind, "heal")
	return last
}

func requireHeal(t *testing.T, server *world.Server, stack string, damage func()) {
	t.Helper()
	if heal := awaitHeal(t, server, stack, damage); heal.Status != "succeeded" {
		t.Fatalf("the heal of %s is %s: %+v", stack, heal.Status, heal.Error)
	}
}

// of returns the arguments of `docker ps` and its like that select a stack's objects.
func of(t *testing.T, server *world.Server, stack string, command ...string) []string {
	t.Helper()
	return append(command, "--filter", "label=shc.instance="+server.Instance(t), "--filter", "label=shc.stack="+stack)
}

// running lists the services that have a running container, by name.
func running(t *testing.T, server *world.Server, stack string) string {
	t.Helper()
	names := strings.Fields(world.Docker(t, of(t, server, stack, "ps", "--format", `{{.Label "shc.service"}}`)...))
	return strings.Join(slices.Sorted(slices.Values(names)), " ")
}

// removeAll removes a stack's containers one by one, as older engines need.
func removeAll(t *testing.T, server *world.Server, stack string) {
	t.Helper()
	for id := range strings.FieldsSeq(world.Docker(t, of(t, server, stack, "ps", "-aq")...)) {
		world.Docker(t, "rm", "--force", id)
	}
}
