package catalogue

import (
	"archive/zip"
	"bytes"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"shc/modules/manifest/recipe"
	"shc/test/expect"
	"shc/test/world"
)

// installedAt returns the real path of one of this machine's programs.
func installedAt(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// deployProject deploys a folder with no YAML and no Dockerfile, and returns its front page.
func deployProject(t *testing.T, files expect.Files) (server *world.Server, page string) {
	t.Helper()
	server = world.Serve(t)
	command := server.Command("deploy")
	command.Dir = world.Folder(t, "site", files)
	if result := world.Run(command); result.Code != 0 {
		t.Fatal(result)
	}
	return server, server.Fetch("site.localhost", "/").Body
}

// withProgram makes a stand-in that has a program under the name that the official image gives it.
func withProgram(t *testing.T, ref string, image standIn, script string) {
	t.Helper()
	image.build(t, ref)
	id := world.Docker(t, "create", "--network", "none", ref, "sh", "-ec", "mkdir -p /usr/bin; ln -s /bin/env /usr/bin/env; "+script)
	world.Docker(t, "start", "--attach", id)
	world.Commit(t, id, ref)
}

func TestAStaticSiteNeedsNoDockerfile(t *testing.T) {
	const config = `user root; error_log stderr; pid /tmp/pid; events {} http { access_log off; server { listen 80; root /usr/share/nginx/html; } }`
	withProgram(t, recipe.StaticImage, standIn{programs: "/usr/sbin/nginx", instructions: []string{"EXPOSE 80"}}, "mkdir -p /var/lib/nginx; echo '"+config+"' > /nginx.conf")
	id := world.Docker(t, "create", recipe.StaticImage)
	world.Commit(t, id, recipe.StaticImage, `CMD ["nginx", "-c", "/nginx.conf", "-g", "daemon off;"]`)
	made["static-site"] = false // the built-in app's stand-in has the same name
	server, page := deployProject(t, expect.Files{
		"index.html": "a site", ".env": "KEY=private", ".well-known/who": "us", "shc.yaml": "vars: {KEY: '${file:key.txt}'}", "key.txt": "private",
	})
	expect.Equal(t, "the page", page, "a site")
	for path, status := range map[string]int{"/.well-known/who": http.StatusOK, "/.env": http.StatusNotFound, "/shc.yaml": http.StatusNotFound, "/key.txt": http.StatusNotFound} {
		expect.Equal(t, path, server.Fetch("site.localhost", path).Status, status)
	}
}

func TestAGoProjectNeedsNoDockerfile(t *testing.T) {
	world.OneIn(t, 6)
	root := strings.TrimSpace(world.Run(exec.Command("go", "env", "GOROOT")).Stdout)
	withProgram(t, recipe.GoImage, standIn{programs: root + "/bin/go", folders: root + "/src " + root + "/pkg " + root + "/VERSION " + root + "/go.env"}, "ln -s "+root+"/bin/go /usr/local/bin/go")
	world.Docker(t, "tag", world.Image, recipe.SmallImage)
	_, page := deployProject(t, expect.Files{"go.mod": "module site\n\ngo 1.27\n", "page.txt": "from Go", "cmd/site/main.go": `package main

import ("net"; "os")

func main() {
	page, _ := os.ReadFile("page.txt")
	listener, _ := net.Listen("tcp", ":"+os.Getenv("PORT"))
	for {
		conn, _ := listener.Accept()
		conn.Read(make([]byte, 4096))
		conn.Write(append([]byte("HTTP/1.0 200 OK\r\n\r\n"), page...))
		conn.Close()
	}
}`})
	expect.Equal(t, "the page", page, "from Go")
}

func TestANodeProjectNeedsNoDockerfile(t *testing.T) {
	world.OneIn(t, 6)
	node, npm := installedAt(t, "node"), installedAt(t, "npm")
	image := standIn{programs: node, folders: filepath.Dir(filepath.Dir(npm)), instructions: []string{"ENV npm_config_audit=false npm_config_update_notifier=false"}}
	withProgram(t, recipe.NodeImage, image, "ln -sf "+npm+" /usr/bin/npm; [ -e /usr/bin/node ] || ln -s "+node+" /usr/bin/node")
	_, page := deployProject(t, expect.Files{
		"package.json":           `{"dependencies": {"words": "file:words"}, "scripts": {"build": "echo built > note", "start": "node app.js"}}`,
		"words/package.json":     `{"name": "words", "version": "1.0.0"}`,
		"words/index.js":         `module.exports = "from Node"`,
		"node_modules/words/old": "", "pnpm-workspace.yaml": "packages: []", "shc.yaml": "vars: {PORT: 3000}",
		"app.js": `require("http").createServer((_, reply) => reply.end(require("words") + " " + require("fs").readFileSync("note"))).listen(process.env.PORT)`,
	})
	expect.Equal(t, "the page", page, "from Node built\n")
}

func TestAPythonProjectNeedsNoDockerfile(t *testing.T) {
	world.OneIn(t, 6)
	image := standIn{programs: "/usr/bin/python3", folders: "/usr/lib/python3.* /usr/lib/python3/dist-packages/pip", instructions: []string{"ENV PIP_BREAK_SYSTEM_PACKAGES=1 PIP_NO_INDEX=1"}}
	withProgram(t, recipe.PythonImage, image, "ln -s /usr/bin/python3 /usr/bin/python")
	var wheel bytes.Buffer
	zipper := zip.NewWriter(&wheel)
	if zipper.AddFS(fstest.MapFS{
		"words.py":                     {Data: []byte("page = b'from Python'")},
		"words-1.0.dist-info/METADATA": {Data: []byte("Metadata-Version: 2.1\nName: words\nVersion: 1.0\n")},
		"words-1.0.dist-info/WHEEL":    {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")},
		"words-1.0.dist-info/RECORD":   {},
	}) != nil || zipper.Close() != nil {
		t.Fatal("cannot make a wheel")
	}
	_, page := deployProject(t, expect.Files{
		"requirements.txt": "./words-1.0-py3-none-any.whl\n", "words-1.0-py3-none-any.whl": wheel.String(), "Procfile": "web: python serve.py $PORT\r\n",
		"serve.py": `import sys, words
from wsgiref.simple_server import make_server
make_server("", int(sys.argv[1]), lambda _, start: (start("200 OK", []), [words.page])[1:][0]).serve_forever()
`,
	})
	expect.Equal(t, "the page", page, "from Python")
}
