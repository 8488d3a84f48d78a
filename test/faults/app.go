package faults

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"shc/modules/wire"
	"shc/test/world"
)

const (
	stackName = "shop"
	hostName  = "shop.example.com"
)

// The app has every kind of step that an install can have. Each hook signs a ledger outside the stack.
const appFile = `
name: shop
version: 1.0.0
vars:
  attempt: {required: true}
  ledger: {required: true}
  port: {type: int, required: true}
  password: {secret: true, generate: 24}
  token: {secret: true, default: unset}
web: {service: web, port: 8080}
hooks:
  pre_install:
    service: web
    run: |
      echo pre >> "/ledger/$attempt"
      [ -n "$shc_reinstall" ] || echo "token=token-of-$attempt" > "$shc_output"
  post_install:
    sequence:
      - {exec: web, run: 'echo exec >> "/ledger/$attempt"; echo "signed with $password"'}
      - {host: true, run: 'echo host >> "$ledger/$attempt"'}
`

const composeFile = `
services:
  db:
    image: ` + world.Image + `
    command: [testapp, -port, "5432"]
    ports: ["127.0.0.1:${port}:5432"]
    volumes: [data:/data]
  web:
    image: ` + world.Image + `
    command: [testapp, -need, "db:5432"]
    depends_on: {db: {condition: service_healthy}}
    environment: {PASSWORD: "${password}", TOKEN: "${token}"}
    volumes: ["data:/data", "./site:/site", "${ledger}:/ledger"]
volumes:
  data:
`

// attempt is one try at installing the app. Each has a file of its own, so that a reinstall has something to write.
type attempt struct {
	name    string
	request wire.StackRequest
	// start submits it, and returns its deployment's id.
	start func(*testing.T) string
}

func (r *rig) nextAttempt(t *testing.T) attempt {
	t.Helper()
	r.attempts++
	name := fmt.Sprintf("attempt-%d", r.attempts)
	request := r.Upload(t, stackName, map[string]string{"app.yaml": appFile, "compose.yaml": composeFile, "site/version": name})
	request.Vars = map[string]string{"attempt": name, "ledger": r.ledger, "port": strconv.Itoa(r.port)}
	request.Hosts, request.Allow = []string{hostName}, []string{"host-path:" + r.ledger, "host-command"}
	return attempt{name, request, func(t *testing.T) string { t.Helper(); return r.Submit(t, request) }}
}

func (r *rig) page(t *testing.T, path string) string {
	t.Helper()
	page := r.Fetch(hostName, path)
	if page.Status != http.StatusOK {
		t.Fatalf("%s through the gateway: %v", path, page)
	}
	return page.Body
}

func (r *rig) hooksRun(a attempt) []string {
	text, _ := os.ReadFile(filepath.Join(r.ledger, a.name)) // absent if none ran
	return strings.Fields(string(text))
}

var allHooks = []string{"pre", "exec", "host"}

func (r *rig) requireNoHookTwice(t *testing.T, a attempt) {
	t.Helper()
	if ran := r.hooksRun(a); len(ran) > len(allHooks) || !slices.Equal(ran, allHooks[:len(ran)]) {
		t.Fatalf("the hooks ran as %v, want each of %v at most once", ran, allHooks)
	}
}

// requireInstalled checks that the attempt is whole, and that nothing but the stack is left of it.
func (r *rig) requireInstalled(t *testing.T, a attempt, deployment wire.Deployment) {
	t.Helper()
	stack := world.Decode[wire.Stack](t, r.Call(http.MethodGet, r.Scope()+"/stacks/"+stackName, nil), http.StatusOK)
	if deployment.Status != "succeeded" || !deployment.Live || stack.Status != "running" {
		t.Fatalf("the deployment is %s (live: %t), and the stack %s", deployment.Status, deployment.Live, stack.Status)
	}
	if ran := r.hooksRun(a); !slices.Equal(ran, allHooks) {
		t.Fatalf("the hooks ran as %v, want %v", ran, allHooks)
	}
	if version := r.page(t, "/file/site/version"); version != a.name {
		t.Fatalf("the bound folder holds %q, want %q", version, a.name)
	}
	if token := r.page(t, "/env/TOKEN"); !strings.HasPrefix(token, "token-of-") {
		t.Fatalf("the var that pre_install set reached the container as %q", token)
	}
	if !world.Accepts(fmt.Sprintf("127.0.0.1:%d", r.port)) {
		t.Fatalf("port %d is not published", r.port)
	}
	found := r.Inventory(t)
	for prefix, want := range map[string]int{"container ": 2, "network ": 1, "volume ": 2} {
		if got := found.With(prefix); len(got) != want {
			t.Fatalf("the engine has %q, want %d of them", got, want)
		}
	}
	if events := r.Query(t, "SELECT code FROM audit_events WHERE deployment = '"+deployment.ID+"'"); !slices.Equal(events, []string{"A200100STKINS"}) {
		t.Fatalf("the audit events are %v", events)
	}
}

// requireAbsent checks that the deployment left things as they were, and can still be read.
func (r *rig) requireAbsent(t *testing.T, before world.Inventory, deployment wire.Deployment) {
	t.Helper()
	if deployment.Status != "failed" && deployment.Status != "cancelled" || deployment.Rollback != "done" || deployment.Error == nil {
		t.Fatalf("the deployment is %s with rollback %s and error %v", deployment.Status, deployment.Rollback, deployment.Error)
	}
	r.RequireInventory(t, before)
	if page := r.Fetch(hostName, "/"); page.Status != http.StatusNotFound {
		t.Fatalf("the gateway still knows the host: %v", page)
	}
	logs := world.Decode[[]wire.StepLog](t, r.Call(http.MethodGet, "/api/v1/deployments/"+deployment.ID+"/logs", nil), http.StatusOK)
	saved := slices.ContainsFunc(logs, func(log wire.StepLog) bool { return strings.Contains(log.Text, "listening on 5432") })
	if world.Step(t, deployment, "wait for db").Status == "succeeded" && !saved {
		t.Fatalf("the log of db was not saved: %v", logs)
	}
}

// action is a step that does something.
type action struct {
	id    int
	label string
	took  time.Duration
	// tidy marks one that runs after the deployment has succeeded.
	tidy bool
	// change tells apart the deployments of a sweep that has several.
	change int
}

func actionsOf(deployment wire.Deployment) []action {
	var actions []action
	for _, block := range deployment.Steps[0].Steps {
		for _, step := range world.Actions(wire.Deployment{Steps: []wire.Step{block}}) {
			actions = append(actions, action{step.ID, step.Label, step.FinishedAt.Sub(*step.StartedAt), block.Kind == "tidy", 0})
		}
	}
	return actions
}
