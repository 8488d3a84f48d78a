package deploy

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func deployIn(t *testing.T, server *world.Server, folder string, code int, flags ...string) world.Result {
	t.Helper()
	command := server.Command(append([]string{"deploy"}, flags...)...)
	command.Dir = folder
	result := world.Run(command)
	if result.Code != code {
		t.Fatalf("want exit code %d, got %s", code, result)
	}
	return result
}

func write(t *testing.T, folder, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestADeployDropsOnlyWhatADeployDeclared(t *testing.T) {
	server := world.Serve(t)
	store := expect.Files{
		"app.yaml":     "name: store\nsockets: {db: {interface: store, service: db, values: {host: '${link_host}'}}}",
		"compose.yaml": "services: {db: {image: IMAGE, command: [testapp], expose: [8080]}}",
	}
	server.Install(t, expect.Upload(t, server, "store", store))
	req := expect.Upload(t, server, "shop", expect.Files{
		"app.yaml":     "name: shop\nplugs: {db: {interface: store}}\nvars: {a: {default: none}, b: {default: none}, c: {required: true}}",
		"compose.yaml": "services: {web: {image: IMAGE, command: [testapp], expose: [8080], healthcheck: {test: [CMD, 'true']}}}",
	})
	put := func(req wire.StackRequest) wire.Stack {
		t.Helper()
		world.Decode[wire.Deployment](t, server.Call(http.MethodPut, server.Scope()+"/stacks/shop?wait=true", wire.DeployRequest{StackRequest: req}), http.StatusOK)
		return expect.Stack(t, server, "shop")
	}
	described := func(s wire.Stack) string {
		return fmt.Sprint(s.Vars["a"], " ", s.Vars["b"], " ", s.Vars["c"], " ", s.Services[0].Replicas, " ", s.Integrations[0].Status)
	}
	installed := req
	installed.Vars = map[string]string{"c": "installed"}
	server.Install(t, installed)
	full := req
	full.Vars, full.Scale, full.Integrate = map[string]string{"a": "declared", "b": "declared"}, map[string]int{"web": 2}, []string{"store"}
	first := put(full)
	expect.Equal(t, "the stack that a deploy has taken over", described(first), "declared declared installed 2 connected")
	expect.Equal(t, "its revision after the same again", put(full).Revision, first.Revision)
	server.Must(t, "upgrade", "shop", "--var", "b=by-hand")
	expect.Equal(t, "the stack once nothing is declared", described(put(req)), "none by-hand installed 1 kept")
	req.Name = "other"
	expect.Problem(t, server.Call(http.MethodPut, server.Scope()+"/stacks/shop", req), errs.BadRequest)
}

func TestOneServiceIsDeployedWhateverElseHasChanged(t *testing.T) {
	server := world.Serve(t)
	const service = "{image: IMAGE, command: [testapp], expose: [8080], healthcheck: {test: [CMD, 'true']}, environment: "
	folder := world.Folder(t, "shop", expect.Files{
		"app.yaml":     "name: shop\nvars: {token: {secret: true}}\nhooks: {pre_upgrade: {service: web, run: 'echo token=from-the-hook > $shc_output'}}",
		"shc.yaml":     "hosts: [worker.localhost=worker:8080]",
		"compose.yaml": "services: {web: " + service + "[A=1]}, worker: " + service + "[A=1]}}",
	}.Filled())
	deployIn(t, server, folder, 0)
	worker := expect.Container(t, server, "shop", "worker")
	write(t, folder, "shc.yaml", "")
	write(t, folder, "compose.yaml", expect.Files{"": "services: {web: " + service + "[A=2, token]}}"}.Filled()[""])
	deployIn(t, server, folder, 0, "--service", "web")
	expect.Equal(t, "what web has", expect.Inside(t, server, "shop", "web", "echo $A $token"), "2 from-the-hook")
	expect.Equal(t, "the worker's page", server.Fetch("worker.localhost", "/").Body, "served by "+worker[:12])

	// A rollback to that revision brings back the worker, which its files do not have.
	deployIn(t, server, folder, 0)
	expect.Equal(t, "the services of the files", len(expect.Stack(t, server, "shop").Services), 1)
	server.Must(t, "rollback", "shop")
	expect.Equal(t, "what web has then", expect.Inside(t, server, "shop", "web", "echo $A"), "2")
	expect.Equal(t, "what the worker has then", expect.Inside(t, server, "shop", "worker", "echo $A"), "1")
	expect.Words(t, server.Fetch("worker.localhost", "/").Body, "served by")
}

func TestAnUnhealthyStackIsNotSkipped(t *testing.T) {
	server := world.ServeUnhealed(t)
	folder := world.Folder(t, "shop", expect.Files{"compose.yaml": `services:
  web: {image: IMAGE, command: [testapp], healthcheck: {test: '[ ! -e /tmp/sick ]', interval: 100ms, retries: 1}, environment: {A: "${A:?}"}}`}.Filled())
	expect.Words(t, deployIn(t, server, folder, 2).Stderr, "the var A is required")
	server.Must(t, "install", folder, "--var", "A=set-by-other-means")
	deployIn(t, server, folder, 0)
	expect.Words(t, deployIn(t, server, folder, 0).Stdout, "unchanged")
	expect.Inside(t, server, "shop", "web", "touch /tmp/sick")
	world.Await(t, "the stack to be degraded", func() bool { return expect.Stack(t, server, "shop").Status == "degraded" })
	deployIn(t, server, folder, 5, "--timeout", "2s")
	world.Docker(t, "rm", "--force", expect.Container(t, server, "shop", "web"))
	expect.Words(t, deployIn(t, server, folder, 0).Stdout, "deployed")
	expect.Equal(t, "its status", expect.Stack(t, server, "shop").Status, "running")
}

func TestAHostCanDoWithoutTLS(t *testing.T) {
	server := (&world.Server{Flags: []string{"--https", fmt.Sprint("127.0.0.1:", world.Port()), "--acme", "off"}}).Start(t)
	chain, key := world.NewPair(t, time.Now().Add(time.Hour), "shop.example.com").Files(t)
	server.Must(t, "certificate", "upload", "ours", chain, key)
	folder := world.Folder(t, "shop", expect.Files{"shc.yaml": "app: hello\nhosts: [shop.example.com]"})
	expect.Words(t, deployIn(t, server, folder, 0).Stdout, "https://shop.example.com")
	expect.Equal(t, "plain HTTP's status", server.Fetch("shop.example.com", "/").Status/100, 3)
	write(t, folder, "shc.yaml", "app: hello\nhosts: [{name: Shop.example.com, port: 8080, tls: false}]")
	expect.Words(t, deployIn(t, server, folder, 0).Stdout, "http://shop.example.com")
	expect.Equal(t, "its status with no TLS", server.Fetch("shop.example.com", "/").Status, http.StatusOK)
}

func TestReferredValuesAreSecret(t *testing.T) {
	const word = "a-word-from-outside"
	t.Setenv("WORD", word)
	server := world.Serve(t)
	folder := world.Folder(t, "shop", expect.Files{
		"app.yaml": "name: shop\nvars: {title: {default: none}}", "shc.yaml": "vars: {title: '${file:title.txt}'}", ".shcignore": "*.txt",
		"title.txt": "\ufeffa-title-from-outside\r\n", "motd.txt": "a-motd-from-outside",
		"compose.yaml": `services: {web: {image: IMAGE, command: [sh, -c, 'echo "$$A $$B $$C"; exec testapp $$FLAG'], expose: [8080],
  environment: {A: "${env:WORD}", B: "${title}", C: "${file:motd.txt}", FLAG: "${env:-}"}}}`,
	}.Filled())
	server.Must(t, "install", folder)
	shown := deployIn(t, server, folder, 0, "--dry-run").String() + deployIn(t, server, folder, 0).String()
	server.Must(t, "upgrade", "shop", "--scale", "web=2")
	expect.Equal(t, "what the app is given", expect.Inside(t, server, "shop", "web", `echo "$A $B $C"`), word+" a-title-from-outside a-motd-from-outside")
	rendered, _ := filepath.Glob(filepath.Join(server.DataDir, "stacks", "*", "*", "*", "*.yaml"))
	for _, path := range rendered {
		text, _ := os.ReadFile(path)
		shown += string(text)
	}
	if shown += server.Must(t, "stack", "show", "shop") + server.Log(); len(rendered) == 0 || strings.Contains(shown, "from-outside") {
		t.Errorf("a value is shown, or %d files were rendered:\n%s", len(rendered), shown)
	}
}
