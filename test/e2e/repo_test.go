package e2e

import (
	"net/http"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

func TestAPathRepoShadowsTheBuiltInOne(t *testing.T) {
	server := world.Serve(t)
	builtIn := len(world.Decode[[]wire.App](t, server.Call(http.MethodGet, server.Scope()+"/apps", nil), http.StatusOK))
	source := world.Folder(t, "repo", files{
		"hello/1.9.0/compose.yaml": webService, "hello/1.10.0/compose.yaml": webService, "README.md": "",
		"broken/app.yaml": "name: broken\nnonsense: 1\n",
	}.Filled())
	world.Decode[wire.Repo](t, server.Call(http.MethodPost, server.Scope()+"/repos", wire.RepoRequest{Name: "ours", Source: source}), http.StatusCreated)
	for query, want := range map[string]string{"": "ours 1.10.0", "?version=~1.9": "ours 1.9.0", "?repo=builtin": "builtin 1.0.0", "?version=1.0.0": "builtin 1.0.0"} {
		app := world.Decode[wire.App](t, server.Call(http.MethodGet, server.Scope()+"/apps/hello"+query, nil), http.StatusOK)
		requireEqual(t, "hello"+query, app.Repo+" "+app.Version, want)
	}
	requireEqual(t, "the apps listed", len(world.Decode[[]wire.App](t, server.Call(http.MethodGet, server.Scope()+"/apps", nil), http.StatusOK)), 3+builtIn)
	failure(t, server, wire.StackRequest{App: "broken"}, errs.InvalidApp, "app.yaml:2")
	failure(t, server, wire.StackRequest{App: "hello", Version: "3"}, errs.AppNotFound, "1.10.0")
	failure(t, server, wire.StackRequest{App: "../repo/hello"}, errs.AppNotFound)

	server.Install(t, wire.StackRequest{App: "hello"})
	requireEqual(t, "removing the repo", server.Call(http.MethodDelete, server.Scope()+"/repos/ours", nil).Status, http.StatusNoContent)
	change(t, server, "hello", "restart")
	requireEqual(t, "the version", stackOf(t, server, "hello").Version, "1.10.0")
}
