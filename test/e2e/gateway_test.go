package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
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

	forwarding := exec.Command("nsenter", "--net", "--target", world.Docker(t, "inspect", "--format", "{{.State.Pid}}", gateway), "cat", "/proc/sys/net/ipv4/ip_forward")
	requireEqual(t, "whether it forwards packets between its networks", world.Run(forwarding).Stdout, "0\n")

	started := world.Docker(t, "inspect", "--format", "{{.State.StartedAt}}", gateway)
	server.Start(t)
	requireEqual(t, "the gateway's start after the server's", world.Docker(t, "inspect", "--format", "{{.State.StartedAt}}", gateway), started)
}

func TestAnInstallBringsBackAMissingGateway(t *testing.T) {
	server := world.ServeUnhealed(t)
	server.Must(t, "install", "hello")
	for stack, loss := range map[string][]string{"after-kill": {"kill"}, "after-removal": {"rm", "--force"}} {
		world.Docker(t, append(loss, gatewayOf(t, server))...)
		server.Must(t, "install", "hello", "--stack", stack)
		for _, host := range []string{"hello.localhost", stack + ".localhost"} {
			requireEqual(t, host, server.Fetch(host, "/").Status, http.StatusOK)
		}
	}
}

func TestEachHostHasItsOwnPortAndPath(t *testing.T) {
	server, image := world.Serve(t), world.Registry(t)+"/exposing:1"
	push(t, image, "pulled", "EXPOSE 9000", "EXPOSE 443", "EXPOSE 53/udp")
	req := upload(t, server, "s", compose("services:\n  site: {image: '"+image+"', command: [testapp, -port, '9000'], environment: {N: site}}\n"+
		"  api: {image: IMAGE, command: [sh, -c, 'N=admin testapp -port 81 & N=api testapp -port 82']}\n"))
	req.Hosts = []string{"shop.example.com", "shop.example.com/env=api:82", "admin.example.com=api:81"}
	requireWords(t, problemOf(t, server.Call(http.MethodPost, server.Scope()+"/stacks?dry_run=true", req), errs.InvalidRoute).Detail, "has yet to pull")
	server.Install(t, req)
	requirePage(t, server, "shop.example.com", "/file/word", "pulled")
	requirePage(t, server, "shop.example.com", "/env/N", "api")
	requirePage(t, server, "admin.example.com", "/env/N", "admin")

	// The next image listens elsewhere, and says so.
	push(t, image+"0", "moved", "EXPOSE 9001")
	moved := withFiles(t, server, compose("services:\n  site: {image: '"+image+"0', command: [testapp, -port, '9001']}\n"))
	moved.Hosts = req.Hosts[:1]
	load := server.Load(t, "shop.example.com")
	server.Upgrade(t, "s", moved)
	load.RequireNoFailure(t)
	requirePage(t, server, "shop.example.com", "/file/word", "moved")
}

func TestAnUnhealthyReplicaGetsNoRequests(t *testing.T) {
	server := world.Serve(t)
	req := upload(t, server, "s", files{
		"app.yaml":     rolling["app.yaml"],
		"compose.yaml": "services:\n  web: {image: IMAGE, command: [testapp], healthcheck: {test: '[ ! -e /tmp/sick ]', interval: 200ms, retries: 1}}\n",
	})
	req.Scale = map[string]int{"web": 2}
	server.Install(t, req)
	for _, change := range []struct {
		script    string
		answering int
	}{{"touch /tmp/sick", 1}, {"rm /tmp/sick", 2}} {
		inside(t, server, "s", "web", change.script)
		world.Await(t, fmt.Sprint(change.answering, " replicas to answer"), func() bool {
			seen := map[string]bool{}
			for range 10 {
				seen[server.Fetch("s.localhost", "/").Body] = true
			}
			return len(seen) == change.answering
		})
	}
}
