package catalogue

import (
	"net/http"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

// The provider keeps a file for each consumer's data, and another while that may log in.
func provider(more string) expect.Files {
	return expect.Files{
		"app.yaml": `
name: store
vars: {edition: {default: first}}
sockets:
  files: &files
    interface: files
    service: store
    values: {address: "${link_host}:8080", port: "8080", user: "${link_user}", key: "${link_password}"}
    connect:
      sequence:
        - {exec: store, run: 'touch /data/$link_user.data; echo "key $link_password"; test ! -f /data/full'}
        - {service: store, run: 'echo $link_password > /data/$link_user.login'}
    disconnect: {exec: store, run: 'rm -f /data/$link_user.login'}
    purge: {exec: store, run: 'rm -f /data/$link_user.data'}
` + more,
		"compose.yaml": "services:\n  store: {image: IMAGE, command: [testapp], hostname: store, environment: [edition], volumes: ['data:/data']}\n",
	}
}

func consumer(plugs string) expect.Files {
	return expect.Files{
		"app.yaml": "name: reader\nvars:\n  address: {default: 'integration+in://address'}\n  key: {default: 'integration+in://key'}\n  login: {default: 'me:${key}'}\nplugs: " + plugs,
		"compose.yaml": `
services:
  web: {image: IMAGE, command: [testapp], expose: [8080], environment: [address, key]}
  cache: {image: IMAGE, command: [testapp], expose: [8080]}
`,
	}
}

const onePlug = "{in: {interface: files}}"

// held returns the kinds of file that a provider has.
func held(t *testing.T, server *world.Server, stack string) string {
	t.Helper()
	return expect.Inside(t, server, stack, "store", "echo $(ls /data | sed 's/.*[.]//')")
}

func TestIntegrationsComeAndGo(t *testing.T) {
	server := (&world.Server{Postgres: world.Postgres(t), Flags: []string{world.SharedImages}}).Start(t)
	member := server.Tenant(t, "acme")
	for _, name := range []string{"one", "two"} {
		member.Install(t, expect.Upload(t, member, name, provider("")))
	}
	member.Install(t, expect.Upload(t, member, "reader", consumer(onePlug)))
	expect.Words(t, do(t, member, "upgrade reader --integrate one --dry-run"), "integration", "to one/files", "key=********")
	expect.Equal(t, "the provider after a dry run", held(t, member, "one"), "")

	connecting := member.Upgrade(t, "reader", wire.UpgradeRequest{Integrate: []string{"one"}})
	expect.Words(t, expect.Logs(t, member, connecting.ID), "key ********")
	key := expect.Inside(t, member, "reader", "web", "wget -qO- $address/env/edition; echo \" $key\"")
	expect.Equal(t, "what the consumer sees", key, "first "+expect.Inside(t, member, "one", "store", "cat /data/*.login"))
	address := expect.Stack(t, member, "reader").Vars["address"]
	reaches := func(service, host string) string {
		return expect.Inside(t, member, "reader", service, "timeout 1 wget -qO /dev/null "+host+" && echo yes || echo no")
	}
	expect.Equal(t, "who reaches it, and by what name", reaches("web", address)+" "+reaches("cache", address)+" "+reaches("web", "store:8080"), "yes no no")
	expect.Refusal(t, member, "upgrade reader --var address=elsewhere", 2, "comes from stack one")
	expect.Equal(t, "the revision after asking again", member.Upgrade(t, "reader", wire.UpgradeRequest{Integrate: []string{"one:in"}}).Revision, 2)
	expect.Failure(t, server, expect.Upload(t, server, "stranger", consumer(onePlug), "one"), errs.StackNotFound)

	bare := provider("")
	bare["app.yaml"] = "name: store"
	expect.Refusal(t, member, "upgrade one "+world.Folder(t, "store", bare.Filled()), 4, string(errs.HasConsumers), "reader")
	do(t, member, "upgrade one --var edition=second")
	expect.Equal(t, "the provider's new edition", expect.Inside(t, member, "reader", "web", "wget -qO- $address/env/edition"), "second")

	archive := do(t, member, "backup create reader --skip-dumps")
	expect.Words(t, do(t, member, "backup restore --stack copy --var login=chosen --dry-run "+archive), "login=********")
	do(t, member, "backup delete --yes "+archive)

	do(t, member, "upgrade reader --integrate two")
	expect.Equal(t, "the providers after a move", held(t, member, "one")+", "+held(t, member, "two"), "data, data login")
	do(t, member, "rollback reader")
	expect.Equal(t, "the providers after a rollback", held(t, member, "one")+", "+held(t, member, "two"), "data login, data")
	expect.Equal(t, "the integrations", do(t, member, "integration list --transform .[]|.provider+.status"), "oneconnected\ntwokept")

	do(t, member, "stack stop one")
	expect.Refusal(t, member, "upgrade reader --disconnect one", 4, "one is stopped", "--skip-hooks")
	expect.Refusal(t, member, "upgrade reader --disconnect two", 2, "no connected plug or provider")
	do(t, member, "stack start one")
	do(t, member, "upgrade reader --disconnect one")
	expect.Equal(t, "the plug's var", expect.Stack(t, member, "reader").Vars["address"], "")

	do(t, member, "uninstall two")
	expect.Refusal(t, member, "uninstall reader --volumes --yes", 4, "kept data of two")
	do(t, member, "volume remove two --yes")
	do(t, member, "uninstall reader --volumes --yes")
	expect.Equal(t, "the provider at the end", held(t, member, "one"), "")
	do(t, member, "uninstall one --volumes --yes")
	server.RequireInventory(t, nil)
}

func TestBadIntegrationsAreRefused(t *testing.T) {
	server := world.Serve(t)
	server.Install(t, expect.Upload(t, server, "store", provider("  spare: *files\nplugs: {back: {interface: news}}\n")))
	before := server.Inventory(t)
	two := consumer("{in: {interface: files}, out: {interface: files}}")
	expect.Failure(t, server, expect.Upload(t, server, "r", two, "store"), errs.InvalidIntegration, "store/files:in, store/spare:in, store/files:out, store/spare:out")
	for _, problem := range []wire.Problem{
		expect.Failure(t, server, expect.Upload(t, server, "r", two, "store/files:in", "store/spare:in"), errs.InvalidIntegration, "two sockets"),
		expect.Failure(t, server, expect.Upload(t, server, "r", consumer("{in: {interface: mysql}}"), "store"), errs.InvalidIntegration, "in (mysql)", "files (files)"),
		expect.Failure(t, server, expect.Upload(t, server, "r", two, "absent:in"), errs.StackNotFound),
		expect.Failure(t, server, expect.Upload(t, server, "r", consumer("{in: {interface: files, required: true}}")), errs.InvalidVars, "offered by store"),
	} {
		expect.Equal(t, "the field of "+problem.Detail, expect.Fields(problem), "plugs.in")
	}

	expect.Inside(t, server, "store", "store", "touch /data/full")
	expect.Failure(t, server, expect.Upload(t, server, "r", two, "store/files:in"), errs.HookFailed, "in stack store", "exit code 1", "key ********")
	expect.Inside(t, server, "store", "store", "rm /data/full")
	server.RequireInventory(t, before)

	server.Install(t, expect.Upload(t, server, "r", consumer(onePlug+"\nsockets: {news: {interface: news, service: web}}"), "store/spare"))
	expect.Refusal(t, server, "upgrade store --integrate r", 2, "in a circle")
}

func TestAProviderThatCannotCleanUpLocksNobodyIn(t *testing.T) {
	server := (&world.Server{Flags: []string{"--rate-limit=0"}}).Start(t)
	broken := provider("")
	broken["app.yaml"] = strings.Replace(broken["app.yaml"], "rm -f /data/$link_user.login", "test ! -f /data/full", 1)
	server.Install(t, expect.Upload(t, server, "store", broken))
	expect.Inside(t, server, "store", "store", "touch /data/full")
	id := expect.Failure(t, server, expect.Upload(t, server, "reader", consumer(onePlug), "store"), errs.HookFailed).Deployment
	expect.Equal(t, "the clean-up at first", server.Deployment(t, id).Rollback, "stuck")
	world.Await(t, "the clean-up to give up", func() bool { return server.Deployment(t, id).Rollback == "done" })
	expect.Words(t, world.Step(t, server.Deployment(t, id), "connect in").Undo.Error.Message, "may be left in store")
	expect.Words(t, do(t, server, "volume list"), "(in in store)")

	expect.Refusal(t, server, "volume remove reader --yes", 1, "disconnect in store ended with exit code 1")
	expect.Inside(t, server, "store", "store", "rm /data/full")
	do(t, server, "volume remove reader --yes")
	expect.Equal(t, "the provider, and the integrations", held(t, server, "store")+do(t, server, "integration list --format json"), "[]")

	server.Install(t, expect.Upload(t, server, "reader", consumer(onePlug), "store"))
	do(t, server, "stack stop store")
	expect.Refusal(t, server, "uninstall reader --volumes --yes --skip-hooks", 0, "It succeeded, but the login reader", "may be left in store")
}

func TestAProviderWithNoVolumeKeepsItsConsumersLogins(t *testing.T) {
	server, app := world.Serve(t), provider("")
	app["app.yaml"], _, _ = strings.Cut(app["app.yaml"], "    connect:")
	app["compose.yaml"] = "services: {store: {image: IMAGE, command: [testapp]}}"
	var keys [2]string
	for i := range keys {
		server.Install(t, expect.Upload(t, server, "store", app))
		server.Install(t, expect.Upload(t, server, "reader", consumer(onePlug), "store"))
		keys[i] = do(t, server, "secret show reader key")
		server.Uninstall(t, "reader", false)
		server.Uninstall(t, "store", i == 1)
	}
	expect.Equal(t, "the second key", keys[1], keys[0])
	do(t, server, "volume remove reader --yes")
	server.RequireInventory(t, nil)
}

// With one place in the tenant's line, the consumer must give that up for the provider's queued change.
func TestAConnectWaitsForItsProvidersDeployments(t *testing.T) {
	server := (&world.Server{Flags: []string{"--tenant-deployments=1"}}).Start(t)
	server.Install(t, expect.Upload(t, server, "store", provider("jobs: {hold: {exec: store, run: 'until rm /data/go 2>/dev/null; do sleep 0.05; done'}}\n")))
	holding := do(t, server, "run store hold --wait=false")
	upgrading := do(t, server, "upgrade store --var edition=second --wait=false")
	installing := server.Submit(t, expect.Upload(t, server, "reader", consumer(onePlug), "store"))
	world.Await(t, "the connect to wait", func() bool {
		progress := world.Step(t, server.Deployment(t, installing), "connect in").Progress
		return progress != nil && strings.Contains(progress.Text, "waiting")
	})
	expect.Equal(t, "the upgrade behind the job", server.Deployment(t, upgrading).Status, "queued")
	expect.Problem(t, server.Call(http.MethodDelete, server.Scope()+"/stacks/store", nil), errs.HasConsumers)
	expect.Inside(t, server, "store", "store", "touch /data/go")
	for _, id := range []string{holding, upgrading, installing} {
		expect.Equal(t, "deployment "+id, server.Ended(t, id).Status, "succeeded")
	}
	expect.Equal(t, "the provider", held(t, server, "store"), "data login")
}
