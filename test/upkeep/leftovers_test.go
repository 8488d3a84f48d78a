package upkeep

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

var notes = expect.Files{
	"app.yaml": "name: notes\nvars: {word: {default: one}}\njobs: {tidy: {image: IMAGE, run: id}}\n",
	"compose.yaml": `services:
  web: {image: IMAGE, command: [testapp], expose: [8080], environment: [word], volumes: [data:/data]}
  side: {image: IMAGE, command: [testapp], expose: [8080]}
volumes: {data: {}}
`,
}

func leftovers(t *testing.T, server *world.Server) string {
	t.Helper()
	var found []string
	for _, left := range world.Decode[[]wire.NodeLeftover](t, server.Call(http.MethodGet, "/api/v1/leftovers", nil), http.StatusOK) {
		found = append(found, left.Stack+" "+left.Reason)
	}
	return strings.Join(found, ", ")
}

// backUp copies the database. restore kills the server, and puts the copy back.
func backUp(t *testing.T, server *world.Server) (restore func()) {
	t.Helper()
	backup, database := filepath.Join(world.Folder(t, "backup", nil), "shc.db"), filepath.Join(server.DataDir, "shc.db")
	server.Query(t, "VACUUM INTO '"+backup+"'")
	return func() {
		server.Signal(syscall.SIGKILL)
		if err := errors.Join(os.Remove(database+"-wal"), os.Remove(database+"-shm"), os.Rename(backup, database)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAnOlderDatabaseStartsNothingOnALaterInstallsData(t *testing.T) {
	world.OneIn(t, 4)
	server := (&world.Server{Flags: []string{noSweeps}}).Start(t)
	server.Install(t, expect.Upload(t, server, "notes", notes))
	server.Install(t, expect.Upload(t, server, "shelved", notes))
	server.Uninstall(t, "shelved", false)
	restore := backUp(t, server)
	server.Uninstall(t, "notes", false)
	server.Install(t, expect.Upload(t, server, "notes", notes))
	server.Install(t, expect.Upload(t, server, "shelved", notes))
	restore()
	server.Start(t)
	world.Await(t, "the heal to be refused", func() bool { return strings.Contains(server.Log(), "of a later install") })
	for _, command := range []string{"upgrade notes", "stack start notes", "stack restart notes", "backup create notes", "run notes tidy", "uninstall notes --volumes --yes", "volume remove shelved --yes"} {
		expect.Words(t, server.Run(strings.Fields(command)...).Stderr, string(errs.StackAhead), "of a later install")
	}
	expect.Equal(t, "what runs", running(t, server, "notes"), "side web")

	removeAll(t, server, "notes")
	server.Must(t, "upgrade", "notes")
	expect.Equal(t, "what runs once the later install has gone", running(t, server, "notes"), "side web")
}

func TestLeftoversGoUnlessTheDatabaseIsOlder(t *testing.T) {
	server := (&world.Server{Flags: []string{quickSweeps}}).Start(t)
	server.Install(t, expect.Upload(t, server, "gone", notes))
	labels := world.Docker(t, "inspect", "--format", `{{range $k, $v := .Config.Labels}}{{$k}}={{$v}}{{"\n"}}{{end}}`, expect.Container(t, server, "gone", "web"))
	labelFile := filepath.Join(world.Folder(t, "labels", map[string]string{"labels": labels}), "labels")
	leave := func() { world.Docker(t, "create", "--label-file", labelFile, world.Image, "true") }
	isGone := func() bool { return world.Docker(t, of(t, server, "gone", "ps", "-aq")...) == "" }
	server.Uninstall(t, "gone", false)
	leave()
	world.Await(t, "the leftover to go", isGone)

	server.Install(t, expect.Upload(t, server, "notes", notes))
	restore := backUp(t, server)
	server.Must(t, "upgrade", "notes", "--var", "word=two")
	server.Install(t, expect.Upload(t, server, "later", notes))
	side := expect.Container(t, server, "notes", "side")
	restore()
	leave()
	world.Docker(t, "rm", "--force", side)
	server.Start(t)
	world.Await(t, "the heal to be refused", func() bool { return strings.Contains(server.Log(), "runs a newer revision than 1") })
	expect.Equal(t, "the leftovers", leftovers(t, server), "gone held, later unknown, notes newer, later data")
	expect.Words(t, server.Must(t, "node", "leftovers"), "default/production/later", "container later-web-1-", "volume later-data-", "Restore a newer backup")
	expect.Words(t, server.Log(), `"stack":"later","reason":"unknown"`)
	expect.Equal(t, "what runs", running(t, server, "notes")+", "+running(t, server, "later"), "web, side web")
	expect.Equal(t, "the newer code", expect.Inside(t, server, "notes", "web", "echo $word"), "two")

	fresh := (&world.Server{Flags: []string{quickSweeps}}).Start(t)
	expect.Equal(t, "the leftovers of a new database", leftovers(t, fresh), "gone foreign, later foreign, notes foreign")
	world.Await(t, "its log to have them", func() bool { return strings.Contains(fresh.Log(), `"stack":"notes","reason":"foreign"`) })

	// The next revision must not take the names of the containers that the database never knew.
	expect.Equal(t, "the next revision", server.Upgrade(t, "notes", wire.UpgradeRequest{Vars: map[string]string{"word": "three"}}).Revision, 3)
	expect.Equal(t, "that the leftover has gone", isGone(), false)
	removeAll(t, server, "later")
	world.Docker(t, "network", "rm", world.Docker(t, of(t, server, "later", "network", "ls", "-q")...))
	world.Await(t, "the leftover to go at last", isGone)
	expect.Equal(t, "the leftovers in the end", leftovers(t, server), "later data")
	expect.Words(t, world.Docker(t, of(t, server, "gone", "volume", "ls", "-q")...), "gone-data-")
}
