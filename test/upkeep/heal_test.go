package upkeep

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/test/expect"
	"shc/test/world"
)

func TestWhatIsRemovedComesBack(t *testing.T) {
	server := (&world.Server{Flags: []string{noSweeps}}).Start(t)
	server.Install(t, expect.Upload(t, server, "shop", shop))
	container := func(service string) string { return expect.Container(t, server, "shop", service) }
	web := container("web")

	// web has resolved db's address for good. The worker ends as the one-shot did, but only when it is told to.
	requireHeal(t, server, "shop", func() {
		once, db, worker := container("once"), container("db"), container("worker")
		world.Docker(t, "stop", worker)
		for _, id := range []string{once, db, worker} {
			world.Docker(t, "rm", "--force", id)
		}
	})
	world.Await(t, "all but the one-shot", func() bool { return running(t, server, "shop") == "db web worker" })
	requireShop(t, server)
	expect.Equal(t, "the container that was not removed", container("web"), web)
	world.Await(t, "the stack to show as running", func() bool { return expect.Stack(t, server, "shop").Status == "running" })
	expect.Equal(t, "the revision", expect.Stack(t, server, "shop").Revision, 1)

	// All goes but the data, while the server is down.
	instance, volumes := server.Instance(t), strings.Fields(world.Docker(t, of(t, server, "shop", "volume", "ls", "-q")...))
	data, configs := volumes[0], volumes[1]
	if !strings.Contains(data, "-data-") {
		data, configs = configs, data
	}
	requireHeal(t, server, "shop", func() {
		server.Signal(syscall.SIGKILL)
		removeAll(t, server, "shop")
		world.Docker(t, "rm", "--force", "shc-gateway-"+instance)
		world.Docker(t, "network", "prune", "--force", "--filter", "label=shc.instance="+instance)
		world.Docker(t, "volume", "rm", configs)
		server.Start(t)
	})
	requireShop(t, server)

	for _, sidecar := range []string{"shc-gateway-" + instance, "shc-firewall-" + instance} {
		world.Docker(t, "rm", "--force", sidecar)
	}
	requireShop(t, server)
	world.Await(t, "the firewall", func() bool { return world.Docker(t, "ps", "-q", "--filter", "name=shc-firewall-"+instance) != "" })

	lost := awaitHeal(t, server, "shop", func() {
		server.Signal(syscall.SIGKILL)
		removeAll(t, server, "shop")
		world.Docker(t, "volume", "rm", data)
		server.Start(t)
	})
	expect.Equal(t, "the failure without the volume", lost.Error.Code, errs.VolumeLost)
	expect.Equal(t, "what runs without it", running(t, server, "shop"), "")
	expect.Equal(t, "the volumes", world.Docker(t, of(t, server, "shop", "volume", "ls", "-q")...), configs)
	expect.Equal(t, "the status", expect.Stack(t, server, "shop").Status, "degraded")

	before := len(history(t, server, "shop"))
	awaitHeal(t, server, "shop", func() {})
	expect.Equal(t, "the deployments after a retry", len(history(t, server, "shop")), before)
	expect.Equal(t, "its audit events", strings.Count(server.Must(t, "audit"), string(errs.VolumeLost)), 1)
	world.Await(t, "a longer pause", func() bool { return strings.Contains(server.Log(), `"retry_in":"10s"`) })
}

func TestRequestsFollowTheReplicasThatAreWell(t *testing.T) {
	world.OneIn(t, 4)
	server := (&world.Server{Flags: []string{noSweeps}}).Start(t)
	server.Install(t, expect.Upload(t, server, "site", expect.Files{
		"app.yaml": "name: site\nweb: {service: web, port: 8080}\n",
		"compose.yaml": "services: {web: {image: IMAGE, command: [testapp], deploy: {replicas: 2}, " +
			"healthcheck: {test: [CMD, test, '!', -e, /tmp/sick], interval: 200ms, retries: 1}}}",
	}))
	awaitServing := func(replicas int, status string) {
		t.Helper()
		world.Await(t, "the stack to be "+status, func() bool {
			seen := map[string]bool{}
			for range 6 {
				page := server.Fetch("site.localhost", "/")
				expect.Equal(t, "the page", page.Status, http.StatusOK)
				seen[page.Body] = true
			}
			return len(seen) == replicas && expect.Stack(t, server, "site").Status == status
		})
	}
	id := expect.Container(t, server, "site", "web")
	world.Docker(t, "exec", id, "touch", "/tmp/sick")
	awaitServing(1, "degraded")
	world.Docker(t, "exec", id, "rm", "/tmp/sick")
	awaitServing(2, "running")
	world.Docker(t, "stop", id)
	awaitServing(1, "degraded")
	world.Docker(t, "start", id)
	awaitServing(2, "running")
	expect.Equal(t, "the deployments so far", len(history(t, server, "site")), 1)

	shared := "shc_default_production_" + server.Instance(t)
	requireHeal(t, server, "site", func() { world.Docker(t, "network", "disconnect", shared, id) })
	awaitServing(2, "running")
	world.Docker(t, "network", "disconnect", shared, "shc-gateway-"+server.Instance(t))
	world.Await(t, "the gateway to join again", func() bool { return strings.Contains(server.Log(), `"it_was":"disconnected"`) })
	world.Await(t, "it to serve", func() bool { return server.Fetch("site.localhost", "/").Status == http.StatusOK })
}

func TestAllButAStoppedStackReturnsAfterARestart(t *testing.T) {
	world.OneIn(t, 4)
	server := (&world.Server{Flags: []string{noSweeps}}).Start(t)
	for _, name := range []string{"shop", "resting", "earlier"} {
		server.Install(t, expect.Upload(t, server, name, shop))
	}
	server.Must(t, "stack", "stop", "resting")
	server.Must(t, "stack", "stop", "earlier")
	resting := expect.Container(t, server, "resting", "web")
	stoppedAt := world.Docker(t, "inspect", "--format", "{{.State.FinishedAt}}", resting)
	world.Docker(t, "update", "--restart", "always", expect.Container(t, server, "earlier", "web")) // as earlier releases left it
	requireBack := func() {
		t.Helper()
		requireShop(t, server)
		world.Await(t, "all of shop", func() bool { return running(t, server, "shop") == "db web worker" })
		expect.Equal(t, "the status", expect.Stack(t, server, "shop").Status, "running")
		expect.Equal(t, "what a stopped stack runs", running(t, server, "resting"), "")
		expect.Equal(t, "when it last ran", world.Docker(t, "inspect", "--format", "{{.State.FinishedAt}}", resting), stoppedAt)
	}

	requireHeal(t, server, "shop", func() { world.RestartEngine(t) })
	requireBack()
	world.Await(t, "the earlier release's stack to be stopped again", func() bool {
		return world.Docker(t, "inspect", "--format", "{{.State.Status}} {{.HostConfig.RestartPolicy.Name}}", expect.Container(t, server, "earlier", "web")) == "exited unless-stopped"
	})

	// The machine restarts, and a network is lost with it.
	requireHeal(t, server, "shop", func() {
		server.Signal(syscall.SIGKILL)
		world.RestartEngine(t)
		world.Docker(t, "stop", world.Docker(t, append(of(t, server, "shop", "ps", "-aq"), "--filter", "label=shc.service=web")...))
		world.Docker(t, "rm", world.Docker(t, append(of(t, server, "shop", "ps", "-aq"), "--filter", "label=shc.service=web")...))
		world.Docker(t, "network", "rm", world.Docker(t, of(t, server, "shop", "network", "ls", "-q")...))
		server.Start(t)
	})
	requireBack()

	server.Must(t, "stack", "start", "resting")
	expect.Equal(t, "the policy after a start", world.Docker(t, "inspect", "--format", "{{.HostConfig.RestartPolicy.Name}}", resting), "always")
}
