package faults

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

// The provider has a file for each consumer. Its dump runs inside it, and its load in a throwaway container.
var keeper = expect.Files{
	"app.yaml": `
sockets:
  files:
    interface: files
    service: store
    values: {user: "${link_user}"}
    purge: {exec: store, run: 'rm -f /data/$link_user'}
    dump: {exec: store, run: 'cat /data/$link_user'}
    load: {service: store, run: 'cat >> /data/$link_user'}
`,
	"compose.yaml": "services: {store: {image: IMAGE, command: [testapp], expose: [8080], volumes: ['data:/data']}}",
}

var writer = expect.Files{
	"app.yaml": `name: writer
vars: {user: {default: 'integration+in://user'}, key: {generate: 16}}
plugs: {in: {interface: files}}
web: {service: web, port: 8080}`,
	"compose.yaml": "services: {web: {image: IMAGE, command: [testapp, -lock, /data/lock], restart: always, environment: [user, key], volumes: ['data:/data']}}",
}

// The changes that backups sweeps.
const (
	backUpPaused = iota
	backUpStopped
	restoreOver
	restoreAsNew
)

type backupRig struct {
	*rig
	// saved is a backup of the writer, whose data was then "old".
	saved string
}

// state is a stack's file, its file in the provider, and its secret.
func (r *backupRig) state(t *testing.T, stack string) string {
	t.Helper()
	page := func(path string) string { return r.Fetch(stack+".localhost", path).Body }
	return page("/file/data/entry") + expect.Inside(t, r.Server, "store", "store", "cat /data/"+page("/env/user")) + " " + page("/env/key")
}

func (r *backupRig) set(t *testing.T, text string) {
	t.Helper()
	r.Must(t, "upgrade", "writer", "--var", "key="+text)
	user := expect.Inside(t, r.Server, "writer", "web", "printf "+text+" > /data/entry; echo $user")
	expect.Inside(t, r.Server, "store", "store", "printf "+text+" > /data/"+user)
}

func (r *backupRig) try(t *testing.T, f fault) wire.Deployment {
	t.Helper()
	path, body := "/backups/"+r.saved+"/restore", any(wire.RestoreRequest{Replace: true})
	switch f.change {
	case backUpPaused, backUpStopped:
		path, body = "/stacks/writer/backups", wire.BackupRequest{Consistency: map[int]string{backUpStopped: "stop"}[f.change]}
	case restoreAsNew:
		body = wire.RestoreRequest{Name: "copy"}
	}
	before := r.Inventory(t)
	deployment := f.run(t, r.rig, attempt{start: func(t *testing.T) string {
		t.Helper()
		return world.Decode[wire.Deployment](t, r.Call(http.MethodPost, r.Scope()+path, body), http.StatusAccepted).ID
	}})
	r.follow(nil)
	expect.Equal(t, "the clean-up is stuck", deployment.Rollback == "stuck", false)
	switch whole := deployment.Status == "succeeded"; {
	case whole && f.change == restoreOver:
		expect.Equal(t, "the restored stack", r.state(t, "writer"), "oldold old")
		r.set(t, "new")
		before = r.Inventory(t)
	case whole && f.change == restoreAsNew:
		expect.Equal(t, "the copy", r.state(t, "copy"), "oldold old")
		r.Uninstall(t, "copy", true)
	}
	world.Await(t, "the writer to answer", func() bool { return r.Fetch("writer.localhost", "/").Status == http.StatusOK })
	expect.Equal(t, "the stack", r.state(t, "writer"), "newnew new")
	r.RequireInventory(t, before)
	expect.Equal(t, "the provider's files", len(strings.Fields(expect.Inside(t, r.Server, "store", "store", "ls /data"))), 1)
	files, _ := filepath.Glob(filepath.Join(r.DataDir, "backups", "*", "*", "*", "*"))
	expect.Equal(t, "the number of archives", len(files), len(r.Query(t, "SELECT id FROM backups WHERE status = 'succeeded'")))
	return deployment
}

// backups sweeps the steps of backups and restores that touch data, or come just before or after those.
func backups(changes ...int) func(*testing.T, Database) ([]action, func(*testing.T, fault)) {
	return func(t *testing.T, database Database) (actions []action, _ func(*testing.T, fault)) {
		t.Helper()
		r := &backupRig{rig: newRig(t, database)}
		r.Install(t, expect.Upload(t, r.Server, "store", keeper))
		r.Install(t, expect.Upload(t, r.Server, "writer", writer, "store"))
		r.set(t, "old")
		r.saved = strings.TrimSpace(r.Must(t, "backup", "create", "writer"))
		r.set(t, "new")
		swept := []string{"pause the", "copy the", "stop web", "stop old", "keep the present", "put the backup", "wait for web"}
		for _, change := range changes {
			unbroken := fault{change: change, run: func(t *testing.T, r *rig, try attempt) wire.Deployment { t.Helper(); return r.Ended(t, try.start(t)) }}
			for _, a := range actionsOf(r.try(t, unbroken)) {
				if a.change = change; slices.ContainsFunc(swept, func(p string) bool { return strings.HasPrefix(a.label, p) }) {
					actions = append(actions, a)
				}
			}
		}
		return actions, func(t *testing.T, f fault) { t.Helper(); r.try(t, f) }
	}
}
