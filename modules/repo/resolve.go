package repo

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"shc/modules/bundle"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// Entry is one version of an app in a repo.
type Entry struct {
	Repo    Repo
	Name    string
	Version string
	// Bundle and App are nil if Err says why the app cannot be read.
	Bundle *bundle.Bundle
	App    *manifest.App
	Err    error
}

// Query selects an app. Only Name is required.
type Query struct{ Name, Repo, Version string }

// Apps returns every version of every app that an environment sees, without their bundles.
func (c *Catalogue) Apps(ctx context.Context, scope spec.Scope) ([]Entry, error) {
	repos, err := c.List(ctx, scope)
	var entries []Entry
	for _, repo := range repos {
		err = cmp.Or(err, c.scan(repo, "*", func(entry Entry) {
			entry.Bundle = nil
			entries = append(entries, entry)
		}))
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Or(strings.Compare(a.Name, b.Name), preferred(a, b)) })
	return entries, err
}

// Resolve picks the app from the repo of the lowest priority, then the highest version.
func (c *Catalogue) Resolve(ctx context.Context, scope spec.Scope, q Query) (Entry, error) {
	if spec.CheckName("app", q.Name) != nil {
		return Entry{}, q.notFound(nil).Hint("list apps with `shc app list`; a folder's path starts with ./ or /")
	}
	repos, err := c.List(ctx, scope)
	if err != nil {
		return Entry{}, err
	}
	var best *Entry
	var others []string
	for _, repo := range repos {
		if q.Repo != "" && q.Repo != repo.Name || best != nil && best.Repo.Priority < repo.Priority {
			continue
		}
		err := c.scan(repo, q.Name, func(entry Entry) {
			if !q.allows(entry) {
				others = append(others, entry.Version)
			} else if best == nil || preferred(entry, *best) < 0 {
				best = &entry
			}
		})
		if err != nil {
			return Entry{}, err
		}
	}
	if best == nil {
		return Entry{}, q.notFound(others)
	}
	return *best, best.Err
}

func (q Query) allows(entry Entry) bool {
	// An app that is too broken to tell its version is chosen, so that its error is seen.
	if q.Version == "" || q.Version == entry.Version || entry.Version == "" && entry.Err != nil {
		return true
	}
	constraint, err := semver.NewConstraint(q.Version)
	version, versionErr := semver.NewVersion(entry.Version)
	return err == nil && versionErr == nil && constraint.Check(version)
}

func (q Query) notFound(versions []string) *errs.Error {
	where := "any repo"
	if q.Repo != "" {
		where = "repo " + q.Repo
	}
	if len(versions) > 0 {
		return errs.AppNotFound.Newf("there is no version %.60q of %s in %.70s", q.Version, q.Name, where).
			Hint("the versions are: %s", strings.Join(versions, ", "))
	}
	return errs.AppNotFound.Newf("there is no app %.60q in %.70s", q.Name, where).
		Hint("list apps with `shc app list`; for a folder, write ./%.60s", q.Name)
}

func preferred(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.Repo.Priority, b.Repo.Priority), versionOf(b).Compare(versionOf(a)))
}

func versionOf(entry Entry) *semver.Version {
	if version, err := semver.NewVersion(entry.Version); err == nil {
		return version
	}
	return semver.New(0, 0, 0, "0", "")
}

// scan visits the apps whose names match the pattern. A repo holds APP/ or APP/VERSION/ folders.
func (c *Catalogue) scan(repo Repo, pattern string, visit func(Entry)) error {
	files, done, err := c.open(repo)
	if err != nil {
		return err
	}
	defer done() //nolint:errcheck // nothing was written
	names, err := fs.Glob(files, pattern)
	for _, name := range names {
		if spec.CheckName("app", name) != nil {
			continue
		}
		if holdsApp(files, name) {
			visit(read(repo, files, name, ""))
			continue
		}
		versions, _ := fs.ReadDir(files, name) // a plain file is no app
		for _, version := range versions {
			if holdsApp(files, path.Join(name, version.Name())) {
				visit(read(repo, files, name, version.Name()))
			}
		}
	}
	return err
}

func holdsApp(files fs.FS, dir string) bool {
	entries, _ := fs.ReadDir(files, dir) // a plain file is no app
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return manifest.MarksApp(entry.Name()) })
}

func read(repo Repo, files fs.FS, name, version string) Entry {
	entry := Entry{Repo: repo, Name: name, Version: version}
	folder, err := fs.Sub(files, path.Join(name, version))
	if err == nil {
		entry.Bundle, err = bundle.FromFS(folder)
	}
	if err == nil {
		entry.App, err = manifest.ReadApp(entry.Bundle, name)
	}
	if err != nil {
		return Entry{Repo: repo, Name: name, Version: version, Err: err}
	}
	entry.App.Version = cmp.Or(entry.App.Version, version)
	entry.Version = entry.App.Version
	return entry
}
