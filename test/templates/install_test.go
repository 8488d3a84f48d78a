// Package templates checks what becomes of other products' templates, up to the plan. It needs no engine.
package templates

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"shc/modules/lint"
	"shc/modules/manifest"
	"shc/modules/policy"
	"shc/modules/spec"
	"shc/modules/wire"
)

type files map[string]string

func (f files) repo() fs.FS {
	repo := fstest.MapFS{}
	for name, content := range f {
		repo[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return repo
}

// admit does what an install does before it has any effect. earlier is the stack that it upgrades, if any.
func admit(repo fs.FS, found manifest.Found, req wire.StackRequest, earlier *spec.Stack) (*spec.Stack, error) {
	bundle, err := found.Files(repo)
	if err != nil {
		return nil, err
	}
	app, err := found.Read(bundle)
	if err != nil {
		return nil, err
	}
	req.Name = "shop"
	in := manifest.Input{
		Request: req, DefaultHost: "shop.test", GatewayPort: 80, GatewayTLSPort: 443,
		URL: func(route string, _ bool) string { return "https://" + route },
	}
	if earlier != nil {
		in.Kept, in.Given = earlier.KeptVars(), &wire.StackRequest{}
	}
	loaded, err := manifest.Load(bundle, app, in)
	if err != nil {
		return nil, err
	}
	return loaded.Stack, policy.Admit(loaded.Stack, policy.Input{Project: loaded.Project, Files: loaded.Files, Locate: loaded.Locate, Allow: req.Allow})
}

func (f files) scan(t *testing.T) []manifest.Found {
	t.Helper()
	found, err := manifest.Scan(t.Context(), f.repo(), "repo", "")
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func (f files) lint(t *testing.T) []lint.Report {
	t.Helper()
	reports, err := lint.Folder(t.Context(), f.repo(), "repo", fstest.MapFS{})
	if err != nil {
		t.Fatal(err)
	}
	return reports
}

// installed is the repo's one app.
type installed struct {
	*spec.Stack
	t *testing.T
}

func (f files) try(t *testing.T, vars ...string) (*spec.Stack, error) {
	t.Helper()
	req := wire.StackRequest{Vars: map[string]string{}}
	for pair := range slices.Chunk(vars, 2) {
		req.Vars[pair[0]] = pair[1]
	}
	return admit(f.repo(), f.scan(t)[0], req, nil)
}

func (f files) install(t *testing.T, vars ...string) installed {
	t.Helper()
	stack, err := f.try(t, vars...)
	if err != nil {
		t.Fatal(err)
	}
	return installed{stack, t}
}

func (f files) refuses(t *testing.T, words string, vars ...string) {
	t.Helper()
	if _, err := f.try(t, vars...); err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal with %q", err, words)
	}
}

func (i installed) service(name string) spec.Service {
	i.t.Helper()
	service, found := i.Service(name)
	if !found {
		i.t.Fatalf("there is no service %s in %+v", name, i.Services)
	}
	return service
}

func (i installed) routes() string {
	var lines []string
	for _, r := range i.Routes {
		lines = append(lines, fmt.Sprintf("%s%s=%s:%d", r.Host, r.Path, r.Service, r.Port))
		if r.Optional {
			lines = append(lines, "(optional)")
		}
	}
	return strings.Join(lines, " ")
}

// file returns what a service has at a path.
func (i installed) file(service, target string) spec.File {
	i.t.Helper()
	for _, mount := range i.service(service).Mounts {
		for _, volume := range i.Volumes {
			for _, file := range volume.Files {
				if volume.Name == mount.Volume && (mount.Target == target && file.Path == mount.File || mount.Target+"/"+file.Path == target) {
					return file
				}
			}
		}
	}
	i.t.Fatalf("%s has nothing at %s: %+v", service, target, i.service(service).Mounts)
	return spec.File{}
}
