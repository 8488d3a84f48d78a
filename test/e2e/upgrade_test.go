package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

const checked = `healthcheck: {test: [CMD, testapp, -get, "http://127.0.0.1:8080/"], interval: 30s}`

// rolling is a routed service that shows its var, and takes a moment to boot.
var rolling = files{
	"app.yaml":     "name: s\nvars: {n: {default: '0'}}\nweb: {service: web, port: 8080}\n",
	"compose.yaml": "services:\n  web: {image: IMAGE, command: [testapp, -delay, 100ms], restart: always, environment: {N: '${n}'}, " + checked + "}\n",
}

func setting(pairs ...string) wire.UpgradeRequest {
	req := wire.UpgradeRequest{Vars: map[string]string{}}
	for pair := range slices.Chunk(pairs, 2) {
		req.Vars[pair[0]] = pair[1]
	}
	return req
}

func withFiles(t *testing.T, server *world.Server, app files) wire.UpgradeRequest {
	t.Helper()
	return wire.UpgradeRequest{StackRequest: upload(t, server, "", app)}
}

func patch(server *world.Server, stack, query string, req wire.UpgradeRequest) world.Reply {
	return server.Call(http.MethodPatch, server.Scope()+"/stacks/"+stack+query, req)
}

// failedUpgrade runs one that must fail with the code, and returns its deployment.
func failedUpgrade(t *testing.T, server *world.Server, stack string, req wire.UpgradeRequest, code errs.Code) wire.Deployment {
	t.Helper()
	return server.Deployment(t, problemOf(t, patch(server, stack, "?wait=true", req), code).Deployment)
}

func requirePage(t *testing.T, server *world.Server, host, path, want string) {
	t.Helper()
	requireEqual(t, host+path, server.Fetch(host, path).Body, want)
}

// containersOf lists a stack's containers with their start times, so that a restart shows.
func containersOf(t *testing.T, server *world.Server, stack string) string {
	t.Helper()
	ids := strings.Fields(world.Docker(t, "ps", "-aq", "--filter", "label=shc.instance="+server.Instance(t), "--filter", "label=shc.stack="+stack))
	if len(ids) == 0 {
		return ""
	}
	return world.Docker(t, append([]string{"inspect", "--format", "{{.Name}} {{.State.Status}} {{.State.StartedAt}}"}, ids...)...)
}

func TestUpgradesInARowUnderLoadFailNoRequest(t *testing.T) {
	upgrades := 3
	if world.All {
		upgrades = 20
	}
	server := world.Serve(t)
	var loads []*world.Load
	var upgrading sync.WaitGroup
	stacks := map[string]int{"one": 1, "three": 3}
	for stack, replicas := range stacks {
		req := upload(t, server, stack, rolling)
		req.Scale = map[string]int{"web": replicas}
		server.Install(t, req)
		loads = append(loads, server.Load(t, stack+".localhost"))
	}
	for stack := range stacks {
		upgrading.Go(func() {
			for n := 1; n <= upgrades && !t.Failed(); n++ {
				if reply := patch(server, stack, "?wait=true", setting("n", fmt.Sprint(n))); reply.Status != http.StatusOK {
					t.Errorf("upgrade %d of %s: %s", n, stack, reply.Body)
				}
				requirePage(t, server, stack+".localhost", "/env/N", fmt.Sprint(n))
			}
		})
	}
	upgrading.Wait()
	for _, load := range loads {
		t.Logf("%d requests, none failed", load.RequireNoFailure(t))
	}
	for stack, replicas := range stacks {
		requireEqual(t, "the revision of "+stack, stackOf(t, server, stack).Revision, upgrades+1)
		requireEqual(t, "the containers of "+stack, strings.Count(containersOf(t, server, stack), "\n")+1, replicas)
	}
	requireEqual(t, "the places in the shared network", len(server.Inventory(t).With("row address")), 4)
}

func TestOtherStacksAndAKilledServerFailNoRequest(t *testing.T) {
	server := (&world.Server{Flags: []string{world.SharedImages}}).Start(t)
	req := upload(t, server, "s", rolling)
	req.Scale = map[string]int{"web": 2}
	server.Install(t, req)
	load := server.Load(t, "s.localhost")

	// A new tenant's first stack has the gateway join a network, and its removal has it leave.
	for _, other := range []*world.Server{server, server.Tenant(t, "acme")} {
		other.Install(t, upload(t, other, "other", rolling))
		other.Uninstall(t, "other", true)
	}
	server.Must(t, "tenant", "remove", "acme", "--yes")
	server.Signal(syscall.SIGKILL)
	server.Start(t)

	id := world.Decode[wire.Deployment](t, patch(server, "s", "", setting("n", "1")), http.StatusAccepted).ID
	world.Await(t, "the first replica to be drained", func() bool { return world.Step(t, server.Deployment(t, id), "drain old").StartedAt != nil })
	server.Signal(syscall.SIGKILL)
	requireEqual(t, "the upgrade that was cut", server.Start(t).Ended(t, id).Status, "succeeded")
	load.RequireNoFailure(t)
	requirePage(t, server, "s.localhost", "/env/N", "1")
}

// twoServices has api follow web, and never listen if it is told to boot for an hour.
var twoServices = files{
	"app.yaml": "name: s\nvars: {n: {default: old}, boot: {default: 0s}, flag: {default: -port}, interval: {default: 30s}}\n" +
		"web: [{service: web, port: 8080}, {service: api, port: 8080, name: api}]\n",
	"compose.yaml": `services:
  web: {image: IMAGE, command: [testapp], environment: {N: "${n}"}, restart: always, ` + checked + `}
  api: {image: IMAGE, command: [testapp, -delay, "${boot}", "${flag}", "8080"], environment: {N: "${n}"}, depends_on: [web], ` + strings.Replace(checked, "30s", "'${interval}'", 1) + `}
`,
}

// neverReady starts an upgrade whose second service runs and never listens, until its health check gives up.
func neverReady(t *testing.T, server *world.Server, noRollback bool) wire.Deployment {
	t.Helper()
	req := setting("n", "new", "boot", "1h", "interval", "500ms")
	req.NoRollback = noRollback
	failed := failedUpgrade(t, server, "s", req, errs.StackFailed)
	requireEqual(t, "the first service's part", world.Step(t, failed, "stop old web").Status, "succeeded")
	requireWords(t, failed.Error.Message, "service api is unhealthy")
	return failed
}

func TestAServiceThatNeverGetsReadyRevertsTheWholeStack(t *testing.T) {
	server := world.Serve(t)
	installed := server.Install(t, upload(t, server, "s", twoServices))
	before, web := server.Inventory(t), containerOf(t, server, "s", "web")
	loads := []*world.Load{server.Load(t, "s.localhost"), server.Load(t, "api.s.localhost")}
	requireRevision := func(status string, revision int, onWeb, onAPI string) {
		t.Helper()
		stack := stackOf(t, server, "s")
		requireEqual(t, "the stack", fmt.Sprint(stack.Status, stack.Revision), fmt.Sprint(status, revision))
		requirePage(t, server, "s.localhost", "/env/N", onWeb)
		requirePage(t, server, "api.s.localhost", "/env/N", onAPI)
	}

	requireEqual(t, "the rollback", neverReady(t, server, false).Rollback, "done")
	requireRevision("running", 1, "old", "old")
	server.RequireInventory(t, before)
	requireEqual(t, "the restart policy of the old container", world.Docker(t, "inspect", "--format", "{{.HostConfig.RestartPolicy.Name}}", web), "always")
	requireEqual(t, "whether the install is live", server.Deployment(t, installed.ID).Live, true)

	api := containerOf(t, server, "s", "api")
	requireEqual(t, "the rollback", neverReady(t, server, true).Rollback, "skipped")
	requireRevision("split", 3, "new", "old")
	requireEqual(t, "what an engine's restart would do with the old container", world.Docker(t, "inspect", "--format", "{{.HostConfig.RestartPolicy.Name}}", web), "unless-stopped")
	problemOf(t, server.Call(http.MethodPost, server.Scope()+"/stacks/s/restart", nil), errs.Conflict)

	server.Must(t, "rollback", "s")
	requireRevision("running", 4, "old", "old")
	requireEqual(t, "the container that never left the old revision", containerOf(t, server, "s", "api"), api)
	requireEqual(t, "the containers", len(server.Inventory(t).With("container ")), 2)
	for _, load := range loads {
		load.RequireNoFailure(t)
	}
}

func TestRevertFalseNeverRestartsOldCode(t *testing.T) {
	server := world.Serve(t)
	app := files{"app.yaml": twoServices["app.yaml"] + "upgrade: {revert: false}\n", "compose.yaml": twoServices["compose.yaml"]}
	server.Install(t, upload(t, server, "s", app))

	unpulled := setting("n", "new")
	unpulled.Images = map[string]string{"web": world.Registry(t) + "/absent:1"}
	requireEqual(t, "the rollback before anything ran", failedUpgrade(t, server, "s", unpulled, errs.PullFailed).Rollback, "none")
	requireEqual(t, "the status", stackOf(t, server, "s").Status, "running")

	app["README"] = "the next release"
	crashing := withFiles(t, server, app)
	crashing.Vars = map[string]string{"n": "new", "flag": "-unknown"}
	requireEqual(t, "the rollback", failedUpgrade(t, server, "s", crashing, errs.StackFailed).Rollback, "skipped")
	requireEqual(t, "the status", stackOf(t, server, "s").Status, "split")
	refused := server.Run("rollback", "s")
	requireWords(t, refused.String(), "exit code 4", "revert: false", "--force")

	server.Must(t, "upgrade", "s", "--unset", "flag")
	requireEqual(t, "the status", stackOf(t, server, "s").Status, "running")
	requirePage(t, server, "api.s.localhost", "/env/N", "new")
	server.Must(t, "rollback", "s", "--force")
	requirePage(t, server, "api.s.localhost", "/env/N", "old")

	requireEqual(t, "the rollback", failedUpgrade(t, server, "s", crashing, errs.StackFailed).Rollback, "skipped")
	server.Uninstall(t, "s", true)
	server.RequireInventory(t, nil)
}

func TestOldAndNewNeverShareAVolume(t *testing.T) {
	server := world.Serve(t)
	world.Derive(t, "shc-test/stateful:1", "mkdir /state", "VOLUME /state")
	server.Install(t, upload(t, server, "s", files{
		"app.yaml": "name: s\nvars: {n: {default: '0'}, flag: {default: -port}}\nweb: [{service: named, port: 8080}, {service: declared, port: 8080, name: declared}]\n",
		"compose.yaml": `services:
  named: {image: IMAGE, command: [testapp, -lock, /state/lock, "${flag}", "8080"], environment: {N: "${n}"}, volumes: ["state:/state"]}
  declared: {image: "shc-test/stateful:1", command: [testapp, -lock, /state/lock], environment: {N: "${n}"}, deploy: {update_config: {order: start-first}}}
`,
	}))
	hosts := map[string]string{"named": "s.localhost", "declared": "declared.s.localhost"}
	var loads []*world.Load
	for service, host := range hosts {
		inside(t, server, "s", service, "echo -n orders > /state/orders")
		loads = append(loads, server.Load(t, host))
	}
	requireWords(t, server.Must(t, "upgrade", "s", "--var", "n=1", "--dry-run"),
		"environment N; stops first, as it has a writable volume", "Interrupts:\n  declared\n  named", "volume declared:/state", "volume state")
	server.Upgrade(t, "s", setting("n", "1"))
	failed := failedUpgrade(t, server, "s", setting("n", "2", "flag", "-unknown"), errs.StackFailed)
	requireEqual(t, "what the result says of the volume", world.Step(t, failed, "let named write to state").Undo.Status, "not_reversed")
	server.Must(t, "rollback", "s")
	for service, host := range hosts {
		requirePage(t, server, host, "/env/N", "0")
		requirePage(t, server, host, "/file/state/orders", "orders")
		requireEqual(t, "the files of "+service, inside(t, server, "s", service, "echo /state/*"), "/state/lock /state/orders")
	}
	for _, load := range loads { // the gateway has held them
		load.RequireNoFailure(t)
	}
}

func TestASiblingThatResolvedANameOnceStillReachesIt(t *testing.T) {
	world.OneIn(t, 4)
	server := world.Serve(t)
	req := upload(t, server, "s", files{
		"app.yaml": "name: s\nvars: {n: {default: '0'}, flag: {default: -port}}\n" +
			"web: [{service: front, port: 8080}, {service: proxy, port: 8080, name: proxy}, {service: routed, port: 8080, name: routed}]\n",
		"compose.yaml": `services:
  inner: {image: IMAGE, command: [testapp], expose: [8080], environment: {N: "${n}"}}
  routed: {image: IMAGE, command: [testapp], environment: {N: "${n}"}, ` + checked + `}
  last: {image: IMAGE, command: [testapp, "${flag}", "8080"], expose: [8080], depends_on: {inner: {condition: service_healthy}, routed: {condition: service_healthy}}}
  front: {image: IMAGE, command: [testapp, -upstream, "inner:8080"], depends_on: [inner]}
  proxy: {image: IMAGE, command: [testapp, -upstream, "routed:8080"], depends_on: [routed]}
`,
	})
	server.Install(t, req)
	callers := containerOf(t, server, "s", "front") + containerOf(t, server, "s", "proxy")
	load := server.Load(t, "routed.s.localhost")
	requireReached := func(want string) {
		t.Helper()
		requirePage(t, server, "s.localhost", "/upstream/env/N", want)
		requirePage(t, server, "proxy.s.localhost", "/upstream/env/N", want)
		requireEqual(t, "the callers", containerOf(t, server, "s", "front")+containerOf(t, server, "s", "proxy"), callers)
	}
	server.Upgrade(t, "s", setting("n", "1"))
	requireReached("1")
	failedUpgrade(t, server, "s", setting("n", "2", "flag", "-unknown"), errs.StackFailed)
	requireReached("1")
	load.RequireNoFailure(t)
	change(t, server, "s", "restart") // no container takes another's address, whichever starts first
	requireReached("1")
}

func TestANewReplicaGetsItsNameOnlyWhenItIsReady(t *testing.T) {
	server := world.Serve(t)
	server.Install(t, upload(t, server, "s", twoServices))
	id := world.Decode[wire.Deployment](t, patch(server, "s", "", setting("boot", "1h")), http.StatusAccepted).ID
	world.Await(t, "the new replica to start", func() bool { return world.Step(t, server.Deployment(t, id), "wait for api").StartedAt != nil })
	answers := inside(t, server, "s", "web", "for i in 1 2 3 4 5 6 7 8 9 10; do testapp -get http://api:8080/env/N; done; nslookup -type=a api. | grep -c '^Address: '")
	requireEqual(t, "what a sibling got, and from how many addresses", answers, strings.Repeat("old", 10)+"1")
	cancel(t, server, id)
	requireEqual(t, "the containers after a cancel", len(server.Inventory(t).With("container ")), 2)
	server.Upgrade(t, "s", setting("boot", "1ms", "n", "new"))
	requireEqual(t, "what a sibling gets", inside(t, server, "s", "web", "testapp -get http://api:8080/env/N"), "new")
}

func TestAnOpenStreamDoesNotHoldUpAStatefulService(t *testing.T) {
	server := world.Serve(t)
	server.Install(t, upload(t, server, "s", files{"app.yaml": rolling["app.yaml"], "compose.yaml": strings.Replace(rolling["compose.yaml"], "restart:", "volumes: ['data:/data'], restart:", 1)}))
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/events", server.HTTPPort), nil)
	request.Host = "s.localhost"
	stream, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	requireWords(t, logsOf(t, server, server.Upgrade(t, "s", setting("n", "1")).ID), "1 requests or streams were still open")
}
