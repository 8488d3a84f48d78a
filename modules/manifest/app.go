// Package manifest turns a bundle and a request into vars, routes, hooks and a compose model. It does no I/O.
package manifest

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
	"shc/modules/wire"
)

const (
	appFile        = "app.yaml"
	jobSuffix      = ".job.yaml"
	exporterSuffix = ".exporter.yaml"
)

// App is what app.yaml and the files beside it declare, with what its VApps add.
type App struct {
	identity
	// Parsed is false if app.yaml is not YAML at all.
	Parsed bool

	// declared is false for a folder with no app.yaml.
	declared  bool
	revert    bool
	platform  spec.Platform
	storage   spec.Storage
	backup    spec.Backup
	vars      []*variable
	byName    map[string]*variable
	webs      []web
	hooks     spec.Hooks
	written   map[spec.Hook]*input.Node
	places    []place
	schedules []schedule
	plugs     []Plug
	sockets   []socket
	exporters []exporter
	notes     []spec.Note

	vapps []identity
	// overlays are the VApps' compose files.
	overlays []string
	// taken has the names of each kind of thing that the app and its VApps share.
	taken struct{ plugs, sockets, exporters map[string]*input.Node }
}

// identity is what an app and each of its VApps have apart.
type identity struct {
	Name, Version, Description string
	Tags                       []string
	// Notes are for whoever is about to install it.
	Notes string
	// Extends is the parent of a VApp, and empty for any other app.
	Extends string

	parentVersions *semver.Constraints
	root           *input.Node
}

// MarksApp reports whether a folder with a file of that name is an app.
func MarksApp(name string) bool { return name == appFile || slices.Contains(composeNames(), name) }

// definesApp reports whether the file at that path is read before any var is known.
func definesApp(name string) bool {
	return MarksApp(name) || !strings.Contains(name, "/") && (strings.HasSuffix(name, jobSuffix) || strings.HasSuffix(name, exporterSuffix))
}

func newApp(name string) *App {
	app := &App{Name: name, Parsed: true, revert: true, byName: map[string]*variable{}, written: map[spec.Hook]*input.Node{}}
	app.taken.plugs, app.taken.sockets, app.taken.exporters = map[string]*input.Node{}, map[string]*input.Node{}, map[string]*input.Node{}
	return app
}

// Declared reports whether the app has an app.yaml.
func (a *App) Declared() bool { return a.declared }

// ReadApp reads app.yaml. An app that has none, or gives no name, is named after its folder. With an error, it still returns what it could read.
func ReadApp(files *bundle.Bundle, folder string) (*App, error) {
	app, r := newApp(folder), &reader{}
	actions := newActions(r, app)
	app.checkNames(r, files)
	_, app.declared = files.File(appFile)
	if app.declared = app.declared && !choiceOf(files).merges(appFile); app.declared {
		app.Parsed = app.read(r, files, "", app.fields(r, actions))
	} else if err := requireComposeFile(files); err != nil && r.faults == nil {
		return app, err
	}
	app.readBeside(r, actions, files, "")
	app.readVApps(r, actions, files)
	actions.resolve()
	app.checkAsVApp(r, files)
	app.checkPlugged(r)
	slices.SortStableFunc(r.faults, errs.ByPlace)
	r.faults = distinct(r.faults)
	return app, r.refusal(errs.InvalidApp, "the app's files")
}

// distinct drops repeats: a job's faults come up at each use.
func distinct(faults []errs.Finding) []errs.Finding {
	seen := map[errs.Finding]bool{}
	return slices.DeleteFunc(faults, func(f errs.Finding) bool {
		twice := seen[f]
		seen[f] = true
		return twice
	})
}

// read takes the app.yaml whose path starts with prefix, and reports whether it is YAML.
func (id *identity) read(r *reader, files *bundle.Bundle, prefix string, known fields) bool {
	file, _ := files.File(prefix + appFile)
	if id.root = r.parse(prefix+appFile, file.Content); id.root == nil {
		return false
	} else if id.root.Kind == input.Null {
		r.fault(id.root, "is empty; a folder with only a compose file needs none")
	}
	r.mapping(id.root, known)
	return true
}

// readBeside takes the job and exporter files whose paths are prefix and a name.
func (a *App) readBeside(r *reader, actions *actions, files *bundle.Bundle, prefix string) {
	for _, file := range files.Files() {
		name, beside := strings.CutPrefix(file.Path, prefix)
		if !beside || file.Dir || MarksApp(name) || !definesApp(name) || strings.HasPrefix(name, ".") {
			continue
		}
		root := r.parse(file.Path, file.Content)
		if job, isJob := strings.CutSuffix(name, jobSuffix); root != nil && isJob {
			actions.add(spec.Jobs, job, root)
		} else if root != nil {
			a.addExporter(r, strings.TrimSuffix(name, exporterSuffix), root)
		}
	}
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
	return refusal.Hint("add one; a folder with only a Dockerfile or a project is built by: shc deploy")
}

// shared are the keys that a VApp may have too.
func (a *App) shared(r *reader, actions *actions, id *identity) fields {
	return fields{
		"name": r.name(&id.Name).about("Defaults to the folder's."),
		"version": parsed(r, &id.Version, "a version such as 1.4.0", func(text string) (string, bool) { return text, IsVersion(text) }).
			about("A semantic version. Defaults to the name of the version's folder."),
		"description": r.prose(&id.Description, 4000),
		"notes":       r.prose(&id.Notes, 16_000).about("What `shc app show` tells whoever is about to install it."),
		"tags":        r.tags(&id.Tags).about("Words that `shc app search` finds it by."),
		"extends":     id.extendsField(r).about("Makes this a VApp, which is laid over a running stack of that app."),
		"vars":        a.varsField(r).about("What an install can set."),
		"web":         a.websField(r).about("The services behind the stack's host names."),
		"plugs":       a.plugsField(r).about("What the app needs of other stacks."),
		"sockets":     a.socketsField(r, actions).about("What the app offers to other stacks."),
		"jobs":        actions.section(spec.Jobs, actions.jobSchema).about("Actions that run on a schedule, by `shc run`, or from other actions."),
		"workflows":   actions.section(spec.Workflows, anAction).about("Actions that run by `shc run`, or from other actions."),
	}
}

func (a *App) fields(r *reader, actions *actions) fields {
	known := a.shared(r, actions, &a.identity)
	known["platform"] = r.object(fields{"os": r.text(&a.platform.OS), "arch": r.texts(&a.platform.Arch), "features": r.texts(&a.platform.Features)}).
		about("What the app needs of a node.")
	known["storage"] = r.object(fields{"provider": r.text(&a.storage.Provider), "disk": parsed(r, &a.storage.Disk, wantSize, parseSize)})
	known["upgrade"] = r.object(fields{"revert": r.flag(&a.revert).about("false: a failed upgrade never starts the old code again.")})
	known["backup"] = a.backupField(r).about("How the app's data is kept still while it is copied.")
	known["hooks"] = actions.hooksField().about("Actions that run at points of a stack's life.")
	return known
}

// Describe lists what the app declares.
func (a *App) Describe() wire.Declared {
	declared := wire.Declared{Notes: a.Notes, Vars: a.describeVars(), Jobs: a.hooks.Names(spec.Jobs), Workflows: a.hooks.Names(spec.Workflows)}
	for _, p := range a.plugs {
		declared.Plugs = append(declared.Plugs, wire.Plug{Name: p.Name, Interface: p.Interface, Required: p.required})
	}
	for _, s := range a.sockets {
		declared.Sockets = append(declared.Sockets, wire.Socket{Name: s.Name, Interface: s.Interface})
	}
	return declared
}
