package app

import (
	"path"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/spec"
	"shc/modules/wire"
)

// FuzzLoad takes every kind of file through the readers and policy, with no grant given.
func FuzzLoad(f *testing.F) {
	f.Add("", anyService, "")
	f.Add("", "include: [part.yaml]\nservices:\n  web:\n    extends: {file: part.yaml, service: a}\n    env_file: .env\n    ports: ['80-81:80-81']\n",
		"services:\n  a: &a {image: '${A:-a}', volumes: [./conf.tmpl:/a, 'data:/b'], cap_add: [CHOWN], tmpfs: /t, dns: 192.0.2.1}\n  b: {<<: *a, depends_on: [a], profiles: [p]}\n")
	f.Add("vars: {n: {type: int, default: 2}, key: {generate: 8}}\nweb: {service: web, port: 80}\nhooks:\n  pre_install: {try: {service: web, run: a}, finally: {image: a, run: [b]}}\n",
		"services:\n  web: {image: a, scale: '${n}', configs: [c], networks: {n: {aliases: [w]}}, healthcheck: {test: a}}\nconfigs: {c: {file: conf}}\nnetworks: {n: {}}\n", "{{if gt .n 1}}{{json .key}}{{end}}")
	f.Add("name: a\nhooks: {post_install: {job: j}}", "services: {web: {image: a, env_file: [part.yaml], mem_limit: 1g}}", "image: a\nrun: b\n")
	f.Add("", "services: {web: {image: a, env_file: [.env], privileged: '${B}', network_mode: none}}", "A=1\nB=\"${C:-false}\"\n")
	f.Add("", "services: {a: {image: a, network_mode: ''}, b: {image: a, networks: []}, c: {image: a, networks: {}}}", "")
	f.Add("", "services: {web: {image: a, labels: {traefik.http.routers.a.rule: 'Host(`a.test`)', caddy.reverse_proxy: '{{upstreams 80}}'}, environment: {A: '${file:part.yaml}${env:B}'}}}", "a")
	f.Add("plugs: {db: {interface: postgres}}\nvars: {url: {default: 'integration+db://url'}}\nbackup: {consistency: stop}\nsockets: {s: {interface: a, service: web, values: {a: '${link_user}'}}}\n"+
		"jobs: {j: {exec: web, run: a, schedule: '0 7 * * *'}}\nworkflows: {w: {nodes: {a: {job: j}, b: {deps: [a], parallel: [{job: j}]}}, timeout: 1m}}", anyService, "")
	f.Add("name: a", anyService, "service: web\nport: 9100\npath: /metrics")
	f.Fuzz(func(t *testing.T, app, compose, other string) {
		l := composed(compose).with("part.yaml", other).with("conf.tmpl", other)
		if app != "" {
			l.with("app.yaml", app)
		}
		for name, sign := range map[string]string{".env": "=", "j.job.yaml": "run:", "e.exporter.yaml": "port:"} {
			if strings.Contains(other, sign) {
				l.with(name, other)
			}
		}
		if stack, err := l.run(); err == nil {
			requireConfined(t, stack)
		} else {
			requireBlamesInput(t, err)
		}
	})
}

func requireConfined(t *testing.T, stack *spec.Stack) {
	t.Helper()
	for _, service := range stack.Services {
		if err := policy.Recheck(service, nil); err != nil {
			t.Fatal(err)
		}
		if service.NetworkMode == "" && len(service.Networks) == 0 {
			t.Fatalf("%s is left to the engine's own bridge", service.Name)
		}
		for _, mount := range service.Mounts {
			if mount.File == "" && (mount.Volume == spec.BoundFiles || mount.Volume == spec.ConfigFiles) {
				t.Fatalf("%s is mounted whole", mount.Volume)
			}
		}
	}
}

// FuzzFlags takes an install's flags through the readers and policy. A space parts those that can be repeated.
func FuzzFlags(f *testing.F) {
	f.Add("A.test./api/=web:80 b.test", "8080/tcp=web:80 53/udp=side", "host-path:/srv capability:net_admin", "n/s=web", "example.com/a:1", "1.5GiB", 2)
	f.Add("a.test=side:81", "", "", "", "", "90s", 0)
	f.Fuzz(func(t *testing.T, hosts, ports, grants, segments, image, value string, scale int) {
		l := composed("services: {web: {image: a, expose: [80]}, side: {image: a, expose: [81, 53/udp]}}").
			with("app.yaml", "vars: {size: {type: size}, duration: {type: duration}, int: {type: int}, bool: {type: bool}}")
		l.req = wire.StackRequest{
			Hosts: strings.Fields(hosts), Ports: strings.Fields(ports), Allow: strings.Fields(grants), Segments: strings.Fields(segments),
			Scale: map[string]int{"web": scale}, Vars: map[string]string{[]string{"size", "duration", "int", "bool"}[len(value)%4]: value},
		}
		if image != "" {
			l.req.Images, l.req.Disk, l.req.Vars = map[string]string{"web": image}, value, nil
		}
		stack, err := l.run()
		if err != nil {
			requireBlamesInput(t, err)
			return
		}
		requireConfined(t, stack)
		for _, route := range stack.Routes {
			if _, has := stack.Service(route.Service); !has || route.Port == 0 || !spec.IsHostName(route.Host) || route.Path != "" && route.Path != path.Clean("/"+route.Path) {
				t.Fatalf("%q gave the route %+v", hosts, route)
			}
		}
	})
}

func requireBlamesInput(t *testing.T, err error) {
	t.Helper()
	if errs.From(err, errs.Internal).Code.Status() >= 500 {
		t.Fatal(err)
	}
}
