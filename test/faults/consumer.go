package faults

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

// The provider keeps, in the rig's ledger, a file for each consumer's data and another while that may log in.
const providerFile = `
sockets:
  files:
    interface: files
    service: store
    values: {user: "${link_user}"}
    connect:
      sequence:
        - {exec: store, run: 'touch /ledger/$link_user.data'}
        - {service: store, run: 'touch /ledger/$link_user.login'}
    disconnect: {service: store, run: 'rm -f /ledger/$link_user.login'}
    purge: {exec: store, run: 'rm -f /ledger/$link_user.data'}
`

var consumerApp = expect.Files{
	"app.yaml":     "name: reader\nvars: {user: {default: 'integration+in://user'}}\nplugs: {in: {interface: files}}",
	"compose.yaml": "services: {web: {image: IMAGE, command: [testapp], expose: [8080], environment: [user]}}",
}

// consumerChange is a deployment of the consumer, with what the provider holds around it.
type consumerChange struct {
	// before are the commands that lead up to it from a consumer that is not installed.
	before       []string
	method, path string
	body         any
	// whole is what the provider holds after it, and undone what it may hold if it has failed.
	whole  string
	undone []string
}

type consumerRig struct {
	*rig
	folder string
	bare   world.Inventory
}

func newConsumerRig(t *testing.T, database Database) (*consumerRig, []consumerChange) {
	t.Helper()
	r := &consumerRig{rig: newRig(t, database), folder: world.Folder(t, "reader", consumerApp.Filled())}
	provider := expect.Upload(t, r.Server, "store", expect.Files{
		"app.yaml": providerFile, "compose.yaml": "services: {store: {image: IMAGE, command: [testapp], expose: [8080], volumes: ['" + r.ledger + ":/ledger']}}",
	})
	provider.Allow = []string{"host-path:" + r.ledger}
	r.Install(t, provider)
	r.bare = r.Inventory(t)
	install := expect.Upload(t, r.Server, "reader", consumerApp, "store")
	plain, plugged, both := "install "+r.folder, "install "+r.folder+" --integrate store", "data login"
	return r, []consumerChange{
		{nil, http.MethodPost, "/stacks", install, both, []string{""}},
		{[]string{plugged, "uninstall reader"}, http.MethodPost, "/stacks", install, both, []string{"data"}},
		{[]string{plain}, http.MethodPatch, "/stacks/reader", wire.UpgradeRequest{Integrate: install.Integrate}, both, []string{"", "data"}},
		{[]string{plugged}, http.MethodPatch, "/stacks/reader", wire.UpgradeRequest{Disconnect: install.Integrate}, "data", []string{both}},
		{[]string{plugged}, http.MethodDelete, "/stacks/reader?volumes=true", nil, "", []string{both, ""}},
	}
}

func (r *consumerRig) held() string {
	entries, _ := os.ReadDir(r.ledger) // the test's end needs it too
	var kinds []string
	for _, entry := range entries {
		kinds = append(kinds, filepath.Ext(entry.Name())[1:])
	}
	return strings.Join(kinds, " ")
}

// try makes the change under a fault, checks the provider, and then removes the consumer with all of its data.
func (r *consumerRig) try(t *testing.T, c consumerChange, f fault) wire.Deployment {
	t.Helper()
	for _, command := range c.before {
		r.Must(t, strings.Fields(command)...)
	}
	deployment := f.run(t, r.rig, attempt{start: func(t *testing.T) string {
		t.Helper()
		return world.Decode[wire.Deployment](t, r.Call(c.method, r.Scope()+c.path, c.body), http.StatusAccepted).ID
	}})
	r.follow(nil)
	held := r.held()
	if succeeded := deployment.Status == "succeeded"; succeeded && held != c.whole || !succeeded && !slices.Contains(c.undone, held) || deployment.Rollback == "stuck" {
		t.Fatalf("the deployment is %s with rollback %s, and the provider holds %q", deployment.Status, deployment.Rollback, held)
	}
	status := map[string]string{"data": "kept", "data login": "connected"}[held]
	expect.Equal(t, "the integration", strings.TrimSpace(r.Must(t, "integration", "list", "--transform", ".[].status")), status)
	if r.Run("uninstall", "reader", "--volumes", "--yes").Code != 0 && held != "" {
		r.Must(t, "volume", "remove", "reader", "--yes")
	}
	expect.Equal(t, "what the provider holds at the end", r.held(), "")
	r.RequireInventory(t, r.bare)
	return deployment
}

// consumers sweeps the steps at which a consumer's changes reach the provider, or which come just before or after that.
func consumers(t *testing.T, database Database) ([]action, func(*testing.T, fault)) {
	t.Helper()
	r, changes := newConsumerRig(t, database)
	return r.sweep(t, changes)
}

func consumerInstalls(t *testing.T, database Database) ([]action, func(*testing.T, fault)) {
	t.Helper()
	r, changes := newConsumerRig(t, database)
	return r.sweep(t, changes[:1])
}

func (r *consumerRig) sweep(t *testing.T, changes []consumerChange) (actions []action, _ func(*testing.T, fault)) {
	t.Helper()
	unbroken := fault{run: func(t *testing.T, r *rig, try attempt) wire.Deployment { t.Helper(); return r.Ended(t, try.start(t)) }}
	for i, c := range changes {
		for _, a := range actionsOf(r.try(t, c, unbroken)) {
			if a.change = i; slices.ContainsFunc([]string{"reserve a login", "connect in", "disconnect", "delete the data", "start web"}, func(p string) bool { return strings.HasPrefix(a.label, p) }) {
				actions = append(actions, a)
			}
		}
	}
	return actions, func(t *testing.T, f fault) { t.Helper(); r.try(t, changes[f.change], f) }
}
