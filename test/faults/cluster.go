package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

// RunOnCluster breaks the install, upgrade and uninstall of a stack on several nodes.
func RunOnCluster(t *testing.T) {
	// Each step fails after its effect, or is killed during it. The seed says which.
	faults := func(actions []action, random *rand.Rand) []fault {
		chosen := everyOther(failures, 1)(actions, random)
		for i, kill := range everyOther(kills, 0)(actions, random) {
			if random.IntN(2) == 0 {
				chosen[i] = kill
			}
		}
		return chosen
	}
	t.Run("swarm", func(t *testing.T) {
		world.OneIn(t, 2)
		sweep{faults, spread("swarm", "w1")}.run(t, Postgres)
	})
	t.Run("copies", func(t *testing.T) {
		world.OneIn(t, 2)
		sweep{faults, spread("compose", "local", "w1")}.run(t, SQLite)
	})
}

var spreadApp = expect.Files{
	"app.yaml": "name: shop\nvars: {word: {default: one}, token: {secret: true, generate: 24}}\nweb: {service: web, port: 8080}\n",
	"compose.yaml": `services:
  db: {image: IMAGE, command: [testapp, -lock, /data/lock], expose: [8080], environment: [word], volumes: [data:/data]}
  web: {image: IMAGE, command: [testapp, -need, "db:8080"], depends_on: {db: {condition: service_healthy}}, configs: [motd], secrets: [token]}
volumes: {data: {}}
configs: {motd: {content: "${word}"}}
secrets: {token: {environment: token}}
`,
}

// stage is how far a stack's life has come: the next change is its install, upgrade or uninstall.
type stage int

const (
	absent stage = iota
	installed
	upgraded
)

// life takes a stack round its stages.
type life struct {
	*rig
	request wire.StackRequest
	stage   stage
	// whole is how many objects each stage has, once that is known.
	whole map[stage]int
}

func spread(runtime string, nodes ...string) func(*testing.T, Database) ([]action, func(*testing.T, fault)) {
	return func(t *testing.T, database Database) (actions []action, _ func(*testing.T, fault)) {
		t.Helper()
		l := &life{rig: idleRig(t, database), whole: map[stage]int{absent: 0}}
		l.OnLAN(t).Join(t, world.Workers(t)[0])
		l.request = expect.Upload(t, l.Server, stackName, spreadApp)
		l.request.Runtime, l.request.Nodes, l.request.Hosts = runtime, nodes, []string{hostName}
		for change := range 3 {
			for _, a := range actionsOf(l.advance(t)) {
				a.change = change
				actions = append(actions, a)
			}
			if l.stage == installed {
				l.whole[installed] = len(l.Inventory(t))
				l.whole[upgraded] = l.whole[installed] + 1 // the revision
			}
		}
		return actions, l.try
	}
}

func (l *life) start(t *testing.T) string {
	t.Helper()
	path := l.Scope() + "/stacks/" + stackName
	switch l.stage {
	case absent:
		return l.Submit(t, l.request)
	case installed:
		return world.Decode[wire.Deployment](t, l.Call(http.MethodPatch, path, wire.StackRequest{Vars: map[string]string{"word": "two"}}), http.StatusAccepted).ID
	default:
		return world.Decode[wire.Deployment](t, l.Call(http.MethodDelete, path+"?volumes=true", nil), http.StatusAccepted).ID
	}
}

func (l *life) advance(t *testing.T) wire.Deployment {
	t.Helper()
	deployment := l.Ended(t, l.start(t))
	if deployment.Status != "succeeded" {
		t.Fatalf("the %s is %s: %v", deployment.Kind, deployment.Status, deployment.Error)
	}
	l.stage = (l.stage + 1) % 3
	return deployment
}

func (l *life) try(t *testing.T, f fault) {
	t.Helper()
	for l.stage != stage(f.change) {
		l.advance(t)
	}
	before := l.Inventory(t)
	deployment := f.run(t, l.rig, attempt{start: l.start})
	l.follow(nil)
	switch {
	case deployment.Status == "succeeded":
		l.stage = (l.stage + 1) % 3
	case l.stage == upgraded: // an uninstall only goes forward
		if l.Call(http.MethodGet, l.Scope()+"/stacks/"+stackName, nil).Status == http.StatusOK {
			l.advance(t)
		}
		l.stage = absent
	case deployment.Rollback != "done":
		t.Fatalf("the rollback is %s", deployment.Rollback)
	case l.stage == absent:
		l.RequireInventory(t, before)
	}
	if found := l.Inventory(t); len(found) != l.whole[l.stage] {
		t.Fatalf("there should be %d objects, and are %q", l.whole[l.stage], found)
	}
	page := l.Fetch(hostName, "/file/motd")
	if want := map[stage]string{installed: "one", upgraded: "two"}[l.stage]; want != "" {
		expect.Equal(t, "the page and the status", fmt.Sprint(page.Body, " ", expect.Stack(t, l.Server, stackName).Status), want+" running")
	} else {
		expect.Equal(t, "the page of no stack", page.Status, http.StatusNotFound)
	}
}
