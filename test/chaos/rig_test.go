package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"shc/modules/client"
	"shc/modules/spec"
	"shc/test/expect"
	"shc/test/world"
)

const (
	// A tenant's quotas have little to spare, so that what leaks soon refuses a sound change.
	stackQuota  = 4
	memoryQuota = 20 * replicaLimit
	// patience is past the longest pause between the retries of a stuck clean-up, and the 5 minutes for which an overlay's bridge may misplace an address.
	patience = 6 * time.Minute
)

// node is one of the three machines. The server's own has no agent.
type node struct {
	name, address, dataDir string
	agent                  *world.Agent
	docker                 func(world.T, ...string) string
	volumePath             func(string) string
}

// rig is the installation, and what its tenants expect of it.
type rig struct {
	t *testing.T
	// server is for the test's own goroutine, which kills and starts it.
	server *world.Server
	nodes  map[string]node
	stacks []*stack
	tally  tally

	underWay atomic.Int32
	// weather counts each fault's start and end, and so is odd during one.
	weather atomic.Int32
	// swarmShaken is when a node last came back to the swarm, in Unix time.
	swarmShaken atomic.Int64
}

func newRig(t *testing.T, database string, slots []slot, flags ...string) *rig {
	t.Helper()
	server := &world.Server{Flags: append([]string{world.SharedImages, "--keep-revisions=1000", "--sweep-interval=10s"}, flags...)}
	if database == "postgres" {
		server.Postgres = world.Postgres(t)
	} else if database != "sqlite" {
		t.Fatalf("the database %q is neither sqlite nor postgres", database)
	}
	server.OnLAN(t)
	r := &rig{t: t, server: server, nodes: map[string]node{"local": {"local", "127.0.0.1", server.DataDir, nil, world.Docker, world.VolumePath}}}
	for _, w := range world.Workers(t) {
		agent := server.Join(t, w)
		r.nodes[w.Name] = node{w.Name, w.Address, agent.DataDir, agent, w.Docker, w.VolumePath}
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the logs of the server, the agents and the engines are in", world.KeepLogs(t))
		}
	})
	r.stacks = make([]*stack, len(slots))
	for _, tenant := range tenants {
		r.admit(tenant, slots)
	}
	return r
}

// admit makes a tenant, and its slots.
func (r *rig) admit(tenant string, slots []slot) {
	t, ledgers := r.t, world.Folder(r.t, "ledgers", nil)
	r.server.Tenant(t, tenant)
	r.server.Must(t, "tenant", "allow", tenant, "--domain", tenant+".test", "--grant", "host-path:"+ledgers)
	r.server.Must(t, "quota", "set", tenant, "--stacks", strconv.Itoa(stackQuota), "--memory", fmt.Sprint(memoryQuota>>20, "MiB"), "--cpu", "1")
	member := r.server.Member(t, tenant, "", "deployer")
	for i, s := range slots {
		if s.tenant == tenant {
			api := &client.Client{URL: member.URL, Token: member.Token, Scope: spec.Scope{Tenant: tenant, Environment: "production"}}
			r.stacks[i] = newStack(t, s, api, expect.Upload(t, member, "", appFor(s.runtime)).Bundle, ledgers)
		}
	}
}

func (r *rig) logf(format string, args ...any) {
	r.t.Helper()
	r.t.Log(time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}

// tally counts what has happened, by its description.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[what]++
}

func (t *tally) has(prefix string) bool { return strings.Contains(t.String(), "\t"+prefix) }

func (t *tally) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var text strings.Builder
	for _, what := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Fprintf(&text, "%7d\t%s\n", t.counts[what], what)
	}
	return text.String()
}
