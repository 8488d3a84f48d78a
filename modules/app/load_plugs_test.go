package app

import (
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/spec"
)

func plugged(l loading) loading {
	l.links = []spec.Link{{Plug: "db", Provider: "pg", Socket: "main", Host: "pg-1f", Values: []spec.Var{
		{Name: "host", Value: "pg-1f"}, {Name: "url", Value: "postgres://u:a-password@pg-1f", Secret: true},
	}}}
	return l
}

func TestOnlyServicesThatNameTheProviderJoinIt(t *testing.T) {
	const app = "vars: {host: {default: 'integration+db://host'}, url: {default: 'integration+db://url'}, dsn: {default: '${url}?x'}}\nplugs: {db: {interface: postgres"
	const services = "services:\n  env: {image: a, environment: [dsn]}\n  args: {image: a, command: [run, $host]}\n  file: {image: a, volumes: [./conf:/conf]}\n  apart: {image: a}"
	stack := plugged(composed(services).with("app.yaml", app+"}}").with("conf.tmpl", "{{.host}}")).must(t)
	requireJSON(t, stack.Links[0].Services, `["args","env","file"]`)
	if shown := stack.ShownVars(); shown["host"] != "pg-1f" || shown["url"] != spec.Masked || shown["dsn"] != spec.Masked || len(stack.KeptVars()) > 0 {
		t.Errorf("the vars show as %v, and %v are kept", shown, stack.KeptVars())
	}
	requireJSON(t, plugged(composed(services).with("app.yaml", app+", services: apart}}")).must(t).Links[0].Services, `["apart"]`)
}

func TestBadPlugsAndSockets(t *testing.T) {
	const plug = "\nplugs: {db: {interface: postgres}}"
	requireRefused(t, errs.InvalidApp, map[string]refusal{
		"no plug":    {declared("vars: {a: {default: 'integration+cache://url'}}" + plug), `no plug "cache"`},
		"in a text":  {declared("vars: {a: {default: 'jdbc:integration+db://url'}}" + plug), "must be the whole default"},
		"few values": {declared("sockets: {db: {interface: mysql, service: web, values: {host: h, port: 1}}}"), "also needs the values user, password, database, url"},
		"no var":     {declared("sockets:\n  s: {interface: i, service: web, values: {a: $link_name}}"), "app.yaml:2: sockets.s.values.a: has a $ that names no var"},
		"one name":   {declared("jobs: {a: {exec: web, run: x}}\nworkflows: {a: {job: a}}"), "a is also declared at app.yaml:1"},
		"a secret":   {declared("vars: {k: {generate: 8}}").with("m.exporter.yaml", "{service: web, port: 1, labels: {a: $k}}"), "cannot take a secret var"},
		"a template": {declared("name: a").with("a.job.yaml.tmpl", ""), "never a template"},
	})
	requireRefused(t, errs.InvalidVars, map[string]refusal{
		"no value": {plugged(declared("vars: {a: {default: 'integration+db://dsn'}}" + plug)), `has no value "dsn", only: host, url`},
	})
}

func TestANewVarIsMoreThanASettingWhereThereAreActions(t *testing.T) {
	with := func(pairs ...string) *spec.Stack {
		return composed(anyService).with("a.job.yaml", "{exec: web, run: x}").given(pairs...).must(t)
	}
	if !policy.OnlySettingsDiffer(with("a", "1"), with("a", "2")) || policy.OnlySettingsDiffer(with("a", "1"), with("a", "1", "BASH_ENV", "x")) {
		t.Error("a new value must count as a setting, and a new name must not")
	}
}
