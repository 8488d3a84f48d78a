package manifest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

// A VApp's folder may lie this far inside its parent's, as vapps/NAME/VERSION does.
const nestedDepth = 3

// Found is one version of an app in a repo's folder.
type Found struct {
	// Name is PARENT/CHILD for a VApp.
	Name, Version, Description string
	Folder                     string
	// Err says why the app cannot be read.
	Err error
}

// Scan returns the apps of a repo, which holds APP/ or APP/VERSION/ folders, or is one app of that name itself.
// With a name, it looks only where that app can be. It reads no more of an app than its own description needs.
func Scan(ctx context.Context, repo fs.FS, repoName, only string) ([]Found, error) {
	top, err := fs.ReadDir(repo, ".")
	if err != nil {
		return nil, err
	}
	s := &scan{repo: repo, ended: func() bool { return ctx.Err() != nil }}
	if !slices.ContainsFunc(top, func(entry fs.DirEntry) bool { return entry.Name() == appFile }) {
		for _, entry := range top {
			if name := entry.Name(); only == "" || slices.Contains(strings.Split(only, "/"), name) {
				s.visit(name, name, "", 1)
			}
		}
	}
	if len(s.found) == 0 && HoldsApp(top) {
		s.visit(".", repoName, "", 1)
	}
	return slices.DeleteFunc(s.found, func(f Found) bool { return only != "" && f.Name != only }), context.Cause(ctx)
}

type scan struct {
	repo  fs.FS
	found []Found
	ended func() bool
}

// HoldsApp reports whether the folder of those entries is an app.
func HoldsApp(entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return MarksApp(entry.Name()) })
}

// visit looks at a folder that is, or is a version of, the app of that name. Inside a parent it looks only for VApps.
func (s *scan) visit(dir, name, parent string, depth int) {
	entries, _ := fs.ReadDir(s.repo, dir) // a plain file is no app
	if strings.HasPrefix(path.Base(dir), ".") && dir != "." || s.ended() {
		return
	} else if HoldsApp(entries) {
		if found := s.describe(dir, name, entries); parent == "" && depth <= 2 || strings.Contains(found.Name, "/") {
			s.found, parent = append(s.found, found), cmp.Or(parent, name)
		}
	}
	for _, entry := range entries {
		if inner := path.Join(dir, entry.Name()); !entry.Type().IsRegular() && depth <= nestedDepth+1 {
			if spec.CheckName("", entry.Name()) == nil && !IsVersion(entry.Name()) && (parent != "" || depth > 1) {
				s.visit(inner, entry.Name(), parent, depth+1)
			} else {
				s.visit(inner, name, parent, depth+1)
			}
		}
	}
}

func (s *scan) describe(dir, name string, entries []fs.DirEntry) Found {
	found := Found{Name: name, Folder: dir}
	if base := path.Base(dir); base != name && dir != "." {
		found.Version = base
	}
	app, err := s.read(dir, name, entries)
	if app == nil {
		found.Err = err
		return found
	}
	switch {
	case app.Extends != "" && found.Version != "" && !IsVersion(found.Version): // PARENT/CHILD, beside the parent's versions
		found.Name, found.Version = app.Extends+"/"+found.Version, ""
	case app.Extends != "" && dir == ".":
		found.Name = app.Extends + "/" + app.Name
	case app.Extends != "":
		found.Name = app.Extends + "/" + name
	case dir == ".":
		found.Name = app.Name
	}
	found.Version, found.Description = cmp.Or(app.Version, found.Version), app.Description
	found.Err = cmp.Or(err, spec.CheckName("app", path.Base(found.Name)))
	return found
}

func (s *scan) read(dir, name string, entries []fs.DirEntry) (*App, error) {
	var files []bundle.File
	for _, entry := range entries {
		file := bundle.File{Path: entry.Name()}
		if !definesApp(file.Path) {
			continue
		}
		if !slices.Contains(composeNames(), file.Path) {
			var err error
			if file.Content, err = readStart(s.repo, path.Join(dir, file.Path)); err != nil {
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

// readStart reads enough of a file to tell that it is too large.
func readStart(folder fs.FS, name string) ([]byte, error) {
	if info, err := fs.Stat(folder, name); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("it is no regular file, or a link that cannot be followed")
	}
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, input.MaxBytes+1))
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
