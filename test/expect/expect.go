// Package expect has what the end-to-end tests ask of a server, over and over.
package expect

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

// Files is an app's folder. IMAGE in a file stands for the tests' image.
type Files map[string]string

func (f Files) Filled() map[string]string {
	filled := map[string]string{}
	for name, text := range f {
		filled[name] = strings.ReplaceAll(text, "IMAGE", world.Image)
	}
	return filled
}

// Upload returns a request for the app, with its plugs connected to those providers.
func Upload(t *testing.T, server *world.Server, stack string, app Files, integrate ...string) wire.StackRequest {
	t.Helper()
	req := server.Upload(t, stack, app.Filled())
	req.Integrate = integrate
	return req
}

// Failure runs an install that must fail with the code, and say each of the words.
func Failure(t *testing.T, server *world.Server, req wire.StackRequest, code errs.Code, words ...string) wire.Problem {
	t.Helper()
	problem := Problem(t, server.Call(http.MethodPost, server.Scope()+"/stacks?wait=true", req), code)
	Words(t, problem.Err().Error()+"\n"+problem.Output+"\n"+problem.Hint, words...)
	return problem
}

func Problem(t *testing.T, reply world.Reply, code errs.Code) wire.Problem {
	t.Helper()
	problem := world.Decode[wire.Problem](t, reply, code.Status())
	if problem.Code != code {
		t.Fatalf("got %s, want %s", reply.Body, code)
	}
	return problem
}

func Words(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

func Equal[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}

func Stack(t *testing.T, server *world.Server, name string) wire.Stack {
	t.Helper()
	return world.Decode[wire.Stack](t, server.Call(http.MethodGet, server.Scope()+"/stacks/"+name, nil), http.StatusOK)
}

// Container returns the id of a service's first replica.
func Container(t *testing.T, server *world.Server, stack, service string) string {
	t.Helper()
	for _, s := range Stack(t, server, stack).Services {
		if s.Name == service {
			return s.Containers[0].ID
		}
	}
	t.Fatalf("stack %s has no service %s", stack, service)
	return ""
}

// Inside runs a script in a service's container, by the engine's own client.
func Inside(t *testing.T, server *world.Server, stack, service, script string) string {
	t.Helper()
	return world.Docker(t, "exec", Container(t, server, stack, service), "sh", "-ec", script)
}

func Logs(t *testing.T, server *world.Server, deployment string) string {
	t.Helper()
	var text strings.Builder
	for _, log := range world.Decode[[]wire.StepLog](t, server.Call(http.MethodGet, "/api/v1/deployments/"+deployment+"/logs", nil), http.StatusOK) {
		text.WriteString(log.Text)
	}
	return text.String()
}

// Refusal runs a command that must end with the exit code, and say each of the words.
func Refusal(t *testing.T, server *world.Server, command string, code int, words ...string) {
	t.Helper()
	result := server.Run(strings.Fields(command)...)
	if result.Code != code {
		t.Fatalf("shc %s: want exit code %d, got %s", command, code, result)
	}
	Words(t, result.Stderr, words...)
}

// EachRelease runs check on a server that has started from each sample in the package's testdata.
func EachRelease(t *testing.T, check func(t *testing.T, release string, server *world.Server)) {
	t.Helper()
	dumps, _ := filepath.Glob("testdata/*/shc.sql")
	if len(dumps) == 0 {
		t.Fatal("there is no release to open")
	}
	for _, dump := range dumps {
		dir := filepath.Dir(dump)
		t.Run(filepath.Base(dir), func(t *testing.T) { check(t, filepath.Base(dir), new(world.Server).Restore(t, dir).Start(t)) })
	}
}
