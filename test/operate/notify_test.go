package operate

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

const password = "a-password-that-must-not-leave"

var (
	// broken prints its secret as it fails.
	broken = expect.Files{
		"compose.yaml": "services: {web: {image: IMAGE, command: [testapp]}}",
		"app.yaml":     "name: broken\nvars: {password: {secret: true, default: " + password + "}}\nhooks: {pre_install: {service: web, run: 'echo $password; exit 3'}}",
	}
	ticking = expect.Files{
		"compose.yaml": "services: {web: {image: IMAGE, command: [testapp]}}",
		"app.yaml":     "name: ticking\njobs: {tick: {exec: web, run: 'exit 1', schedule: '@every 1s'}}",
	}
)

func TestReceiversHearOfFailuresOnSQLite(t *testing.T) { hearOfFailures(t, "") }

func TestReceiversHearOfFailuresOnPostgres(t *testing.T) {
	world.OneIn(t, 4)
	hearOfFailures(t, world.Postgres(t))
}

func hearOfFailures(t *testing.T, database string) {
	t.Helper()
	ops, own, rivals, stalled := newReceiver(t, 204), newReceiver(t, 500), newReceiver(t, 204), newReceiver(t, 0)
	server := (&world.Server{Postgres: database, Flags: []string{world.SharedImages}}).Start(t)
	acme, rival := server.Tenant(t, "acme"), server.Tenant(t, "rival")
	server.Must(t, "tenant", "allow", "acme", "--notify-host", own.host())
	server.Must(t, "tenant", "allow", "rival", "--notify-host", rivals.host())
	stalled.add(t, server, "a-stalled-one")
	ops.add(t, server, "ops")
	own.add(t, acme, "ops")
	rivals.add(t, rival, "ops")

	// A receiver that is down gets its notification after a crash, under the same id.
	failed := expect.Failure(t, acme, expect.Upload(t, acme, "shop", broken), errs.HookFailed)
	heard := ops.await(t, "install failed")
	expect.Equal(t, "the event", fmt.Sprint(heard.Type, heard.Data), fmt.Sprint("deployment.failed", wire.NotificationData{
		Tenant: "acme", Environment: "production", Subject: "shop", Kind: "install", Deployment: failed.Deployment,
		Rollback: "done", Code: string(failed.Code), Message: failed.Detail, Count: 1,
	}))
	world.Await(t, "the failed delivery to show", func() bool { return listed(t, acme, "ops").Last != nil })
	expect.Words(t, acme.Must(t, "notify", "list"), "failed: answered 500", own.host())
	server.Signal(syscall.SIGKILL)
	own.status.Store(http.StatusNoContent)
	server.Start(t)
	expect.Equal(t, "the id of the retry", own.await(t, "install failed").id, own.got()[0].id)

	// A job that fails each second is heard of at once, and then in one notification when its quiet time is over.
	server.Install(t, expect.Upload(t, server, "clock", ticking))
	failures := func() int {
		return len(server.Query(t, "SELECT id FROM deployments WHERE kind = 'job' AND status = 'failed'"))
	}
	world.Await(t, "four failures of the job", func() bool { return failures() >= 4 })
	server.Must(t, "stack", "stop", "clock")
	server.Signal(syscall.SIGTERM)
	server.Query(t, "UPDATE notifications SET opens_at = '2020-01-01 00:00:00', due_at = '2020-01-01 00:00:00' WHERE due_at IS NOT NULL AND attempts = 0")
	server.Start(t)
	ops.await(t, "times")
	expect.Equal(t, "what the operators heard", ops.texts(), fmt.Sprintf("shc: install failed: shop in acme/production\n"+
		"shc: job tick failed: clock in default/production\nshc: job tick failed: clock in default/production (%d times)", failures()-1))
	expect.Equal(t, "what the tenant heard", own.texts(), "shc: install failed: shop in acme/production")
	expect.Equal(t, "what its rival heard", rivals.texts(), "")
	expect.Equal(t, "what waits for the stalled receiver", listed(t, server, "a-stalled-one").Waiting, 3)

	key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(ops.secret, "whsec_"))
	sealed := server.Query(t, "SELECT sealed FROM receivers")
	seen := fmt.Sprint(sealed, server.Query(t, "SELECT content FROM notifications"), heard.body, server.Log(), server.Must(t, "audit"), listed(t, server, "ops"))
	for _, secret := range []string{password, hookPath, base64.StdEncoding.EncodeToString(key)} {
		expect.Equal(t, secret+" being in the clear", strings.Contains(seen, secret), false)
	}

	server.Must(t, "notify", "remove", "a-stalled-one")
	server.Must(t, "tenant", "remove", "rival", "--yes")
	expect.Equal(t, "the receivers that are left", len(server.Query(t, "SELECT id FROM receivers")), 2)
	world.Await(t, "nothing to wait", func() bool { return scrape(t, server)["shc_notifications_waiting"] == 0 })
	refuseBadReceivers(t, server, acme)
}

func refuseBadReceivers(t *testing.T, server, acme *world.Server) {
	t.Helper()
	private := newReceiver(t, http.StatusTemporaryRedirect)
	expect.Refusal(t, acme, "notify add inner "+private.URL, 3, "shc tenant allow acme --notify-host "+private.host())
	expect.Refusal(t, acme, "notify add inner ftp://files.example.com", 2, "https://")
	expect.Refusal(t, acme, "notify add ops https://hooks.example.com", 4, "exists")
	expect.Refusal(t, acme, "notify test inner", 2, "no receiver")

	// A name is judged by the address that it stands for when it is dialled.
	private.URL = strings.Replace(private.URL, "127.0.0.1", "localhost", 1)
	private.add(t, acme, "inner")
	expect.Refusal(t, acme, "notify test inner", 1, string(errs.NotDelivered), "private address")
	expect.Equal(t, "the requests that got past the guard", len(private.got()), 0)
	server.Must(t, "tenant", "allow", "acme", "--notify-host", strings.TrimPrefix(private.URL, "http://"))
	expect.Refusal(t, acme, "notify test inner", 1, "redirects are not followed")
	expect.Equal(t, "the requests, with a redirect", len(private.got()), 1)
	private.status.Store(http.StatusNoContent)
	expect.Words(t, acme.Must(t, "notify", "test", "inner"), "answered 204")
}

// It comes last, since it makes the engine the manager of a swarm.
func TestOperatorsHearOfLostNodesAndTenantsOfTheirCertificates(t *testing.T) {
	world.OneIn(t, 4)
	ops, own, authority := newReceiver(t, 204), newReceiver(t, 204), fmt.Sprintf("https://127.0.0.1:%d/nothing-answers", world.Port())
	server := (&world.Server{Flags: []string{"--https", fmt.Sprint("127.0.0.1:", world.Port()), "--acme", authority}}).OnLAN(t)
	acme := server.Tenant(t, "acme")
	server.Must(t, "tenant", "allow", "acme", "--notify-host", own.host(), "--domain", "example.com")
	ops.add(t, server, "ops")
	own.add(t, acme, "ours")
	server.Signal(syscall.SIGTERM)
	// The operator has said of this one that it has stopped.
	server.Query(t, "INSERT INTO nodes (name, state) VALUES ('off', 'halted')")
	far := world.Workers(t)[0]
	server.Start(t).Join(t, far).Kill()

	acme.Install(t, wire.StackRequest{App: "hello", Hosts: []string{"shop.example.com"}})
	expect.Equal(t, "the type", own.await(t, "shop.example.com").Type, "certificate.failed")
	expect.Equal(t, "the type", ops.await(t, far.Name).Type, "node.lost")
	expect.Equal(t, "what the operators heard", ops.texts(), "shc: certificate failed: shop.example.com in acme/production\nshc: node lost: "+far.Name)
	expect.Equal(t, "what was stored of nodes", len(server.Query(t, "SELECT id FROM notifications WHERE topic LIKE 'node.%'")), 1)
	scrape(t, server).require(t, `shc_nodes{status="silent"} 2`, `shc_certificates{status="failed"} 1`)
}
