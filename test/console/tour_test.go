package console

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

// Where to keep a screenshot of every page, for a person to look at.
const shotsVar = "SHC_TEST_SHOTS"

const markup = `<img src=x onerror="window.ran=1"></textarea></pre><script>window.ran=1</script>100%&c++#`

// flaws finds markup that became elements, controls that have no name, repeated ids, and what is wider than the window.
const flaws = `[
	...document.querySelectorAll("main img:not(.brand img), body script"),
	...[...document.querySelectorAll("a, button, summary")].filter(e => !e.textContent.trim()),
	...[...document.querySelectorAll("input:not([type=hidden]), select, textarea")].filter(e => !e.labels.length && !e.ariaLabel),
	...[...document.querySelectorAll("[id]")].filter(e => document.getElementById(e.id) !== e),
	...[...document.querySelectorAll(".table")].filter(e => e.scrollWidth > e.clientWidth),
].map(e => e.outerHTML).concat(
	window.ran ? ["markup has run"] : [],
	document.querySelectorAll("h1").length === 1 ? [] : ["there is not one heading"],
	document.documentElement.scrollWidth > innerWidth ? ["it is wider than the window"] : [],
)`

// examine checks the page that is shown at both widths.
func (b *browser) examine(name string) {
	b.t.Helper()
	for _, width := range []int64{390, 1280} {
		b.do(chromedp.EmulateViewport(width, 800))
		if found := evaluate[[]string](b, flaws); len(found) > 0 {
			b.t.Errorf("%s, at %d pixels: %q", name, width, found)
		}
		if os.Getenv(shotsVar) != "" {
			b.shoot(fmt.Sprint(name, "-", width), width)
		}
	}
}

func (b *browser) shoot(name string, width int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, evaluate[int64](b, `Math.min(1400, document.documentElement.scrollHeight)`)))
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		if err == nil {
			err = os.WriteFile(filepath.Join(os.Getenv(shotsVar), name+"-"+scheme+".png"), must(b, chromedp.CaptureScreenshot()), 0o644)
		}
		if err != nil {
			b.t.Fatal(err)
		}
	}
	b.do(chromedp.EmulateViewport(width, 800))
}

// tour examines each page under base. The pages in a menu are found there, so that a new one cannot be missed.
func (b *browser) tour(state, menu string, more ...string) {
	b.t.Helper()
	paths := evaluate[[]string](b, `[...document.querySelectorAll(%q)].map(a => a.pathname)`, menu+" a")
	if len(paths) < 5 {
		b.t.Fatalf("%s has only %q", menu, paths)
	}
	for _, path := range append(paths, more...) {
		b.visit(path)
		b.await(`!document.body.innerText.includes("Measuring…")`)
		if os.Getenv(shotsVar) != "" { // a chart is worth seeing once it has filled
			b.await(`[...document.querySelectorAll(".chart h2")].every(h => parseInt(h.innerText.match(/\d+/)) > 12)`)
		}
		b.examine(state + strings.NewReplacer("/", "-", "?", "-").Replace(strings.TrimPrefix(strings.TrimPrefix(path, inAcme), "/t/default/production")))
	}
}

func TestEveryPageHoldsUpEmptyAndFull(t *testing.T) {
	world.OneIn(t, 5)
	provider := world.NewProvider(t)
	server := acme(t, append(provider.Flags("staff=viewer"), "--https", fmt.Sprint("127.0.0.1:", world.Port()), "--acme", "off")...)
	b := open(t, server.URL)
	b.visit("/sign-in")
	b.examine("sign-in")
	b.signInWithToken(server.Token)
	b.tour("empty", "#sections", "/t/default/production/nodes/local", "/t/default/production/compose", "/t/default/production/catalogue?search=nothing")

	server.Install(t, wire.StackRequest{App: "ledger"})
	b.visit(inAcme + "/stacks/ledger")
	b.tour("empty", ".tabs")
	populate(t, server)
	installShop(b, server)
	b.tour("full", "#sections", inAcme+"/nodes/local", inAcme+"/catalogue/wordpress", inAcme+"/volumes?of=old")
	b.visit(inAcme + "/stacks/shop")
	b.tour("full", ".tabs", inAcme+"/stacks/shop/upgrade", inAcme+"/stacks/shop/rollback", inAcme+"/stacks/shop/uninstall", inAcme+"/stacks/shop/jobs?runs=report")

	examineWhatOpens(b)
	b.expect("404")
	if status := b.status(inAcme + "/stacks/nothing"); status != http.StatusNotFound {
		t.Errorf("a stack that does not exist answered %d", status)
	}
	b.examine("missing")
}

func examineWhatOpens(b *browser) {
	b.visit(inAcme + "/stacks/shop/logs")
	b.sees("#log", "order 1 is packed")
	b.click(".switcher", "")
	b.examine("switcher")
	b.click("main button", "Stop")
	b.sees("dialog", "Stop shop?")
	b.examine("question")
	b.visit("/reference")
	b.click("#list-audit-events summary", "")
	b.sees("#list-audit-events", "the role admin", "Only events at most this old", "list of AuditEvent", `curl -X GET "$SHC_URL/api/v1/audit"`)
	b.examine("reference-call")
	b.sees("#Stack", "revision", "list of Service")

	b.visit(inAcme + "/stacks")
	b.do(chromedp.EmulateViewport(390, 800))
	b.click(".burger", "Menu")
	b.sees("#sections a", "Audit log")
	b.examine("menu")
}

func populate(t *testing.T, server *world.Server) {
	t.Helper()
	for _, command := range []string{
		"env create staging", "tenant allow acme --domain example.com --ports 30000-30099 --grant host-path:/srv/media", "token create --role deployer --name ci --expires 90d",
		"install hello --stack old", "install hello --stack handbook --host handbook.example.com", "stack stop handbook", "uninstall old",
	} {
		server.Must(t, strings.Fields(command)...)
	}
	server.Call(http.MethodPut, server.Scope()+"/secrets/smtp-password", wire.SecretRequest{Value: "not shown"})
	server.Call(http.MethodPut, "/api/v1/tenants/acme/registries/registry.example.com", wire.RegistryRequest{User: "acme", Password: "not shown"})
	server.Install(t, server.Upload(t, "old", map[string]string{"compose.yaml": strings.Replace(ledgerCompose, "init: true", "init: true, volumes: ['pages:/pages']", 1)}))
	server.Uninstall(t, "old", false)
}

// installShop examines the pages of a deployment on its way.
func installShop(b *browser, server *world.Server) {
	b.visit(inAcme + "/catalogue/shop")
	b.press("Review the install")
	b.examine("form-refused")
	b.fill("main", "vars.owner", "ada@example.com")
	b.press("Review the install")
	b.examine("review")
	b.press("Install shop")
	b.sees(`li[data-status="running"]:has(> div .phase)`, "try")
	b.examine("deployment-running")
	b.click(".tree div.step a", "create web")
	b.sees("#overview-tab", "service.create")
	b.examine("inspector-overview")
	b.click("#inspector a", "Output")
	b.sees("#output-tab", "created")
	b.examine("inspector-output")
	release(b.t, server, "shop", "web")
	b.ends("succeeded")
	server.Must(b.t, "run", "shop", "report")

	server.Must(b.t, "repo", "add", "next", world.Folder(b.t, "next", shopFiles("1.1.0")))
	b.visit(inAcme + "/stacks/shop/upgrade")
	expect.Equal(b.t, "the version of a form that was left alone", evaluate[string](b, `document.querySelector('[name="version"]').value`), "")
	b.press("Upgrade to 1.1.0")
	b.fill("main", "images.worker", "registry.invalid/worker:2")
	b.press("Review the plan")
	b.sees("h1", "1.1.0")
	b.examine("review-upgrade")
	b.visit(inAcme + "/compose")
	b.fill("main", "name", "broken", "compose.yaml", "services:\n  web: {image: "+world.Image+", command: [sh, -c, 'echo no such table: orders; exit 1']}\n")
	b.press("Review the install")
	b.press("Install broken")
	b.ends("failed, rolled back")
	b.examine("deployment-failed")
}

func TestMarkupStaysText(t *testing.T) {
	server := acme(t)
	quoted := "'" + markup + "'"
	server.Must(t, "repo", "add", "marked", world.Folder(t, "marked", map[string]string{
		"marked/app.yaml": "name: marked\nversion: 1.0.0\ndescription: " + quoted + "\nnotes: " + quoted + "\nvars:\n  text: {description: " + quoted + ", default: " + quoted + "}\n" +
			"hooks:\n  post_install: {exec: web, run: 'echo \"$text\"'}\n",
		"marked/compose.yaml": "services:\n  web: {image: " + world.Image + ", init: true, environment: {TEXT: '${text}'}, command: [sh, -c, 'echo \"$$TEXT\"; testapp'], expose: [8080]}\n",
	}))
	b := asAda(t, server)
	check := func(selector string) {
		t.Helper()
		b.sees(selector, markup)
		b.examine("markup")
	}
	b.visit(inAcme + "/catalogue?search=onerror")
	check(".apps p")
	b.press("marked")
	check("label small")
	b.fill("main", "name", markup)
	b.press("Review the install")
	b.sees(".fault", "<img src=x")
	b.examine("markup")
	b.fill("main", "name", "marked", "vars.text", markup+"!")
	b.press("Review the install")
	b.click("summary", "Vars")
	check("dd")
	b.press("Install marked")
	b.ends("succeeded")
	b.click(".tree div.step a", "post_install")
	b.click("#inspector a", "Log")
	check("#log-tab")
	b.visit(inAcme + "/stacks/marked/vars")
	check("td")
	b.press("Logs")
	check("#log")
	b.fill("main", "search", markup)
	check("#log mark")
	b.press("Upgrade")
	if got := evaluate[string](b, `document.querySelector('[name="vars.text"]').value`); got != markup+"!" {
		t.Errorf("the form has %q", got)
	}
	b.visit(inAcme + "/secrets")
	b.fill("#add", "name", markup, "value", "x")
	b.press("Set the secret")
	b.visit(inAcme + "/audit")
	b.sees("td", "<img src=x")
	b.examine("markup")
}
