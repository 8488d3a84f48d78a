package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"shc/modules/wire"
	"shc/test/world"
)

const (
	allStacks, deploymentsEach = 10_000, 10
	// Half of the stacks are in one environment, and the others in this many tenants.
	otherTenants = 50
	readTarget   = 20 * time.Millisecond
	// So many of each read go through the API and the console in a run. The CLI gets one.
	readsPerRun = 100
)

// STACK is a running one, drawn anew for each read, and ID its install.
var reads = []verb{
	{"Who am I", "whoami", "GET /api/v1/whoami", "GET …/account"},
	{"A page of running stacks", "", "GET …/stacks?limit=50", "GET …/stacks"},
	{"The last page of stacks", "", "GET …/stacks?limit=50&offset=4950", "GET …/stacks?offset=4950"},
	{"Search the stacks", "", "GET …/stacks?limit=50&search=STACK", "GET …/stacks?search=STACK"},
	{"A stack", "stack show STACK", "GET …/stacks/STACK", "GET …/stacks/STACK"},
	{"Its logs", "stack logs STACK", "GET …/stacks/STACK/logs", ""},
	{"Its jobs", "job list STACK", "GET …/stacks/STACK/jobs", "GET …/stacks/STACK/jobs"},
	{"Its deployments", "deployments STACK", "GET …/deployments?stack=STACK", "GET …/stacks/STACK/history"},
	{"A page of deployments", "deployments", "GET …/deployments", "GET …/deployments"},
	{"A deployment", "deployments get ID", "GET /api/v1/deployments/ID", "GET …/deployments/ID"},
	{"Its steps' logs", "deployments logs ID", "GET /api/v1/deployments/ID/logs", ""},
	{"A page of volumes", "", "GET …/volumes?limit=50", "GET …/volumes"},
	{"Backups", "backup list", "GET …/backups", "GET …/stacks/STACK/backups"},
	{"Integrations", "integration list", "GET …/integrations", "GET …/stacks/STACK/integrations"},
	{"Metrics targets", "", "GET …/exporters", ""},
	{"Virtual networks", "network list", "GET …/networks", ""},
	{"Apps", "app list", "GET …/apps", "GET …/catalogue"},
	{"An app", "app show hello", "GET …/apps/hello", "GET …/catalogue/hello"},
	{"Repos", "repo list", "GET …/repos", "GET …/repos"},
	{"Secrets", "secret list", "GET …/secrets", "GET …/secrets"},
	{"The quota", "", "GET /api/v1/tenants/default/quota?wait=false", "GET …/quota"},
	{"The audit log", "audit", "GET /api/v1/audit", "GET …/audit"},
	{"One actor's part of it", "audit --actor nobody", "GET /api/v1/audit?actor=nobody", "GET …/audit?actor=nobody"},
	{"Tokens", "token list", "GET /api/v1/tokens", "GET …/tokens"},
	{"Tenants", "tenant list", "GET /api/v1/tenants", "GET …/tenants"},
	{"Nodes", "node list", "GET /api/v1/nodes", "GET …/nodes"},
	{"A node's stacks", "", "GET /api/v1/nodes/local/stacks?limit=50", "GET …/nodes/local"},
	{"Metrics", "", "GET /metrics", ""},
}

// Each of these is undone by a later one. NAME is new in each round.
var others = []verb{
	{"All 200 running stacks", "", "GET …/stacks?limit=200", ""},
	{"All 5,000 of the environment", "stack list", "GET …/stacks", ""},
	{"Install one more", "install hello --stack NAME", `POST …/stacks?wait=true {"app": "hello", "name": "NAME"}`, "POST …/catalogue/hello do=confirm&name=NAME"},
	{"Uninstall it", "uninstall NAME --volumes --yes", "DELETE …/stacks/NAME?wait=true&volumes=true", "POST …/stacks/NAME/uninstall do=uninstall&volumes=on&confirm=NAME"},
	{"Set a secret", "secret set NAME value", `PUT …/secrets/NAME {"value": "value"}`, "POST …/secrets do=set&name=NAME&value=value"},
	{"Remove it", "secret remove NAME", "DELETE …/secrets/NAME", "POST …/secrets do=remove&name=NAME"},
	{"Make a token", "token create --role viewer", `POST /api/v1/tokens {"role": "viewer", "tenant": "default"}`, "POST …/tokens do=create&role=viewer"},
	{"Set a quota", "quota set default --stacks 9000", `PATCH /api/v1/tenants/default/quota {"stacks": "9000"}`, "POST …/quota do=set&stacks=9000"},
	{"Make an environment", "env create NAME", `POST /api/v1/tenants/default/environments {"name": "NAME"}`, "POST …/environments do=create&name=NAME"},
	{"Remove it", "env remove NAME --yes", "DELETE /api/v1/tenants/default/environments/NAME", "POST …/environments do=remove&name=NAME"},
	{"Make a tenant", "tenant create NAME", `POST /api/v1/tenants {"name": "NAME"}`, "POST …/tenants do=create&name=NAME"},
	{"Remove it", "tenant remove NAME --yes", "DELETE /api/v1/tenants/NAME", "POST …/tenants do=remove&name=NAME"},
}

func timeHistory(b bench) (missed bool) {
	for _, database := range databases {
		test := &ending{}
		server := (&world.Server{Postgres: database.url(test), Flags: []string{"--rate-limit=0"}}).Start(test)
		installs := installSites(server, 0, manyStacks)
		filling := clock(func() { installDormant(server) })
		server.Signal(syscall.SIGTERM)
		lengthenHistory(server)
		starting := clock(func() { server.Start(test) })
		fmt.Printf("\nOn %s, %d stacks with no containers took %s to install. With the history, the server starts in %s.\n",
			database.name, allStacks-manyStacks, filling.Round(time.Second), starting.Round(10*time.Millisecond))
		u := newUser(server, "default")
		missed = timeReads(u, installs, b.runs) || missed
		timeOthers(u, b.runs)
		test.end()
	}
	return missed
}

// installDormant installs stacks of no replicas, since no one machine holds so many containers.
func installDormant(server *world.Server) {
	files := map[string]string{
		"app.yaml":     "name: dormant\nvars: {password: {generate: 32}}\n",
		"compose.yaml": "services: {web: {image: " + world.Image + ", network_mode: none, environment: [password], deploy: {replicas: 0}}}",
	}
	var group errgroup.Group
	group.SetLimit(4)
	install := func(in *world.Server, count int) {
		app := in.Upload(console{}, "", files)
		for i := range count {
			group.Go(func() error {
				in.Install(console{}, wire.StackRequest{Name: fmt.Sprintf("stack-%04d", i), Bundle: app.Bundle})
				return nil
			})
		}
	}
	install(server, allStacks/2-manyStacks)
	for i := range otherTenants {
		tenant := fmt.Sprint("tenant-", i)
		world.Decode[wire.Tenant](console{}, server.Call(http.MethodPost, "/api/v1/tenants", wire.NameRequest{Name: tenant}), http.StatusCreated)
		install(server.In(tenant, "production"), allStacks/2/otherTenants)
	}
	must(group.Wait())
}

// lengthenHistory copies each install's rows, with its steps and its audit event.
func lengthenHistory(server *world.Server) {
	const deploymentColumns = "tenant, environment, actor, subject, subject_id, revision, status, rollback, no_rollback, step_count, progress, facts, created_at, finished_at"
	copies := "(SELECT '1' AS copy"
	for i := 2; i < deploymentsEach; i++ {
		copies += fmt.Sprintf(" UNION SELECT '%d'", i)
	}
	for _, insert := range []string{
		"deployments (id, kind, " + deploymentColumns + ") SELECT id || copy, 'upgrade', " + deploymentColumns + " FROM deployments",
		"steps SELECT deployment || copy, number, parent, node, state FROM steps",
		"audit_events SELECT id || copy, tenant, environment, actor, code, subject, deployment, created_at, detail FROM audit_events",
	} {
		server.Query(console{}, "INSERT INTO "+insert+", "+copies+") AS copies")
	}
	if server.Postgres != "" {
		server.Query(console{}, "VACUUM ANALYZE") // as its own upkeep would have done over the time
	}
	for table, want := range map[string]int{"stacks": allStacks, "deployments": allStacks * deploymentsEach} {
		if got := server.Query(console{}, "SELECT COUNT(*) FROM "+table)[0]; got != strconv.Itoa(want) {
			log.Fatalf("there are %s %s, and should be %d", got, table, want)
		}
	}
}

func timeReads(u user, installs []wire.Deployment, runs int) (missed bool) {
	fmt.Printf("\n| Read, in milliseconds: median (99th percentile) | CLI | API | Console | The API's under %s |\n|---|---|---|---|---|\n", readTarget)
	times := make(lifetimes, len(reads))
	for turn := range runs * readsPerRun {
		for i, v := range reads {
			for d := range doorCount {
				if one := installs[rand.IntN(len(installs))]; v.at(d) != "" && (d != byCLI || turn%readsPerRun == 0) {
					times[i][d] = append(times[i][d], u.do(v, d, strings.NewReplacer("STACK", one.Stack, "ID", one.ID)))
				}
			}
		}
	}
	for i, t := range times {
		slow := t[byAPI].percentile(99) >= readTarget
		fmt.Printf("| %s | %s | %s | %s | %s |\n", reads[i].title, t[byCLI].milliseconds(99), t[byAPI].milliseconds(99), t[byConsole].milliseconds(99), outcome(slow))
		missed = missed || slow
	}
	return missed
}

func timeOthers(u user, runs int) {
	fmt.Print("\n| In milliseconds: median (worst) | CLI | API | Console |\n|---|---|---|---|\n")
	times := make(lifetimes, len(others))
	for turn := range runs * int(doorCount) {
		for i, v := range others {
			if d := door(turn) % doorCount; v.at(d) != "" {
				times[i][d] = append(times[i][d], u.do(v, d, strings.NewReplacer("NAME", fmt.Sprint("new-", turn))))
			}
		}
	}
	for i, t := range times {
		fmt.Printf("| %s | %s | %s | %s |\n", others[i].title, t[byCLI].milliseconds(100), t[byAPI].milliseconds(100), t[byConsole].milliseconds(100))
	}
}
