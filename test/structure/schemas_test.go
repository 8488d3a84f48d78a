package structure

import (
	"bytes"
	"io/fs"
	"path"
	"testing"
	"testing/fstest"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"shc/apps"
	"shc/modules/bundle"
	"shc/modules/manifest"
)

func TestEachSchemaIsCurrent(t *testing.T) {
	for name, schema := range manifest.Schemas() {
		requireGenerated(t, "app-development/schemas/"+name+".json", string(schema))
	}
}

func validate(t *testing.T, kind string, text []byte) error {
	t.Helper()
	var value any
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(manifest.Schemas()[kind]))
	compiler := jsonschema.NewCompiler()
	if err != nil || compiler.AddResource(kind, document) != nil || yaml.Unmarshal(text, &value) != nil {
		t.Fatalf("cannot read the schema %s, or: %s", kind, text)
	}
	return compiler.MustCompile(kind).Validate(value)
}

func TestTheBuiltInAppsSuitTheSchema(t *testing.T) {
	found, err := manifest.Scan(t.Context(), apps.FS(), "", "")
	if err != nil || len(found) != 10 {
		t.Fatalf("found %v (%v)", found, err)
	}
	for _, app := range found {
		text, _ := fs.ReadFile(apps.FS(), path.Join(app.Folder, "app.yaml"))
		if err := validate(t, "app", text); err != nil || len(text) == 0 {
			t.Errorf("%s: %v", app.Name, err)
		}
	}
}

func TestSchemasAndTheReaderAgree(t *testing.T) {
	const command = "exec: web, run: x"
	for _, c := range []struct {
		kind, text string
		valid      bool
	}{
		{"app", "workflows: {w: {nodes: [{name: a, nodes: [{name: b, deps: [], " + command + "}]}]}}\nx-free: 1", true},
		{"app", "vars: {a: , b: {generate: {kind: hex}}}\nweb: [{service: w, port: 80}]", true},
		{"app", "workflows: {w: {try: {" + command + ", deps: [a]}}}", false},
		{"app", "workflows: {w: {" + command + ", schedule: '@daily'}}", false},
		{"app", "hooks: {on_install: {" + command + "}}", false},
		{"app", "vars: {a: {type: float}}", false},
		{"app", "sockets: {s: {interface: i, service: web, attach: {" + command + "}}}", false},
		{"job", "{" + command + ", schedule: '@daily', timezone: UTC}", true},
		{"job", "{" + command + ", cron: '@daily'}", false},
		{"exporter", "{service: web, port: 9100, labels: {a: b}}", true},
		{"exporter", "{service: web, port: 9100, labels: [a]}", false},
	} {
		name := map[string]string{"app": "app.yaml", "job": "j.job.yaml", "exporter": "e.exporter.yaml"}[c.kind]
		files, _ := bundle.FromFS(fstest.MapFS{name: {Data: []byte(c.text)}, "compose.yaml": {}})
		_, read := manifest.ReadApp(files, "a")
		if checked := validate(t, c.kind, []byte(c.text)); (read == nil) != c.valid || (checked == nil) != c.valid {
			t.Errorf("%s\nthe reader says %v\nthe schema says %v", c.text, read, checked)
		}
	}
}
