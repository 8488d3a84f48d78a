package console

import (
	"fmt"
	"net/http"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestAnOperatorSetsUpATenantAndRemovesIt(t *testing.T) {
	world.OneIn(t, 2)
	server := world.Serve(t)
	b := open(t, server.URL).signInWithToken(server.Token)
	b.visit("/t/default/production/tenants")
	b.fill("#add", "name", "acme")
	b.press("Create")
	b.click("summary", "Change the limits")
	b.fill("main", "memory", "lots")
	b.press("Save")
	b.sees(".alert", "lots")
	b.fill("main", "memory", "2GiB")
	b.press("Save")
	b.sees(".gauge", "0 B of 2 GiB")

	b.visit(inAcme + "/grants")
	b.fill("#grants", "value", "host-path:/srv")
	b.press("Allow")
	expect.Equal(t, "the grants", server.Must(t, "tenant", "show", "acme", "--transform", ".allowed.grants[]"), "host-path:/srv\n")
	b.press("Take back")
	b.lacks("#grants code")

	acme := server.In("acme", "production")
	manageMembers(b, acme)
	manageSources(b, acme)
	b.visit(inAcme + "/audit")
	b.sees("td", "ada@acme")
	b.fill("main", "actor", "nobody")
	b.press("Filter")
	b.sees("h2", "No events")

	b.visit(inAcme + "/environments")
	b.agree("Remove")
	b.visit(inAcme + "/quota")
	b.visit(inAcme + "/")
	b.sees("h2", "No environments")
	b.fill("main", "name", "staging")
	b.press("Create")
	b.visit("/t/acme/staging/tenants?search=acme")
	b.agree("Remove")
	b.sees(".switcher", "default / production")
	expect.Equal(t, "the tenants", server.Must(t, "tenant", "list", "--transform", ".[].name"), "default\nsystem\n")
}

func manageMembers(b *browser, server *world.Server) {
	logIn := func(password string) int {
		return server.Call(http.MethodPost, "/api/v1/login", wire.LoginRequest{Tenant: "acme", User: "ada", Password: password}).Status
	}
	b.visit(inAcme + "/members")
	b.fill("#add", "name", "ada", "password", "a first password", "role", "deployer")
	b.press("Add")
	b.sees("tr", "ada", "deployer")
	b.click("summary", "Set a member's password")
	b.fill("details", "password", password)
	b.press("Set it")

	ada := asAda(b.t, server)
	ada.visit(inAcme + "/account")
	ada.fill("main", "current", "a wrong password", "password", "her own password")
	ada.press("Change it")
	ada.sees(".alert", "wrong")
	ada.fill("main", "current", password, "password", "her own password")
	ada.press("Change it")
	expect.Equal(b.t, "a login with the new password", logIn("her own password"), http.StatusCreated)
	b.agree("Remove")
	ada.visit(inAcme + "/stacks")
	ada.sees("h1", "Sign in")

	b.visit(inAcme + "/tokens")
	b.fill("#add", "name", "ci", "role", "deployer", "environment", "production", "expires", "30d")
	b.press("Create")
	made := server.As(evaluate[string](b, `document.getElementById("secret").innerText`))
	expect.Equal(b.t, "the token's rights", made.Must(b.t, "whoami", "--transform", `.role + " " + .environment`), "deployer production\n")
	b.agree("Revoke")
	expect.Equal(b.t, "a call with the revoked token", made.Call(http.MethodGet, "/api/v1/whoami", nil).Status, http.StatusUnauthorized)
}

func manageSources(b *browser, server *world.Server) {
	files := map[string]string{}
	for i := range 60 {
		files[fmt.Sprintf("app%02d/compose.yaml", i)] = ledgerCompose
	}
	b.visit(inAcme + "/repos")
	b.fill("#add", "name", "many", "source", world.Folder(b.t, "many", files))
	b.press("Add and sync")
	b.sees("tr", "many", "60")
	b.visit(inAcme + "/catalogue?search=app")
	b.press("Next")
	b.sees(".apps li:first-child", "app50")
	b.lacks(`[rel="next"]`)
	b.visit(inAcme + "/repos")
	b.agree("Remove")
	expect.Equal(b.t, "how many repos are left", server.Must(b.t, "repo", "list", "--transform", "length"), "1\n")

	b.visit(inAcme + "/secrets")
	b.fill("#add", "name", "smtp", "value", "not shown")
	b.press("Set the secret")
	b.fill("#add-registry", "name", "registry.example.com", "user", "acme", "password", "not shown")
	b.press("Set the login")
	b.sees("td", "smtp", "registry.example.com")
	b.agree("Remove")
	b.agree("Remove")
	b.lacks("table")
}

func TestAnOperatorSeesAndDrainsANode(t *testing.T) {
	world.OneIn(t, 2)
	server := world.Serve(t)
	server.Install(t, wire.StackRequest{App: "hello"})
	b := open(t, server.URL).signInWithToken(server.Token)
	b.visit("/t/default/production/nodes")
	b.fill("#add", "advertise", server.URL)
	b.press("Make a join token")
	b.sees("#secret", "shc agent --join ")
	b.press("local")
	b.sees("tr", "hello", "32 MiB")
	b.agree("Drain")
	b.sees(".alert", "default/production/hello stays")
	b.press("Let it take work")
	b.sees("h1", "ready")
}
