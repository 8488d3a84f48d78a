package e2e

import (
	"net/http"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestAPlanSaysWhatItTakesOfTheQuota(t *testing.T) {
	world.OneIn(t, 2)
	server := serveTenants(t)
	server.Must(t, "quota", "set", "default", "--memory", "4GiB")
	stack := server.Scope() + "/stacks/s"
	sized := func(limit, volumes, disk string) wire.StackRequest {
		req := upload(t, server, "s", files{"app.yaml": "name: s", "compose.yaml": "services:\n  web: {image: IMAGE, command: [testapp], expose: [8080], mem_limit: " + limit + ", volumes: " + volumes + "}\n"})
		req.Disk = disk
		return req
	}
	expect.Takes(t, server, http.MethodPost, server.Scope()+"/stacks?", sized("64m", "[]", "10MiB"), "0.01 64 10 1")
	requireWords(t, server.Must(t, "uninstall", "s", "--dry-run"), "cpu -0.01", "memory -64MiB", "stacks -1")
	expect.Takes(t, server, http.MethodDelete, stack+"?", nil, "-0.01 -64 -10 -1")
	expect.Takes(t, server, http.MethodPost, server.Scope()+"/stacks?", sized("64m", "['data:/data']", "10MiB"), "0.01 64 10 1")
	smaller := sized("20m", "['data:/data']", "4MiB")
	smaller.Scale = map[string]int{"web": 2}
	expect.Takes(t, server, http.MethodPatch, stack+"?", smaller, "0.01 -24 -6 0")
	expect.Takes(t, server, http.MethodPatch, stack+"?", wire.UpgradeRequest{}, "0 0 0 0")
	expect.Takes(t, server, http.MethodPost, stack+"/rollback?", wire.RollbackRequest{}, "-0.01 24 6 0")
	expect.Takes(t, server, http.MethodDelete, stack+"?", nil, "-0.01 -64 0 -1")
	expect.Takes(t, server, http.MethodPost, server.Scope()+"/stacks?", sized("64m", "['data:/data']", ""), "0.01 64 0 1")
	expect.Takes(t, server, http.MethodDelete, stack+"?volumes=true&", nil, "-0.01 -64 -10 -1")
}
