package mcp

import (
	"io"
	"maps"
	"net/http"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func uploadRepo(t *testing.T, owner *world.Server, files map[string]string) {
	t.Helper()
	folder, err := bundle.FromFS(os.DirFS(world.Folder(t, "repo", files)))
	if err != nil {
		t.Fatal(err)
	}
	archive, err := folder.Pack()
	if reply := owner.Call(http.MethodPut, owner.Scope()+"/repos/own/archive", archive); err != nil || reply.Status >= http.StatusBadRequest {
		t.Fatal(err, reply.Body)
	}
}

func TestToolsHaveOnlyTheCallersRights(t *testing.T) {
	server := world.Serve(t)
	owner, rival := server.Tenant(t, "acme"), server.Tenant(t, "rival")
	uploadRepo(t, owner, map[string]string{
		"payroll/app.yaml": "name: payroll\nversion: 1.0.0", "payroll/compose.yaml": "services: {web: {image: shc.invalid/self, command: [hello]}}",
	})
	installed := overHTTP(t, owner).deploy(t, "install", args{"app": "payroll"})
	stack := args{"stack": "payroll"}
	lists := map[string]args{"list_stacks": {}, "list_deployments": {}, "search_apps": {"search": "payroll"}}
	reads := map[string]args{"show_stack": stack, "read_logs": stack, "get_deployment": {"id": installed.ID}, "show_app": {"app": "payroll"}}
	changes := map[string]args{"install": {"app": "payroll", "stack": "copy"}, "upgrade": stack, "rollback": stack, "uninstall": stack, "plan_upgrade": stack}

	eachTransport(t, func(t *testing.T, connect connector) {
		viewer, stranger := connect(t, server.Member(t, "acme", "", "viewer")), connect(t, rival)
		for tool, in := range lists {
			expect.Equal(t, "the viewer's "+tool, len(use[page](t, viewer, tool, in).Items), 1)
			expect.Equal(t, "another tenant's "+tool, len(use[page](t, stranger, tool, in).Items), 0)
			stranger.refused(t, errs.NotFound, tool, args{"tenant": "acme"})
		}
		for tool, in := range reads {
			use[args](t, viewer, tool, in)
			requireAbsent(t, stranger, tool, in)
		}
		for tool, in := range changes {
			viewer.refused(t, errs.Forbidden, tool, in)
			requireAbsent(t, stranger, tool, in)
		}
	})

	operator := connect(t, &sdk.CommandTransport{Command: server.Command("mcp", "--tenant", "acme")})
	expect.Equal(t, "the stacks of --tenant", len(use[page](t, operator, "list_stacks", nil).Items), 1)
	expect.Equal(t, "the stacks of the call's tenant", len(use[page](t, operator, "list_stacks", args{"tenant": "rival"}).Items), 0)
	operator.refused(t, errs.NotFound, "list_stacks", args{"environment": "absent"})
}

// requireAbsent calls in the stranger's own tenant, and in acme.
func requireAbsent(t *testing.T, stranger model, tool string, in args) {
	t.Helper()
	across := maps.Clone(in)
	across["tenant"] = "acme"
	for _, in := range []args{in, across} {
		expect.Equal(t, "the status of another tenant's "+tool, result[wire.Problem](t, stranger, true, tool, in).Status, http.StatusNotFound)
	}
}

func TestOnlyABearerTokenOpensTheEndpoint(t *testing.T) {
	server := world.Serve(t)
	const list = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "search_apps"}}`
	token := "Bearer " + server.Token
	for name, c := range map[string]struct {
		header     http.Header
		host, body string
		status     int
	}{
		"a token":        {header: http.Header{"Authorization": {token}}, status: http.StatusOK},
		"a proxy":        {header: http.Header{"Authorization": {token}}, host: "shc.example.com", status: http.StatusOK},
		"no token":       {header: http.Header{}, status: http.StatusUnauthorized},
		"a bad token":    {header: http.Header{"Authorization": {token + "x"}}, status: http.StatusUnauthorized},
		"a cookie":       {header: http.Header{"Cookie": {"shc=" + server.Token}}, status: http.StatusUnauthorized},
		"another origin": {header: http.Header{"Authorization": {token}, "Origin": {"https://other.example.com"}}, status: http.StatusForbidden},
		"a sibling site": {header: http.Header{"Authorization": {token}, "Sec-Fetch-Site": {"same-site"}}, status: http.StatusForbidden},
		"a large body":   {header: http.Header{"Authorization": {token}}, body: strings.Repeat(" ", 4<<20), status: http.StatusRequestEntityTooLarge},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/mcp", strings.NewReader(c.body+list))
		if err != nil {
			t.Fatal(err)
		}
		request.Host, request.Header = c.host, c.header
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatalf("with %s: %v", name, err)
		}
		text, _ := io.ReadAll(reply.Body)
		reply.Body.Close()
		expect.Equal(t, "the status with "+name, reply.StatusCode, c.status)
		expect.Equal(t, "whether apps are listed with "+name, strings.Contains(string(text), "wordpress"), c.status == http.StatusOK)
		expect.Equal(t, "whether a token is asked for with "+name, reply.Header.Get("WWW-Authenticate") == "Bearer", c.status == http.StatusUnauthorized)
	}
}
