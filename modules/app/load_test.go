package app

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"shc/modules/bundle"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// loading is an app's folder and what an install adds to it.
type loading struct {
	files   map[string]string
	req     wire.StackRequest
	kept    map[string]string
	earlier manifest.Earlier
	links   []spec.Link
	// exposed has the ports that images declare.
	exposed map[string][]uint16
}

const anyService = "services:\n  web: {image: a}\n"

// service is a compose file whose one service has the lines, the first of them on line 4.
func service(lines ...string) loading {
	return loading{files: map[string]string{"compose.yaml": "services:\n  web:\n    image: a\n    " + strings.Join(lines, "\n    ") + "\n"}}
}

func composed(text string) loading { return loading{files: map[string]string{"compose.yaml": text}} }

func declared(app string) loading { return composed(anyService).with("app.yaml", app) }

func (l loading) with(name, content string) loading { l.files[name] = content; return l }

func (l loading) given(pairs ...string) loading {
	l.req.Vars = map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		l.req.Vars[pair[0]] = pair[1]
	}
	return l
}

func (l loading) asking(req wire.StackRequest) loading { l.req = req; return l }

func (l loading) run() (*spec.Stack, error) {
	folder := fstest.MapFS{}
	for name, content := range l.files {
		folder[name] = &fstest.MapFile{Data: []byte(content)}
	}
	files, err := bundle.FromFS(folder)
	if err != nil {
		return nil, err
	}
	app, err := manifest.ReadApp(files, "folder")
	if err != nil {
		return nil, err
	}
	l.req.Name = "s"
	in := manifest.Input{
		Kept: l.kept, Earlier: l.earlier, DefaultHost: "s.test", GatewayPort: 80, GatewayTLSPort: 443, Links: l.links, Offering: func(string) []string { return []string{"pg"} },
		URL: func(route string, _ bool) string { return "http://" + route }, Exposed: func(image, _ string) []uint16 { return l.exposed[image] },
	}
	revision, err := loadRevision(files, app, stack.Revision{Request: l.req}, in)
	return revision.Spec, err
}

func (l loading) must(t *testing.T) *spec.Stack {
	t.Helper()
	stack, err := l.run()
	if err != nil {
		t.Fatal(err)
	}
	return stack
}

// refusal is an input, and words that its error must have.
type refusal struct {
	loading
	words string
}

func requireRefused(t *testing.T, code errs.Code, refusals map[string]refusal) {
	t.Helper()
	for name, r := range refusals {
		_, err := r.run()
		if !errs.Is(err, code) || !strings.Contains(err.Error()+" "+errs.From(err, code).Next, r.words) {
			t.Errorf("%s: got %.600v\nwant %s with %q", name, err, code, r.words)
		}
	}
}

func requireJSON(t *testing.T, value any, want string) {
	t.Helper()
	if got, err := json.Marshal(value); string(got) != strings.Join(strings.Fields(strings.ReplaceAll(want, "\n", "")), " ") || err != nil {
		t.Errorf("got  %s (%v)\nwant %s", got, err, strings.ReplaceAll(want, "\n", ""))
	}
}

func notesOf(stack *spec.Stack) string { return fmt.Sprint(stack.Notes) }
