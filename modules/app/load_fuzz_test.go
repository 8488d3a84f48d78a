package app

import (
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/spec"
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
	f.Fuzz(func(t *testing.T, app, compose, other string) {
		l := composed(compose).with("part.yaml", other).with("conf.tmpl", other)
		if app != "" {
			l.with("app.yaml", app)
		}
		for name, sign := range map[string]string{".env": "=", "j.job.yaml": "run:"} {
			if strings.Contains(other, sign) {
				l.with(name, other)
			}
		}
		if stack, err := l.run(); err == nil {
			requireConfined(t, stack)
		} else if errs.From(err, errs.Internal).Code.Status() >= 500 {
			t.Fatal(err)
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
