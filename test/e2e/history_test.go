package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func historyOf(t *testing.T, server *world.Server) []wire.Deployment {
	t.Helper()
	return world.Decode[[]wire.Deployment](t, server.Call(http.MethodGet, server.Scope()+"/deployments?stack=s", nil), http.StatusOK)
}

func TestChangesQueueBehindEachOther(t *testing.T) {
	server := world.Serve(t)
	server.Install(t, upload(t, server, "s", twoServices))
	submit := func(query string, req wire.UpgradeRequest) wire.Deployment {
		t.Helper()
		return world.Decode[wire.Deployment](t, patch(server, "s", query, req), http.StatusAccepted)
	}
	blocking := submit("", setting("boot", "1h"))
	problemOf(t, patch(server, "s", "", setting("typo", "1")), errs.InvalidVars)
	first, stale := submit("?expected_revision=1", setting("n", "a secret of the queue")), submit("?expected_revision=1", setting("n", "stale"))
	second := submit("", setting("boot", "1ms"))
	var rest []wire.Deployment
	for range 17 {
		rest = append(rest, submit("", wire.UpgradeRequest{}))
	}
	requireEqual(t, "the status of the last", rest[16].Status, "queued")
	requireWords(t, problemOf(t, patch(server, "s", "", wire.UpgradeRequest{}), errs.StackBusy).Detail, "20 deployments are waiting")
	requireEqual(t, "the rows that show a queued var", len(server.Query(t, "SELECT deployment FROM steps WHERE state LIKE '%of the queue%' OR node LIKE '%of the queue%'")), 0)
	server.Must(t, "install", "hello") // another stack does not wait for them

	cancel(t, server, rest[0].ID)
	requireWords(t, server.Run("deployments", "delete", rest[1].ID).String(), "exit code 4", "has not finished")
	requireWords(t, server.Run("deployments", "delete", blocking.ID).String(), "exit code 4", "has not finished")
	stop := world.Decode[wire.Deployment](t, server.Call(http.MethodPost, server.Scope()+"/stacks/s/stop", nil), http.StatusAccepted)
	server.Signal(syscall.SIGKILL)
	cancel(t, server.Start(t), blocking.ID)

	requireEqual(t, "the stop, which came last", server.Ended(t, stop.ID).Status, "succeeded")
	requireEqual(t, "the one that expected revision 1 too late", server.Deployment(t, stale.ID).Error.Code, errs.OtherRevision)
	requireEqual(t, "the revisions", fmt.Sprint(server.Deployment(t, first.ID).Revision, server.Deployment(t, second.ID).Revision, server.Deployment(t, rest[16].ID).Revision), "3 4 4")
	stack := stackOf(t, server, "s")
	requireEqual(t, "the stack, which has both changes", fmt.Sprintln(stack.Status, stack.Vars["n"], stack.Vars["boot"]), "stopped a secret of the queue 1ms\n")
	requireWords(t, server.Run("uninstall", "s", "--expected-revision", "3").String(), "exit code 4", "has revision 4, and 3 was expected")
	problemOf(t, patch(server, "s", "", wire.UpgradeRequest{ExpectedRevision: 5}), errs.OtherRevision)
}

func TestAnIdempotencyKeyMakesARetrySafe(t *testing.T) {
	server := world.Serve(t)
	once := func(args ...string) string {
		t.Helper()
		ids := make([]string, 4)
		var retries sync.WaitGroup
		for i := range ids {
			retries.Go(func() { ids[i] = server.Run(append(args[:len(args):len(args)], "--transform", ".id")...).Stdout })
		}
		retries.Wait()
		requireEqual(t, "the deployments of "+args[0], strings.Join(ids, ""), strings.Repeat(ids[0], len(ids)))
		return ids[0]
	}
	once("install", "hello", "--stack", "s", "--idempotency-key", "one")
	upgrade := once("upgrade", "s", "--var", "greeting=Again", "--expected-revision", "1", "--idempotency-key", "two")
	requireWords(t, server.Run("upgrade", "s", "--var", "greeting=Other", "--idempotency-key", "two").String(), "exit code 4", string(errs.KeyReused), strings.TrimSpace(upgrade))
	server.Signal(syscall.SIGKILL)
	requireEqual(t, "a retry after a restart", server.Start(t).Must(t, "upgrade", "s", "--var", "greeting=Again", "--expected-revision", "1", "--idempotency-key", "two", "--transform", ".id"), upgrade)
	once("uninstall", "s", "--idempotency-key", "three")
	requireEqual(t, "the number of deployments", len(historyOf(t, server)), 3)
	server.Tenant(t, "acme").Must(t, "install", "hello", "--idempotency-key", "two")
}

func TestHistoryAndTakingAStackDown(t *testing.T) {
	world.OneIn(t, 2)
	server := world.Serve(t)
	req := upload(t, server, "s", files{"app.yaml": twoServices["app.yaml"], "compose.yaml": strings.Replace(twoServices["compose.yaml"], "restart:", "volumes: ['data:/data'], restart:", 1)})
	req.Hosts = []string{"shop.example.com"}
	installed := server.Install(t, req)
	inside(t, server, "s", "web", "echo -n orders > /data/orders")
	live := server.Upgrade(t, "s", setting("n", "kept"))
	failed := failedUpgrade(t, server, "s", setting("flag", "-unknown"), errs.StackFailed)

	var rows []string
	for _, d := range historyOf(t, server) {
		rows = append(rows, fmt.Sprintln(d.Kind, d.Revision, d.Status, d.Live, d.Actor, d.Images[0].Image, d.Error != nil, d.FinishedAt.After(d.CreatedAt)))
	}
	requireEqual(t, "the history", strings.ReplaceAll(strings.Join(rows, ""), world.Image, "IMAGE"),
		"upgrade 3 failed false admin IMAGE true true\nupgrade 2 succeeded true admin IMAGE false true\ninstall 1 succeeded false admin IMAGE false true\n")
	requireEqual(t, "the digest", live.Images[0].Digest, world.Docker(t, "inspect", "--format", "{{.Id}}", world.Image))
	requireWords(t, server.Must(t, "deployments", "s"), "succeeded, live", world.Image, "service api stopped")

	containers := containersOf(t, server, "s")
	server.Must(t, "deployments", "delete", failed.ID)
	server.Must(t, "deployments", "delete", installed.ID, "--confirm", "s", "--idempotency-key", "unused")
	for _, unconfirmed := range []string{"", "?confirm=other"} {
		problemOf(t, server.Call(http.MethodDelete, "/api/v1/deployments/"+live.ID+unconfirmed, nil), errs.Conflict)
	}
	requireWords(t, server.Run("deployments", "delete", live.ID).String(), "exit code 2", "--confirm s")
	requireWords(t, server.Run("deployments", "delete", live.ID, "--confirm", "s", "--timeout", "soon").String(), "exit code 2", "soon")
	requireEqual(t, "the containers", containersOf(t, server, "s"), containers)
	requireEqual(t, "the rows that are left", len(historyOf(t, server)), 1)

	server.Must(t, "deployments", "delete", live.ID, "--confirm", "s")
	left := historyOf(t, server)
	requireEqual(t, "what is left", fmt.Sprintln(len(left), left[0].Kind, left[0].Live, stackOf(t, server, "s").Status, containersOf(t, server, "s")), "1 down false down \n")
	requireEqual(t, "the page", server.Fetch("shop.example.com", "/").Status, http.StatusServiceUnavailable)
	failure(t, server, wire.StackRequest{App: "hello", Hosts: req.Hosts}, errs.HostTaken)

	requireEqual(t, "whether the next deployment is live", server.Upgrade(t, "s", wire.UpgradeRequest{}).Live, true)
	requirePage(t, server, "shop.example.com", "/env/N", "kept")
	requirePage(t, server, "shop.example.com", "/file/data/orders", "orders")
	server.Must(t, "rollback", "s", "--to", "1") // its record is gone, and the revision is not
	requirePage(t, server, "shop.example.com", "/env/N", "old")
}

func TestARepeatFollowsATakeDownThatHasBegun(t *testing.T) {
	server := world.Serve(t)
	live := server.Install(t, upload(t, server, "s", compose(`
services:
  web: {image: IMAGE, command: [sh, -c, "trap 'until [ -f /end ]; do sleep 0.05; done; exit' TERM; testapp & wait"], expose: [8080], stop_grace_period: 1h}
`)))
	container := expect.Container(t, server, "s", "web")
	takeDown := []string{"deployments", "delete", live.ID, "--confirm", "s", "--idempotency-key", "once", "--wait=false"}
	first := server.Must(t, takeDown...)
	world.Await(t, "the stack to be marked down", func() bool { return stackOf(t, server, "s").Status == "down" })
	repeated := server.Run(takeDown...).Stdout
	world.Docker(t, "exec", "--detach", container, "touch", "/end")
	requireEqual(t, "the deployment of the repeat", repeated, first)
	requireEqual(t, "the take-down", server.Ended(t, strings.TrimSpace(first)).Status, "succeeded")
}
