package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

func TestMalformedCallsGetCodedProblems(t *testing.T) {
	server := (&world.Server{Postgres: world.Postgres(t)}).Start(t)
	for call, want := range map[[2]string]errs.Code{
		{"/stacks", `{"app": "hello", "vras": {}}`}:                  errs.BadRequest,
		{"/stacks", `{"app": "hello", "vars": {"a": ["s3cret"]}}`}:   errs.BadRequest,
		{"/stacks", `{"app": `}:                                      errs.BadRequest,
		{"/stacks?dryrun=true", `{"app": "hello"}`}:                  errs.BadRequest,
		{"/stacks", `{"app": "hello", "name": "a\u0000b"}`}:          errs.InvalidName,
		{"/stacks", `{"app": "` + strings.Repeat("a", 4<<20) + `"}`}: errs.TooLarge,
		{"/stacks", `{"app": "hello", "folder": "a\u0000b"}`}:        errs.BadRequest,
		{"/stacks/a%00b/stop", ""}:                                   errs.BadRequest,
		{"/bundles", "not an archive"}:                               errs.InvalidBundle,
		{"/nothing", ""}:                                             errs.NotFound,
	} {
		reply := server.Call(http.MethodPost, server.Scope()+call[0], []byte(call[1]))
		if problem := world.Decode[wire.Problem](t, reply, want.Status()); problem.Code != want || strings.Contains(reply.Body, "s3cret") {
			t.Errorf("%s %.60s gave %s, want %s", call[0], call[1], reply.Body, want)
		}
	}
	server.RequireInventory(t, nil)
}

func TestAStopWaitsForDeploymentsOrLeavesThemToTheNextStart(t *testing.T) {
	server := world.Serve(t)
	req := upload(t, server, "drained", hooked("hooks:\n  pre_install: {service: web, run: 'echo ran >> /data/runs; sleep 2'}\n"))
	id := server.Submit(t, req)
	requireEqual(t, "the exit code", server.Signal(syscall.SIGTERM), 0)
	requireEqual(t, "the stored status", server.Query(t, "SELECT status FROM deployments WHERE id = '"+id+"'")[0], "succeeded")

	server.Flags, req.Name = []string{"--drain", "0"}, "resumed"
	id = server.Start(t).Submit(t, req)
	world.Await(t, "the hook to run", func() bool { return world.Docker(t, "ps", "-q", "--filter", "label=shc.deployment="+id) != "" })
	requireEqual(t, "the exit code", server.Signal(syscall.SIGTERM), 0)
	requireEqual(t, "the status after the next start", server.Start(t).Ended(t, id).Status, "succeeded")
	requireEqual(t, "the hook's runs", inside(t, server, "resumed", "web", "cat /data/runs"), "ran")
}

func TestServeSaysWhatIsInTheWay(t *testing.T) {
	server := (&world.Server{Postgres: world.Postgres(t)}).Start(t)
	taken, err := net.Listen("tcp", fmt.Sprint(":", world.Port()))
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	refused := func(words string, flags ...string) {
		t.Helper()
		free := []string{"serve", "--data-dir", world.Folder(t, "data", nil), "--listen", "127.0.0.1:0", "--http", fmt.Sprint(":", world.Port())}
		result := server.Run(append(free, flags...)...)
		if requireWords(t, result.Stderr, words); result.Code == 0 {
			t.Errorf("%v: %s", flags, result)
		}
	}
	refused("--listen", "--listen", taken.Addr().String())
	refused("--http", "--http", taken.Addr().String())
	refused("another shc server is using "+server.DataDir, "--data-dir", server.DataDir)
	refused("another shc server is using this database", "--db", server.Postgres)
	server.Signal(syscall.SIGTERM)
	refused("secret.key is missing", "--db", server.Postgres)
}

func TestTheOperatorsTokenIsPrivateAndCanBeReplaced(t *testing.T) {
	server := world.Serve(t)
	for _, name := range []string{"admin.token", "secret.key", "shc.db"} {
		info, err := os.Stat(filepath.Join(server.DataDir, name))
		if err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	old := server.Token
	server.Signal(syscall.SIGTERM)
	requireEqual(t, "the token after a restart", server.Start(t).Token, old)
	server.Signal(syscall.SIGTERM)
	if err := os.Remove(filepath.Join(server.DataDir, "admin.token")); err != nil {
		t.Fatal(err)
	}
	requireEqual(t, "the new token's role", world.Decode[wire.Identity](t, server.Start(t).Call(http.MethodGet, "/api/v1/whoami", nil), http.StatusOK).Role, "operator")
	server.Token = old
	requireEqual(t, "the old token", server.Call(http.MethodGet, "/api/v1/whoami", nil).Status, http.StatusUnauthorized)
}

func TestTheBinaryAloneInstallsHello(t *testing.T) {
	copied := filepath.Join(world.Folder(t, "elsewhere", nil), "renamed")
	if result := world.Run(exec.Command("cp", world.Program("shc"), copied)); result.Code != 0 {
		t.Fatal(result)
	}
	t.Chdir(filepath.Dir(copied))
	server := (&world.Server{Program: copied}).Start(t)
	server.Install(t, wire.StackRequest{App: "hello", Vars: map[string]string{"greeting": "<b>&"}})
	requireWords(t, server.Fetch("hello.localhost", "/").Body, "<h1>&lt;b&gt;&amp;</h1>")
}

func TestWhatTheEngineMadeTooLateIsSweptUp(t *testing.T) {
	server := world.Serve(t)
	server.Install(t, wire.StackRequest{App: "hello"})
	server.Install(t, wire.StackRequest{App: "hello", Name: "gone"})
	gone := server.Query(t, "SELECT id FROM stacks WHERE name = 'gone'")[0]
	server.Uninstall(t, "gone", true)
	old, fresh := upload(t, server, "", compose("old")).Bundle, upload(t, server, "", compose("fresh")).Bundle
	server.Query(t, "UPDATE bundles SET stored_at = '2020-01-01'")
	world.Decode[wire.Bundle](t, server.Call(http.MethodGet, server.Scope()+"/bundles/"+fresh, nil), http.StatusOK) // so a client does not upload it again
	want := server.Inventory(t)
	server.Signal(syscall.SIGTERM)
	labels := []string{"--label=shc.instance=" + server.Instance(t), "--label=shc.tenant=default", "--label=shc.environment=production", "--label=shc.stack=gone", "--label=shc.stack-id=" + gone}
	world.Docker(t, slices.Concat([]string{"network", "create"}, labels, []string{gone})...)
	world.Docker(t, slices.Concat([]string{"create", "--network", gone}, labels, []string{world.Image, "true"})...)
	server.Start(t)
	world.Await(t, "the sweep", func() bool {
		return len(server.Inventory(t)) <= len(want) && !slices.Contains(server.Query(t, "SELECT digest FROM bundles"), old)
	})
	server.RequireInventory(t, want)
	if left := server.Query(t, "SELECT digest FROM bundles"); len(left) != 2 || slices.Contains(left, old) {
		t.Errorf("the bundles left are %v, want hello's and the fresh one", left)
	}
}

func TestLongLogLinesStayWhole(t *testing.T) {
	server := world.Serve(t)
	server.Install(t, upload(t, server, "s", compose(`services: {job: {image: IMAGE, command: [sh, -c, "printf '%040000d\nlast' 7"]}}`)))
	requireWords(t, server.Must(t, "stack", "logs", "s"), " "+strings.Repeat("0", 39999)+"7\n", " last\n")
}
