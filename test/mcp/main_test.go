// Package mcp drives the tools with the SDK's own client, against a real server on a real engine.
package mcp

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestMain(m *testing.M) { world.Main(m) }

type args = map[string]any

// deployment is written apart from the tools' own type, so that a renamed field fails a test.
type deployment struct {
	ID, Status, Rollback, Next string
	Finished                   bool
	Revision                   int
	URLs                       []string
	Error                      *errs.Error
	FailedSteps                []struct{ Label, Cause, Log string } `json:"failed_steps"`
}

type page struct {
	Items      []struct{ Name, ID string }
	NextOffset int `json:"next_offset"`
}

// model is a client's session.
type model struct {
	*sdk.ClientSession
	progress chan *sdk.ProgressNotificationParams
}

type bearer string

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(request)
}

func overHTTP(t *testing.T, server *world.Server) model {
	t.Helper()
	return connect(t, &sdk.StreamableClientTransport{Endpoint: server.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer(server.Token)}})
}

func overStdio(t *testing.T, server *world.Server) model {
	t.Helper()
	return connect(t, &sdk.CommandTransport{Command: server.Command("mcp")})
}

type connector func(*testing.T, *world.Server) model

func eachTransport(t *testing.T, test func(*testing.T, connector)) {
	t.Run("http", func(t *testing.T) { test(t, overHTTP) })
	t.Run("stdio", func(t *testing.T) { test(t, overStdio) })
}

// sideBySide gives each transport a tenant of one server, since most of a test is spent waiting for the engine.
func sideBySide(t *testing.T, test func(*testing.T, *world.Server, model)) {
	server := (&world.Server{Flags: []string{world.SharedImages}}).Start(t)
	eachTransport(t, func(t *testing.T, connect connector) {
		t.Parallel()
		owner := server.Tenant(t, path.Base(t.Name()))
		test(t, owner, connect(t, owner))
	})
}

func connect(t *testing.T, transport sdk.Transport) model {
	t.Helper()
	progress := make(chan *sdk.ProgressNotificationParams, 1000)
	options := &sdk.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) { progress <- r.Params }}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, options).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := session.Close(); err != nil {
			t.Errorf("the session ended badly: %v", err)
		}
	})
	return model{session, progress}
}

func result[V any](t *testing.T, m model, failed bool, tool string, in args) (value V) {
	t.Helper()
	got, err := m.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: in})
	if err != nil {
		t.Fatalf("%s: %v", tool, err)
	}
	text := got.Content[0].(*sdk.TextContent).Text
	if err := json.Unmarshal([]byte(text), &value); err != nil || got.IsError != failed || !failed && got.StructuredContent == nil {
		t.Fatalf("%s: isError is %t (%v): %s", tool, got.IsError, err, text)
	}
	return value
}

func use[V any](t *testing.T, m model, tool string, in args) V {
	t.Helper()
	return result[V](t, m, false, tool, in)
}

func (m model) refused(t *testing.T, code errs.Code, tool string, in args) wire.Problem {
	t.Helper()
	problem := result[wire.Problem](t, m, true, tool, in)
	expect.Equal(t, "the code of "+tool+" ("+problem.Detail+")", problem.Code, code)
	return problem
}

func (m model) deploy(t *testing.T, tool string, in args) deployment {
	t.Helper()
	ended := use[deployment](t, m, tool, in)
	expect.Equal(t, "the status of "+tool, ended.Status, "succeeded")
	return ended
}

func fetch(t *testing.T, server *world.Server, d deployment) string {
	t.Helper()
	if len(d.URLs) == 0 {
		t.Fatalf("%+v has no URL", d)
	}
	address, err := url.Parse(d.URLs[0])
	if err != nil {
		t.Fatal(err)
	}
	return server.Fetch(address.Host, "/").Body
}
