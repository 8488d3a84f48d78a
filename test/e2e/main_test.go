// Package e2e drives a real server on a real engine, as its users do.
package e2e

import (
	"net/http"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestMain(m *testing.M) { world.Main(m) }

type files = expect.Files

var (
	upload, failure, problemOf = expect.Upload, expect.Failure, expect.Problem
	stackOf, containerOf       = expect.Stack, expect.Container
	inside, logsOf             = expect.Inside, expect.Logs
	requireWords               = expect.Words
)

func requireEqual[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	expect.Equal(t, what, got, want)
}

func compose(text string) files { return files{"compose.yaml": text} }

func change(t *testing.T, server *world.Server, stack, verb string) {
	t.Helper()
	world.Decode[wire.Deployment](t, server.Call(http.MethodPost, server.Scope()+"/stacks/"+stack+"/"+verb+"?wait=true", nil), http.StatusOK)
}
