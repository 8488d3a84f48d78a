package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

func volumesOf(t *testing.T, server *world.Server) string {
	t.Helper()
	var lines []string
	for _, v := range world.Decode[[]wire.Volume](t, server.Call(http.MethodGet, server.Scope()+"/volumes", nil), http.StatusOK) {
		lines = append(lines, fmt.Sprint(v.Stack, " ", v.Name, " ", v.Status))
	}
	return strings.Join(lines, "\n")
}

func TestDataOutlivesAnUninstall(t *testing.T) {
	server := world.Serve(t)
	world.Derive(t, "shc-test/store:1", "true", "VOLUME /declared")
	req := upload(t, server, "s", files{
		"app.yaml": "name: store\nvars: {password: {secret: true, generate: 32}}\n",
		"compose.yaml": `
services:
  db:
    image: shc-test/store:1
    command: [testapp]
    expose: [8080]
    environment: {PASSWORD: "${password}"}
    volumes: ["named:/named", /anonymous, "./bound:/bound"]
`})
	const read = "echo $PASSWORD; cat /named/a /anonymous/a /bound/a /declared/a"
	server.Install(t, req)
	written := inside(t, server, "s", "db", "for dir in named anonymous bound declared; do echo $dir > /$dir/a; done; "+read)
	world.Decode[wire.Problem](t, server.Call(http.MethodDelete, server.Scope()+"/volumes/s", nil), http.StatusConflict)

	server.Uninstall(t, "s", false)
	requireEqual(t, "the volumes", volumesOf(t, server), "s ./bound kept\ns db:/anonymous kept\ns db:/declared kept\ns named kept")
	failure(t, server, wire.StackRequest{Name: "s", App: "hello"}, errs.DataKept, `"store"`, "choose another `name`", "DELETE "+server.Scope()+"/volumes/s")
	server.Install(t, req)
	requireEqual(t, "what the reinstall sees", inside(t, server, "s", "db", read), written)

	server.Uninstall(t, "s", false)
	requireEqual(t, "an empty volume name", server.Call(http.MethodDelete, server.Scope()+"/volumes/s?volume=", nil).Status, http.StatusBadRequest)
	requireEqual(t, "removing one volume", server.Call(http.MethodDelete, server.Scope()+"/volumes/s?volume=named", nil).Status, http.StatusNoContent)
	requireEqual(t, "the volumes", volumesOf(t, server), "s ./bound kept\ns db:/anonymous kept\ns db:/declared kept")
	requireEqual(t, "removing the rest", server.Call(http.MethodDelete, server.Scope()+"/volumes/s", nil).Status, http.StatusNoContent)
	server.RequireInventory(t, nil)
}

func TestAReinstallWritesOnlyTheFilesThatChanged(t *testing.T) {
	server := world.Serve(t)
	app := files{
		"compose.yaml": "services:\n  web: {image: IMAGE, command: [testapp], expose: [8080], volumes: [./conf:/conf]}\n",
		"conf/ours":    "1", "conf/theirs": "1", "conf/dropped": "1",
	}
	server.Install(t, upload(t, server, "s", app))
	inside(t, server, "s", "web", "echo -n edited > /conf/theirs; echo -n new > /conf/added")
	server.Uninstall(t, "s", false)
	kept := server.Inventory(t)

	app["conf/ours"], app["conf/theirs"] = "2", "2"
	failure(t, server, upload(t, server, "s", app), errs.FileConflict, "theirs")
	server.RequireInventory(t, kept)

	nested := compose(strings.Replace(app["compose.yaml"], "./conf:/conf", "./conf:/conf, ./conf/added:/added", 1))
	failure(t, server, upload(t, server, "s", nested), errs.DataKept, "./conf/added would hide")

	app["conf/theirs"] = "1"
	delete(app, "conf/dropped")
	server.Install(t, upload(t, server, "s", app))
	requireEqual(t, "the files", inside(t, server, "s", "web", "cd /conf; grep . *"), "added:new\nours:2\ntheirs:edited")
}

func TestAKeptVolumeThatWasDeletedByHandGetsItsFilesAgain(t *testing.T) {
	server := world.Serve(t)
	req := upload(t, server, "s", files{
		"compose.yaml": "services:\n  web: {image: IMAGE, command: [testapp], expose: [8080], volumes: [./conf:/conf]}\n", "conf/a": "shipped",
	})
	server.Install(t, req)
	server.Uninstall(t, "s", false)
	world.Docker(t, "volume", "rm", strings.TrimPrefix(server.Inventory(t).With("volume ")[0], "volume "))
	server.Install(t, req)
	requireEqual(t, "the file", inside(t, server, "s", "web", "cat /conf/a"), "shipped")
}

func TestNoRollbackLeavesAFailedStackToLookAt(t *testing.T) {
	server := world.Serve(t)
	req := upload(t, server, "s", compose("services:\n  web: {image: IMAGE, command: [sh, -c, 'echo last words; exit 1']}\n"))
	req.NoRollback = true
	problem := failure(t, server, req, errs.StackFailed)
	requireEqual(t, "the rollback", server.Deployment(t, problem.Deployment).Rollback, "skipped")
	requireEqual(t, "the status", stackOf(t, server, "s").Status, "failed")
	requireWords(t, logsOf(t, server, problem.Deployment)+world.Docker(t, "logs", containerOf(t, server, "s", "web")), "last words\nlast words")
	server.Uninstall(t, "s", false)
	server.RequireInventory(t, nil)
}
