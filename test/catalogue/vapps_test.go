package catalogue

import (
	"maps"
	"testing"

	"shc/modules/platform/errs"
	"shc/test/expect"
	"shc/test/world"
)

func TestAVAppIsAddedUpgradedAndRemoved(t *testing.T) {
	server := world.Serve(t)
	repo := expect.Files{}
	for _, version := range []string{"1.0.0", "1.1.0", "2.0.0"} {
		repo["shop/"+version+"/app.yaml"] = "web: {service: web, port: 8080}"
		repo["shop/"+version+"/compose.yaml"] = "services: {web: {image: IMAGE, command: [testapp], environment: {SHOP: " + version + "}, volumes: ['./site:/site:ro']}}"
		repo["shop/"+version+"/site/index"] = "plain"
	}
	for version, command := range map[string]string{"1.0.0": "[testapp]", "1.1.0": "[testapp]", "1.2.0": "[sh, -c, 'exit 7']"} {
		maps.Copy(repo, expect.Files{
			"search/" + version + "/app.yaml":        "extends: {app: shop, version: ^1}\nvars: {key: {generate: 16}, word: {default: find}}",
			"search/" + version + "/compose.yaml":    "services: {web: {environment: {KEY: $key}}, index: {image: IMAGE, command: " + command + ", expose: [8080]}}",
			"search/" + version + "/site/index.tmpl": "{{.word}} " + version,
			"search/" + version + "/count.job.yaml":  "exec: index\nrun: echo $word\nschedule: '@yearly'",
		})
	}
	do(t, server, "repo add ours", world.Folder(t, "repo", repo.Filled()))
	page := func(path string) string { return server.Fetch("shop.example.com", path).Body }
	expect.Refusal(t, server, "install shop/search", 2, "no stack \"shop\"", "--stack")
	expect.Refusal(t, server, "install search", 2, string(errs.AppNotFound))
	do(t, server, "install shop --version 1.0.0 --stack s --host shop.example.com")
	do(t, server, "install hello")
	expect.Refusal(t, server, "install shop/search --stack hello", 2, "extends shop, and stack hello runs hello")

	before := server.Inventory(t)
	expect.Refusal(t, server, "install shop/search --stack s", 5, "exit code 7")
	expect.Equal(t, "the page after a VApp failed", page("/file/site/index"), "plain")
	expect.Equal(t, "the containers", len(server.Inventory(t).With("container ")), len(before.With("container ")))

	do(t, server, "install shop/search --stack s --version 1.0.0 --var word=seek")
	key := page("/env/KEY")
	expect.Equal(t, "the VApp's file and the length of its secret", [2]any{page("/file/site/index"), len(key)}, [2]any{"seek 1.0.0", 16})
	expect.Words(t, do(t, server, "run s count"), "seek")
	expect.Words(t, do(t, server, "stack list"), "2.0.0, search 1.2.0")
	expect.Refusal(t, server, "install shop/search --stack s", 4, "shc upgrade s shop/search")
	expect.Refusal(t, server, "upgrade s --version latest", 2, "suits shop ^1, and not 2.0.0")

	do(t, server, "upgrade s shop/search --version 1.1.0")
	do(t, server, "upgrade s --version 1.1.0")
	expect.Equal(t, "both after their upgrades", page("/env/SHOP")+" "+page("/file/site/index")+" "+page("/env/KEY"), "1.1.0 seek 1.1.0 "+key)

	do(t, server, "uninstall shop/search --stack s")
	expect.Equal(t, "the page and the jobs without it", page("/file/site/index")+do(t, server, "job list s --format json"), "plain[]")
	expect.Equal(t, "the services", len(expect.Stack(t, server, "s").Services), 1)
	do(t, server, "rollback s")
	expect.Equal(t, "the page after a rollback", page("/file/site/index")+" "+page("/env/KEY"), "seek 1.1.0 "+key)
	expect.Words(t, do(t, server, "job list s"), "@yearly")
}
