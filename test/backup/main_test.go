// Package backup tests backups and restores of stacks and of the server, on a real engine.
package backup

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestMain(m *testing.M) { world.Main(m) }

// do runs a command line whose arguments hold no spaces.
func do(t *testing.T, server *world.Server, command string, more ...string) string {
	t.Helper()
	return strings.TrimSpace(server.Must(t, append(strings.Fields(command), more...)...))
}

// diary has a kept volume, a rendered folder, a file bound by itself, and a generated secret.
var diary = expect.Files{
	"app.yaml": `name: diary
version: 1.0.0
vars: {password: {generate: 24}, title: {default: first}}
web: {service: web, port: 8080}
hooks:
  pre_install: {service: web, run: echo installed >> /data/hooks}
  pre_restore: {service: web, run: 'echo pre >> /data/hooks; test "$title" != broken || { rm /data/entry; exit 3; }'}
  post_restore: {exec: web, run: echo post >> /data/hooks}
`,
	"compose.yaml": `services:
  web:
    image: IMAGE
    command: [testapp]
    restart: always
    environment: [password, title]
    healthcheck: {test: [CMD, "true"], interval: 1h}
    volumes: [data:/data, ./site:/site, ./motd:/etc/motd]
volumes: {data: {}}
`,
	"site/index.html.tmpl": "{{.shc_stack}}",
	"site/notes.tmpl":      "{{.shc_stack}}",
	"motd":                 "shipped",
}

func page(server *world.Server, stack, path string) string {
	return server.Fetch(stack+".localhost", path).Body
}

func backups(t *testing.T, server *world.Server, stack string) []wire.Backup {
	t.Helper()
	return world.Decode[[]wire.Backup](t, server.Call(http.MethodGet, server.Scope()+"/backups?stack="+stack, nil), http.StatusOK)
}

func deployments(t *testing.T, server *world.Server) int {
	t.Helper()
	return len(server.Query(t, "SELECT id FROM deployments"))
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func write(t *testing.T, path string, content []byte) string {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func scratch(t *testing.T, name string) string {
	t.Helper()
	return filepath.Join(world.Folder(t, "files", nil), name)
}
