package main

import (
	"fmt"
	"log"
	"maps"
	"net/http"
	"slices"
	"strings"

	"shc/modules/spec"
	"shc/modules/wire"
	"shc/test/world"
)

const backUp = "Back up"

// lifetime takes a stack from its plan to its uninstall.
var lifetime = []verb{
	{"Plan", "install shop --runtime RUNTIME --dry-run", `POST …/stacks?dry_run=true {"app": "shop", "runtime": "RUNTIME"}`, "POST …/catalogue/shop do=review&name=shop&runtime=RUNTIME"},
	{"Install", "install shop --runtime RUNTIME", `POST …/stacks?wait=true {"app": "shop", "runtime": "RUNTIME"}`, "POST …/catalogue/shop do=confirm&name=shop&runtime=RUNTIME"},
	{"Show", "stack show shop", "GET …/stacks/shop", "GET …/stacks/shop"},
	{"Read logs", "stack logs shop", "GET …/stacks/shop/logs", ""},
	{"Read usage", "stack usage shop", "GET …/stacks/shop/usage", ""},
	{"Exec", "stack exec shop web -- true", `POST …/stacks/shop/exec {"service": "web", "command": ["true"]}`, ""},
	{"Run a job", "run shop report", "POST …/stacks/shop/jobs/report/runs?wait=true", "POST …/stacks/shop/jobs do=run&job=report"},
	{"Upgrade", "upgrade shop --var edition=2", `PATCH …/stacks/shop?wait=true {"vars": {"edition": "2"}}`, "POST …/stacks/shop/upgrade do=confirm&vars.edition=2"},
	{"Upgrade, unchanged", "upgrade shop", "PATCH …/stacks/shop?wait=true {}", "POST …/stacks/shop/upgrade do=confirm"},
	{"Roll back", "rollback shop --to 1", `POST …/stacks/shop/rollback?wait=true {"to": 1}`, "POST …/stacks/shop/rollback do=confirm&to=1"},
	{"Stop", "stack stop shop", "POST …/stacks/shop/stop?wait=true", "POST …/stacks/shop do=stop"},
	{"Start", "stack start shop", "POST …/stacks/shop/start?wait=true", "POST …/stacks/shop do=start"},
	{"Restart", "stack restart shop", "POST …/stacks/shop/restart?wait=true", "POST …/stacks/shop do=restart"},
	{backUp, "backup create shop", "POST …/stacks/shop/backups?wait=true {}", "POST …/stacks/shop/backups do=back-up"},
	{
		"Restore over it", "backup restore BACKUP --replace", `POST …/backups/BACKUP/restore?wait=true {"replace": true}`,
		"POST …/stacks/shop/backups do=restore&backup=BACKUP&confirm=shop",
	},
	{"Uninstall", "uninstall shop --volumes --yes", "DELETE …/stacks/shop?wait=true&volumes=true", "POST …/stacks/shop/uninstall do=uninstall&volumes=on&confirm=shop"},
}

// sizedApp has a routed service that upgrades change, one with a volume, and plain ones for the rest.
func sizedApp(services int) map[string]string {
	service := func(name, more string) string {
		return fmt.Sprintf("  %s: {image: %s, command: [testapp], expose: [%s], deploy: {endpoint_mode: dnsrr}%s}\n", name, world.Image, appPort, more)
	}
	compose := "services:\n" + service("web", ", environment: [edition]") + service("store", ", volumes: ['data:/data']")
	for i := range services - 2 {
		compose += service(serviceName(i), "")
	}
	return map[string]string{
		"shop/compose.yaml": compose,
		"shop/app.yaml": "name: shop\nversion: 1.0.0\nvars: {edition: {default: '1'}, password: {generate: 32}}\n" +
			"web: {service: web, port: " + appPort + "}\njobs: {report: {service: web, run: date}}\n",
	}
}

func timeVerbs(services, runs int) (missed bool) {
	repo, tables := world.Folder(console{}, "apps", sizedApp(services)), map[string][]lifetimes{}
	for _, database := range databases {
		test := &ending{}
		server := (&world.Server{Postgres: database.url(test)}).OnLAN(test)
		for _, worker := range world.Workers(test) {
			server.Join(test, worker)
		}
		server.Must(test, "repo", "add", "sized", repo)
		server.Must(test, "install", "hello")
		for _, runtime := range []string{spec.Compose, spec.Swarm} {
			log.Printf("timing %s on %s", runtime, database.name)
			title := fmt.Sprintf("%d services on %s", services, runtime)
			tables[title] = append(tables[title], live(newUser(server, "default"), runtime, runs))
		}
		test.end()
	}
	printLifetimes(tables)
	return false
}

// lifetimes has the times of each verb through each door.
type lifetimes [][doorCount]sample

func live(u user, runtime string, runs int) lifetimes {
	times := make(lifetimes, len(lifetime))
	for turn := range runs * int(doorCount) {
		d, backup := door(turn)%doorCount, ""
		for i, v := range lifetime {
			if v.at(d) != "" {
				times[i][d] = append(times[i][d], u.do(v, d, strings.NewReplacer("RUNTIME", runtime, "BACKUP", backup)))
			}
			if v.title == backUp {
				backup = world.Decode[[]wire.Backup](console{}, u.server.Call(http.MethodGet, u.server.Scope()+"/backups?limit=1", nil), http.StatusOK)[0].ID
			}
		}
	}
	return times
}

func printLifetimes(tables map[string][]lifetimes) {
	for _, title := range slices.Sorted(maps.Keys(tables)) {
		fmt.Printf("\n| %s, in milliseconds | CLI on SQLite | API | Console | CLI on PostgreSQL | API | Console |\n|---|---|---|---|---|---|---|\n", title)
		for i, v := range lifetime {
			fmt.Print("| ", v.title, " |")
			for _, times := range tables[title] {
				for _, s := range times[i] {
					if len(s) > 0 {
						fmt.Printf(" %.0f", 1000*s.median())
					}
					fmt.Print(" |")
				}
			}
			fmt.Println()
		}
	}
}
