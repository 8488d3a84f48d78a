package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

func TestValuesReachTheContainerByteForByte(t *testing.T) {
	values := []string{
		"$HOME ${plain} $$ $(id) `id` ${x:-y} $", `# not a comment, a: b`, `'single' "double" \ \n \\`, "one\ntwo\r\n\tthree\n",
		"{{.plain}} {{ end }} }}", "żółć 日本語 🐳 e\u0301 \u2028\ufeff", "  padded  ", "a,b=c", "null", "010", "",
	}
	app := files{"app.yaml": "name: s\nweb: {service: web, port: 8080}\nhooks:\n  pre_install: {service: web, run: 'sh /site/save'}\nvars:\n"}
	args := []string{"install", "", "--stack", "s"}
	var environment, configs, mounted string
	for i, value := range values {
		name := fmt.Sprint("v", i)
		app["app.yaml"] += fmt.Sprintf("  %s: {secret: %t}\n", name, i%2 == 0)
		app["site/"+name+".tmpl"] = "{{." + name + "}}"
		app["site/save"] += fmt.Sprintf("printf %%s \"$%s\" > /site/hook-%[1]s\n", name)
		environment += fmt.Sprintf("      %s: ${%[1]s}\n", name)
		configs += fmt.Sprintf("  %s: {content: \"<${%[1]s}>\"}\n", name)
		mounted += name + ", "
		args = append(args, "--var", name+"="+value)
	}
	app["compose.yaml"] = "services:\n  web:\n    image: IMAGE\n    command: [testapp]\n    volumes: [./site:/site]\n" +
		"    configs: [" + mounted + "]\n    environment:\n" + environment + "configs:\n" + configs
	server := world.Serve(t)
	args[1] = world.Folder(t, "app", app.Filled())
	server.Must(t, args...)
	for i, value := range values {
		for path, want := range map[string]string{"/env/v%d": value, "/file/site/v%d": value, "/file/site/hook-v%d": value, "/file/v%d": "<" + value + ">"} {
			path = fmt.Sprintf(path, i)
			requireEqual(t, path, server.Fetch("s.localhost", path).Body, want)
		}
	}
}

func TestBadInputIsRefusedAndChangesNothing(t *testing.T) {
	const web = "services:\n  web: {image: IMAGE, command: [testapp]}\n"
	typed := files{"app.yaml": "name: s\nvars:\n  size: {type: int, required: true}\n", "compose.yaml": web}
	server := world.Serve(t)
	for name, test := range map[string]struct {
		app   files
		edit  func(*wire.StackRequest)
		code  errs.Code
		words []string
	}{
		"name":           {compose(web), func(r *wire.StackRequest) { r.Name = "My_Stack" }, errs.InvalidName, []string{"My_Stack"}},
		"app":            {compose(web), func(r *wire.StackRequest) { r.Bundle, r.App = "", "nothing" }, errs.AppNotFound, []string{"nothing"}},
		"missing var":    {typed, nil, errs.InvalidVars, []string{"app.yaml:3", "size"}},
		"mistyped var":   {typed, func(r *wire.StackRequest) { r.Vars = map[string]string{"size": "big"} }, errs.InvalidVars, []string{"app.yaml:3", "size"}},
		"undeclared var": {typed, func(r *wire.StackRequest) { r.Vars = map[string]string{"size": "1", "colour": "red"} }, errs.InvalidVars, []string{"colour"}},
		"app.yaml":       {files{"app.yaml": "name: s\nvers: 1\nhoks: {}\n", "compose.yaml": web}, nil, errs.InvalidApp, []string{"app.yaml:2", "app.yaml:3"}},
		"template":       {files{"app.yaml": "name: s\n", "compose.yaml": web, "a.tmpl": "\n{{.nope}}"}, nil, errs.InvalidApp, []string{"a.tmpl:2"}},
		"compose syntax": {compose("services:\n  web:\n    image: a: b\n"), nil, errs.InvalidCompose, []string{"compose.yaml:3"}},
		"compose field":  {compose("services:\n  web:\n    image: IMAGE\n    imgae: x\n"), nil, errs.InvalidCompose, []string{"compose.yaml:4", "imgae"}},
		"grant":          {compose("services:\n  web:\n    image: IMAGE\n    privileged: true\n"), nil, errs.GrantNeeded, []string{"compose.yaml:4", "privileged"}},
		"platform":       {files{"app.yaml": "name: s\nplatform: {features: [gpu]}\n", "compose.yaml": web}, nil, errs.WrongPlatform, []string{"gpu"}},
		"capacity":       {compose("services:\n  web: {image: IMAGE, mem_reservation: 9000g}\n"), nil, errs.NoCapacity, []string{"TiB", "free of"}},
		"host":           {compose(web), func(r *wire.StackRequest) { r.Hosts = []string{"a b=web:80"} }, errs.InvalidRoute, []string{"a b"}},
		"storage":        {compose(web), func(r *wire.StackRequest) { r.StorageProvider = "tape" }, errs.Unsupported, []string{"tape"}},
	} {
		t.Run(name, func(t *testing.T) {
			req := upload(t, server, "s", test.app)
			if test.edit != nil {
				test.edit(&req)
			}
			failure(t, server, req, test.code, test.words...)
			planned := world.Decode[wire.Problem](t, server.Call(http.MethodPost, server.Scope()+"/stacks?dry_run=true", req), test.code.Status())
			requireEqual(t, "the dry run's code", planned.Code, test.code)
		})
	}
	plan := world.Decode[wire.Plan](t, server.Call(http.MethodPost, server.Scope()+"/stacks?dry_run=true", wire.StackRequest{App: "hello"}), http.StatusOK)
	requireWords(t, fmt.Sprint(plan.Changes), "create service web", "create host hello.localhost to web:8080")
	server.RequireInventory(t, nil)
	requireEqual(t, "the number of deployments", len(server.Query(t, "SELECT id FROM deployments")), 0)
}

func TestSecretsAreInTheClearOnlyInContainers(t *testing.T) {
	secrets := []string{"given-on-the-command-line", "written-in-an-env-file", "held-in-a-secret-file", "set-by-a-hook"}
	server := world.Serve(t)
	req := upload(t, server, "s", files{
		"app.yaml": `
name: s
vars: {password: {secret: true}, token: {secret: true, default: none}}
hooks:
  pre_install: {service: web, run: 'echo "using $password"; set -x; echo "token=set-by-a"-hook > "$shc_output"'}
  post_install: {exec: web, run: 'echo "$PASSWORD $TOKEN $API_SECRET $(cat /run/secrets/key)"; exit 1'}
`,
		"compose.yaml": `
services:
  web:
    image: IMAGE
    command: [sh, -c, 'echo "started with $$0"; exec testapp', "${password}"]
    expose: [8080]
    environment: {PASSWORD: "${password}", TOKEN: "${token}"}
    env_file: web.env
    working_dir: /${password}
    secrets: [key]
    volumes: [./app.conf:/app.conf]
secrets:
  key: {file: key.txt}
`,
		"web.env": "API_SECRET=" + secrets[1] + "\n", "key.txt": secrets[2], "app.conf.tmpl": "password = {{.password}}\n",
	})
	req.Vars, req.NoRollback = map[string]string{"password": secrets[0]}, true
	plan := server.Call(http.MethodPost, server.Scope()+"/stacks?dry_run=true", req)
	problem := failure(t, server, req, errs.HookFailed, "******** ******** ******** ********")
	requireWords(t, inside(t, server, "s", "web", "env; cat /run/secrets/key"), secrets...)

	seen := map[string][]byte{
		"the plan": []byte(plan.Body), "the server's log": []byte(server.Log()), "the steps' logs": []byte(logsOf(t, server, problem.Deployment)),
		"the deployment": []byte(server.Call(http.MethodGet, "/api/v1/deployments/"+problem.Deployment, nil).Body),
		"the stack":      []byte(server.Call(http.MethodGet, server.Scope()+"/stacks/s", nil).Body),
	}
	err := filepath.WalkDir(server.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			seen[filepath.Base(path)], err = os.ReadFile(path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	requireWords(t, string(seen["vars.yaml"])+string(seen["compose.yaml"])+string(seen["app.conf"]), "password: '********'", "PASSWORD: '********'", "password = ********")
	requireWords(t, string(seen["the deployment"]), `PASSWORD: '********'`)
	for where, content := range seen {
		for _, secret := range secrets {
			if bytes.Contains(content, []byte(secret)) {
				t.Errorf("%s holds %q", where, secret)
			}
		}
	}
}
