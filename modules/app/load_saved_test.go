package app

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/test/saving"
)

// outcome is all that was loaded.
func (l loading) outcome() string {
	stack, err := l.run()
	if err != nil {
		return err.Error()
	}
	encoded, _ := json.Marshal(stack) // plain data always encodes
	return string(encoded)
}

const cleanCompose = `services:
  web:
    image: a
    restart: always
    command: ["run", "two words"]
    environment:
      A: "1"
      B: café
    labels:
      tier: "2"
    sysctls:
      net.core.somaxconn: "512"
    extra_hosts:
      one: 192.0.2.1
    networks:
      default:
`

func TestEachFileMeansTheSameHoweverItIsSaved(t *testing.T) {
	folder := map[string]string{
		"compose.yaml": "include: [part.yaml]\nservices:\n  web:\n    extends: {file: base.yaml, service: base}\n    label_file: labels\n" +
			"    env_file: [web.env, {path: raw.env, format: raw}]\n    command: |\n      one\n      two\n    environment: {DOT: $DOT, VERSION: $version}\n",
		"compose.override.yaml": "services:\n  web:\n    user: overridden\n", "part.yaml": "services:\n  part:\n    image: a\n",
		"base.yaml":     "services:\n  base:\n    image: a\n",
		"app.yaml":      "version: 1.10\ndescription: café\nvars:\n  version:\n    default: 1.10\n",
		"seed.job.yaml": "run: |\n  one\n  two\nservice: web\n", "web.exporter.yaml": "service: web\nport: 9100\n",
		".env": "FIRST=1\nDOT=\"café\nau lait\"\n", "web.env": "A=1\nB=2\n", "raw.env": "C='3'\nD=4\n", "labels": "a=1\nb=2\n",
	}
	want := loading{files: folder}.outcome()
	for _, part := range []string{
		`{"A":"1","B":"2","C":"'3'","D":"4","DOT":"café\nau lait","VERSION":"1.10"}`, `"labels":{"a":"1","b":"2"}`, `"command":["one","two"]`,
		`"user":"overridden"`, `"name":"part"`, `"version":"1.10"`, `"one\ntwo\n"`, `9100`,
	} {
		if !strings.Contains(want, part) {
			t.Fatalf("%s is missing from %s", part, want)
		}
	}
	for name, clean := range folder {
		ways := saving.Text(clean)
		if strings.HasSuffix(name, ".yaml") {
			ways = saving.YAML(clean)
		}
		for way, text := range ways {
			if got := (loading{files: maps.Clone(folder)}).with(name, text).outcome(); got != want {
				t.Errorf("%s, %s, gave\n%s\nwant\n%s", name, way, got, want)
			}
		}
	}
}

func TestEachFormOfAComposeFileMeansTheSame(t *testing.T) {
	clean := composed(cleanCompose).must(t).Services
	forms := map[string]loading{
		"version":          composed("version: '3.8'\n" + cleanCompose),
		"unquoted version": composed("version: 3\n" + cleanCompose),
		"unquoted":         composed(strings.ReplaceAll(cleanCompose, `"`, "")),
		"lists": service("restart: always", "command: run 'two words'", "environment: [A=1, B=café]", "labels: [tier=2]",
			"sysctls: [net.core.somaxconn=512]", "extra_hosts: ['one:192.0.2.1']", "networks: [default]"),
		"anchors": composed("x-a: &a {A: 1, B: shadowed}\nx-b: &b {restart: always}\nx-c: &c {restart: no, image: a}\n" +
			strings.NewReplacer("image: a\n    restart: always", "<<: [*b, *c]", `A: "1"`, "<<: *a").Replace(cleanCompose)),
	}
	for _, name := range []string{"compose.yml", "docker-compose.yml", "docker-compose.yaml"} {
		forms[name] = loading{files: map[string]string{name: cleanCompose}}
	}
	for _, name := range []string{"compose.override.yml", "compose.override.yaml", "docker-compose.override.yml", "docker-compose.override.yaml"} {
		forms[name] = composed(anyService).with(name, cleanCompose)
	}
	want, _ := json.Marshal(clean) // plain data always encodes
	for name, form := range forms {
		t.Run(name, func(t *testing.T) { requireJSON(t, form.must(t).Services, string(want)) })
	}
}

func TestUnquotedTextStaysAsTyped(t *testing.T) {
	places := map[string]func(value string) loading{}
	for _, line := range []string{
		"environment: {A: %s}", "environment: [%s]", "labels: {a: %s}", "sysctls: {net.core.somaxconn: %s}", "logging: {options: {env: %s}}",
		"command: [run, %s]", "entrypoint: %s", "healthcheck: {test: [CMD, %s]}", "user: %s", "group_add: [%s]", "hostname: %s", "stop_signal: %s",
		"build: {context: src, args: {A: %s}}", "configs: [c]\nconfigs: {c: {content: %s}}", "\nnetworks: {default: {labels: {a: %s}}}",
	} {
		places[line] = func(value string) loading {
			return service(fmt.Sprintf(line, value)).with("src/Dockerfile", "FROM a\nARG A")
		}
	}
	for _, text := range []string{
		"vars: {a: {type: string, default: %s}}", "vars: {a: {values: [%s], default: %[1]s}}", "jobs: {j: {service: web, run: [echo, %s]}}",
	} {
		places[text] = func(value string) loading { return declared(fmt.Sprintf(text, value)) }
	}
	for place, with := range places {
		for _, value := range saving.Unquoted() {
			if got, want := with(value).outcome(), with(`"`+value+`"`).outcome(); got != want || !json.Valid([]byte(got)) {
				t.Errorf("%s with %s gave\n%s\nand quoted\n%s", place, value, got, want)
			}
		}
	}
}

func TestUnquotedNumbersAndBooleans(t *testing.T) {
	stack := service("read_only: yes", "init: On", "tty: True", "stdin_open: off", "restart: no", "command: [True]", "environment: {A: True}", "cpus: 1.10", "mem_limit: 1e9",
		"pids_limit: 0x10", "ulimits: {nofile: 1024}", "stop_grace_period: 0", "ports: [22:22, 080]", "expose: [0100]",
		"volumes: [{type: tmpfs, target: /a, tmpfs: {mode: 01777}}, {type: tmpfs, target: /b, tmpfs: {mode: 700}}]").must(t)
	service("build: {dockerfile_inline: FROM a, ulimits: {nofile: 1024}, provenance: false}").must(t)
	web := stack.Services[0]
	requireJSON(t, []any{web.ReadOnly, web.Init, web.TTY, web.StdinOpen, web.Restart, web.Command, web.Env, web.Resources, web.StopGrace, web.Expose, web.Tmpfs},
		`[true,true,true,false,{},["True"],{"A":"true"},
{"cpu_limit_millis":1100,"memory_limit":1000000000,"pids_limit":16,"ulimits":[{"name":"nofile","soft":1024,"hard":1024}]},"0s",
[{"port":22,"protocol":"tcp"},{"port":80,"protocol":"tcp"},{"port":100,"protocol":"tcp"}],{"/a":"mode=1777","/b":"mode=1274"}]`)
	for _, note := range []string{"environment.A is a YAML boolean, so it is passed on as true", "volumes[1].tmpfs.mode is a decimal number, and means 01274; for octal, write 0700"} {
		if !strings.Contains(notesOf(stack), note) {
			t.Errorf("%q is not among the notes %s", note, notesOf(stack))
		}
	}
}

func TestEnvFilesAsPeopleWriteThem(t *testing.T) {
	const (
		written = "# A note\n\nexport A=1.10\nB = two words # a note\nC=\"a \\\"b\\\" # c\" # a note\n  D='$A # d'\nE=a#b\nF=\nG=True  \n"
		want    = `{"A":"1.10","B":"two words","C":"a \"b\" # c","D":"$A # d","E":"a#b","F":"","G":"True"}`
	)
	for _, text := range saving.Text(written) {
		requireJSON(t, service("environment: [A, B, C, D, E, F, G]").with(".env", text).must(t).Services[0].Env, want)
		requireJSON(t, service("environment: [A, B, C, D, E, F, G]").with(".env", text).with("app.yaml", "name: a").must(t).Services[0].Env, want)
		requireJSON(t, service("env_file: web.env").with("web.env", text).must(t).Services[0].Env, want)
		requireJSON(t, service("label_file: labels").with("labels", text).must(t).Services[0].Labels, want)
	}
}

func TestAppFilesTakeAnchorsAndSingleValues(t *testing.T) {
	want := declared("vars: {a: {default: x, secret: true}}\nplatform: {arch: [amd64]}\nweb: [{service: web, port: '80'}]").must(t)
	got := declared("x-a: &a {default: y, secret: yes}\nvars: {a: {<<: *a, default: x}}\nplatform: {arch: amd64}\nweb: {service: web, port: 80}")
	if encoded, _ := json.Marshal(want); got.outcome() != string(encoded) {
		t.Errorf("got  %s\nwant %s", got.outcome(), encoded)
	}
}

func TestWhatCouldBeMisreadIsRefusedByItsCause(t *testing.T) {
	requireRefused(t, errs.InvalidCompose, map[string]refusal{
		"octal":          {service("pids_limit: 010"), "compose.yaml:4: services.web.pids_limit: starts with 0, so YAML reads it as the octal for 8"},
		"a tag":          {service("environment:", "  A: !hunter2"), "compose.yaml:5: services.web.environment.A: starts with ! or &"},
		"an anchor":      {service("environment:", "  A: &hunter2"), "compose.yaml:5: services.web.environment.A: starts with ! or &"},
		"no unit":        {service("stop_grace_period: 10"), "missing unit"},
		"no-break space": {service("environment:", "  A:\u00a0b"), "compose.yaml:5: services.web.environment: has a no-break space"},
	})
	requireRefused(t, errs.InvalidApp, map[string]refusal{
		"a tag":         {declared("vars:\n  a:\n    default: !hunter2"), "app.yaml:3: vars.a.default: starts with ! or &"},
		"vars as list":  {declared("vars: [a=1]"), "app.yaml:1: vars: must be a mapping"},
		"app.yml":       {composed(anyService).with("app.yml", "name: a\nvars: {}\nvarz: {}"), "app.yml: is not read under this name; call it app.yaml"},
		"app.yml alone": {loading{files: map[string]string{"app.yml": "name: a"}}, "call it app.yaml"},
		"both":          {declared("name: a").with("App.yaml", "name: b"), "App.yaml: is not read under this name"},
		"a job":         {composed(anyService).with("seed.job.yml", ""), "call it seed.job.yaml"},
		"an exporter":   {composed(anyService).with("web.exporter.yml", ""), "call it web.exporter.yaml"},
		"capitals":      {loading{files: map[string]string{"app.yaml": "name: a", "Compose.yml": anyService}}, "call it compose.yml"},
	})
}

func TestAFileThatIsPassedOverGetsANote(t *testing.T) {
	notes := notesOf(composed(anyService).with("app.yml", "name: a\nserver: {}\nlogging: {}").with("docker-compose.yml", anyService).must(t))
	for _, note := range []string{"app.yml is taken for a file of the app's own", "docker-compose.yml is passed over for compose.yaml"} {
		if !strings.Contains(notes, note) {
			t.Errorf("%q is not among the notes %s", note, notes)
		}
	}
}

func TestARepoListsAMisnamedAppAsBroken(t *testing.T) {
	found, err := manifest.Scan(t.Context(), fstest.MapFS{
		"alone/app.yml": {Data: []byte("name: alone")}, "beside/app.yml": {Data: []byte("version: 1.10")}, "beside/compose.yaml": {},
		"config/app.yml": {Data: []byte("server: {}")},
	}, "repo", "")
	top, atTop := manifest.Scan(t.Context(), fstest.MapFS{"app.yml": {Data: []byte("name: top")}}, "repo", "")
	if found = append(found, top...); err != nil || atTop != nil || len(found) != 3 {
		t.Fatalf("found %v (%v, %v)", found, err, atTop)
	}
	for _, app := range found {
		if !strings.Contains(fmt.Sprint(app.Err), "call it app.yaml") {
			t.Errorf("%s gave %v", app.Name, app.Err)
		}
	}
}
