package faults

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

// quotaRace sends twenty installs at once, into two environments, against a tenant's quota for five.
func quotaRace(t *testing.T, database Database) {
	r := newRig(t, database)
	member := r.Tenant(t, "acme")
	member.Must(t, "env", "create", "staging")
	places := []*world.Server{member, member.In("acme", "staging")}
	app := map[string]string{
		"app.yaml": "name: a\nstorage: {disk: 1MiB}\nvars: {password: {generate: 16}}",
		"compose.yaml": `services: {web: {image: "` + world.Image + `", command: [testapp], expose: [8080], volumes: ["data:/data"],
  deploy: {resources: {limits: {memory: 32m}, reservations: {cpus: "0.05"}}}}}`,
	}
	requests := []wire.StackRequest{places[0].Upload(t, "", app), places[1].Upload(t, "", app)}
	for _, quota := range []struct{ resource, limit, numbers string }{
		{"stacks", "5", "need 1, used 5, limit 5"}, {"memory", "160MiB", "need 32MiB, used 160MiB, limit 160MiB"},
		{"cpu", "0.25", "need 0.05, used 0.25, limit 0.25"}, {"disk", "5MiB", "need 1MiB, used 5MiB, limit 5MiB"},
	} {
		r.Must(t, "quota", "set", "acme", "--"+quota.resource, quota.limit)
		replies := make([]world.Reply, 20)
		var group sync.WaitGroup
		for i := range replies {
			place, req := places[i%2], requests[i%2]
			req.Name = fmt.Sprint("rival-", i)
			group.Go(func() { replies[i] = place.Call(http.MethodPost, place.Scope()+"/stacks?wait=true", req) })
		}
		group.Wait()
		winners := requireWinners(t, 5, replies, errs.QuotaExceeded, quota.resource+": "+quota.numbers)
		requireUsed(t, member, "0.25 160 5 5")
		for _, winner := range winners {
			member.In("acme", winner.Environment).Uninstall(t, winner.Stack, true)
		}
		requireUsed(t, member, "0 0 0 0")
		r.RequireInventory(t, nil)
		r.Must(t, "quota", "set", "acme", "--"+quota.resource, "none")
	}
}

func requireUsed(t *testing.T, member *world.Server, want string) {
	t.Helper()
	used := member.Quota(t, "acme").Used
	if got := strings.TrimSpace(fmt.Sprintln(*used.CPU, float64(*used.Memory)/(1<<20), float64(*used.Disk)/(1<<20), *used.Stacks)); got != want {
		t.Fatalf("the CPUs, MiB of memory, MiB of disk and stacks used are %s, want %s", got, want)
	}
}
