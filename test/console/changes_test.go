package console

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"shc/modules/spec"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

const notesApp = `name: notes
version: 1.0.0
vars:
  banner: {default: none}
  heading: {default: "Notes of ${shc_stack}"}
  mail_password: {default: ""}
  database_url: {secret: true, default: "integration+db://url"}
plugs:
  db: {interface: ledger, required: true}
`

func TestAnUpgradeChangesOnlyWhatItsFormChanged(t *testing.T) {
	server := acme(t)
	server.Must(t, "repo", "add", "more", world.Folder(t, "more", map[string]string{"notes/app.yaml": notesApp, "notes/compose.yaml": ledgerCompose}))
	server.Install(t, wire.StackRequest{App: "ledger", Name: "first"})
	server.Install(t, wire.StackRequest{App: "ledger", Name: "second"})
	const banner = "\n two lines \r\nof Windows\r\n"
	server.Install(t, wire.StackRequest{App: "notes", Integrate: []string{"first"}, Vars: map[string]string{"banner": banner}})
	server.Call(http.MethodPut, server.Scope()+"/secrets/smtp", wire.SecretRequest{Value: "from the shelf"})

	b := asAda(t, server)
	change := func(fields ...string) {
		t.Helper()
		b.visit(inAcme + "/stacks/notes/upgrade")
		b.fill("main", fields...)
		b.press("Review the plan")
		b.press("Upgrade notes")
		b.ends("succeeded")
	}
	change("plugs.db", "second/db", "secrets", "mail_password=smtp")
	expect.Equal(t, "the var that was left alone", expect.Stack(t, server, "notes").Vars["banner"], banner)
	expect.Words(t, server.Must(t, "secret", "show", "notes"), "from the shelf")
	expect.Equal(t, "the provider", server.Must(t, "stack", "show", "notes", "--transform", `.integrations[] | select(.status == "connected") | .provider`), "second\n")

	change("plugs.db", "", "vars.database_url", "ledger://elsewhere", "vars.mail_password", "typed anew")
	expect.Words(t, server.Must(t, "secret", "show", "notes"), "ledger://elsewhere", "typed anew")
	expect.Equal(t, "a var that only its source made secret", expect.Stack(t, server, "notes").Vars["mail_password"], spec.Masked)
	change("plugs.db", "first/db")
	expect.Words(t, server.Must(t, "secret", "show", "notes", "database_url"), "@")

	b.visit(inAcme + "/stacks/notes/upgrade")
	b.press("Review the plan")
	server.Upgrade(t, "notes", wire.UpgradeRequest{Vars: map[string]string{"heading": "Changed meanwhile"}})
	b.press("Upgrade notes")
	b.sees(".alert", "X409009STKREV")
	expect.Equal(t, "the var that another changed", expect.Stack(t, server, "notes").Vars["heading"], "Changed meanwhile")
}

func TestAPullIsInspectedAndAnUpgradeCancelled(t *testing.T) {
	world.OneIn(t, 3)
	server := (&world.Server{Flags: []string{"--https", fmt.Sprint("127.0.0.1:", world.Port()), "--acme", "off"}}).Start(t)
	image := world.Registry(t) + "/console/pulled:1"
	world.Derive(t, image, "echo a layer of its own > /layer")
	world.Docker(t, "push", image)
	world.Docker(t, "rmi", image)
	compose := "services:\n  web: {image: " + image + ", init: true, expose: [8080], command: [testapp]}\n"

	const base = "/t/default/production"
	b := open(t, server.URL).signInWithToken(server.Token)
	b.visit(base + "/compose")
	b.fill("main", "name", "site", "compose.yaml", compose, "hosts", "site.example.com")
	b.press("Review the install")
	b.press("Install site")
	b.ends("succeeded")
	b.click(".tree div.step a", image)
	b.click("#inspector a", "Output")
	b.sees("#output-tab", "Layer", "pulled")

	pair := world.NewPair(t, time.Now().AddDate(0, 3, 0), "site.example.com")
	b.visit(base + "/stacks/site/hosts")
	b.click("summary", "Upload a certificate")
	b.fill("main details", "name", "site", "certificate", pair.Certificate, "key", pair.Key)
	b.press("Upload")
	b.sees("#certificates tr", "uploaded")

	b.press("Upgrade")
	b.fill("main", "compose.yaml", strings.Replace(compose, "[testapp]", "[testapp, -delay, 1h]", 1))
	b.press("Review the plan")
	b.press("Upgrade site")
	b.sees(`li[data-status="running"] > div:has(progress)`, "wait for")
	b.agree("Cancel the deployment")
	b.ends("cancelled, rolled back")
	expect.Equal(t, "the stack", expect.Stack(t, server, "site").Status, "running")
}
