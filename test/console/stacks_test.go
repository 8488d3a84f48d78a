package console

import (
	"net/url"
	"strings"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestATenantTakesAnAppFromItsFormToItsUninstall(t *testing.T) {
	server := acme(t)
	server.Install(t, wire.StackRequest{App: "ledger"})
	b := asAda(t, server)
	installFromTheForm(b)
	watchAndInspect(b, server)
	lookAtTheStack(b)
	upgradeAndRollBack(b, server)
	stopAndUninstall(b, server)
}

func installFromTheForm(b *browser) {
	b.press("Install an app")
	b.fill("main", "search", "commerce")
	b.await(`document.querySelectorAll(".apps li").length === 1`)
	b.press("shop")
	b.fill("main", "name", "Shop!")
	b.press("Review the install")
	b.sees(`label:has([name="name"]) .fault`, "Shop!")
	b.fill("main", "name", "shop", "vars.owner", "nobody", "vars.title", "Ada's shop", "plugs.db", "")
	b.press("Review the install")
	b.sees(`label:has([name="vars.owner"]) .fault`, ".+@.+")
	b.sees(`label:has([name="plugs.db"]) .fault`, "ledger")
	expect.Equal(b.t, "the refused form's title", evaluate[string](b, `document.querySelector('[name="vars.title"]').value`), "Ada's shop")
	b.fill("main", "vars.owner", "ada@example.com", "plugs.db", "ledger/db")
	b.press("Review the install")
	b.press("Back to the form")
	b.press("Review the install")
	b.sees("#plan", "service web", "volume orders")
	b.sees(".gauge", "+96 MiB 32 MiB of 2 GiB")
	b.press("Install shop")
}

func watchAndInspect(b *browser, server *world.Server) {
	evaluate[bool](b, `window.sameDocument = true`)
	const hook = `li[data-status="running"]:has(> div .phase)`
	b.sees(hook, "try")
	b.sees(`summary:has(progress) .clock`, "of 2m")
	b.sees(".tree", "in parallel", "catch", "finally")
	b.click(hook+" a", "")
	b.click("#inspector a", "Log")
	b.sees("#log-tab", "seeding the shop")
	b.click(".tree ul summary .clock", "") // a block that is folded stays so
	release(b.t, server, "shop", "web")
	b.ends("succeeded")
	b.await(`document.querySelector(".overall progress").value === 1 && !document.querySelector(".tree ul details").open`)
	b.click(".tree ul summary .clock", "")

	b.click(".tree div.step a", "create web")
	b.sees("#overview-tab", "service.create", "succeeded")
	b.click("#inspector a", "Options")
	b.sees("#options-tab", "web")
	b.click("#inspector a", "Output")
	b.sees("#output-tab", "Resource", "created", "TITLE: Ada's shop")
	b.click(".tree div.step a", "wait for web")
	b.sees("#overview-tab", "service.await")
	b.click("#inspector a", "Output")
	b.sees("#output-tab", "Condition", "passed")
	b.await(`window.sameDocument`)
	b.press("Go to the stack")
}

func lookAtTheStack(b *browser) {
	b.sees("h1", "shop", "running")
	b.sees("#services", "worker", "1 of 1")
	b.await(`document.querySelectorAll('.plot path[d*="L"]').length === 4 && /web \d.*iB/.test(document.querySelector(".chart + .chart").innerText)`)
	b.press("Logs")
	b.sees("#log", "listening on 8080", "order 1 is packed")
	b.await(`document.querySelectorAll("#log div").length > (window.lines ??= document.querySelectorAll("#log div").length)`)
	b.fill("main", "search", "LISTENING")
	b.sees("#log mark", "listening")
	b.await(`document.querySelectorAll("#log div").length === 1`)
	b.press("Vars")
	b.sees("td", "ada@example.com", "********")
	b.press("Reveal")
	b.await(`/admin_password\s+\w{24}/.test(document.body.innerText)`)
	b.press("Integrations")
	b.sees("tr", "ledger", "connected")
	b.press("Jobs")
	b.press("Run now")
	b.ends("succeeded")
	b.press("Go to the stack")
}

func front(t *testing.T, server *world.Server, stack string) string {
	t.Helper()
	address, err := url.Parse(expect.Stack(t, server, stack).URLs[0])
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(server.Fetch(address.Hostname(), "/").Body)
}

func upgradeAndRollBack(b *browser, server *world.Server) {
	secrets := server.Must(b.t, "secret", "show", "shop", "admin_password")
	b.press("Upgrade")
	b.fill("main", "vars.title", "", "vars.currency", "USD", "scale.web", "2")
	b.press("Review the plan")
	b.sees("#plan tr", "replace")
	expect.Equal(b.t, "the page before the plan is confirmed", front(b.t, server, "shop"), "Ada's shop")
	b.press("Upgrade shop")
	b.ends("succeeded")
	upgraded := expect.Stack(b.t, server, "shop")
	expect.Equal(b.t, "the page, whose var was emptied", front(b.t, server, "shop"), "Corner shop")
	expect.Equal(b.t, "the vars", upgraded.Vars["currency"]+" "+upgraded.Vars["owner"], "USD ada@example.com")
	expect.Equal(b.t, "web's replicas", upgraded.Services[0].Running, 2)
	expect.Equal(b.t, "the secret", server.Must(b.t, "secret", "show", "shop", "admin_password"), secrets)

	b.press("Go to the stack")
	b.press("Roll back")
	b.fill("main", "to", "1")
	b.press("Review the plan")
	b.press("Roll back shop")
	b.ends("succeeded")
	expect.Equal(b.t, "the page after the rollback", front(b.t, server, "shop"), "Ada's shop")
	b.press("Go to the stack")
	b.press("History")
	b.sees("tr.live", "Rollback shop", "live")
	b.lacks("tr.live ~ tr.live")
}

func stopAndUninstall(b *browser, server *world.Server) {
	b.agree("Stop")
	b.ends("succeeded")
	b.press("Go to the stack")
	b.sees("h1", "stopped")
	b.press("Uninstall")
	b.fill("main", "confirm", "ledger")
	b.leaving(func() { b.click("main .danger", "Uninstall") })
	b.sees(".fault", "type shop to confirm")
	b.fill("main", "confirm", "shop")
	b.leaving(func() { b.click("main .danger", "Uninstall") })
	b.ends("succeeded")
	b.visit(inAcme + "/volumes")
	b.sees("tr", "orders", "kept")
	b.press("Delete…")
	b.fill("main", "confirm", "shop")
	b.press("Delete the data")
	b.sees("h2", "No volumes")
	expect.Equal(b.t, "the stacks", server.Must(b.t, "stack", "list", "--transform", ".[].name"), "ledger\n")
}

// A service that writes to a kept volume is asked to stop, so this one holds up the rollback until it is released.
const stubborn = `services:
  keeper:
    image: ` + world.Image + `
    volumes: ["data:/data"]
    stop_grace_period: 2m
    command: [sh, -c, 'trap "until [ -e /tmp/go ]; do sleep 0.1; done; exit" TERM; while sleep 0.1; do :; done']
    healthcheck: {test: [CMD, "true"]}
  web:
    image: ` + world.Image + `
    init: true
    depends_on: {keeper: {condition: service_healthy}}
    command: [sh, -c, "${START}"]
`

func pasteStubborn(b *browser, start string) {
	b.visit(inAcme + "/compose")
	b.fill("main", "name", "pasted", "compose.yaml", stubborn, ".env", "START='"+start+"'")
	b.press("Review the install")
	b.press("Install pasted")
}

func TestAPastedFileThatFailsIsSeenToRollBack(t *testing.T) {
	server := acme(t)
	b := asAda(t, server)
	b.press("Paste a compose file")
	b.fill("main", "name", "pasted", "compose.yaml", "services:\n  web:\n    image: "+world.Image+"\n    privileged: true\n", ".env", "A=1\n\"")
	b.press("Review the install")
	b.sees(`label:has([name=".env"]) .fault`, ".env:2")
	b.fill("main", ".env", "")
	b.press("Review the install")
	b.sees(`label:has([name="compose.yaml"]) .fault`, "privileged")
	b.sees(".alert", "an operator adds: “Grants” privileged")

	pasteStubborn(b, "testapp")
	b.ends("succeeded")
	release(t, server, "pasted", "keeper")
	server.Uninstall(t, "pasted", false)

	pasteStubborn(b, "echo the disk is on fire; exit 3")
	evaluate[bool](b, `window.sameDocument = true`)
	b.sees("h1", "rolling back")
	b.sees("#rollback-steps li", "undoing")
	b.sees(".alert", "X500907STKFAL", "the disk is on fire")
	release(t, server, "pasted", "keeper")
	b.ends("failed, rolled back")
	b.await(`window.sameDocument && !document.querySelector('#rollback-steps [data-status="undo-running"]')`)
	b.sees(".tree .undo", "undone")
	b.lacks("#to-stack")
	b.click("#logged a", "web")
	b.sees("#log-tab", "the disk is on fire")
	b.visit(inAcme + "/stacks")
	b.sees("h2", "Nothing runs in production yet")
}
