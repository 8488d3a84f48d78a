package e2e

import (
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

func TestAFailedReinstallKeepsTheSecretsThatDataMayNeed(t *testing.T) {
	server := world.Serve(t)
	server.Install(t, upload(t, server, "s", hooked("vars: {rotated: {generate: 16}, given: {secret: true, default: none}}")))
	server.Uninstall(t, "s", false)
	req := upload(t, server, "s", hooked(`
vars: {rotated: {generate: 16}, given: {secret: true, default: none}, added: {generate: 16}, code: {default: 0}}
hooks:
  pre_install:
    service: web
    run: 'test -f /data/locks || { echo "$added new-password none" > /data/locks; echo rotated=new-password > $shc_output; }'
  post_install: {exec: web, run: 'test $code = 0 && test "$(cat /data/locks)" = "$added $rotated $given"'}
`))
	req.Vars = map[string]string{"code": "1", "given": "a typo"}
	failure(t, server, req, errs.HookFailed)
	req.Vars = nil
	server.Install(t, req)
}

func TestAFailedReinstallPutsBackExactlyWhatItWrote(t *testing.T) {
	server := world.Serve(t)
	app := files{
		"app.yaml":     "name: s\nvars: {key: {secret: true, default: none}}\n",
		"compose.yaml": "services:\n  web: {image: IMAGE, command: [testapp], expose: [8080], volumes: [./conf:/conf]}\n",
		"conf/edited":  "shipped", "conf/keyed.tmpl": "v1 {{.key}}",
	}
	first := upload(t, server, "s", app)
	server.Install(t, first)
	inside(t, server, "s", "web", "echo -n edited > /conf/edited; echo -n made > /conf/made")
	server.Uninstall(t, "s", false)
	kept := server.Inventory(t).With("file ")

	// The folder now agrees with the app's own changes, and a hook changes the template's var halfway.
	app["conf/edited"], app["conf/made"], app["conf/keyed.tmpl"] = "edited", "made", "v2 {{.key}}"
	app["app.yaml"] += "hooks:\n  pre_install: {service: web, run: 'echo key=set-by-hook > $shc_output'}\n  post_install: {exec: web, run: 'cat /conf/keyed; false'}\n"
	failure(t, server, upload(t, server, "s", app), errs.HookFailed, "v2 ********")
	requireEqual(t, "the kept files", strings.Join(server.Inventory(t).With("file "), "\n"), strings.Join(kept, "\n"))
}

func TestAnUninstallThatIsCutShortStillRunsItsLastHook(t *testing.T) {
	server := world.Serve(t)
	server.Install(t, upload(t, server, "s", files{
		"app.yaml":     "name: s\nhooks: {post_uninstall: {service: web, run: 'echo backed up'}}\n",
		"compose.yaml": "services:\n  web: {image: IMAGE, command: [sh, -c, 'testapp; true'], expose: [8080], stop_grace_period: 3s}\n",
	}))
	world.Decode[wire.Problem](t, server.Call(http.MethodDelete, server.Scope()+"/stacks/s?wait=true&timeout=1s", nil), http.StatusInternalServerError)
	requireEqual(t, "the status", stackOf(t, server, "s").Status, "down")
	requireEqual(t, "the logs", logsOf(t, server, server.Uninstall(t, "s", true).ID), "backed up\n")
}

func TestAHostHooksChildrenEndWithAKilledServer(t *testing.T) {
	server := world.Serve(t)
	req := upload(t, server, "s", hooked("hooks: {pre_install: {host: true, run: 'sleep 4321; true'}}"))
	req.Allow = []string{"host-command"}
	id := server.Submit(t, req)
	sleeping := func() bool {
		return strings.Contains(world.Run(exec.Command("busybox", "ps", "-o", "args")).Stdout, "\nsleep 4321")
	}
	world.Await(t, "the hook to run", sleeping)
	server.Signal(syscall.SIGKILL)
	world.Await(t, "the hook's child to end", func() bool { return !sleeping() })
	requireEqual(t, "the error", server.Start(t).Ended(t, id).Error.Code, errs.OutcomeUnknown)
	server.RequireInventory(t, nil)
}
