package e2e

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

const webService = "services:\n  web: {image: IMAGE, command: [testapp], expose: [8080], volumes: [\"data:/data\"]}\n"

func hooked(hooks string) files {
	return files{"app.yaml": "name: s\n" + hooks, "compose.yaml": webService}
}

func TestAJobOnlyAppRunsItsBlocks(t *testing.T) {
	world.OneIn(t, 5)
	server := world.Serve(t)
	req := upload(t, server, "s", files{"app.yaml": `
name: chores
vars: {who: {default: "a; echo injected"}, code: {type: int, default: 0}}
jobs:
  greet: {image: IMAGE, run: 'echo "hello $who"'}
hooks:
  post_install:
    try:
      nodes:
        - {name: second, deps: [first], image: IMAGE, run: 'echo second; exit $code'}
        - {name: first, job: greet}
    catch: {image: IMAGE, run: [echo, caught]}
    finally:
      parallel: [{image: IMAGE, run: [echo, $left]}, {image: IMAGE, run: [echo, right]}]
`})
	requireEqual(t, "the logs", logsOf(t, server, server.Install(t, req).ID), "hello a; echo injected\nsecond\n$left\nright\n")
	requireEqual(t, "the status", stackOf(t, server, "s").Status, "running")
	server.Uninstall(t, "s", false)

	req.Vars = map[string]string{"code": "5"}
	problem := failure(t, server, req, errs.HookFailed, "exit code 5", "second")
	requireWords(t, logsOf(t, server, problem.Deployment), "caught\n$left\nright\n")
	server.RequireInventory(t, nil)

	req.SkipPostInstall = true
	requireEqual(t, "the logs", logsOf(t, server, server.Install(t, req).ID), "")
}

func TestAHookThatHangsIsEndedAtItsTimeout(t *testing.T) {
	server := world.Serve(t)
	for _, place := range []string{"service: web", "exec: web", "host: true"} {
		req := upload(t, server, "s", hooked("hooks:\n  post_install: {"+place+", run: 'sleep 3600', timeout: 1s}\n"))
		req.Allow = []string{"host-command"}
		failure(t, server, req, errs.TimedOut, "post_install", "within 1s")
		server.RequireInventory(t, nil)
	}
}

func TestHooksSetSecretVars(t *testing.T) {
	server := world.Serve(t)
	app := files{
		"app.yaml": `
name: s
vars: {key: {secret: true, default: none}, token: {secret: true, default: none}, name: {default: key}}
hooks:
  pre_install: {service: web, run: '[ -n "$shc_reinstall" ] || echo "$name=made=by pre" > "$shc_output"'}
  post_install: {exec: web, run: '[ -n "$shc_reinstall" ] || echo "token=made by post" > "$shc_output"'}
`,
		"compose.yaml": "services:\n  web: {image: IMAGE, command: [testapp], expose: [8080], user: '1000', environment: {TOKEN: $token}, volumes: [./key:/key]}\n",
		"key.tmpl":     "{{.key}}",
	}
	req := upload(t, server, "s", app)
	req.Vars = map[string]string{"name": "name"}
	failure(t, server, req, errs.HookFailed, `"name"`, "not a secret var")

	started := maps.Clone(app) // its hook needs web, which has then read its file
	started["app.yaml"] = strings.Replace(app["app.yaml"], "service: web", "exec: web", 1)
	failure(t, server, upload(t, server, "s", started), errs.HookFailed, "containers that are yet to be made")

	req.Vars = nil
	server.Install(t, req)
	requireEqual(t, "the first install's values", inside(t, server, "s", "web", "echo $(cat /key), $TOKEN"), "made=by pre, none")
	server.Uninstall(t, "s", false)
	server.Install(t, req)
	requireEqual(t, "the reinstall's values", inside(t, server, "s", "web", "echo $(cat /key), $TOKEN"), "made=by pre, made by post")
}

func TestUninstallHooks(t *testing.T) {
	server := world.Serve(t)
	req := upload(t, server, "s", hooked(`
hooks:
  pre_uninstall: {exec: web, run: 'test ! -f /data/busy && echo flushed > /data/state'}
  post_uninstall: {service: web, run: 'echo "found $(cat /data/state)"'}
`))
	server.Install(t, req)
	change(t, server, "s", "stop") // the hook still gets its service
	requireEqual(t, "the logs", strings.TrimSpace(logsOf(t, server, server.Uninstall(t, "s", false).ID)), "found flushed")

	server.Install(t, req)
	inside(t, server, "s", "web", "touch /data/busy")
	change(t, server, "s", "stop")
	refused := world.Decode[wire.Problem](t, server.Call(http.MethodDelete, server.Scope()+"/stacks/s?wait=true&volumes=true", nil), http.StatusInternalServerError)
	requireEqual(t, "the code", refused.Code, errs.HookFailed)
	after := stackOf(t, server, "s")
	requireEqual(t, "the stack and its container", after.Status+" "+after.Services[0].Containers[0].State, "stopped exited")
	world.Decode[wire.Deployment](t, server.Call(http.MethodDelete, server.Scope()+"/stacks/s?wait=true&volumes=true&skip_hooks=true", nil), http.StatusOK)
	server.RequireInventory(t, nil)
}
