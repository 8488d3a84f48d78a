package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"shc/modules/bundle"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/repo"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// sourceOf returns the stack's files, with those that the upgrade names in place of the app's or of one VApp's: a new var never
// brings a new version. It records in req where new files of the app are from.
func (s *Service) sourceOf(ctx context.Context, o *Order, installed *stack.Installed, req *wire.StackRequest) (from source, err error) {
	var given source
	asked := askedSource(o.Request.StackRequest, *req)
	if asked.App+asked.Bundle != "" {
		if given, err = s.resolveApp(ctx, o, asked, installed.App); err != nil {
			return from, err
		}
	}
	newApp := given.app != nil && given.app.Extends == ""
	if from.files = new(bundle.Bundle); !newApp || len(installed.Spec().VApps) > 0 { // else none of the old files stay
		if from.files, err = s.Stacks.Bundle(ctx, installed.Scope, installed.Current.Bundle); err != nil {
			return from, err
		}
	}
	keepsFiles := !newApp || slices.ContainsFunc(installed.Spec().VApps, func(v spec.VApp) bool { return !slices.Contains(o.Request.RemoveVApps, v.Name) })
	if given.app != nil && keepsFiles && len(o.Request.Allow) > 0 && installed.Current.ByMember {
		return from, errs.GrantNeeded.Newf("the grant would also cover the app or VApps that stack %s keeps, which a member may have written", installed.Name).
			Hint("to trust those, first upgrade with --allow and no new files")
	}
	version := installed.Spec().Version // the catalogue may have taken it from a folder's name
	if newApp {
		req.App, req.Repo, req.Version, req.Bundle, version = asked.App, asked.Repo, asked.Version, asked.Bundle, given.app.Version
		from.files, err = withApp(installed, from.files, given)
	} else if given.app != nil {
		from.files, err = withVApp(o, installed, from.files, given)
	}
	if err == nil {
		from.files, err = withoutVApps(installed, from.files, o.Request.RemoveVApps)
	}
	if err != nil {
		return from, err
	}
	from.app, err = manifest.ReadApp(from.files, installed.App)
	from.app.Version = version
	return from, err
}

func withApp(installed *stack.Installed, files *bundle.Bundle, given source) (*bundle.Bundle, error) {
	if given.app.Name != installed.App {
		return nil, errs.DataKept.Newf("stack %s runs the app %q, and these are the files of %q", installed.Name, installed.App, given.app.Name).
			Hint("install that under another --stack")
	}
	return manifest.Rebase(files, given.files)
}

func withoutVApps(installed *stack.Installed, files *bundle.Bundle, names []string) (*bundle.Bundle, error) {
	for _, name := range names {
		if name = strings.TrimPrefix(name, installed.App+"/"); !hasVApp(installed, name) {
			return nil, errs.NotFound.Newf("stack %s has no VApp %.90q", installed.Name, name).Hint("see those that it has with: shc stack show %s", installed.Name)
		}
		files = manifest.Retract(files, name)
	}
	return files, nil
}

// askedSource fills in what an upgrade leaves out of the app's source. A VApp's owes nothing to its parent's.
func askedSource(asked, earlier wire.StackRequest) wire.StackRequest {
	if asked.Bundle == "" && asked.App+asked.Repo+asked.Version != "" && !strings.Contains(asked.App, "/") {
		asked.App, asked.Repo = cmp.Or(asked.App, earlier.App), cmp.Or(asked.Repo, earlier.Repo)
	}
	return asked
}

func hasVApp(installed *stack.Installed, name string) bool {
	return slices.ContainsFunc(installed.Spec().VApps, func(v spec.VApp) bool { return v.Name == name })
}

func withVApp(o *Order, installed *stack.Installed, files *bundle.Bundle, given source) (*bundle.Bundle, error) {
	vapp := given.app
	if !vapp.Named() && o.Request.Bundle != "" {
		vapp.Name = o.Request.Folder
	}
	switch whole := vapp.Extends + "/" + vapp.Name; {
	case vapp.Extends != installed.App:
		return nil, errs.InvalidApp.Newf("%s extends %s, and stack %s runs %s", vapp.Name, vapp.Extends, installed.Name, installed.App).
			Hint("name a stack that suits it with --stack")
	case o.Adds && hasVApp(installed, vapp.Name):
		return nil, errs.StackExists.Newf("stack %s already has the VApp %s", installed.Name, vapp.Name).Hint("run: shc upgrade %s %s", installed.Name, whole)
	case o.Adds && installed.Status != stack.Running:
		return nil, errs.Conflict.Newf("stack %s is %s, and a VApp extends a stack that is running", installed.Name, installed.Status).Hint("start or upgrade it first")
	}
	return manifest.Extend(files, given.files, vapp)
}

// resolveApp finds the app. One with no app.yaml is called unnamed.
func (s *Service) resolveApp(ctx context.Context, o *Order, req wire.StackRequest, unnamed string) (source, error) {
	from, err := s.findApp(ctx, o, req, unnamed)
	if err == nil && o.Deploy != nil && from.app.Extends != "" {
		err = errs.BadRequest.Newf("%s is a VApp, which has no stack of its own to deploy", from.app.Name).Hint("add it to a stack with: shc install")
	}
	return from, err
}

func (s *Service) findApp(ctx context.Context, o *Order, req wire.StackRequest, unnamed string) (source, error) {
	switch {
	case req.App != "":
		entry, err := s.Catalogue.Resolve(ctx, o.Scope, repo.Query{Name: req.App, Repo: req.Repo, Version: req.Version})
		// Only this order's own word counts, since a member may have given the stack its repo.
		if err == nil && entry.Repo.ByMember && o.Request.Repo != entry.Repo.Qualified() {
			err = o.standDown(entry)
		}
		return source{files: entry.Bundle, app: entry.App}, err
	case req.Bundle == "":
		return source{}, errs.BadRequest.Newf("give either app or bundle")
	}
	files, err := s.Stacks.Bundle(ctx, o.Scope, req.Bundle)
	if err != nil {
		return source{}, err
	}
	app, err := manifest.ReadApp(files, unnamed)
	return source{files: files, app: app}, err
}

// standDown holds an operator's order to a member's rules, where a member's repo has answered to the app's name unasked.
func (o *Order) standDown(entry repo.Entry) error {
	if o.Operator = false; len(o.Request.Allow) > 0 {
		return errs.GrantNeeded.Newf("%s would come from repo %s, which a member of tenant %s added, and so gets no grant", entry.Name, entry.Repo.Name, entry.Repo.Tenant).
			Hint("name the repo that you mean, such as --repo system/builtin; to trust this one, write --repo %s", entry.Repo.Qualified())
	}
	return nil
}
