package manifest

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/override"
	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/bundle"
	"shc/modules/manifest/recipe"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

// How many times compose files may be read, and services extended, for one stack.
const (
	maxSources = 200
	maxExtends = 2000
	// maxCopied counts the values that extends copies, since each service gets its base whole.
	maxCopied = 100_000
)

// composing loads a bundle's compose files. compose-go would follow include and extends onto the
// server's own disk, so they are resolved here.
type composing struct {
	reader
	files   *bundle.Bundle
	app     *App
	sources []*source
	bases   map[string]*source
	notes   []spec.Note
	secrets []string
	vars    vars
	// overDotEnv holds the vars that lie over the .env of a folder without app.yaml.
	overDotEnv map[string]string
	refs       *references
	// lint is that of the Input.
	lint   func(error)
	choice Choice
	// parts has what the merged files define, by field, and consumed the files that have been read for the model.
	parts    map[string]*input.Node
	consumed map[string]bool
	recipes  map[string]*recipe.Recipe

	interpolated, rangedPorts, extended, copied int
	services                                    map[string]bool
	deadline                                    time.Time
	including                                   []string
}

// Both are in Compose's own order of preference.
func composeNames() []string {
	return []string{"compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"}
}

func overrideNames() []string {
	return []string{"compose.override.yml", "compose.override.yaml", "docker-compose.override.yml", "docker-compose.override.yaml"}
}

// composeFiles returns the compose file and its override file, of those that exist.
func composeFiles(files *bundle.Bundle) []string {
	if choice := choiceOf(files); choice.Project {
		return []string{choiceFile}
	} else if len(choice.Files) > 0 {
		return choice.Files
	}
	return composeFilesAt(files, "")
}

func composeFilesAt(files *bundle.Bundle, prefix string) (names []string) {
	for _, candidates := range [][]string{composeNames(), overrideNames()} {
		at := slices.IndexFunc(candidates, func(name string) bool { _, ok := files.File(prefix + name); return ok })
		if at < 0 {
			break
		}
		names = append(names, prefix+candidates[at])
	}
	return names
}

func (c *composing) note(field, message string) {
	if note := (spec.Note{Field: field, Message: message}); len(c.notes) < 1000 && !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

// pass takes faults after which a lint can go on with a stand-in, and reports whether it is to.
func (c *composing) pass(faults ...errs.Finding) bool {
	if c.lint == nil {
		c.faults = append(c.faults, faults...)
	} else {
		c.lint(errs.InvalidCompose.Faults("", faults))
	}
	return c.lint != nil
}

func (c *composing) err() error { return c.refusal(errs.InvalidCompose, "the compose files") }

// project returns nil if there are faults.
func (c *composing) project(env map[string]string) *types.Project {
	names := composeFiles(c.files)
	if chosen := env["COMPOSE_FILE"]; chosen != "" && len(c.choice.Files) == 0 && !c.choice.Project {
		names = strings.Split(chosen, cmp.Or(env["COMPOSE_PATH_SEPARATOR"], ":"))
		for i, name := range names {
			names[i] = path.Clean(name)
		}
	}
	dir := path.Dir(append(names, ".")[0])
	if names = append(names, c.app.overlays...); names == nil {
		return &types.Project{Services: types.Services{}}
	}
	model := c.layered(&input.Node{Field: "COMPOSE_FILE"}, names, dir, env)
	if len(c.faults) > 0 {
		return nil
	}
	if len(section(model, "services")) == 0 {
		c.fault(c.sources[0].root, "declares no services")
		return nil
	}
	project, err := projectOf(model, env)
	if err != nil {
		c.diagnose(err, c.sources...)
	}
	return project
}

func section(model dict, key string) dict {
	found, _ := model[key].(dict)
	return found
}

// read loads one file, with its paths taken from dir. at is the field that names it.
func (c *composing) read(at *input.Node, name, dir string, env map[string]string) *source {
	file, found := c.files.File(name)
	if !found || file.Dir {
		c.fault(at, "the app's folder has no file %s", name)
		return nil
	}
	if !c.inTime(at) || len(c.sources) >= maxSources {
		c.tooLarge(at, "compose files are read more than %d times", maxSources)
		return nil
	}
	if c.consumed[name] = true; name == choiceFile {
		file = c.projectFile()
	}
	before := len(c.faults)
	root := c.parse(name, file.Content)
	if root != nil && c.choice.merges(name) && (root.Kind == input.Map || root.Kind == input.Null) {
		root = c.asPart(root)
	}
	if c.countServices(root); len(c.faults) > before {
		return nil
	}
	c.entries(root)
	i := &interpolation{composing: c, env: env}
	s := &source{root: root, dir: dir, raw: dict{"services": dict{}}}
	if raw, isMap := i.value(root, nil).(dict); isMap {
		maps.Copy(s.raw, raw)
	}
	delete(s.raw, "version")
	if s.resets, c.sources = i.resets, append(c.sources, s); len(c.faults) > before {
		return nil
	}
	var err error
	if s.model, err = canonical(s.raw, env); err != nil {
		c.diagnose(err, s)
		return nil
	}
	rebase(s.model, dir)
	s.forgetDefaults()
	return s
}

// layered lays each file over those before it.
func (c *composing) layered(at *input.Node, names []string, dir string, env map[string]string) dict {
	model := dict{}
	for _, name := range names {
		s := c.read(at, name, dir, env)
		if s == nil {
			continue
		}
		own := dict{}
		for service := range section(s.model, "services") {
			own[service] = c.extend(s, service, env, nil)
		}
		s.model["services"] = own
		delete(s.model, "include")
		for _, item := range list(cmp.Or(s.root.Get("include"), &input.Node{})) {
			model = c.merge(item, model, c.include(item, dir, env))
		}
		for _, keys := range s.resets {
			remove(model, keys)
		}
		model = c.merge(s.root, model, s.model)
	}
	return model
}

func (c *composing) merge(at *input.Node, base, over dict) dict {
	merged, err := override.Merge(base, over)
	if err == nil {
		merged, err = override.EnforceUnicity(merged)
	}
	if err != nil {
		c.fault(at, "%v", err)
		return base
	}
	return merged
}

func remove(model dict, keys []string) {
	if len(keys) == 1 {
		delete(model, keys[0])
		return
	}
	// The library holds some mappings, such as environment, as lists of KEY=VALUE.
	if items, isList := model[keys[0]].([]any); isList && len(keys) == 2 {
		model[keys[0]] = slices.DeleteFunc(items, func(item any) bool {
			text, _ := item.(string)
			name, _, _ := strings.Cut(text, "=")
			return name == keys[1]
		})
	}
	remove(section(model, keys[0]), keys[1:])
}
