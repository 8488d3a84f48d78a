package app

import (
	"fmt"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func TestOverridesExtendsAndIncludes(t *testing.T) {
	stack := composed(`
include: [{path: db/compose.yaml}]
x-shared: &shared {image: a, environment: {VERSION: 1.10, DROPPED: x}}
services:
  web:
    <<: *shared
    extends: {file: lib/base.yaml, service: base}
    ports: [1:1]
    dns: !override [192.0.2.2]
`).with("compose.override.yaml", "services:\n  web:\n    ports: !override [2:2]\n    environment: {DROPPED: !reset null}").
		with("lib/base.yaml", "services:\n  base: {extends: root, dns: [192.0.2.1]}\n  root: {env_file: [a.env, {path: none.env, required: false}]}").with("lib/a.env", "FROM=lib").
		with("db/compose.yaml", "services: {db: {image: 'db:${TAG}', volumes: [./data:/data]}}").with("db/.env", "TAG=16").must(t)
	db, web := stack.Services[0], stack.Services[1]
	requireJSON(t, []any{db.Image, db.Mounts, web.Env, web.DNS, web.Ports}, `["db:16",[{"target":"/data","volume":"./db/data"}],
{"FROM":"lib","VERSION":"1.10"},["192.0.2.2"],[{"published":2,"target":2,"protocol":"tcp"}]]`)
}

func TestWhatComposeFilesCountOn(t *testing.T) {
	stack := composed(`
services:
  web:
    image: a
    environment: [HOST=db, UNSET]
    env_file: web.env
    volumes: ["${PWD}/conf:/conf", ./conf/f:/f]
    depends_on: {db: {condition: service_healthy, required: false}}
  db: {image: a, profiles: [off]}
`).with("web.env", "URL=pg://${HOST}\nUNSET=x").with("conf/f", "").with(".env", "COMPOSE_FILE=compose.yaml:./prod.yaml").
		with("compose.override.yml", "services: {web: {image: dev}}").
		with("prod.yaml", "services:\n  db:\n  web:\n    environment:\n    command: !override 'true'\n    depends_on: {db: {condition: service_started}}").must(t)
	web := stack.Services[0]
	requireJSON(t, []any{web.Image, web.Command, web.Env, web.Mounts}, `["a",["true"],{"HOST":"db","URL":"pg://db"},[
{"target":"/conf","volume":"./conf","nocopy":true},{"target":"/f","volume":"(bound files)","file":"conf/f"},
{"target":"/conf/f","volume":"(bound files)","file":"conf/f"}]]`)
}

func TestBadComposeFiles(t *testing.T) {
	bomb := "x-0: &a0 [x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	requireRefused(t, errs.InvalidCompose, map[string]refusal{
		"empty":          {composed(""), "compose.yaml:1: declares no services"},
		"a list":         {composed("- a"), "must be a mapping"},
		"unknown key":    {service("user: a", "environs: []"), `compose.yaml:5: services.web.environs: Compose has no key "environs" here`},
		"second fault":   {service("ports: 80", "healthcheck: {interval: soon}"), "compose.yaml:5: services.web.healthcheck"},
		"unset port":     {service("ports: [$PORT]"), "$PORT is not set"},
		"required var":   {service("user: ${WHO:?}"), "compose.yaml:4: services.web.user: the var WHO is required"},
		"server's file":  {service("env_file: /etc/passwd"), "the app's folder has no file /etc/passwd"},
		"server's yaml":  {service("extends: {file: ../compose.yaml, service: a}"), "must be a path inside the app's folder"},
		"server's key":   {service("secrets: [a]\nsecrets: {a: {file: /etc/shadow}}"), "compose.yaml:5: secrets.a.file: the app's folder has no file"},
		"include circle": {composed("include: [compose.yaml]\n" + anyService), "includes itself"},
		"extends circle": {service("extends: web"), "goes in a circle"},
		"depends circle": {service("network_mode: service:web"), "web → web"},
		"no dependency":  {service("depends_on: [db]"), "there is no such service"},
		"build":          {composed("services:\n  web: {build: .}"), "has no Dockerfile"},
		"other network":  {service("network_mode: someones"), `compose.yaml:4: services.web.network_mode: "someones" is not one of`},
		"other process":  {service("pid: container:abc"), "is not one of"},
		"other volume":   {service("volumes: [vv:/v]\nvolumes: {vv: {external: true}}"), "outside itself"},
		"other volumes":  {service("volumes_from: [container:abc]"), "is not supported"},
		"unset home":     {service("volumes: [$HOME/x:/x]"), "$HOME is not set"},
		"two sources":    {service("secrets: [a]\nsecrets: {a: {file: a}}").with("a", "").with("compose.override.yml", "secrets: {a: {environment: A}}").given("A", "x"), "has a file and another source"},
		"deployed limit": {service("deploy:", "  resources: {limits: {memory: 1k}}"), "compose.yaml:5: services.web.deploy.resources.limits.memory"},
		"outside":        {service("volumes: [../x:/x]"), "is outside the app's folder"},
		"label":          {service("labels: {SHC.tenant: other}"), "reserved"},
		"x- service":     {composed("services:\n  x-a: {image: a, cgroup_parent: x}"), "would leave shc's control"},
		"hook":           {service("post_start: [{command: x, privileged: true}]"), "use a hook in app.yaml"},
		"no limit":       {service("pids_limit: -1"), "must be from 1"},
		"with a grant":   {service("pids_limit: -1", "privileged: true"), "needs the grant privileged"},
		"tmpfs":          {service("tmpfs: ['/t:rbind']"), `"rbind" is not supported`},
		"shared port":    {service("ports: [1:1]", "scale: 2"), "2 replicas cannot share"},
	})
	requireRefused(t, errs.TooLarge, map[string]refusal{
		"aliases":      {composed(bomb + anyService), "with its aliases expanded"},
		"alias circle": {composed("x-a: &a [*a]\n" + anyService), "compose.yaml:1"},
		"range":        {service("ports: [$P]").given("P", "1-65535:1-65535"), "more than 4096 ports"},
		"replicas":     {service("scale: 1001"), "1001 containers"},
		"growth":       {service("command: ["+strings.Repeat("$a, ", 200)+"]").given("a", strings.Repeat("x", 100<<10)), "pass 16 MiB"},
	})
}

func TestEachReachToTheHostNeedsItsGrant(t *testing.T) {
	for line, grant := range map[string]string{
		"privileged: true": "privileged", "device_cgroup_rules: ['a *:* rwm']": "privileged",
		"volumes: [/var/run/docker.sock:/s:ro]": "docker-socket", "volumes: [/srv/../etc:/e]": "host-path:/etc",
		"network_mode: host": "host-network", "pid: host": "host-namespaces", "ipc: host": "host-namespaces", "uts: host": "host-namespaces",
		"userns_mode: host": "host-namespaces", "cgroup: host": "host-namespaces",
		"extra_hosts: [h:host-gateway]": "host-access", "dns: [127.0.0.53]": "host-access",
		"cap_add: [chown, cap_sys_admin]": "capability:SYS_ADMIN", "devices: [/dev/fuse]": "device:/dev/fuse", "gpus: all": "device:gpu",
		"security_opt: [seccomp:unconfined]": "unconfined", "sysctls: {net.ipv4.ip_forward: 1}": "unconfined", "runtime: runc": "unconfined",
		"logging: {driver: syslog}": "driver-options", "mac_address: '02:00:00:00:00:01'": "driver-options",
		"volumes: [vv:/v]\nvolumes: {vv: {driver_opts: {type: none, o: bind, device: /}}}": "driver-options",
		"\nnetworks: {default: {ipam: {config: [{subnet: 192.0.2.0/24}]}}}":                "driver-options",
	} {
		requireRefused(t, errs.GrantNeeded, map[string]refusal{line: {service(line), "--allow " + grant}})
		requireJSON(t, service(line).asking(wire.StackRequest{Allow: []string{"host-command", grant}}).must(t).Grants, `["`+grant+`"]`)
	}
	prefix := wire.StackRequest{Allow: []string{"host-path:/srv/a"}}
	requireJSON(t, service("volumes: [/srv/a/b:/b]").asking(prefix).must(t).Grants, `["host-path:/srv/a"]`)
	requireRefused(t, errs.GrantNeeded, map[string]refusal{"a longer name": {service("volumes: [/srv/ab:/b]").asking(prefix), "host-path:/srv/ab"}})
	requireRefused(t, errs.BadRequest, map[string]refusal{"misspelt": {service().asking(wire.StackRequest{Allow: []string{"priviledged"}}), "there is no grant"}})
}

func TestRewrites(t *testing.T) {
	stack := service("container_name: front", "hostname: box", "ports: [9000]", "networks: [proxy]",
		"volumes: [undeclared:/a, /b, /etc/localtime:/etc/localtime]\nnetworks: {proxy: {external: true}}").asking(wire.StackRequest{Hosts: []string{"a.b"}}).must(t)
	requireJSON(t, stack.Services[0], `{"name":"web","replicas":1,"image":"a","networks":[{"network":"default","aliases":["web","front","box"]}],
"expose":[{"port":9000,"protocol":"tcp"}],"mounts":[{"target":"/a","volume":"undeclared"},{"target":"/b","volume":"web:/b"},
{"target":"/etc/localtime","read_only":true,"host_path":"/etc/localtime"}]}`)
	if len(stack.Notes) != 7 {
		t.Errorf("seven rewrites gave the notes %s", notesOf(stack))
	}
}

func TestAProxysLabelsSuggestAHost(t *testing.T) {
	traefik := service("labels:", "- traefik.http.routers.a.rule=Host(`Shop.example.com`) && PathPrefix(`/`)", "- traefik.http.services.a.loadbalancer.server.port=3000")
	for want, l := range map[string]loading{
		"--host shop.example.com=web:3000": traefik,
		"--host a.example.com=web:81":      service("labels: {caddy: 'a.example.com, b.example.com', caddy.reverse_proxy: '{{upstreams 81}}'}"),
	} {
		if stack := l.must(t); !strings.Contains(notesOf(stack), want) || len(stack.Routes) > 0 {
			t.Errorf("got the notes %s and the routes %v, want only the advice %s", notesOf(stack), stack.Routes, want)
		}
	}
	requireJSON(t, traefik.asking(wire.StackRequest{Hosts: []string{"a.b=web:1"}}).must(t).Notes, "null")
}

func TestRelativeBinds(t *testing.T) {
	stack := composed(`
services:
  a: {image: a, volumes: ["./site:/site:ro"]}
  b: {image: a, user: "7:8", volumes: ["./site/uploads:/uploads", "./data:/data", "./one:/one"]}
`).with("site/index", "").with("site/uploads/logo", "").with("one", "").with("data/db", "").with(".shcignore", "data\r\n").must(t)
	requireJSON(t, stack.Services[0].Mounts, `[{"target":"/site","read_only":true,"volume":"./site","nocopy":true},
{"target":"/site/uploads","read_only":true,"volume":"./site/uploads","nocopy":true}]`)
	var files []string
	for _, volume := range stack.Volumes {
		for _, file := range volume.Files {
			files = append(files, fmt.Sprintf("%s %s %d:%d", volume.Name, file.Path, file.UID, file.GID))
		}
	}
	requireJSON(t, files, `["(bound files) one 7:8","./data . 7:8","./site index 0:0","./site uploads 0:0","./site/uploads . 7:8","./site/uploads logo 7:8"]`)
}

func TestADenseDependencyGraphLoads(t *testing.T) {
	text, earlier := "services:\n", ""
	for i := range 60 {
		text += fmt.Sprintf("  s%02d: {image: a, depends_on: [%s]}\n", i, earlier)
		earlier += fmt.Sprintf("s%02d, ", i)
	}
	requireJSON(t, len(composed(text).must(t).Services[59].DependsOn), "59")
}
