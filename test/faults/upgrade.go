package faults

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"shc/modules/wire"
	"shc/test/world"
)

// In this app db stops first and web rolls. Each revision has other files, another secret and another second host.
const changingAppFile = `
name: shop
vars:
  edition: {required: true}
  ledger: {required: true}
  port: {type: int, required: true}
  password: {secret: true, generate: 24}
  token: {secret: true, required: true}
web: {service: web, port: 8080}
hooks:
  pre_upgrade: {service: tool, run: 'echo pre >> /ledger/hooks'}
  post_upgrade: {host: true, run: 'echo post >> "$ledger/hooks"'}
  pre_uninstall: {host: true, run: 'echo pre >> "$ledger/hooks"'}
  post_uninstall: {service: tool, run: 'echo post >> /ledger/hooks'}
`

const changingComposeFile = `
x-common: &common
  image: ` + world.Image + `
  restart: always
  environment: {EDITION: "${edition}", PASSWORD: "${password}", TOKEN: "${token}"}
  healthcheck: {test: [CMD, "true"], interval: 1h}
services:
  db:
    <<: *common
    command: [testapp, -port, "5432", -lock, /data/lock]
    ports: ["127.0.0.1:${port}:5432"]
    volumes: [data:/data]
  web:
    <<: *common
    command: [testapp, -upstream, "db:5432"]
    depends_on: [db]
    volumes: ["./edition:/edition:ro"]
  tool: {image: ` + world.Image + `, profiles: [tools], volumes: ["${ledger}:/ledger"]}
`

// changing is a rig whose stack runs and has data.
type changing struct {
	*rig
	// runs is the edition that the stack should have, and ran the one before it.
	runs, ran, password string
}

func newChanging(t *testing.T, database Database) *changing {
	t.Helper()
	c := &changing{rig: newRig(t, database)}
	c.install(t)
	c.password = c.page(t, "/env/PASSWORD")
	world.Docker(t, "exec", c.container(t, "db"), "sh", "-c", "echo -n orders > /data/orders")
	return c
}

func (c *changing) container(t *testing.T, service string) string {
	t.Helper()
	return world.Docker(t, "ps", "--quiet", "--filter", "label=shc.instance="+c.Instance(t), "--filter", "label=shc.service="+service)
}

func (c *changing) nextEdition(t *testing.T) (string, wire.StackRequest) {
	t.Helper()
	c.attempts++
	edition := fmt.Sprint("edition-", c.attempts)
	req := c.Upload(t, stackName, map[string]string{"app.yaml": changingAppFile, "compose.yaml": changingComposeFile, "edition": edition})
	req.Vars = map[string]string{"edition": edition, "token": "token-of-" + edition, "ledger": c.ledger, "port": strconv.Itoa(c.port)}
	req.Hosts, req.Allow = []string{hostName, edition + ".example.com"}, []string{"host-path:" + c.ledger, "host-command"}
	return edition, req
}

func (c *changing) install(t *testing.T) {
	t.Helper()
	edition, req := c.nextEdition(t)
	c.Install(t, req)
	c.runs = edition
}

func (c *changing) starting(method, path string, body any) func(*testing.T) string {
	return func(t *testing.T) string {
		t.Helper()
		return world.Decode[wire.Deployment](t, c.Call(method, c.Scope()+"/stacks/"+stackName+path, body), http.StatusAccepted).ID
	}
}

func (c *changing) nextUpgrade(t *testing.T) attempt {
	t.Helper()
	edition, req := c.nextEdition(t)
	return attempt{name: edition, start: c.starting(http.MethodPatch, "", req)}
}

func (c *changing) nextRollback(*testing.T) attempt {
	return attempt{name: c.ran, start: c.starting(http.MethodPost, "/rollback", nil)}
}

// unbroken is the fault that lets a deployment be.
var unbroken = fault{run: func(t *testing.T, r *rig, try attempt) wire.Deployment {
	t.Helper()
	return r.Ended(t, try.start(t))
}}

func upgrades(t *testing.T, database Database) ([]action, func(*testing.T, fault)) {
	t.Helper()
	c := newChanging(t, database)
	return actionsOf(c.try(t, unbroken, c.nextUpgrade(t))), func(t *testing.T, f fault) {
		t.Helper()
		c.try(t, f, c.nextUpgrade(t))
	}
}

func rollbacks(t *testing.T, database Database) ([]action, func(*testing.T, fault)) {
	t.Helper()
	c := newChanging(t, database)
	c.try(t, unbroken, c.nextUpgrade(t))
	return actionsOf(c.try(t, unbroken, c.nextRollback(t))), func(t *testing.T, f fault) {
		t.Helper()
		c.try(t, f, c.nextRollback(t))
	}
}

// signed returns the hooks that have run since it was last asked, and fails the test if one ran twice.
func (c *changing) signed(t *testing.T) int {
	t.Helper()
	path := filepath.Join(c.ledger, "hooks")
	text, _ := os.ReadFile(path) // absent if none ran
	ran := strings.Fields(string(text))
	if err := os.RemoveAll(path); err != nil || len(slices.Compact(slices.Clone(ran))) != len(ran) {
		t.Fatalf("the hooks ran as %v (%v)", ran, err)
	}
	return len(ran)
}

// try shows that the stack ends wholly on one revision or the other, with its data, and that its visitors noticed nothing.
func (c *changing) try(t *testing.T, f fault, a attempt) wire.Deployment {
	t.Helper()
	before, load := c.Inventory(t), c.Load(t, hostName)
	deployment := f.run(t, c.rig, a)
	c.follow(nil)
	load.RequireNoFailure(t)
	gone := a.name
	if hooks := c.signed(t); deployment.Status == "succeeded" && hooks == 2 {
		c.runs, c.ran, gone = a.name, c.runs, c.runs
	} else if deployment.Rollback == "done" {
		c.RequireInventory(t, before)
	} else {
		t.Fatalf("the deployment is %s with rollback %s and error %v, after %d hooks", deployment.Status, deployment.Rollback, deployment.Error, hooks)
	}
	c.requireWhole(t)
	if page := c.Fetch(gone+".example.com", "/"); page.Status != http.StatusNotFound {
		t.Fatalf("the gateway still knows the host of %s: %v", gone, page)
	}
	return deployment
}

func (c *changing) requireWhole(t *testing.T) {
	t.Helper()
	stack := world.Decode[wire.Stack](t, c.Call(http.MethodGet, c.Scope()+"/stacks/"+stackName, nil), http.StatusOK)
	if stack.Status != "running" || stack.Vars["edition"] != c.runs {
		t.Fatalf("the stack is %s, with %s", stack.Status, stack.Vars["edition"])
	}
	for path, want := range map[string]string{
		"/env/EDITION": c.runs, "/file/edition": c.runs, "/env/TOKEN": "token-of-" + c.runs, "/env/PASSWORD": c.password,
		"/upstream/env/EDITION": c.runs, "/upstream/file/data/orders": "orders", "/upstream/file/data/lock.clash": "404 page not found\n",
	} {
		if got := c.Fetch(c.runs+".example.com", path).Body; got != want {
			t.Fatalf("%s shows %q, want %q", path, got, want)
		}
	}
	if !world.Accepts(fmt.Sprintf("127.0.0.1:%d", c.port)) {
		t.Fatalf("port %d is not published", c.port)
	}
	c.requireCounts(t, map[string]int{"container ": 2, "network ": 1, "volume ": 2, "row host": 3, "row address": 1, "row port": 1, "row secret": 1, "row files": 1, "row lock": 0})
	if held := c.Query(t, "SELECT memory FROM reservations")[0]; held != strconv.Itoa(64<<20) {
		t.Fatalf("the stack reserves %s bytes", held)
	}
}

func (c *changing) requireCounts(t *testing.T, counts map[string]int) {
	t.Helper()
	found := c.Inventory(t)
	for prefix, want := range counts {
		if got := found.With(prefix); len(got) != want {
			t.Fatalf("found %q, want %d of %q", got, want, prefix)
		}
	}
}

// uninstalls shows that one that fails can be run again, and that the data is there for the next install.
func uninstalls(t *testing.T, database Database) ([]action, func(*testing.T, fault)) {
	t.Helper()
	c := newChanging(t, database)
	try := func(t *testing.T, f fault) wire.Deployment {
		t.Helper()
		deployment := f.run(t, c.rig, attempt{start: c.starting(http.MethodDelete, "", nil)})
		c.follow(nil)
		if hooks := c.signed(t); deployment.Status != "succeeded" {
			c.Uninstall(t, stackName, false)
			c.signed(t)
		} else if hooks != 2 {
			t.Fatalf("%d hooks ran", hooks)
		}
		c.requireCounts(t, map[string]int{"container ": 0, "network ": 0, "directory ": 0, "routes ": 0, "row stack": 0, "volume ": 2, "row secret": 1})
		c.install(t)
		if data, password := c.page(t, "/upstream/file/data/orders"), c.page(t, "/env/PASSWORD"); data != "orders" || password != c.password {
			t.Fatalf("the next install found %q, and the password %q", data, password)
		}
		return deployment
	}
	return actionsOf(try(t, unbroken)), func(t *testing.T, f fault) { t.Helper(); try(t, f) }
}

// failingUndoOfUpgrade shows that the old container stays stopped for as long as the new one cannot be.
func failingUndoOfUpgrade(t *testing.T, database Database) {
	c := newChanging(t, database)
	var mended atomic.Bool
	c.follow(func(m moment) string {
		if m.Label == "start db" && m.Direction == "undo" && m.When == "before" && !mended.Load() || strings.HasPrefix(m.Label, "post_upgrade") && m.Direction == "do" {
			return fail
		}
		return ""
	})
	old, load := c.container(t, "db"), c.Load(t, hostName)
	stuck := c.Ended(t, c.nextUpgrade(t).start(t))
	if running := c.container(t, "db"); stuck.Rollback != "stuck" || strings.Contains(running, old) {
		t.Fatalf("the rollback is %s, and %q run with the old %s", stuck.Rollback, running, old)
	}
	world.Decode[wire.Problem](t, c.Call(http.MethodPatch, c.Scope()+"/stacks/"+stackName, nil), http.StatusConflict)
	world.Decode[wire.Problem](t, c.Call(http.MethodDelete, "/api/v1/deployments/"+stuck.ID, nil), http.StatusConflict)
	mended.Store(true)
	world.Await(t, "the clean-up to be retried", func() bool { return c.Deployment(t, stuck.ID).Rollback == "done" })
	load.RequireNoFailure(t)
	c.requireWhole(t)
}
