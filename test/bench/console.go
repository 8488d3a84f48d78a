package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const pageTarget = 50 * time.Millisecond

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

// tour goes round all the places in each run, and counts the first too.
func (c *crowd) tour(all []place, runs int) visits {
	timed, operator, admin := make(visits, len(all)), signIn(c.operator), signIn(c.admin)
	for range runs {
		for i, p := range all {
			v := &timed[i]
			if v.title, v.operator = p.title, append(v.operator, clock(func() { operator.get(p.path) })); !p.operatorsOnly {
				v.admin = append(v.admin, clock(func() { admin.get(p.path) }))
			}
		}
	}
	return timed
}

func (v visit) missed() bool { return slices.Max(slices.Concat(v.operator, v.admin)) >= pageTarget }

func (timed visits) missed() bool { return slices.ContainsFunc(timed, visit.missed) }

func (timed visits) print() {
	fmt.Printf("\n| Page, in milliseconds: median (worst) | Operator | Tenant's admin | Worst under %s |\n|---|---|---|---|\n", pageTarget)
	for _, v := range timed {
		fmt.Printf("| `%s` | %s | %s | %s |\n", v.title, v.operator.milliseconds(100), v.admin.milliseconds(100), outcome(v.missed()))
	}
}

func timeConsole(o options) (missed bool) {
	c := gatherCrowd()
	fmt.Printf("\n%d apps were added and %[1]d stacks installed in %s.\n", crowdSize, c.setUp.Round(time.Second))
	return report(c.tour(c.pages(), o.runs))
}
