package app

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"shc/modules/platform/errs"
)

func TestVarsMergeInOrder(t *testing.T) {
	l := declared(`
vars:
  title: {default: "Wiki at ${shc_url}, $$5"}
  debug: {type: bool, default: no}
  version: {default: 1.10}
  password: {generate: 32}
  token: {generate: 32}
  dsn: {default: "db://u:${password}@db"}
  optional:
`).given("token", "given", "debug", "YES")
	l.kept = map[string]string{"password": "kept", "token": "kept", "version": "kept"}
	stack := l.must(t)
	requireJSON(t, stack.KeptVars(), `{"password":"kept","token":"given"}`)
	requireJSON(t, stack.SecretVars(), `{"dsn":"db://u:kept@db","password":"kept","token":"given"}`)
	requireJSON(t, stack.ShownVars(), `{"debug":"true","dsn":"********","optional":"","password":"********","shc_host":"s.test","shc_stack":"s",
"shc_url":"http://s.test","title":"Wiki at http://s.test, $5","token":"********","version":"1.10"}`)
}

func TestAPlainFolderTakesAnyVarOverItsDotEnv(t *testing.T) {
	stack := service("environment: [A, B, C, UNSET]").with(".env", "\ufeffA=1\r\nexport B='$A' # literal\rC=\"${A}\n${B}\"\r\n").given("A", "2").must(t)
	requireJSON(t, stack.Services[0].Env, `{"A":"2","B":"$A","C":"2\n$A"}`)
	requireJSON(t, stack.KeptVars(), `{"A":"2"}`)
	requireJSON(t, stack.ShownVars()["C"], `"********"`)
}

func TestGeneratedSecrets(t *testing.T) {
	for generate, pattern := range map[string]string{
		"40": `[A-Za-z0-9]{40}`, "{kind: hex, length: 9}": `[0-9a-f]{9}`, "{kind: base64, length: 32}": `[A-Za-z0-9+/]{43}=`,
		"{kind: lower, length: 30}": `[a-z0-9]{30}`, "{kind: letters}": `[a-z]{32}`, "{kind: symbols, length: 9}": `\w{4}[-._+]\w{4}`,
		"{kind: uuid}": `[0-9a-f-]{36}`, "{kind: jwt}": `eyJ[\w-]+\.[\w-]+\.[\w-]{43}`,
	} {
		l := declared("vars: {a: {generate: " + generate + "}}")
		if first, second := l.must(t).KeptVars()["a"], l.must(t).KeptVars()["a"]; first == second || !regexp.MustCompile("^"+pattern+"$").MatchString(first) {
			t.Errorf("%s gave %q and %q", generate, first, second)
		}
	}
}

func TestBadVars(t *testing.T) {
	var copiesOfA string
	for i := range 200 {
		copiesOfA += fmt.Sprintf("  v%d: {default: $a}\n", i)
	}
	requireRefused(t, errs.InvalidVars, map[string]refusal{
		"required":    {declared("vars:\n  a: {required: true}"), "app.yaml:2: vars.a: is required"},
		"int":         {declared("vars:\n  a: {type: int}").given("a", "1.5"), "app.yaml:2: vars.a: must be a whole number"},
		"enum":        {declared("vars:\n  a: {values: [x, y]}").given("a", "z"), "must be one of x, y"},
		"size":        {declared("vars:\n  a: {type: size, default: big}"), "must be a size"},
		"duration":    {declared("vars:\n  a: {type: duration}").given("a", "5"), "must be a duration"},
		"pattern":     {declared("vars:\n  a: {pattern: '[a-z]+'}").given("a", "abc;"), "must be a match for [a-z]+"},
		"no key":      {declared("vars: {k: {}, a: {generate: {kind: jwt, key: $k}}}"), "is empty, so anyone could sign"},
		"own key":     {declared("vars: {a: {generate: {kind: jwt, key: $a}}}"), "go in a circle"},
		"claims":      {declared("vars: {a: {generate: {kind: jwt, claims: 'null'}}}"), "must be the text of a JSON object"},
		"too much":    {declared("vars:\n  a: {default: " + strings.Repeat("x", 100_000) + "}\n" + copiesOfA), "the defaults pass 16 MiB"},
		"undeclared":  {declared("vars: {title: {}}").given("titel", "x"), "vars.titel: the app declares no such var; its vars are: title"},
		"reserved":    {service().given("shc_host", "x"), "are shc's own"},
		"NUL":         {service().given("a", "x\x00"), "holds a NUL"},
		"too long":    {service().given("a", strings.Repeat("x", 130<<10)), "longer than 120 KiB"},
		"circle":      {declared("vars:\n  a: {default: $b}\n  b: {default: $a}"), "a → b → a"},
		"stray $":     {declared("vars:\n  a: {default: pa$sword}"), "app.yaml:2: vars.a.default: has a $ that names no var"},
		"plug":        {declared("vars: {url: {default: 'integration+db://url'}}\nplugs:\n  db: {interface: postgres, required: true}"), "app.yaml:3: plugs.db: is required, and needs the interface postgres, which is offered by pg; or set the vars that it would supply: url"},
		".env":        {service().with(".env", "A=1\n\nB=\"s3cret\n"), ".env:3: is not NAME=VALUE, or has an open quote"},
		".env crowd":  {service().with(".env", "A="+strings.Repeat("${B}", 5000)), ".env:1: has more than 200 references"},
		".env growth": {service().with(".env", "A=0123456789\n"+strings.Repeat("A=$A$A\n", 60)), "passes 8 MiB"},
	})
}

func TestAnyValueIsInterpolatedOnce(t *testing.T) {
	pieces := []string{"$", "$$", "${a}", "${b:-", "}", "#", "'", `"`, `\`, "\n", "\r", "{{", ": ", "- ", "ż", " ", "a", "=", "*x", "!reset"}
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		value := "."
		for range random.IntN(12) {
			value += pieces[random.IntN(len(pieces))]
		}
		stack := composed("include: [part.yaml]\nservices:\n  web: {extends: {file: base.yaml, service: base}, environment: {DIRECT: '${a}', NESTED: '${unset:-${a}}', a: }}").
			with("part.yaml", "services: {part: {image: a, environment: [a, 'LISTED=${a}']}}").
			with("base.yaml", "services: {base: {image: a, env_file: web.env, environment: {BASE: $a, DEFAULT: $b}, volumes: [./f:/f]}}").
			with("web.env", `FILE="${a}"`).with("f.tmpl", "{{.a}}").with("app.yaml", "vars: {a: {}, b: {default: $a}}").given("a", value).must(t)
		got := []string{string(stack.Volumes[0].Files[0].Content)}
		for _, service := range stack.Services {
			for _, reached := range service.Env {
				got = append(got, reached)
			}
		}
		if fmt.Sprintf("%q", got) != "["+strings.TrimSpace(strings.Repeat(fmt.Sprintf("%q ", value), 9))+"]" {
			t.Fatalf("%q arrived as %q", value, got)
		}
	}
}

func TestErrorsQuoteNoSecret(t *testing.T) {
	for _, line := range []string{"mem_limit: $a", "ports: [$a]", "network_mode: $a", "volumes: [\"../$a:/x\"]"} {
		if _, err := service(line).given("a", `hunter2"hunter2`).run(); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", line, err)
		}
	}
}

func TestTemplates(t *testing.T) {
	stack := service("volumes: [./conf:/conf]").with("app.yaml", "vars: {on: {default: false}, n: {type: int, default: 2}, key: {secret: true}}").
		with("conf/a.tmpl", `{{if .on}}on{{else if gt .n 1}}many{{end}} {{json .key}}`).given("key", `a"b`).must(t)
	if files := stack.Volumes[0].Files; len(files) != 1 || files[0].Path != "a" || string(files[0].Content) != `many "a\"b"` || string(stack.Rendered[0].Content) != `many "********"` {
		t.Errorf("rendered %+v, and shown as %+v", files, stack.Rendered)
	}
	requireRefused(t, errs.InvalidApp, map[string]refusal{
		"no such var": {declared("name: a").with("a.tmpl", "\n{{.x}}"), `a.tmpl:2: <.x>: the app has no var "x"`},
		"syntax":      {declared("name: a").with("a.tmpl", "\n\n{{if}}"), "a.tmpl:3"},
		"loop":        {declared("name: a").with("a.tmpl", "{{if 1}}{{range 9999999999}}{{end}}{{end}}"), "range"},
		"compose":     {declared("name: a").with("docker-compose.yml.tmpl", ""), "never a template"},
	})
}
