package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"shc/modules/bundle"
	"shc/modules/importer"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

const (
	// A VApp's folder may lie this far inside its parent's, as vapps/NAME/VERSION does.
	nestedDepth = 3
	// Each app.yaml in this folder of an app is a VApp's, however broken.
	nestedDir = "vapps"
	maxApps   = 20_000
	// A scan keeps only so much of each broken app's faults.
	keptFaults, keptText = 20, 300
)

// Found is one version of an app in a repo's folder.
type Found struct {
	// Name is PARENT/CHILD for a VApp.
	Name, Version, Description string
	Tags                       []string
	// Folder is where it is in the repo. For a template that is its file.
	Folder string
	// Err says why the app cannot be read.
	Err error
	// Template is set for an app that is translated from another product's format.
	Template *importer.Template
}

// Scan returns the apps of a repo, which holds APP/ or APP/VERSION/ folders or templates, or is one app of that name itself.
// With a name, it looks only where that app can be. It reads no more of an app than its own description needs.
func Scan(ctx context.Context, repo fs.FS, repoName, only string) ([]Found, error) {
	top, err := fs.ReadDir(repo, ".")
	if err != nil {
		return nil, err
	}
	s := &scan{repo: repo, ended: func() bool { return ctx.Err() != nil }}
	if templates := s.catalogue(top); templates != nil {
		s.addTemplates(templates, only)
	} else {
		s.visitTop(top, repoName, only)
	}
	if len(s.found) > maxApps {
		return nil, errs.TooLarge.Newf("the repo has more than %d apps", maxApps)
	}
	return slices.DeleteFunc(s.found, func(f Found) bool { return only != "" && f.Name != only }), context.Cause(ctx)
}

type scan struct {
	repo  fs.FS
	found []Found
	// weight counts those that are where an app belongs, twice for an app.yaml.
	weight int
	ended  func() bool
}

func (s *scan) visitTop(top []fs.DirEntry, repoName, only string) {
	declared, mayBeApp, wanted := declares(top), HoldsApp(top) || holdsMisnamedApp(s.repo, ".", top), strings.Split(only, "/")
	for _, entry := range top {
		switch name := entry.Name(); {
		case declared:
		case IsVersion(name) && spec.CheckName("app", name) != nil: // the repo is one app's folder of versions
			s.visit(name, repoName, "", 2)
		case only == "" || mayBeApp || slices.Contains(wanted, spec.NameFor(name)):
			s.visit(name, name, "", 1)
		}
	}
	// A compose file at the top is the app, unless the folders beside it look like more than its tests.
	if mayBeApp && s.weight < 2 {
		s.found = nil
		s.visit(".", repoName, "", 1)
	}
}

// HoldsApp reports whether the folder of those entries is an app.
func HoldsApp(entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return MarksApp(entry.Name()) })
}

func declares(entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == appFile })
}

// visit looks at a folder that is, or is a version of, the app of that name. parent is the app whose folder holds it, if any.
func (s *scan) visit(dir, name, parent string, depth int) {
	if strings.HasPrefix(path.Base(dir), ".") && dir != "." || s.ended() || len(s.found) > maxApps {
		return
	}
	entries, _ := fs.ReadDir(s.repo, dir) // a plain file is no app
	if depth == 1 && !declares(entries) { // whoever named the folder did not know shc's rules
		name = cmp.Or(spec.NameFor(name), name)
		if s.addBlueprint(dir, name, entries) {
			return
		}
	}
	if declares(entries) || HoldsApp(entries) && parent == "" || holdsMisnamedApp(s.repo, dir, entries) {
		if found, counts := s.describe(dir, name, parent, entries, depth); counts {
			found.Err = abridged(found.Err)
			s.found, parent = append(s.found, found), cmp.Or(parent, found.Name)
		}
	}
	for _, entry := range entries {
		switch inner := path.Join(dir, entry.Name()); {
		case entry.Type().IsRegular() || depth > nestedDepth+1:
		case IsVersion(entry.Name()):
			s.visit(inner, name, parent, depth+1)
		default:
			s.visit(inner, entry.Name(), parent, depth+1)
		}
	}
}

// describe reports whether the folder counts as one of the repo's apps.
func (s *scan) describe(dir, name, parent string, entries []fs.DirEntry, depth int) (found Found, counts bool) {
	app, err := s.read(dir, name, entries)
	app = cmp.Or(app, newApp(name))
	found = Found{Name: name, Version: app.Version, Description: app.Description, Tags: app.Tags, Folder: dir}
	versioned := depth > 1 && IsVersion(path.Base(dir))
	if versioned {
		found.Version = cmp.Or(app.Version, path.Base(dir))
	}
	if dir == "." || versioned && path.Dir(dir) == "." {
		found.Name = app.Name
	}
	found.Err = cmp.Or(err, spec.CheckName("app", found.Name))
	switch outer := path.Dir(dir); {
	case app.Extends != "":
		found.Name = app.Extends + "/" + found.Name
	case parent != "" && strings.Contains("/"+dir, "/"+nestedDir+"/"):
		found.Name, found.Err = parent+"/"+name, cmp.Or[error](err, errs.InvalidApp.Newf("%s is in %s/, so it needs extends: {app: %s}", appFile, nestedDir, parent))
	case depth == 1 || depth == 2 && versioned:
	case depth == 2 && parent == "" && app.Named() && app.Name == outer: // a version's folder, such as latest
		found.Name, found.Err = outer, err
	case depth == 2 && parent == "":
		found.Name = dir
		found.Err = cmp.Or[error](err, errs.InvalidRepo.Newf("%.200s is neither APP/ nor APP/VERSION/; for the apps there, give the repo --subfolder %.100s", dir, outer))
		return found, true
	default:
		return found, false
	}
	if s.weight++; declares(entries) {
		s.weight++
	}
	return found, true
}

func abridged(err error) error {
	coded, ok := errors.AsType[*errs.Error](err)
	if !ok {
		return err
	}
	short, cut := *coded, func(text string) string { return fmt.Sprintf("%.*s", keptText, text) }
	if short.Findings = nil; len(coded.Findings) > keptFaults {
		short.Next = "these are the first; `shc app lint` lists all"
	}
	for _, f := range coded.Findings[:min(len(coded.Findings), keptFaults)] {
		short.Findings = append(short.Findings, errs.Finding{File: f.File, Line: f.Line, Field: cut(f.Field), Message: cut(f.Message)})
	}
	return &short
}

func (s *scan) read(dir, name string, entries []fs.DirEntry) (*App, error) {
	var files []bundle.File
	for _, entry := range entries {
		file := bundle.File{Path: entry.Name()}
		if !definesApp(file.Path) && properName(file.Path) == "" {
			continue
		}
		if !slices.Contains(composeNames(), file.Path) {
			var err error
			if file.Content, err = input.ReadStart(s.repo, path.Join(dir, file.Path)); err != nil {
				return nil, errs.InvalidBundle.Newf("cannot read %s: %v", file.Path, err)
			}
		}
		files = append(files, file)
	}
	defining, err := bundle.Assemble(files)
	if err != nil {
		return nil, err
	}
	return ReadApp(defining, name)
}

// IsVersion reports whether a folder's name is a version, such as 1.4.0 or v2.
func IsVersion(name string) bool {
	_, err := semver.NewVersion(name)
	return err == nil
}

// CompareVersions puts what is no version below all others.
func CompareVersions(a, b string) int {
	parse := func(text string) *semver.Version {
		version, _ := semver.NewVersion(text) // nil for none
		return cmp.Or(version, semver.New(0, 0, 0, "0", ""))
	}
	return parse(a).Compare(parse(b))
}

// Files returns the app's bundle, which lacks the VApps that its folder holds.
func (f Found) Files(repo fs.FS) (*bundle.Bundle, error) {
	if f.Template != nil {
		return f.Template.Translate(repo)
	}
	folder, err := fs.Sub(repo, f.Folder)
	if err != nil {
		return nil, err
	}
	files, err := bundle.FromFS(folder)
	if err != nil {
		return nil, err
	}
	return files.Without(nestedVApps(files, f.Name)...), nil
}

// Read returns what the bundle of a found app declares. With an error, it still returns what it could read.
func (f Found) Read(files *bundle.Bundle) (*App, error) {
	app, err := ReadApp(files, path.Base(f.Name))
	if app.Version = cmp.Or(app.Version, f.Version); app.Extends != "" {
		app.Name = path.Base(f.Name)
	}
	return app, err
}
