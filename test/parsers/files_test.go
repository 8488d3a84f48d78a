package parsers

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"shc/modules/bundle"
	"shc/modules/cli/vars"
	"shc/modules/manifest"
	"shc/modules/manifest/recipe"
	"shc/modules/platform/input"
	"shc/modules/platform/yamlout"
	"shc/modules/project"
)

// FuzzProject reads a folder as `shc deploy` does. other is each of the files that have no argument.
func FuzzProject(f *testing.F) {
	f.Add("name: a\nvars: {a: '${env:A}', b: '${file:sub/other}'}\nhosts: [a.test/api=web:80, {name: b.test, tls: false}]\nscale: {web: 2}\ndisk: 1GiB\ntimeout: 1m",
		"services: {web: {image: a, expose: [80], environment: {A: '${file:${env:B}}', B: '$${env:A}'}}}", "**/*.log\n!sub/other", "${file:../.env}")
	f.Add("app: wiki\nversion: ^1\nintegrate: [pg/db:db]\nsegments: [n/s=web]\nports: [80/tcp]", "", "", "name: n\nsegments: {s: [a], t: {swarm: true, stacks: a}}")
	f.Add("compose: [compose.yaml]", "services: {web: {build: .}}", "[a-", "A=${B:-c}\nexport D='e'")
	f.Fuzz(func(t *testing.T, deploy, compose, ignore, other string) {
		root := fstest.MapFS{}
		for name, text := range map[string]string{"a/shc.yaml": deploy, "a/compose.yaml": compose, "a/.shcignore": ignore, "a/sub/other": other} {
			if text != "" {
				root[name] = &fstest.MapFile{Data: []byte(text)}
			}
		}
		for name, sign := range map[string]string{"a/.env": "=", "network.yaml": "segments"} {
			if strings.Contains(other, sign) {
				root[name] = &fstest.MapFile{Data: []byte(other)}
			}
		}
		tree, err := project.ReadTree(confined{root, t}, project.Options{Env: func(name string) (string, error) {
			if value, set := map[string]string{"A": "a-secret", "B": "sub/other"}[name]; set {
				return value, nil
			}
			return "", manifest.ErrUnset
		}})
		if requireCoded(t, err); err != nil || len(tree.Problems()) > 0 {
			return
		}
		for _, stack := range tree.Stacks {
			if len(stack.Request.Allow) > 0 || stack.Request.App == "" && stack.Files == nil {
				t.Fatalf("the folder asks for %+v", stack.Request)
			}
		}
	})
}

// confined fails the test at any path that leads out of the folder.
type confined struct {
	folder fs.FS
	t      *testing.T
}

func (c confined) Open(name string) (fs.File, error) {
	if !filepath.IsLocal(name) {
		c.t.Errorf("%q was opened", name)
	}
	return c.folder.Open(name)
}

// FuzzVarFiles reads the text as a file of each kind, and then as a value that each kind must carry unchanged.
func FuzzVarFiles(f *testing.F) {
	for _, seed := range []string{"export A='b' # c\r\nD=\"e\\n$f\"\nG=${A}", "x-a: &a {b: 1.10}\n<<: *a\nc: |\n  d", `{"a": 1, "b": "\ud83d\ude00",}`, "\xff\xfeA\x00=\x00b\x00"} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		read := func(name string, content []byte) (map[string]string, error) {
			if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
				t.Fatal(err)
			}
			return vars.Read([]string{filepath.Join(dir, name)}, nil)
		}
		want := map[string]string{"a": text}
		asJSON, _ := json.Marshal(want)
		asYAML, _ := yamlout.Marshal(want)
		asEnv := `a="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", `\r`).Replace(text) + `"`
		for name, holding := range map[string][]byte{"vars.json": asJSON, "vars.yaml": asYAML, "vars.env": []byte(asEnv)} {
			_, err := read(name, []byte(text))
			if requireCoded(t, err); !utf8.ValidString(text) || strings.Contains(text, "\x00") || len(holding) > input.MaxBytes {
				continue
			}
			if got, err := read(name, holding); !maps.Equal(got, want) {
				t.Fatalf("%s with %q gave %q (%v)", name, holding, got, err)
			}
		}
		if values, faults := input.Env(".env", []byte(text), nil); (values == nil) == (faults == nil) {
			t.Fatalf("as Compose reads it, it gives %q and %v", values, faults)
		}
	})
}

// FuzzRecipe takes a Dockerfile, or with none a project's own files, to what the engine is given.
func FuzzRecipe(f *testing.F) {
	f.Add("ARG V=1\nFROM base:${V:-2} AS a\nARG P=81\nEXPOSE $P 53/udp\nFROM a\nCOPY --chown=1:1 --from=0 /a \\\n /b\nCOPY --from=extra /c /d\nADD https://a.test/b /", "", "*.md")
	f.Add("# escape=`\nFROM a\nENV A=\"b c\"\nRUN --mount=type=cache,target=/a <<E\nb\nE\nCOPY --chmod=755 --link a /\nONBUILD RUN a", "", "")
	f.Add("", "package.json", `{"scripts": {"start": "a", "build": "b"}, "engines": {"node": ">=26"}}`)
	f.Add("", "go.mod", "module a\ngo 1.27")
	f.Add("", "requirements.txt", "web: gunicorn a")
	f.Fuzz(func(t *testing.T, dockerfile, name, other string) {
		var all []bundle.File
		for path, text := range map[string]string{"Dockerfile": dockerfile, ".dockerignore": other, "Procfile": other, name: other} {
			if path != "" && text != "" {
				all = append(all, bundle.File{Path: path, Content: []byte(text)})
			}
		}
		files, err := bundle.Assemble(all)
		if err != nil {
			return
		}
		made, faults := recipe.Read(recipe.Request{Files: files, Context: ".", Dockerfile: "Dockerfile", Private: func(string) bool { return false }})
		if len(faults) > 0 {
			return
		}
		ids := map[string]string{}
		for _, base := range made.Bases {
			ids[base] = "sha256:22"
		}
		written, _ := made.Dockerfile(ids, map[string]string{"owner": "us"})
		if !strings.Contains(written, "owner") {
			t.Fatalf("the image would have no labels:\n%s", written)
		}
	})
}
