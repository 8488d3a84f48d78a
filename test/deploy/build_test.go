package deploy

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func building(dockerfile string) expect.Files {
	return expect.Files{"compose.yaml": "services: {web: {build: ., command: [testapp], expose: [8080]}}", "Dockerfile": dockerfile}
}

func requireNoBuildLeft(t *testing.T, server *world.Server) {
	t.Helper()
	world.Await(t, "the builds' containers and networks to go", func() bool {
		return world.Docker(t, "ps", "-aq", "--filter", "label=shc.role=build")+world.Docker(t, "network", "ls", "-q", "--filter", "label=shc.role=build") == "" &&
			len(server.Query(t, "SELECT network FROM subnets WHERE network LIKE 'shc-build-%'")) == 0
	})
}

func TestABuildIsCappedInMemoryAndTime(t *testing.T) {
	server := (&world.Server{Flags: []string{world.SharedImages, "--build-memory", "96MiB"}}).Start(t)
	member := server.Tenant(t, "acme")
	server.Must(t, "quota", "set", "acme", "--memory", "48MiB")
	hungry := func(megabytes int) expect.Files {
		return building(fmt.Sprintf("FROM IMAGE\nRUN exec dd if=/dev/zero of=/dev/null bs=%dM count=1\n", megabytes))
	}
	expect.Failure(t, server, expect.Upload(t, server, "hungry", hungry(128)), errs.BuildFailed, "memory limit of 96MiB")
	small := hungry(64)
	small["compose.yaml"] = "services: {web: {build: ., command: [testapp], expose: [8080], mem_limit: 32m}}"
	expect.Failure(t, member, expect.Upload(t, member, "hungry", small), errs.BuildFailed, "memory limit of 48MiB")

	server.Signal(syscall.SIGTERM)
	server.Flags = []string{"--build-timeout", "2s"}
	expect.Failure(t, server.Start(t), expect.Upload(t, server, "slow", building("FROM IMAGE\nRUN sleep 1000\n")), errs.BuildFailed, "took more than 2s")
	requireNoBuildLeft(t, server)
	server.RequireInventory(t, nil)
}

func TestABuildsLogStreamsAndItOutlastsACrash(t *testing.T) {
	server := world.Serve(t)
	waiting := func(stack string) string {
		id := server.Submit(t, expect.Upload(t, server, stack, building("FROM IMAGE\nRUN echo started $((6 * 7)) "+stack+"; until [ -e /tmp/go ]; do sleep 0.1; done\n")))
		world.Await(t, "the build's log", func() bool { return strings.Contains(expect.Logs(t, server, id), "started 42") })
		return id
	}
	running := func() string { return world.Docker(t, "ps", "-q", "--filter", "label=shc.role=build") }
	id := waiting("cancelled")
	server.Must(t, "deployments", "cancel", id)
	requireNoBuildLeft(t, server)
	server.RequireInventory(t, nil)

	id = waiting("crashed")
	first := running()
	server.Signal(syscall.SIGKILL)
	server.Start(t)
	world.Await(t, "the build to run again", func() bool { now := running(); return now != "" && !strings.Contains(now, first) })
	world.Docker(t, "exec", running(), "touch", "/tmp/go")
	expect.Equal(t, "the install", server.Ended(t, id).Status, "succeeded")
	requireNoBuildLeft(t, server)
}

func TestABuildHasNoMoreReachThanItsTenant(t *testing.T) {
	world.Neighbour(t)
	listener, err := net.Listen("tcp", fmt.Sprint(":", world.Port()))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	own := fmt.Sprint(world.NodeAddress, ":", listener.Addr().(*net.TCPAddr).Port)
	server := (&world.Server{Flags: []string{world.SharedImages}}).Start(t)
	acme, rival := server.Tenant(t, "acme"), server.Tenant(t, "rival")

	probing := building("FROM IMAGE\nRUN testapp -reach 192.0.2.2:8080 " + own + " > /reached; cat /proc/sys/kernel/random/uuid > /run-id\n")
	acme.Install(t, expect.Upload(t, acme, "probe", probing))
	expect.Equal(t, "what the build reached", expect.Inside(t, acme, "probe", "web", "cat /reached"), "192.0.2.2:8080")
	rival.Install(t, expect.Upload(t, rival, "probe", probing))
	if expect.Inside(t, acme, "probe", "web", "cat /run-id") == expect.Inside(t, rival, "probe", "web", "cat /run-id") {
		t.Error("one tenant got the other's cached step")
	}

	world.Derive(t, "private.invalid/secret:1", "echo secret > /secret")
	world.Derive(t, "shc-test/triggered:1", "true", "ONBUILD COPY --from=private.invalid/secret:1 /secret /")
	built := expect.Stack(t, acme, "probe").Services[0].Image
	for dockerfile, want := range map[string]struct {
		code errs.Code
		word string
	}{
		"FROM private.invalid/secret:1":                                {errs.NotAllowed, "no public address"},
		"FROM IMAGE\nCOPY --from=private.invalid/secret:1 /secret /":   {errs.NotAllowed, "no public address"},
		"ARG B=" + built + "\nFROM $B":                                 {errs.InvalidCompose, "not an earlier stage or an image"},
		"FROM IMAGE\nADD http://" + own + "/ /page":                    {errs.NotAllowed, "Dockerfile:2"},
		"FROM IMAGE\nENV U=http:/\nADD $U/" + own + "/ /page":          {errs.BuildFailed, "file not found"},
		"FROM shc-test/triggered:1":                                    {errs.BuildFailed, "ONBUILD"},
		"FROM IMAGE\nLABEL a=b \"shc.role\"=gateway\nRUN sleep 100000": {errs.InvalidCompose, "reserved"},
	} {
		expect.Failure(t, rival, expect.Upload(t, rival, "thief", building(dockerfile)), want.code, want.word)
	}
	thief := expect.Upload(t, rival, "thief", expect.Files{"compose.yaml": "services: {web: {image: '" + built + "'}}"})
	expect.Problem(t, rival.Call(http.MethodPut, rival.Scope()+"/stacks/thief", wire.DeployRequest{StackRequest: thief}), errs.ImageRefused)
}

func TestABaseImageIsPulledWithTheTenantsLogin(t *testing.T) {
	server, registry := world.Serve(t), world.PrivateRegistry(t)
	base := registry + "/base:1"
	world.Derive(t, base, "printf pulled > /base")
	world.Docker(t, "login", "-u", world.RegistryUser, "-p", world.RegistryPassword, registry)
	world.Docker(t, "push", base)
	world.Docker(t, "rmi", base)
	member := server.Tenant(t, "acme")
	server.Must(t, "tenant", "allow", "acme", "--registry", registry)
	req := expect.Upload(t, member, "shop", building("FROM "+base))
	expect.Failure(t, member, req, errs.ImageRefused, "cannot pull")
	login := wire.RegistryRequest{User: world.RegistryUser, Password: world.RegistryPassword}
	expect.Equal(t, "the login's status", member.Call(http.MethodPut, "/api/v1/tenants/acme/registries/"+registry, login).Status, http.StatusNoContent)
	member.Install(t, req)
	expect.Equal(t, "the base's file", expect.Inside(t, member, "shop", "web", "cat /base"), "pulled")
}
