package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"shc/test/world"
)

const (
	consoleName = "console"
	pageTarget  = 50 * time.Millisecond
)

// visit is the times of one address, for an operator and for the tenant's admin.
type visit struct {
	title           string
	operator, admin sample
}

type visits []visit

// place is an address. Its title has … for what starts most of them.
type place struct {
	title, path   string
	operatorsOnly bool
}

func places(prefix, titles string, operatorsOnly bool, fill *strings.Replacer) (all []place) {
	for title := range strings.FieldsSeq(titles) {
		all = append(all, place{title, fill.Replace(strings.Replace(title, "…", prefix, 1)), operatorsOnly})
	}
	return all
}

func (c *crowd) names() *strings.Replacer {
	return strings.NewReplacer("STACK", shownStack, "APP", shownApp, "ID", c.deployment, "TENANT", crowdTenant)
}

func (c *crowd) pages() []place {
	const prefix = "/t/" + crowdTenant + "/production"
	return append(places(prefix, `/sign-in /reference …/stacks …/stacks?search=stack-07 …/stacks?offset=950 …/stacks/STACK …/stacks/STACK/logs
		…/stacks/STACK/vars …/stacks/STACK/hosts …/stacks/STACK/integrations …/stacks/STACK/jobs …/stacks/STACK/volumes …/stacks/STACK/backups …/stacks/STACK/history
		…/stacks/STACK/upgrade …/stacks/STACK/rollback …/stacks/STACK/uninstall …/catalogue …/catalogue?search=number+77 …/catalogue/APP …/compose
		…/deployments …/deployments/ID …/deployments/ID?step=2 …/volumes …/secrets …/repos …/quota …/members …/tokens …/grants …/audit
		…/environments …/account`, false, c.names()), places(prefix, "…/nodes …/nodes/local …/tenants", true, c.names())...)
}

func (c *crowd) calls() []place {
	prefix := c.operator.Scope()
	return append(places(prefix, `/api/v1/whoami /api/v1/tenants /api/v1/tenants/TENANT/quota?wait=false …/quota?wait=false …/stacks?limit=51 …/stacks?limit=51&search=stack-07
		…/stacks?limit=51&offset=950 …/stacks?socket=postgres …/stacks/STACK …/stacks/STACK/jobs …/apps?limit=51&latest=true
		…/apps?limit=51&latest=true&search=number+77 …/apps/APP …/deployments?limit=51 /api/v1/deployments/ID …/volumes?limit=51 …/volumes?stack=STACK
		…/integrations …/repos /api/v1/audit?limit=51`, false, c.names()), places(prefix, "/api/v1/nodes /api/v1/nodes/local/stacks?limit=51", true, c.names())...)
}

// credential marks a request as a caller's.
type credential func(*http.Request)

func bearer(caller *world.Server) credential {
	return func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+caller.Token) }
}

// signIn sends the cookie by hand, since a jar keeps a Secure one from plain HTTP.
func signIn(caller *world.Server) credential {
	request, err := http.NewRequest(http.MethodPost, caller.URL+"/sign-in", strings.NewReader(url.Values{"token": {caller.Token}}.Encode()))
	must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	reply, err := http.DefaultTransport.RoundTrip(request)
	must(err)
	must(reply.Body.Close())
	cookies := reply.Cookies()
	at := slices.IndexFunc(cookies, func(c *http.Cookie) bool { return c.Name == "__Host-shc" })
	if reply.StatusCode != http.StatusSeeOther || at < 0 {
		log.Fatalf("signing in answered %s, with %d cookies", reply.Status, len(cookies))
	}
	return func(r *http.Request) { r.AddCookie(cookies[at]) }
}

func (c *crowd) fetch(path string, as credential) {
	request, err := http.NewRequest(http.MethodGet, c.server.URL+path, nil)
	must(err)
	if path != "/sign-in" {
		as(request)
	}
	reply, err := http.DefaultTransport.RoundTrip(request)
	must(err)
	body, err := io.ReadAll(reply.Body)
	if must(errors.Join(err, reply.Body.Close())); reply.StatusCode != http.StatusOK {
		log.Fatalf("%s answered %s:\n%.2000s", path, reply.Status, body)
	}
}

// tour goes round all the places in each run, and counts the first too.
func (c *crowd) tour(all []place, runs int, enter func(*world.Server) credential) visits {
	timed, operator, admin := make(visits, len(all)), enter(c.operator), enter(c.admin)
	for range runs {
		for i, p := range all {
			v := &timed[i]
			if v.title, v.operator = p.title, append(v.operator, clock(func() { c.fetch(p.path, operator) })); !p.operatorsOnly {
				v.admin = append(v.admin, clock(func() { c.fetch(p.path, admin) }))
			}
		}
	}
	return timed
}

func (v visit) missed() bool { return slices.Max(slices.Concat(v.operator, v.admin)) >= pageTarget }

func (timed visits) missed() bool { return slices.ContainsFunc(timed, visit.missed) }

func (timed visits) print(of string) {
	fmt.Printf("\n| %s, in milliseconds: median (worst) | Operator | Tenant's admin | Worst under %s |\n|---|---|---|---|\n", of, pageTarget)
	shown := func(s sample) string {
		if len(s) == 0 {
			return ""
		}
		return fmt.Sprintf("%.1f (%.1f)", 1000*s.median(), 1000*slices.Max(s).Seconds())
	}
	for _, v := range timed {
		fmt.Printf("| `%s` | %s | %s | %s |\n", v.title, shown(v.operator), shown(v.admin), outcome(v.missed()))
	}
}

func timeConsole(o options) (missed bool) {
	c := gatherCrowd()
	fmt.Printf("\n%d apps were added and %[1]d stacks installed in %s.\n", crowdSize, c.setUp.Round(time.Second))
	pages := c.tour(c.pages(), o.runs, signIn) // before the calls, which would warm the caches for them
	pages.print("Page")
	c.tour(c.calls(), o.runs, bearer).print("API call")
	return pages.missed()
}
