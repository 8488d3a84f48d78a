package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

func TestQuotasBecomeContainerLimits(t *testing.T) {
	server := serveTenants(t)
	member := server.Tenant(t, "acme")
	member.Must(t, "env", "create", "staging")
	server.Must(t, "quota", "set", "acme", "--cpu", "0.5", "--memory", "256MiB", "--default-memory", "64MiB")
	server.Must(t, "quota", "set", "acme", "--env", "staging", "--stacks", "0")
	req := upload(t, member, "s", compose(`
services:
  web: {image: IMAGE, command: [testapp], expose: [8080], deploy: {replicas: 2, resources: {reservations: {cpus: "0.1"}}}}
  db: {image: IMAGE, command: [testapp], expose: [8080], mem_limit: 32m, memswap_limit: 4g, cpus: 2}
`))
	member.Install(t, req)
	const limits = "{{.HostConfig.Memory}} {{.HostConfig.MemorySwap}} {{.HostConfig.NanoCpus}}"
	requireEqual(t, "web's limits", world.Docker(t, "inspect", "--format", limits, containerOf(t, member, "s", "web")), "67108864 67108864 500000000")
	requireEqual(t, "db's limits", world.Docker(t, "inspect", "--format", limits, containerOf(t, member, "s", "db")), "33554432 33554432 500000000")
	used := member.Quota(t, "acme").Used
	requireEqual(t, "what is used", fmt.Sprint(*used.CPU, *used.Memory>>20, *used.Stacks), "0.21 160 1")

	req.Name = "again"
	failure(t, member, req, errs.QuotaExceeded, "memory: need 160MiB, used 160MiB, limit 256MiB")
	failure(t, server.In("acme", "production"), req, errs.QuotaExceeded)
	failure(t, member.In("acme", "staging"), wire.StackRequest{App: "hello"}, errs.QuotaExceeded, "acme/staging", "stacks: need 1, used 0, limit 0")

	const greed = `[sh, -c, "exec dd if=/dev/zero of=/dev/null bs=200M count=1"]`
	failure(t, member, upload(t, member, "greedy", compose("services: {web: {image: IMAGE, command: "+greed+"}}")), errs.StackFailed, "memory", "64MiB")
	failure(t, member, upload(t, member, "greedy", files{"app.yaml": "name: a\nhooks: {pre_install: {image: IMAGE, run: " + greed + "}}"}), errs.HookFailed, "memory", "64MiB")

	requireEqual(t, "the warnings", len(member.Quota(t, "acme").Warnings), 0)
	server.Must(t, "quota", "set", "acme", "--cpu", "0.25")
	requireWords(t, member.Must(t, "quota", "show"), "older than the quota", "production/s")
}

func TestATenantOverItsDiskIsToldAndCannotGrow(t *testing.T) {
	server := serveTenants(t)
	member, small := server.Tenant(t, "acme"), wire.StackRequest{App: "hello"}
	server.Must(t, "quota", "set", "acme", "--disk", "8MiB")
	failure(t, member, wire.StackRequest{App: "hello", Disk: "9MiB"}, errs.QuotaExceeded, "disk: need 9MiB, used 0B, limit 8MiB")
	member.Install(t, upload(t, member, "s", compose(webService)))
	inside(t, member, "s", "web", "head -c 6000000 /dev/zero | tee /data/in-the-volume > /tmp/in-the-container")
	world.Await(t, "the measurement", func() bool { return *member.Quota(t, "acme").Used.Disk >= 12_000_000 })
	requireWords(t, member.Must(t, "quota", "show"), "nothing more can be installed")
	failure(t, member, small, errs.QuotaExceeded, "disk", "limit 8MiB")
	requireEqual(t, "how often it was told", strings.Count(member.Must(t, "audit"), string(errs.DiskExceeded)), 1)

	member.Uninstall(t, "s", false)
	world.Await(t, "only the kept volume to count", func() bool { return *member.Quota(t, "acme").Used.Disk == 6_000_000 })
	requireAdmitted(t, member, small)
	member.Must(t, "volume", "remove", "s", "--yes")
	requireEqual(t, "the disk used", *member.Quota(t, "acme").Used.Disk, 0)
}

func TestAReinstallReleasesDiskOnlyWhenItSucceeds(t *testing.T) {
	server := serveTenants(t)
	server.Must(t, "quota", "set", "default", "--disk", "10MiB")
	asking := func(disk, hook string) wire.StackRequest {
		req := upload(t, server, "s", hooked("hooks: {pre_install: {image: IMAGE, run: "+hook+"}}"))
		req.Disk = disk
		return req
	}
	server.Install(t, asking("10MiB", "id"))
	server.Uninstall(t, "s", false)
	unfinished := server.Submit(t, asking("1MiB", "testapp"))
	failure(t, server, wire.StackRequest{App: "hello", Disk: "9MiB"}, errs.QuotaExceeded)
	cancel(t, server, unfinished)
	server.Install(t, asking("1MiB", "id"))
	requireEqual(t, "the disk used", *server.Quota(t, "default").Used.Disk, 1<<20)
}

// endless is an app whose install goes on until it is cancelled.
var endless = files{"app.yaml": "name: a\nhooks: {pre_install: {image: IMAGE, run: [testapp]}}"}

func cancel(t *testing.T, member *world.Server, id string) {
	t.Helper()
	member.Call(http.MethodPost, "/api/v1/deployments/"+id+"/cancel", nil)
	requireEqual(t, "the cancelled deployment", member.Ended(t, id).Status, "cancelled")
}

func TestOneTenantsFloodStarvesNoOther(t *testing.T) {
	server := serveTenants(t, "--tenant-deployments", "2", "--drain", "0")
	noisy, quiet := server.Tenant(t, "noisy"), server.Tenant(t, "quiet")
	req := upload(t, noisy, "", endless)
	ids := make([]string, 6)
	for i := range ids {
		req.Name = fmt.Sprint("flood-", i)
		ids[i] = noisy.Submit(t, req)
	}
	statuses := func() (all string) {
		for _, id := range ids {
			all += noisy.Deployment(t, id).Status[:1]
		}
		return all
	}
	quiet.Install(t, wire.StackRequest{App: "hello"})
	server.In("noisy", "production").Install(t, wire.StackRequest{App: "hello"})
	requireEqual(t, "the flood, running and queued", statuses(), "rrqqqq")

	server.Signal(syscall.SIGTERM)
	server.Start(t)
	cancel(t, noisy, ids[3])
	requireEqual(t, "the flood after a restart", statuses(), "rrqcqq")
	cancel(t, noisy, ids[0])
	world.Await(t, "the oldest to take its turn", func() bool { return statuses() == "crrcqq" })
}
