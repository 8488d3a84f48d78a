package mcp

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func running(script string) string {
	return "services: {web: {image: " + world.Image + ", init: true, environment: {KEY: '${key:-}'}, command: [sh, -c, '" + script + "']}}"
}

func TestAnAppIsInstalledChangedAndRemoved(t *testing.T) {
	sideBySide(t, func(t *testing.T, server *world.Server, m model) {
		first := use[page](t, m, "search_apps", args{"limit": 2})
		second := use[page](t, m, "search_apps", args{"limit": 2, "offset": first.NextOffset})
		if len(first.Items) != 2 || second.NextOffset != 4 || second.Items[0].Name <= first.Items[1].Name {
			t.Errorf("the pages are %+v and %+v", first, second)
		}
		expect.Equal(t, "the app found", use[page](t, m, "search_apps", args{"search": "says hello"}).Items[0].Name, "hello")
		expect.Equal(t, "its var", use[wire.App](t, m, "show_app", args{"app": "hello"}).Vars[0].Name, "greeting")

		install := args{"app": "hello", "vars": args{"greeting": "first"}}
		expect.Equal(t, "the planned greeting", use[wire.Plan](t, m, "plan_install", install).Vars["greeting"], "first")
		expect.Equal(t, "the number of stacks after a plan", len(use[page](t, m, "list_stacks", nil).Items), 0)
		install["idempotency_key"] = "once"
		installed := m.deploy(t, "install", install)
		expect.Words(t, fetch(t, server, installed), "first")
		expect.Equal(t, "the deployment of a repeat", m.deploy(t, "install", install).ID, installed.ID)

		upgrade := args{"stack": "hello", "vars": args{"greeting": "second"}, "expected_revision": 1}
		expect.Equal(t, "the planned greeting", use[wire.Plan](t, m, "plan_upgrade", upgrade).Vars["greeting"], "second")
		expect.Words(t, fetch(t, server, m.deploy(t, "upgrade", upgrade)), "second")
		expect.Equal(t, "the status of a stale upgrade", result[wire.Problem](t, m, true, "upgrade", upgrade).Status, 409)
		expect.Equal(t, "the planned greeting", use[wire.Plan](t, m, "plan_rollback", args{"stack": "hello"}).Vars["greeting"], "first")
		expect.Words(t, fetch(t, server, m.deploy(t, "rollback", args{"stack": "hello"})), "first")
		expect.Equal(t, "the revision", use[wire.Stack](t, m, "show_stack", args{"stack": "hello"}).Revision, 3)
		expect.Equal(t, "the oldest deployment", use[page](t, m, "list_deployments", args{"stack": "hello", "offset": 2}).Items[0].ID, installed.ID)

		server.Upgrade(t, "hello", wire.UpgradeRequest{Vars: map[string]string{"greeting": "private"}, SecretVars: []string{"greeting"}, Hosts: []string{"hello.production." + expect.Stack(t, server, "hello").Tenant + ".localhost/kept"}})
		planned := use[wire.Plan](t, m, "plan_upgrade", args{"stack": "hello", "vars": args{"greeting": "still private"}, "hosts": []string{}})
		expect.Equal(t, "a new value of a masked var", planned.Vars["greeting"], "********")
		expect.Words(t, strings.Join(planned.URLs, " "), "/kept")

		m.deploy(t, "uninstall", args{"stack": "hello"})
		m.refused(t, errs.StackNotFound, "show_stack", args{"stack": "hello"})
	})
}

func TestAComposeFileIsInstalledFromItsText(t *testing.T) {
	server := world.Serve(t)
	t.Run("one that fails", func(t *testing.T) { failedInstall(t, overStdio(t, server)) })
	t.Run("one that runs", func(t *testing.T) { goodInstall(t, overHTTP(t, server)) })
}

func goodInstall(t *testing.T, m model) {
	const secret = "a-value-to-hide"
	in := args{"stack": "counter", "compose": running(`seq 1500; head -c 9000 /dev/zero | tr "\0" x; echo; echo done; exec sleep 600`), "vars": args{"key": secret}}
	shown := string(use[json.RawMessage](t, m, "plan_install", in))
	m.deploy(t, "install", in)
	if shown += string(use[json.RawMessage](t, m, "show_stack", args{"stack": "counter"})); strings.Contains(shown, secret) || !strings.Contains(shown, `"key"`) {
		t.Errorf("the var is missing or not masked: %s", shown)
	}

	type tail struct {
		Lines   []string
		Omitted bool
	}
	var last tail
	world.Await(t, "the last line", func() bool {
		last = use[tail](t, m, "read_logs", args{"stack": "counter", "lines": 3})
		return len(last.Lines) == 3 && strings.HasSuffix(last.Lines[2], "done")
	})
	if !strings.HasSuffix(last.Lines[0], " web.1 1500") || len(last.Lines[1]) > 2100 || !last.Omitted {
		t.Errorf("the tail is %+v", last)
	}
	expect.Equal(t, "the most lines", len(use[tail](t, m, "read_logs", args{"stack": "counter", "lines": 1 << 30}).Lines), 1000)
	expect.Equal(t, "the revision", m.deploy(t, "upgrade", args{"stack": "counter", "compose": running("exec sleep 601")}).Revision, 2)

	faulty := m.refused(t, errs.GrantNeeded, "install", args{"stack": "bold", "compose": "services: {web: {image: " + world.Image + ", privileged: true}}"})
	if len(faulty.Findings) == 0 || faulty.Findings[0].Line != 1 || faulty.Hint == "" {
		t.Errorf("the refusal is %+v", faulty)
	}
	expect.Words(t, m.refused(t, errs.StackNotFound, "show_stack", args{"stack": "absent"}).Hint, "the tool list_stacks")
	expect.Words(t, m.refused(t, errs.BadRequest, "show_stack", args{"stak": "counter"}).Hint, "input schema")
	m.refused(t, errs.InvalidBundle, "plan_install", args{"stack": "odd", "compose": running("true"), "files": args{"../outside": "text"}})
	m.refused(t, errs.InvalidBundle, "plan_install", args{"stack": "odd", "compose": running("true"), "files": args{"compose.yaml": "text"}})
	expect.Equal(t, "the status with no name", result[wire.Problem](t, m, true, "plan_install", args{"compose": running("true")}).Status, 400)
}

func failedInstall(t *testing.T, m model) {
	app := "name: broken\nversion: 1.0.0\nvars: {key: {secret: true}}\nhooks: {pre_install: {service: web, run: 'echo no luck with $key; exit 3'}}"
	failed := result[deployment](t, m, true, "install", args{"compose": running("exec sleep 600"), "files": args{"app.yaml": app}, "vars": args{"key": "a-value-to-hide"}})
	for _, d := range []deployment{failed, use[deployment](t, m, "get_deployment", args{"id": failed.ID})} {
		if d.Status != "failed" || d.Rollback != "done" || d.Error == nil || len(d.FailedSteps) != 1 {
			t.Fatalf("the deployment is %+v", d)
		}
		if log := d.FailedSteps[0].Log; !strings.Contains(log, "no luck with") || strings.Contains(log+d.Error.Output, "a-value-to-hide") {
			t.Errorf("the log is %q, and the output %q", log, d.Error.Output)
		}
	}
	expect.Equal(t, "the number of stacks", len(use[page](t, m, "list_stacks", nil).Items), 0)
}

func TestADeploymentOutlivesTheCall(t *testing.T) {
	sideBySide(t, func(t *testing.T, server *world.Server, m model) {
		app := "name: slow\nversion: 1.0.0\nhooks: {post_install: {exec: web, run: 'until [ -e /go ]; do sleep 0.1; done'}}"
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended, params := make(chan error, 1), &sdk.CallToolParams{Name: "install", Arguments: args{"compose": strings.ReplaceAll(running("exec sleep 600"), "${key:-}", ""), "files": args{"app.yaml": app}}}
		params.SetProgressToken("mine")
		go func() { _, err := m.CallTool(ctx, params); ended <- err }()
		for last := (&sdk.ProgressNotificationParams{}); !strings.Contains(last.Message, "post_install"); {
			select {
			case next := <-m.progress:
				if next.ProgressToken != "mine" || next.Progress <= last.Progress {
					t.Errorf("%+v came after %+v", next, last)
				}
				last = next
			case err := <-ended:
				t.Fatalf("the call ended (%v) after %+v", err, last)
			}
		}
		cancel()
		if err := <-ended; err == nil {
			t.Error("the cancelled call was answered")
		}

		queued := use[deployment](t, m, "uninstall", args{"stack": "slow", "wait_seconds": 1})
		expect.Equal(t, "the status when the wait passed", queued.Status, "queued")
		expect.Words(t, queued.Next, "get_deployment", queued.ID)
		install := use[page](t, m, "list_deployments", nil).Items[1].ID
		expect.Equal(t, "the status of the install", use[deployment](t, m, "get_deployment", args{"id": install}).Status, "running")
		expect.Inside(t, server, "slow", "web", "touch /go")
		for _, id := range []string{install, queued.ID} {
			expect.Equal(t, "what is next", m.deploy(t, "get_deployment", args{"id": id, "wait_seconds": 30}).Next, "")
		}
	})
}
