package app

import (
	"fmt"
	"strings"
	"testing"

	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func TestBadAppFiles(t *testing.T) {
	hook := func(action string) loading { return declared("hooks:\n  post_install: " + action) }
	doubling := "jobs:\n  j0: {exec: web, run: x}\n"
	for i := range 40 {
		doubling += fmt.Sprintf("  j%d: {parallel: [{job: j%d}, {job: j%[2]d}]}\n", i+1, i)
	}
	requireRefused(t, errs.InvalidApp, map[string]refusal{
		"all at once":    {declared("name: A\nvars: {a: {secrt: true}}\nname: b\nweb: {service: web, port: 0}"), "app.yaml:1: name: must be 1 to 40"},
		"unknown key":    {declared("name: A\nvars: {a: {secrt: true}}"), "app.yaml:2: vars.a.secrt: is not a known key"},
		"twice":          {declared("name: a\nname: b"), "app.yaml:2: name: is given twice, first on line 1"},
		"tab":            {declared("vars:\n\ta: {}"), "app.yaml:2: is indented with a tab"},
		"no-break space": {declared("name:\u00a0a\nversion: 1"), "app.yaml:1: has a no-break space"},
		"empty":          {declared("# nothing"), "app.yaml:1: is empty"},
		"Latin-1":        {declared("name: a\ndescription: caf\xe9"), "app.yaml:2: is not UTF-8"},
		"two docs":       {declared("name: a\n---\nname: b"), "app.yaml:2: a second document"},
		"no place":       {hook("{run: x}"), "run goes with exactly one of"},
		"two forms":      {hook("{exec: web, run: x, job: j}"), "needs exactly one of"},
		"no service":     {hook("{service: db, run: x}"), `app.yaml:2: hooks.post_install: the compose file has no service "db"`},
		"no job":         {hook("{job: j}"), `there is no job "j"`},
		"job circle":     {hook("{job: j}").with("j.job.yaml", "sequence:\n- job: j"), "j.job.yaml:2: sequence[0].job: job j runs itself"},
		"job blow-up":    {declared(doubling), "more than 1000 actions"},
		"node circle":    {hook("{nodes: [{name: a, deps: [a], exec: web, run: x}]}"), "a → a"},
		"late exec":      {declared("hooks: {post_uninstall: {exec: web, run: x}}"), "use service instead"},
		"web's port":     {declared("vars: {p: {default: x}}\nweb: {service: web, port: $p}"), `comes to "x", and must be a port`},
		"tags":           {declared("tags: ['a,b']"), "with no comma"},
		"a key for hex":  {declared("vars: {a: {generate: {kind: hex, key: k}}}"), "go with kind: jwt"},
		"web's target":   {declared("web: {service: db, port: 1}"), `no service "db"`},
	})
	requireRefused(t, errs.InvalidBundle, map[string]refusal{"wrapped": {loading{files: map[string]string{"shop/compose.yml": ""}}, "it has shop/compose.yml"}})
	requireRefused(t, errs.GrantNeeded, map[string]refusal{"host": {hook("{host: true, run: x}"), "app.yaml:2: hooks.post_install: needs the grant host-command"}})
}

func TestHooksTakeInTheirJobsAndSwitchedOffServices(t *testing.T) {
	stack := composed("services:\n  web: {image: a}\n  tool: {image: a, profiles: [tools]}\n  debug: {image: a, profiles: [debug]}\n  extra: {image: a, profiles: [extra]}").
		with("app.yaml", "vars: {extra: {default: true}}\nhooks:\n  pre_install: {job: seed, timeout: 1m}").
		with("seed.job.yaml", "service: tool\nrun: ./seed\nschedule: '0 7 * * *'").must(t)
	requireJSON(t, stack.Hooks, `{"jobs.seed":{"run":["sh","-c","./seed"],"service":"tool"},"pre_install":{"name":"seed","timeout":"1m0s","job":"seed","run":["sh","-c","./seed"],"service":"tool"}}`)
	requireJSON(t, stack.Schedules, `[{"job":"seed","cron":"0 7 * * *"}]`)
	var replicas []string
	for _, service := range stack.Services {
		replicas = append(replicas, fmt.Sprint(service.Name, service.Replicas))
	}
	requireJSON(t, replicas, `["extra1","tool0","web1"]`)
	for _, field := range []string{"services.debug is left out"} {
		if !strings.Contains(notesOf(stack), field) {
			t.Errorf("%q is not among the notes %s", field, notesOf(stack))
		}
	}
}

func TestRoutes(t *testing.T) {
	const webs = "web:\n- {service: web, port: 1}\n- {service: web, port: 2, path: /api/}\n- {service: web, port: 3, name: admin}"
	hosts := func(names ...string) wire.StackRequest { return wire.StackRequest{Hosts: names} }
	exposing := func(ports ...uint16) loading {
		l := service()
		l.exposed = map[string][]uint16{"a": ports}
		return l
	}
	for want, l := range map[string]loading{
		"s.test→1 s.test/api→2 admin.s.test→3":                             declared(webs),
		"a.b→1 a.b/api→2 admin.a.b→3 s.test→1 s.test/api→2 admin.s.test→3": declared(webs).asking(hosts("A.b.")),
		"a.b→3000 s.test→3000":                                             service("ports: [8080:3000]").asking(hosts("a.b")),
		"a.b→9 s.test→9 8080/tcp":                                          service("ports: [8080:3000]").asking(hosts("a.b=web:9")),
		"s.test→8000":                                                      service("ports: [80:8000, 443:443]"),
		"a.b/Docs→1 a.b→2 s.test→1 s.test/api→2 admin.s.test→3":            declared(webs).asking(hosts("A.b/Docs/", "a.b=web:2")),
		"a.b→80 s.test→80":                                                 exposing(80, 443).asking(hosts("a.b=web")),
		"127.0.0.1:80/tcp":                                                 service("ports: [127.0.0.1:80:80]"),
		"5432/tcp 53/udp":                                                  service("expose: [5432, 53/udp]").asking(wire.StackRequest{Ports: []string{"5432", "53/udp"}}),
	} {
		stack := l.must(t)
		var got []string
		for _, route := range stack.Routes {
			got = append(got, fmt.Sprint(route.Host, route.Path, "→", route.Port))
		}
		for _, port := range stack.Services[0].Ports {
			got = append(got, port.String())
		}
		requireJSON(t, strings.Join(got, " "), `"`+want+`"`)
	}
	requireRefused(t, errs.InvalidRoute, map[string]refusal{
		"several": {service("expose: [1, 2]").asking(hosts("a.b")), "with one of: web:1, web:2"},
		"exposed": {exposing(80, 81).asking(hosts("a.b")), "with one of: web:80, web:81"},
		"path":    {service("expose: [1]").asking(hosts("a.b/x/../y")), "not a plain prefix"},
		"none":    {service().asking(hosts("a.b")), "declare no port"},
		"URL":     {service("expose: [1]").asking(hosts("https://a.b")), "is not a host name"},
		"service": {service().asking(hosts("a.b=db:1")), "its services are: web"},
		"port":    {service().asking(wire.StackRequest{Ports: []string{"70000/tcp"}}), "is not a port"},
	})
}

func TestWhatWasAskedEarlierGivesWayToNewFiles(t *testing.T) {
	for fileImage, want := range map[string]string{"a": "a:2", "b": "b"} {
		l := composed("services:\n  web: {image: " + fileImage + "}").asking(wire.StackRequest{Images: map[string]string{"web": "a:2"}, Scale: map[string]int{"gone": 2}})
		l.earlier = manifest.Earlier{Given: &wire.StackRequest{}, Displaced: map[string]string{"web": "a"}}
		stack := l.must(t)
		if notes := notesOf(stack); stack.Services[0].Image != want || !strings.Contains(notes, "scale.gone is dropped") || strings.Contains(notes, "images.web") != (want == "b") {
			t.Errorf("with %s in the file, the image is %s and the notes are %s", fileImage, stack.Services[0].Image, notes)
		}
	}
}

func TestABackupsWayIsChecked(t *testing.T) {
	const hook = "hooks: {pre_backup: {exec: db, run: x}}\n"
	app := composed("services: {db: {image: a, volumes: ['data:/data', 'copy:/copy']}}\nvolumes: {data: {}, copy: {}}")
	requireJSON(t, app.with("app.yaml", hook+"backup: {consistency: hooks, copies: {data: copy}}").must(t).Backup, `{"consistency":"hooks","copies":{"data":"copy"}}`)
	for text, want := range map[string]string{
		"backup: {consistency: live}":                                    "must be pause, stop or hooks",
		"backup: {consistency: hooks}":                                   "needs a pre_backup hook",
		hook + "backup: {copies: {data: copy}}":                          "needs consistency: hooks",
		hook + "backup: {consistency: hooks, copies: {data: elsewhere}}": `declares no volume "elsewhere"`,
		hook + "backup: {consistency: hooks, copies: {data: data}}":      "no copy of its own",
	} {
		requireRefused(t, errs.InvalidApp, map[string]refusal{text: {app.with("app.yaml", text), want}})
	}
}
