package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"shc/modules/wire"
	"shc/test/world"
)

const (
	// The targets are for this many apps.
	usualApps                 = 2000
	syncTarget, resolveTarget = 3 * time.Second, 5 * time.Millisecond
	resolves                  = 500
)

// repoTiming is one thing that is done with a repo, at the usual size and at ten times that.
type repoTiming struct {
	title  string
	target time.Duration
	sizes  [2]sample
}

type repoTimings []repoTiming

func appsAt(count, edition int) map[string]string {
	files := map[string]string{}
	for i := range count {
		name := fmt.Sprint("app-", i)
		files[name+"/app.yaml"] = fmt.Sprintf(`name: %s
version: 1.%d.0
description: App number %d of a large catalogue
vars:
  title: {default: A title}
  password: {generate: 32}
  database_url: {default: "integration+db://url"}
web: {service: web, port: 8080, health: /ready}
plugs: {db: {interface: postgres, required: true}}
hooks: {pre_upgrade: {service: web, run: ./migrate}}
jobs: {digest: {exec: web, run: ./digest, schedule: "%d 7 * * *", timezone: Europe/Berlin}}
`, name, edition, i, i%60)
		files[name+"/compose.yaml"] = "services:\n  web:\n    image: example.com/" + name + ":1\n    environment: [title, password, database_url]\n    volumes: [./conf:/conf]\n"
		files[name+"/conf/settings.ini.tmpl"] = fmt.Sprintf("title = {{.title}}\nsalt = %01000x\n", rand.Uint64())
	}
	return files
}

func timeRepos(o options, server *world.Server) repoTimings {
	timings := repoTimings{
		{title: "Add a git repo", target: syncTarget}, {title: "Sync it, with every app changed", target: syncTarget},
		{title: "Sync it, with none changed", target: syncTarget}, {title: "Resolve a name", target: resolveTarget}, {title: "Search it"},
	}
	for size, count := range []int{usualApps, 10 * usualApps} {
		record := func(row int, act func()) { timings[row].sizes[size] = append(timings[row].sizes[size], clock(act)) }
		cli := func(args ...string) func() { return func() { server.Must(console{}, args...) } }
		git := world.NewGit(console{})
		password := filepath.Join(world.Folder(console{}, "login", map[string]string{"password": world.GitPassword}), "password")
		git.Push(console{}, appsAt(count, 0))
		for run := 1; run <= max(1, o.runs*usualApps/count); run++ {
			record(0, cli("repo", "add", "large", git.URL, "--ca-cert", git.CACert, "--user", world.GitUser, "--password-file", password))
			git.Push(console{}, appsAt(count, run))
			record(1, cli("repo", "sync", "large"))
			record(2, cli("repo", "sync", "large"))
			for range resolves {
				record(3, func() { requireApp(server, fmt.Sprint("app-", rand.IntN(count)), fmt.Sprintf("1.%d.0", run)) })
			}
			record(4, cli("app", "search", "number", "77"))
			cli("repo", "remove", "large")()
		}
	}
	return timings
}

func requireApp(server *world.Server, name, version string) {
	app := world.Decode[wire.App](console{}, server.Call(http.MethodGet, server.Scope()+"/apps/"+name, nil), http.StatusOK)
	if app.Version != version || len(app.Vars) != 3 {
		log.Fatalf("%s resolves to %+v, and should be %s", name, app, version)
	}
}

func (t repoTiming) missed() bool { return t.target > 0 && median(t.sizes[0]) >= t.target }

func (timings repoTimings) missed() bool { return slices.ContainsFunc(timings, repoTiming.missed) }

func (timings repoTimings) print() {
	fmt.Printf("\n| Repo, in milliseconds: median (99th percentile) | %d apps | %d apps | Target |\n|---|---|---|---|\n", usualApps, 10*usualApps)
	for _, t := range timings {
		verdict := t.target.String() + ", " + outcome(t.missed())
		if t.target == 0 {
			verdict = "none"
		}
		fmt.Printf("| %s | %s | %s | %s |\n", t.title, t.sizes[0].milliseconds(99), t.sizes[1].milliseconds(99), verdict)
	}
}
