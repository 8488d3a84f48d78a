// Package manifest turns a bundle and a request into vars, routes, hooks and a compose model. It does no I/O.
package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

const (
	appFile   = "app.yaml"
	jobSuffix = ".job.yaml"
)

// App is what app.yaml and the job files declare.
type App struct {
	Name, Version, Description string

	// declared is false for a folder with no app.yaml.
	declared bool
	revert   bool
	root     *input.Node
	platform spec.Platform
	storage  spec.Storage
	vars     []*variable
	webs     []web
	hooks    spec.Hooks
	places   []place
	plugs    []plug
	notes    []spec.Note
}

type web struct {
	spec.Route
	name string
	at   *input.Node
}

type plug struct {
	name     string
	required bool
	at       *input.Node
}

// MarksApp reports whether a folder with a file of that name is an app.
func MarksApp(name string) bool { return name == appFile || slices.Contains(composeNames(), name) }

// ReadApp reads app.yaml. An app that has none, or gives no name, is named after its folder.
func ReadApp(files *bundle.Bundle, folder string) (*App, error) {
	app := &App{Name: folder, revert: true}
	file, declared := files.File(appFile)
	if !declared {
		return app, requireComposeFile(files)
	}
	r := &reader{}
	root := r.parse(appFile, file.Content)
	if app.declared, app.root = true, root; root != nil {
		if root.Kind == input.Null {
			r.fault(root, "is empty; a folder with only a compose file needs none")
		}
		actions := newActions(r, app)
		r.mapping(root, app.fields(r, actions))
		actions.addJobFiles(files)
		actions.resolve()
	}
	slices.SortStableFunc(r.faults, func(a, b errs.Finding) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
	return app, r.refusal(errs.InvalidApp, "the app's files")
}

func requireComposeFile(files *bundle.Bundle) error {
	if composeFiles(files) != nil {
		return nil
	}
	refusal := errs.InvalidBundle.Newf("the folder has no %s and no %s at its top", appFile, composeNames()[0])
	for _, file := range files.Files() {
		if name := file.Path[strings.LastIndex(file.Path, "/")+1:]; MarksApp(strings.ToLower(name)) {
			return refusal.Hint("it has %s: give the folder that holds that file, under a lower-case name", file.Path)
		}
	}
	return refusal
}

func (a *App) fields(r *reader, actions *actions) fields {
	return fields{
		"name": func(n *input.Node) {
			if r.text(&a.Name)(n); spec.CheckName("app", a.Name) != nil {
				r.fault(n, "must be 1 to 40 lower-case letters, digits and dashes, with a letter first and no dash last")
			}
		},
		"version": parsed(r, &a.Version, "a version such as 1.4.0", func(text string) (string, bool) {
			_, err := semver.NewVersion(text)
			return text, err == nil
		}),
		"description": r.text(&a.Description),
		"platform": func(n *input.Node) {
			r.mapping(n, fields{"os": r.text(&a.platform.OS), "arch": r.texts(&a.platform.Arch), "features": r.texts(&a.platform.Features)})
		},
		"storage": func(n *input.Node) {
			r.mapping(n, fields{"provider": r.text(&a.storage.Provider), "disk": parsed(r, &a.storage.Disk, wantSize, parseSize)})
		},
		"upgrade":   func(n *input.Node) { r.mapping(n, fields{"revert": r.flag(&a.revert)}) },
		"vars":      func(n *input.Node) { a.readVars(r, n) },
		"web":       func(n *input.Node) { a.readWebs(r, n) },
		"plugs":     func(n *input.Node) { a.readPlugs(r, n) },
		"extends":   func(n *input.Node) { r.fault(n, "apps that extend a running stack are not supported") },
		"sockets":   actions.readSockets,
		"hooks":     actions.readHooks,
		"jobs":      actions.readJobs,
		"workflows": actions.readWorkflows,
	}
}

func (a *App) readWebs(r *reader, n *input.Node) {
	urlPath := func(into *string) func(*input.Node) {
		return parsed(r, into, "a path that starts with /", func(text string) (string, bool) {
			return text, strings.HasPrefix(text, "/") && !strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' })
		})
	}
	for _, item := range list(n) {
		w := web{at: item}
		r.mapping(item, fields{
			"service": r.text(&w.Service), "port": parsed(r, &w.Port, wantPort, parsePort), "health": urlPath(&w.Health), "path": urlPath(&w.Path),
			"name": parsed(r, &w.name, "a name of lower-case letters, digits and dashes", func(text string) (string, bool) {
				return text, spec.CheckName("web", text) == nil
			}),
		})
		w.Path = strings.TrimRight(w.Path, "/")
		if len(a.webs) == 0 || w.Path != "" { // these are on the stack's own host name
			w.name = ""
		}
		if item.Get("service") == nil || item.Get("port") == nil {
			r.fault(item, "needs a service and a port")
		} else if slices.ContainsFunc(a.webs, func(other web) bool { return other.name == w.name && other.Path == w.Path }) {
			r.fault(item, "needs a name or a path of its own")
		}
		a.webs = append(a.webs, w)
	}
}

func (a *App) readPlugs(r *reader, n *input.Node) {
	for _, item := range r.entries(n) {
		p := plug{name: item.Key, at: item}
		r.mapping(item, fields{"interface": r.text(new(string)), "required": r.flag(&p.required)})
		a.plugs = append(a.plugs, p)
	}
}

func (a *App) note(n *input.Node, message string) {
	a.notes = append(a.notes, spec.Note{Field: n.Field, Message: message})
}
