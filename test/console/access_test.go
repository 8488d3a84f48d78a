package console

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestSigningInAndOut(t *testing.T) {
	server := acme(t)
	b := open(t, server.URL)
	b.visit(inAcme + "/quota")
	b.signIn("not her password")
	b.sees(".alert", "The tenant, user or password is wrong")
	b.signIn(password)
	b.sees("h1", "Quota")
	b.lacks(`#sections a[href$="/nodes"], main form`)

	b.expect("404", "403")
	expect.Equal(t, "another tenant's page", b.status("/t/default/production/stacks"), http.StatusNotFound)
	expect.Equal(t, "an operator's page", b.status(inAcme+"/nodes"), http.StatusForbidden)

	stolen := b.cookie()
	b.leaving(func() { b.click("#sections button", "Sign out") })
	b.sees("h1", "Sign in")
	expect.Equal(t, "a page, with the cookie of a login that has ended", ask(t, server, http.MethodGet, inAcme+"/stacks", stolen, nil).Status, http.StatusSeeOther)

	viewer := server.Member(t, "acme", "production", "viewer")
	b.signInWithToken(viewer.Token)
	b.lacks(`main .button, #sections a[href$="/tokens"]`)
	expect.Words(t, ask(t, server, http.MethodPost, inAcme+"/secrets?do=set&name=a&value=b", b.cookie(), nil).Body, "X403001FORBID")
	b.leaving(func() { b.click("#sections button", "Sign out") })
	viewer.Must(t, "whoami")
}

func TestGroupsOfTheProviderGiveRoles(t *testing.T) {
	provider := world.NewProvider(t)
	server := acme(t, provider.Flags("shop=deployer:acme/production", "staff=viewer:acme", "staff=viewer:default")...)
	server.Must(t, "env", "create", "staging")
	b := open(t, server.URL)
	b.visit(inAcme + "/catalogue")
	b.press("Continue with")
	b.sees(".alert", "The provider refused", "access_denied")
	provider.Next(world.Person{Email: "guest@example.com", Groups: []string{"guests"}})
	b.press("Continue with")
	b.sees(".alert", "X403001FORBID")

	b.visit(inAcme + "/catalogue")
	provider.Next(world.Person{Email: "ada@example.com", Groups: []string{"shop", "staff"}})
	b.press("Continue with")
	b.sees("h1", "Catalogue")
	b.sees(".who", "oidc:ada@example.com", "deployer")
	for _, place := range []string{"/t/acme/staging/stacks", "/t/default/production/stacks"} {
		b.click(".switcher", "")
		b.leaving(func() { b.click(fmt.Sprintf("#places a[href=%q]", place), "") })
		b.sees(".who", "viewer")
	}
	server.Query(t, "DELETE FROM access_tokens WHERE kind = 'login' AND tenant = 'default'")
	b.visit(inAcme + "/stacks")
	b.sees(".who", "deployer")
	b.lacks(`#places a[href^="/t/default"]`)

	b.leaving(func() { b.click("#sections button", "Sign out") })
	expect.Equal(t, "the logins that are left", server.Query(t, "SELECT count(*) FROM access_tokens WHERE kind = 'login'")[0], "0")
	provider.Next(world.Person{Email: "other@example.com", Groups: []string{"staff"}})
	others := provider.Visit(t, world.Decode[wire.OIDCFlow](t, server.Call(http.MethodPost, "/api/v1/login/oidc/flows", nil), http.StatusCreated).URL)
	b.visit(others.RequestURI())
	b.sees(".alert", "did not begin in this browser")
}

func (b *browser) cookie() *http.Cookie {
	b.t.Helper()
	found, err := chromedp.Call(b.ctx, network.GetCookies, network.GetCookiesParams{URLs: []string{b.origin}})
	if err != nil {
		b.t.Fatal(err)
	}
	for _, cookie := range found.Cookies {
		if cookie.Name == "__Host-shc" {
			return &http.Cookie{Name: cookie.Name, Value: cookie.Value}
		}
	}
	b.t.Fatalf("the browser has %d cookies, and not the console's", len(found.Cookies))
	return nil
}

// ask sends a request with no browser, from the server's From.
func ask(t *testing.T, server *world.Server, method, path string, cookie *http.Cookie, header http.Header) world.Reply {
	t.Helper()
	request, err := http.NewRequest(method, server.URL+path, nil)
	if err != nil {
		t.Fatal(err)
	}
	if header != nil {
		request.Header = header
	}
	request.AddCookie(cookie)
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: server.From}}
	reply, err := (&http.Transport{DisableKeepAlives: true, DialContext: dialer.DialContext}).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return world.Reply{Status: reply.StatusCode, Header: reply.Header, Body: string(body)}
}

// The app's page has the console's address in console, and tries each way to use or replace its cookie.
const siblingScript = `(async () => {
	for (const name of ["__Host-shc", "__host-shc", "=__Host-shc", "plain"]) document.cookie = name + "=planted; Domain=shc.localhost; Path=/; Secure";
	const target = %q;
	const read = await fetch(target + "/stacks", {credentials: "include"}).then(() => "read", () => "unread");
	await fetch(target + "/environments", {method: "POST", mode: "no-cors", credentials: "include", body: new URLSearchParams({do: "create", name: "by-fetch"})}).catch(() => {});
	document.body.innerHTML = '<form method=post action="' + target + '/environments"><input name=do value=create><input name=name value=by-form><button>Win a prize</button></form>';
	return read + " " + document.cookie;
})()`

func TestASiblingHostCannotUseOrReplaceTheCookie(t *testing.T) {
	server := acme(t, "--domain", "shc.localhost")
	app := server.Install(t, wire.StackRequest{App: "hello"}).URLs[0]
	b := open(t, strings.Replace(server.URL, "127.0.0.1", "console.shc.localhost", 1))
	b.visit("/")
	before := b.signIn(password).cookie()

	b.expect("CORS", "403", "net::ERR", "404")
	b.do(chromedp.Navigate(app))
	expect.Equal(t, "what the app has", must(b, chromedp.Evaluate[string](fmt.Sprintf(siblingScript, b.origin+inAcme), chromedp.EvalAwaitPromise)), "unread plain=planted")
	b.leaving(func() { b.click("button", "Win a prize") })
	b.sees("body", "cross-origin")
	b.visit(inAcme + "/environments")
	b.sees(".who", "ada@acme")
	expect.Equal(t, "the cookie", b.cookie().Value, before.Value)
	expect.Equal(t, "the environments", server.Must(t, "env", "list", "--transform", ".[].name"), "production\n")
}

func TestTheCookieIsOfNoUseElsewhere(t *testing.T) {
	server := acme(t)
	reply := ask(t, server, http.MethodGet, "/sign-in", &http.Cookie{Name: "other"}, nil)
	expect.Words(t, reply.Header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", "require-trusted-types-for")
	signedIn, err := (&http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}).
		PostForm(server.URL+"/sign-in?next=//example.com", url.Values{"token": {server.Token}})
	if err != nil {
		t.Fatal(err)
	}
	defer signedIn.Body.Close()
	expect.Equal(t, "where a sign-in leads", signedIn.Header.Get("Location"), "/sign-in/check")
	expect.Words(t, signedIn.Header.Get("Set-Cookie"), "__Host-shc=", "Path=/;", "HttpOnly", "Secure", "SameSite=Lax")

	cookie := signedIn.Cookies()[0]
	status := func(method, path string, header http.Header) int {
		return ask(t, server, method, path, cookie, header).Status
	}
	expect.Equal(t, "a page", status(http.MethodGet, inAcme+"/stacks", nil), http.StatusOK)
	expect.Equal(t, "the API", status(http.MethodGet, "/api/v1/whoami", http.Header{"Authorization": {"Bearer " + cookie.Value}}), http.StatusUnauthorized)
	expect.Equal(t, "a frame on a sibling", status(http.MethodGet, inAcme+"/stacks", http.Header{"Sec-Fetch-Site": {"same-site"}, "Sec-Fetch-Dest": {"iframe"}}), http.StatusForbidden)
	expect.Equal(t, "an old browser's form on another port", status(http.MethodPost, "/sign-out", http.Header{"Origin": {"http://127.0.0.1:8080"}}), http.StatusForbidden)
	expect.Equal(t, "a link that would change something", status(http.MethodGet, inAcme+"/environments?do=create&name=linked", nil), http.StatusOK)
	expect.Equal(t, "the environments", server.Must(t, "env", "list", "--transform", ".[].name"), "production\n")
	server.From = net.IPv4(127, 0, 0, 2)
	expect.Equal(t, "a page, from another address", status(http.MethodGet, inAcme+"/stacks", nil), http.StatusSeeOther)
}

// tabTo presses Tab until the focus is on an element that has the text, or the name.
func (b *browser) tabTo(text string) {
	b.t.Helper()
	for range 80 {
		if evaluate[bool](b, `(e => e.matches(":focus-visible:is(a, button, input, summary)") && (e.name === %q || e.innerText.includes(%[1]q)))(document.activeElement)`, text) {
			return
		}
		b.do(chromedp.KeyEvent(kb.Tab))
	}
	b.t.Fatalf("Tab never reaches %q:\n%s", text, b.describe())
}

func TestItWorksByKeyboard(t *testing.T) {
	server := acme(t)
	b := open(t, server.URL)
	enter := func(text string) {
		t.Helper()
		b.tabTo(text)
		b.leaving(func() { b.do(chromedp.KeyEvent(kb.Enter)) })
	}
	b.visit("/")
	b.tabTo("tenant")
	b.leaving(func() { b.do(chromedp.KeyEvent("acme\tada\t" + password + kb.Enter)) })
	enter("Catalogue")
	b.do(chromedp.Blur(chromedp.CSS(`[name="search"]`)), chromedp.KeyEvent("/"))
	b.await(`document.activeElement.name === "search"`)
	b.do(chromedp.KeyEvent(kb.Backspace + "says hello")) // the tool types the slash whatever the page says
	b.await(`document.querySelectorAll(".apps li").length === 1`)
	enter("hello")
	b.tabTo("vars.greeting")
	b.leaving(func() { b.do(chromedp.KeyEvent("Typed" + kb.Enter)) })
	enter("Install hello")
	b.ends("succeeded")
	b.tabTo("create web")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.await(`document.activeElement.id === "inspector"`)
	b.do(chromedp.KeyEvent(kb.Escape))
	b.await(`!document.getElementById("inspector") && document.activeElement.innerText === "create web"`)
	expect.Words(t, front(t, server, "hello"), "Typed")
	enter("Go to the stack")
	b.tabTo("Stop")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.await(`document.activeElement.innerText === "Go back"`)
	enter("Stop")
	b.ends("succeeded")
}
