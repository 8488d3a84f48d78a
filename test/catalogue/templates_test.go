package catalogue

import (
	"path/filepath"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/test/expect"
	"shc/test/world"
)

// In each template, web passes /upstream/ on to api, which has a host name of its own too. Both get one secret.
var templates = map[string]expect.Files{
	"coolify": {"templates/compose/coolify_shop.yaml": `# slogan: A shop
# tags: retail
# port: 3000
services:
  web:
    image: IMAGE
    command: testapp -port 3000 -upstream api:8080
    depends_on: [api]
    environment: [SERVICE_URL_WEB, KEY=$SERVICE_PASSWORD_SHOP, API=$SERVICE_URL_API, "SAYS=${SAYS:-one}"]
    volumes:
      - data:/data
      - {type: bind, source: ./note, target: /note, content: "costs $5"}
  api:
    image: IMAGE
    command: [testapp]
    environment: [SERVICE_URL_API_8080, KEY=$SERVICE_PASSWORD_SHOP]
`},
	"dokploy": {
		"blueprints/dokploy-shop/meta.json": `{"version": "1.0.0", "description": "A shop", "tags": ["retail"]}`,
		"blueprints/dokploy-shop/template.toml": `[variables]
api_domain = "${domain}"
price = "5"
[config.env]
KEY = "${password:32}"
API = "https://${api_domain}"
SAYS = "one"
[[config.domains]]
serviceName = "web"
port = 3000
host = "${domain}"
[[config.domains]]
serviceName = "api"
port = 8080
host = "${api_domain}"
[[config.mounts]]
filePath = "note"
content = "costs $${price}"
`,
		"blueprints/dokploy-shop/docker-compose.yml": `services:
  web: {image: IMAGE, command: "testapp -port 3000 -upstream api:8080", depends_on: [api], env_file: .env, volumes: ["../files/note:/note", "../files/data:/data"]}
  api: {image: IMAGE, command: [testapp], environment: {KEY: "${KEY}"}}
`},
	"caprover": {"public/v4/apps/caprover-shop.yml": `captainVersion: 4
services:
  $$cap_appname:
    command: testapp -port 3000 -upstream srv-captain--$$cap_appname-api:8080
    depends_on: [$$cap_appname-api]
    volumes: ["$$cap_appname-data:/data"]
    environment: {KEY: $$cap_key, API: "https://$$cap_appname-api.$$cap_root_domain", SAYS: $$cap_SAYS}
    caproverExtra:
      containerHttpPort: '3000'
      dockerfileLines: [FROM IMAGE, "RUN echo 'costs $5' > /note"]
  $$cap_appname-api:
    image: IMAGE
    command: [testapp]
    environment: {KEY: $$cap_key}
    caproverExtra: {containerHttpPort: 8080}
  # Public by default, though it never listens on port 80.
  $$cap_appname-db: {image: IMAGE, command: [testapp, -port, "5432"]}
caproverOneClickApp:
  description: A retail shop
  variables:
    - {id: $$cap_key, defaultValue: $$cap_gen_random_hex(32), validRegex: '/.{8,}/'}
    - {id: $$cap_SAYS, defaultValue: one}
`},
}

func TestATemplateOfEachFormatServesThroughTheGateway(t *testing.T) {
	server := (&world.Server{Flags: []string{world.SharedImages}}).Start(t)
	member := server.Tenant(t, "acme")
	for format, repo := range templates {
		t.Run(format, func(t *testing.T) {
			name := format + "-shop"
			do(t, member, "repo add "+format, archive(t, "tar czf", repo.Filled()))
			expect.Words(t, do(t, member, "app search retail --transform .[].name"), name)
			do(t, member, "install "+name)
			stack := expect.Stack(t, member, name)
			page := func(url, path string) string { return server.Fetch(strings.TrimPrefix(url, "http://"), path).Body }
			key := page(stack.URLs[0], "/env/KEY")
			expect.Equal(t, "the secret's length", len(key), 32)
			expect.Equal(t, "the sibling's secret", page(stack.URLs[0], "/upstream/env/KEY"), key)
			expect.Equal(t, "the secret at the URL that web was told", page(page(stack.URLs[0], "/env/API"), "/env/KEY"), key)
			expect.Equal(t, "the secret is shown", strings.Contains(do(t, member, "stack show --format json "+name), key), false)
			web := map[string]string{"coolify": "web", "dokploy": "web", "caprover": "app"}[format]
			expect.Equal(t, "the file", expect.Inside(t, member, name, web, "echo kept > /data/mark; cat /note"), "costs $5")

			do(t, member, "upgrade "+name+" --version latest --var SAYS=two")
			expect.Equal(t, "the pages after an upgrade", page(stack.URLs[0], "/env/SAYS")+page(stack.URLs[0], "/env/KEY"), "two"+key)
			expect.Equal(t, "the data after it", expect.Inside(t, member, name, web, "cat /data/mark"), "kept")

			kept := filepath.Join(t.TempDir(), "kept")
			do(t, member, "app export "+name, kept)
			do(t, member, "repo remove "+format)
			expect.Equal(t, "what the exported app would change", do(t, member, "upgrade --dry-run "+name, kept, "--transform", `[.changes[] | select(.op != "keep")] | length`), "0")
		})
	}
}

func TestAnAppShowsWhatItNeedsAndOnlyItsOwnerExportsIt(t *testing.T) {
	server := world.Serve(t)
	member := server.Tenant(t, "acme")
	do(t, server.In("system", "system"), "repo add public", world.Folder(t, "repo", map[string]string{
		"templates/compose/watcher.yaml": "# documentation: https://example.com/watcher\nservices:\n  web:\n    image: a\n" +
			"    environment: ['TOKEN=${API_TOKEN:?}']\n    volumes: ['/var/run/docker.sock:/var/run/docker.sock']",
		"templates/compose/odd.yaml": "services: {web: {image: a, cgroup_parent: x}}",
	}))
	expect.Equal(t, "what it needs", do(t, member, "app show watcher --transform", "[.grants, [.vars[] | select(.required).name]] | tojson"), `[["docker-socket"],["API_TOKEN"]]`)
	expect.Words(t, do(t, member, "app show watcher"), "docker-socket", "(required)", "https://example.com/watcher")
	expect.Words(t, do(t, member, "app show odd"), "Problems:", "cgroup_parent")
	expect.Refusal(t, member, "install watcher --var API_TOKEN=a", 3, string(errs.GrantNeeded))

	dir := t.TempDir()
	expect.Refusal(t, member, "app export watcher "+dir, 3, "only an operator")
	do(t, server, "app export watcher", dir)
	expect.Refusal(t, member, "app export hello "+dir, 4, "is not empty")
	do(t, member, "app export hello", filepath.Join(dir, "hello"))
	expect.Words(t, do(t, member, "app lint", dir), "watcher: ok; needs the grants docker-socket")
}
