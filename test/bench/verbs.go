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

// lifetime takes a stack from its plan to its uninstall. Its app is called as it is.
var lifetime = []verb{
	{"Plan", "install STACK --runtime RUNTIME --dry-run", `POST …/stacks?dry_run=true {"app": "STACK", "runtime": "RUNTIME"}`, "POST …/catalogue/STACK do=review&name=STACK&runtime=RUNTIME"},
	{"Install", "install STACK --runtime RUNTIME", `POST …/stacks?wait=true {"app": "STACK", "runtime": "RUNTIME"}`, "POST …/catalogue/STACK do=confirm&name=STACK&runtime=RUNTIME"},
	{"Show", "stack show STACK", "GET …/stacks/STACK", "GET …/stacks/STACK"},
	{"Read logs", "stack logs STACK", "GET …/stacks/STACK/logs", ""},
	{"Read usage", "stack usage STACK", "GET …/stacks/STACK/usage", ""},
	{"Exec", "stack exec STACK web -- true", `POST …/stacks/STACK/exec {"service": "web", "command": ["true"]}`, ""},
	{"Run a job", "run STACK report", "POST …/stacks/STACK/jobs/report/runs?wait=true", "POST …/stacks/STACK/jobs do=run&job=report"},
	{"Upgrade", "upgrade STACK --var edition=2", `PATCH …/stacks/STACK?wait=true {"vars": {"edition": "2"}}`, "POST …/stacks/STACK/upgrade do=confirm&vars.edition=2"},
	{"Upgrade, unchanged", "upgrade STACK", "PATCH …/stacks/STACK?wait=true {}", "POST …/stacks/STACK/upgrade do=confirm"},
	{"Roll back", "rollback STACK --to 1", `POST …/stacks/STACK/rollback?wait=true {"to": 1}`, "POST …/stacks/STACK/rollback do=confirm&to=1"},
	{"Stop", "stack stop STACK", "POST …/stacks/STACK/stop?wait=true", "POST …/stacks/STACK do=stop"},
	{"Start", "stack start STACK", "POST …/stacks/STACK/start?wait=true", "POST …/stacks/STACK do=start"},
	{"Restart", "stack restart STACK", "POST …/stacks/STACK/restart?wait=true", "POST …/stacks/STACK do=restart"},
	{backUp, "backup create STACK", "POST …/stacks/STACK/backups?wait=true {}", "POST …/stacks/STACK/backups do=back-up"},
	{
		"Restore over it", "backup restore BACKUP --replace", `POST …/backups/BACKUP/restore?wait=true {"replace": true}`,
		"POST …/stacks/STACK/backups do=restore&backup=BACKUP&confirm=STACK",
	},
	{"Uninstall", "uninstall STACK --volumes --yes", "DELETE …/stacks/STACK?wait=true&volumes=true", "POST …/stacks/STACK/uninstall do=uninstall&volumes=on&confirm=STACK"},
}

// sizedApp has a routed service that upgrades change, one with a volume, and plain ones for the rest.
func sizedApp(files map[string]string, name string, services int) {
	service := func(name, more string) string {
		return fmt.Sprintf("  %s: {image: %s, command: [testapp], expose: [%s], deploy: {endpoint_mode: dnsrr}%s}\n", name, world.Image, appPort, more)
	}
	compose := "services:\n" + service("web", ", environment: [edition]") + service("store", ", volumes: ['data:/data']")
	for i := range services - 2 {
		compose += service(serviceName(i), "")
	}
	files[name+"/compose.yaml"] = compose
	files[name+"/app.yaml"] = "name: " + name + "\nversion: 1.0.0\nvars: {edition: {default: '1'}, password: {generate: 32}}\n" +
		"web: {service: web, port: " + appPort + "}\njobs: {report: {service: web, run: date}}\n"
}

// timeVerbs takes the large stack through each door once, since that lasts minutes.
func timeVerbs(b bench) (missed bool) {
	apps := map[string]string{}
	sizedApp(apps, "small", 2)
	sizedApp(apps, "large", 30)
	repo := world.Folder(console{}, "apps", apps)
	tables := map[string][]lifetimes{}
	for _, database := range databases {
		test := &ending{}
		server := (&world.Server{Postgres: database.url(test)}).OnLAN(test)
		for _, worker := range world.Workers(test) {
			server.Join(test, worker)
		}
		server.Must(test, "repo", "add", "sized", repo)
		server.Must(test, "install", "hello")
		for _, runtime := range []string{spec.Compose, spec.Swarm} {
			for stack, runs := range map[string]int{"small": b.runs, "large": 1} {
				log.Printf("timing the %s stack on %s and %s", stack, runtime, database.name)
				title := fmt.Sprintf("The %s stack on %s", stack, runtime)
				tables[title] = append(tables[title], live(newUser(server, "default"), stack, runtime, runs))
			}
		}
		test.end()
	}
	printLifetimes(tables)
	return false
}

// lifetimes has the times of each verb through each door.
type lifetimes [][doorCount]sample

func live(u user, stack, runtime string, runs int) lifetimes {
	times := make(lifetimes, len(lifetime))
	for turn := range runs * int(doorCount) {
		d, backup := door(turn)%doorCount, ""
		for i, v := range lifetime {
			if v.at(d) != "" {
				times[i][d] = append(times[i][d], u.do(v, d, strings.NewReplacer("STACK", stack, "RUNTIME", runtime, "BACKUP", backup)))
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
