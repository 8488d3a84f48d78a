// Package e2e drives a real server on a real engine, as its users do.
package e2e

import (
	"net/http"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

func TestMain(m *testing.M) { world.Main(m) }

// files is an app's folder. IMAGE in a file stands for the tests' image.
type files map[string]string

func compose(text string) files { return files{"compose.yaml": text} }

func (f files) filled() map[string]string {
	filled := map[string]string{}
	for name, text := range f {
		filled[name] = strings.ReplaceAll(text, "IMAGE", world.Image)
	}
	return filled
}

func upload(t *testing.T, server *world.Server, stack string, app files) wire.StackRequest {
	t.Helper()
	return server.Upload(t, stack, app.filled())
}

// failure runs an install that must fail with the code, and say each of the words.
func failure(t *testing.T, server *world.Server, req wire.StackRequest, code errs.Code, words ...string) wire.Problem {
	t.Helper()
	problem := problemOf(t, server.Call(http.MethodPost, server.Scope()+"/stacks?wait=true", req), code)
	requireWords(t, problem.Err().Error()+"\n"+problem.Output+"\n"+problem.Hint, words...)
	return problem
}

func problemOf(t *testing.T, reply world.Reply, code errs.Code) wire.Problem {
	t.Helper()
	problem := world.Decode[wire.Problem](t, reply, code.Status())
	if problem.Code != code {
		t.Fatalf("got %s, want %s", reply.Body, code)
	}
	return problem
}

func requireWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

func requireEqual[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}

func stackOf(t *testing.T, server *world.Server, name string) wire.Stack {
	t.Helper()
	return world.Decode[wire.Stack](t, server.Call(http.MethodGet, server.Scope()+"/stacks/"+name, nil), http.StatusOK)
}

// containerOf returns the id of a service's first replica.
func containerOf(t *testing.T, server *world.Server, stack, service string) string {
	t.Helper()
	for _, s := range stackOf(t, server, stack).Services {
		if s.Name == service {
			return s.Containers[0].ID
		}
	}
	t.Fatalf("stack %s has no service %s", stack, service)
	return ""
}

// inside runs a script in a service's container, by the engine's own client.
func inside(t *testing.T, server *world.Server, stack, service, script string) string {
	t.Helper()
	return world.Docker(t, "exec", containerOf(t, server, stack, service), "sh", "-ec", script)
}

func logsOf(t *testing.T, server *world.Server, deployment string) string {
	t.Helper()
	var text strings.Builder
	for _, log := range world.Decode[[]wire.StepLog](t, server.Call(http.MethodGet, "/api/v1/deployments/"+deployment+"/logs", nil), http.StatusOK) {
		text.WriteString(log.Text)
	}
	return text.String()
}

func change(t *testing.T, server *world.Server, stack, verb string) {
	t.Helper()
	world.Decode[wire.Deployment](t, server.Call(http.MethodPost, server.Scope()+"/stacks/"+stack+"/"+verb+"?wait=true", nil), http.StatusOK)
}
