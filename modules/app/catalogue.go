package app

import (
	"cmp"
	"context"

	"shc/modules/bundle"
	"shc/modules/lint"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/repo"
	"shc/modules/wire"
)

// ShowApp returns the app that an install would take, with what it declares and what it would need.
func (s *Service) ShowApp(ctx context.Context, caller Caller, q repo.Query) (repo.Entry, wire.Declared, error) {
	leave, err := s.admitting.Enter(ctx, caller.line())
	if err != nil {
		return repo.Entry{}, wire.Declared{}, err
	}
	defer leave()
	entry, err := s.Catalogue.Resolve(ctx, caller.Scope, q)
	if err != nil {
		return entry, wire.Declared{}, err
	}
	report := lint.App(entry.Bundle, entry.App, func(vapp *manifest.App) (manifest.Found, *bundle.Bundle, error) {
		parent, err := s.Catalogue.Resolve(ctx, caller.Scope, repo.Query{Name: vapp.Extends, Version: vapp.ParentVersions()})
		return parent.Found, parent.Bundle, err
	})
	declared := entry.App.Describe()
	declared.Grants, declared.Problems = report.Grants, report.Problems
	return entry, declared, nil
}

// ExportApp returns an app's files as a tar.gz.
func (s *Service) ExportApp(ctx context.Context, caller Caller, q repo.Query) ([]byte, error) {
	leave, err := s.admitting.Enter(ctx, caller.line())
	if err != nil {
		return nil, err
	}
	defer leave()
	entry, err := s.Catalogue.Resolve(ctx, caller.Scope, q)
	if err = cmp.Or(err, exportable(entry, caller)); err != nil {
		return nil, err
	}
	return entry.Bundle.Pack()
}

// exportable keeps an operator's files, which may hold sources and keys, from those who may only run them.
func exportable(entry repo.Entry, caller Caller) error {
	if entry.Repo == nil || caller.Operator || entry.Repo.ByMember || entry.Repo.Kind == repo.Builtin {
		return nil
	}
	return errs.Forbidden.Newf("an operator added repo %s, and only an operator may export its apps", entry.Repo.Name).
		Hint("export it from a copy of the repo, with --from FOLDER")
}
