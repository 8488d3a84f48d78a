// Package importer translates the templates of Coolify, Dokploy and CapRover into ordinary apps.
// A translation depends on the template's files alone: what must be random becomes a generated var.
package importer

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

// ErrHidden is the error of a template that its catalogue does not offer.
var ErrHidden = errors.New("the template is marked as ignored")

// Template is one app of another product's catalogue.
type Template struct {
	Name string
	// Path is the file that describes the app, and Compose the one that has its services.
	Path, Compose string
	translate     func(*draft)
}

// Catalogue returns the templates of a repo that is laid out as one of the products' own, and none for any other.
func Catalogue(repo fs.FS) (templates []Template) {
	for _, format := range []struct {
		pattern   string
		translate func(*draft)
	}{{"templates/compose/*.y*ml", coolify}, {"public/v4/apps/*.y*ml", caprover}} {
		files, _ := fs.Glob(repo, format.pattern) // the pattern is valid
		for _, file := range files {
			if name := path.Base(file); !strings.HasPrefix(name, ".") {
				templates = append(templates, Template{spec.NameFor(strings.TrimSuffix(name, path.Ext(name))), file, file, format.translate})
			}
		}
	}
	folders, _ := fs.ReadDir(repo, "blueprints") // most repos have none
	for _, folder := range folders {
		dir := path.Join("blueprints", folder.Name())
		entries, _ := fs.ReadDir(repo, dir) // a plain file is no template
		if template, found := Blueprint(dir, spec.NameFor(folder.Name()), entries); found {
			templates = append(templates, template)
		}
	}
	return templates
}

// Blueprint returns the template of a folder with those entries, if it is one of Dokploy's.
func Blueprint(dir, name string, entries []fs.DirEntry) (_ Template, found bool) {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	for _, compose := range []string{"docker-compose.yml", "docker-compose.yaml"} {
		if has(dokployFile) && has(compose) {
			return Template{name, path.Join(dir, dokployFile), path.Join(dir, compose), dokploy}, true
		}
	}
	return Template{}, false
}

// IsBlueprint tells Dokploy's template.toml from another program's.
func IsBlueprint(file string, content []byte) bool {
	return path.Base(file) == dokployFile && dokployTable.Match(content)
}

// About is what a list shows of an app.
type About struct {
	Version, Description string
	Tags                 []string
}

// Describe takes about half the time of Translate, and finds the faults of the template's own files.
func (t Template) Describe(repo fs.FS) (About, error) {
	d, err := t.draft(repo)
	return About{d.app.Version, d.app.Description, d.app.Tags}, err
}

// Translate returns the app's files. The findings of an error have paths that start at the template's folder.
func (t Template) Translate(repo fs.FS) (*bundle.Bundle, error) {
	d, err := t.draft(repo)
	if err != nil {
		return nil, err
	}
	return d.bundle()
}

func (t Template) draft(repo fs.FS) (d *draft, err error) {
	defer recoverLimit(&err)
	d = &draft{template: t, repo: repo, byName: map[string]*variable{}, labels: map[string]bool{}, routed: map[[2]string]bool{}, files: map[string]string{}}
	if t.translate(d); d.hidden {
		return d, ErrHidden
	}
	return d, errs.InvalidApp.Faults("the template has faults", d.faults)
}

// read returns a file of the template as text with plain line ends, or nil with a fault.
func (d *draft) read(name string) []byte {
	content, err := input.ReadStart(d.repo, name)
	if err != nil {
		d.faults = append(d.faults, errs.Finding{File: path.Base(name), Message: "cannot be read: " + errs.WithoutPath(err).Error()})
		return nil
	}
	text, faults := input.Text(path.Base(name), content)
	d.faults = append(d.faults, faults...)
	return input.Lines(text)
}

// parseCompose reports whether the text is YAML that has services.
func (d *draft) parseCompose(text []byte) bool {
	if len(d.faults) == 0 {
		d.compose, d.faults = input.SplicedYAML(path.Base(d.template.Compose), text)
	}
	if services := d.compose.Get("services"); len(d.faults) == 0 && (services == nil || services.Kind != input.Map) {
		d.faults = append(d.faults, d.compose.Fault("has no services"))
	}
	for value := range scalars(d.compose.Get("services")) {
		if value.Swallowed() {
			d.faults = append(d.faults, value.Fault(input.SwallowedFault))
		}
	}
	if len(d.faults) > 0 {
		return false
	}
	within(len(d.compose.Get("services").Items), maxServices, "services")
	drop(d.compose, func(key string) bool { return key == "version" || key == "name" || strings.HasPrefix(key, "x-") })
	size := 0
	for value := range scalars(d.compose) {
		size += len(value.Text)
	}
	within(size, input.MaxBytes, "bytes of text, with its aliases expanded")
	return true
}
