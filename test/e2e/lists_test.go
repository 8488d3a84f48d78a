package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestListsArePagedAndSearched(t *testing.T) {
	world.OneIn(t, 2)
	for name, server := range map[string]*world.Server{"sqlite": {}, "postgres": {Postgres: world.Postgres(t)}} {
		t.Run(name, func(t *testing.T) {
			server.Start(t)
			idle := func(stack, more, volumes string) wire.StackRequest {
				return upload(t, server, stack, files{"app.yaml": "name: idle\n" + more, "compose.yaml": "services:\n  web: {image: IMAGE, command: [testapp], expose: [8080], volumes: " + volumes + "}\n"})
			}
			server.Install(t, idle("ant", "sockets: {s: {interface: files, service: web}}", "['one:/1', 'two:/2']"))
			server.Install(t, wire.StackRequest{Name: "bee", App: "hello", Hosts: []string{"hive.localhost/honey"}})
			server.Install(t, idle("cat", "", "['three:/3']"))

			requireLists(t, server, server.Scope()+"/stacks", func(s wire.Stack) string { return s.Name }, map[string]string{
				"": "ant bee cat", "limit=2": "ant bee", "offset=1": "bee cat", "offset=9": "", "search=IDLE": "ant cat", "search=idle&offset=1&limit=1": "cat",
				"search=hive+hello": "bee", "search=hive+idle": "", "search=honey": "", "search=image": "", "search=%25": "", "search=a_t": "", "search=%5C": "",
				"socket=files": "ant", "socket=file": "", "socket=files&search=cat": "",
			})
			requireLists(t, server, "/api/v1/nodes/local/stacks", func(p wire.Placed) string { return fmt.Sprint(p.Stack, ":", p.Reserved.CPU) }, map[string]string{
				"offset=2": "cat:0.01", "limit=1": "ant:0.01",
			})
			problemOf(t, server.Call(http.MethodGet, "/api/v1/nodes/none/stacks", nil), errs.NotFound)
			server.Uninstall(t, "cat", false)
			requireLists(t, server, server.Scope()+"/deployments", func(d wire.Deployment) string { return fmt.Sprint(d.Stack, ":", d.Live) }, map[string]string{
				"offset=1&limit=2": "cat:false bee:true", "stack=cat&offset=1": "cat:false",
			})
			requireLists(t, server, server.Scope()+"/volumes", func(v wire.Volume) string { return v.Name + ":" + v.Status }, map[string]string{
				"": "one:in use two:in use three:kept", "offset=1&limit=1": "two:in use", "stack=cat": "three:kept", "stack=bee": "",
			})
		})
	}
}

func requireLists[V any](t *testing.T, server *world.Server, path string, name func(V) string, byQuery map[string]string) {
	t.Helper()
	for query, want := range byQuery {
		requireEqual(t, path+"?"+query, expect.Listed(t, server, path+"?"+query, name), want)
	}
}

func TestAListOfStacksSeesWhatChangesBehindShc(t *testing.T) {
	server := world.ServeUnhealed(t)
	server.Install(t, upload(t, server, "s", compose(webService)))
	requireListed := func(want string) {
		t.Helper()
		requireLists(t, server, server.Scope()+"/stacks", func(s wire.Stack) string { return fmt.Sprint(s.Status, len(s.Services[0].Containers)) }, map[string]string{"": want})
	}
	requireListed("running1")
	id := containerOf(t, server, "s", "web")
	world.Docker(t, "pause", id)
	requireListed("degraded1")

	// As a tool that updates containers does, with the same labels.
	labels := world.Docker(t, "inspect", "--format", `{{range $k, $v := .Config.Labels}}{{$k}}={{$v}}{{"\n"}}{{end}}`, id)
	world.Docker(t, "rm", "--force", id)
	requireListed("degraded0")
	world.Docker(t, "run", "--detach", "--network=none", "--label-file", filepath.Join(world.Folder(t, "l", files{"labels": labels}), "labels"), world.Image, "testapp")
	requireListed("running1")
}

func TestListsOfAppsFollowAFolder(t *testing.T) {
	server := world.Serve(t)
	about := func(name, version, text string) string {
		return fmt.Sprintf("{name: %s, version: %s, description: %s, jobs: {j: {image: i, run: id}}}", name, version, text)
	}
	dir := world.Folder(t, "repo", files{"ant/1.0.0/app.yaml": about("ant", "1.0.0", "zzold"), "ant/2.0.0/app.yaml": about("ant", "2.0.0", "zznew"), "bee/app.yaml": about("bee", "1.0.0", "zznew")})
	server.Must(t, "repo", "add", "own", dir)
	requireApps := func(byQuery map[string]string) {
		t.Helper()
		requireLists(t, server, server.Scope()+"/apps", func(a wire.App) string { return a.Name + a.Version }, byQuery)
	}
	requireApps(map[string]string{
		"search=zz": "ant2.0.0 ant1.0.0 bee1.0.0", "search=zz&latest=true": "ant2.0.0 bee1.0.0", "search=zzold&latest=true": "", "search=zz&offset=1&limit=1": "ant1.0.0",
	})
	edited := filepath.Join(dir, "bee/app.yaml")
	before, _ := os.Stat(edited)
	requireEqual(t, "an edit that keeps the size and the time", errors.Join(
		os.WriteFile(edited, []byte(about("bee", "3.0.0", "zznew")), 0o644), os.Chtimes(edited, before.ModTime(), before.ModTime())), nil)
	requireApps(map[string]string{"search=zz&latest=true": "ant2.0.0 bee3.0.0"})
	requireEqual(t, "a removal", os.RemoveAll(filepath.Join(dir, "ant/2.0.0")), nil)
	requireApps(map[string]string{"search=zz&latest=true": "ant1.0.0 bee3.0.0"})
}
