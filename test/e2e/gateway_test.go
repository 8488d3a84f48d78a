package e2e

import (
	"net/http"
	"syscall"
	"testing"

	"shc/test/world"
)

func TestTheGatewayFollowsAStacksLife(t *testing.T) {
	server := world.Serve(t)
	req := upload(t, server, "s", files{
		"app.yaml":     "name: s\nweb: {service: web, port: 8080}\n",
		"compose.yaml": "services:\n  web: {image: IMAGE, command: [testapp]}\n",
	})
	req.Hosts, req.Scale = []string{"Shop.Example.com"}, map[string]int{"web": 2}
	server.Install(t, req)
	replicasSeen := func() int {
		t.Helper()
		seen := map[string]bool{}
		for _, host := range []string{"shop.example.com", "SHOP.example.com.:80", "s.localhost", "s.localhost"} {
			page := server.Fetch(host, "/")
			requireEqual(t, host, page.Status, http.StatusOK)
			seen[page.Body] = true
		}
		return len(seen)
	}
	requireEqual(t, "the replicas that answer", replicasSeen(), 2)

	world.Docker(t, "kill", containerOf(t, server, "s", "web"))
	requireEqual(t, "the replicas that answer with one dead", replicasSeen(), 1)
	requireEqual(t, "the status", stackOf(t, server, "s").Status, "degraded")

	change(t, server, "s", "stop")
	requireEqual(t, "a stopped stack's page", server.Fetch("s.localhost", "/").Status, http.StatusServiceUnavailable)
	requireEqual(t, "the status", stackOf(t, server, "s").Status, "stopped")
	for _, verb := range []string{"start", "restart"} {
		change(t, server, "s", verb)
		requireEqual(t, "the replicas that answer after "+verb, replicasSeen(), 2)
		requireEqual(t, "the status", stackOf(t, server, "s").Status, "running")
	}
}

func gatewayOf(t *testing.T, server *world.Server) string {
	t.Helper()
	return "shc-gateway-" + server.Instance(t)
}

func TestTheGatewayServesWithoutTheServer(t *testing.T) {
	server := world.Serve(t)
	server.Must(t, "install", "hello")
	gateway := gatewayOf(t, server)
	server.Signal(syscall.SIGKILL)
	requireEqual(t, "the page", server.Fetch("hello.localhost", "/").Status, http.StatusOK)
	world.Docker(t, "restart", gateway)
	world.Await(t, "the restarted gateway to serve its saved routes", func() bool { return server.Fetch("hello.localhost", "/").Status == http.StatusOK })

	started := world.Docker(t, "inspect", "--format", "{{.State.StartedAt}}", gateway)
	server.Start(t)
	requireEqual(t, "the gateway's start after the server's", world.Docker(t, "inspect", "--format", "{{.State.StartedAt}}", gateway), started)
}

func TestAnInstallBringsBackAMissingGateway(t *testing.T) {
	server := world.Serve(t)
	server.Must(t, "install", "hello")
	for stack, loss := range map[string][]string{"after-kill": {"kill"}, "after-removal": {"rm", "--force"}} {
		world.Docker(t, append(loss, gatewayOf(t, server))...)
		server.Must(t, "install", "hello", "--stack", stack)
		for _, host := range []string{"hello.localhost", stack + ".localhost"} {
			requireEqual(t, host, server.Fetch(host, "/").Status, http.StatusOK)
		}
	}
}
