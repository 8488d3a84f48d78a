package api

import (
	"cmp"
	"context"
	"net/http"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/repo"
	"shc/modules/wire"
)

type addRepoInput struct {
	InScope
	Body wire.RepoRequest
}

type appInput struct {
	InScope
	Name    string `path:"name"`
	Repo    string `query:"repo"`
	Version string `query:"version" doc:"An exact version, or a constraint such as ^1.2."`
}

func (h *handlers) routeCatalogue() {
	scoped(h, creation(operators, "/repos", "add-repo", "Add a folder on the server as a repo of apps"), h.addRepo)
	scoped(h, operation(operators, http.MethodDelete, "/repos/{name}", "remove-repo", "Forget a repo"),
		func(ctx context.Context, c caller, in *Named) (*struct{}, error) {
			return nil, h.changeRepo(ctx, c, errs.RepoRemoved, in.Name, func(tx *gorm.DB) error { return repo.Remove(tx, c.Scope, in.Name) })
		})
	scoped(h, operation(viewers, http.MethodGet, "/repos", "list-repos", "List the repos that the environment sees"),
		func(ctx context.Context, c caller, _ *InScope) (*reply[[]wire.Repo], error) {
			repos, err := h.Catalogue.List(ctx, c.Scope)
			if !c.Operator { // the server's paths are not a member's business
				for i := range repos {
					repos[i].Source = ""
				}
			}
			return answer(each(repos, viewRepo), err)
		})
	scoped(h, operation(viewers, http.MethodGet, "/apps", "list-apps", "List every version of every app"),
		func(ctx context.Context, c caller, _ *InScope) (*reply[[]wire.App], error) {
			entries, err := h.Catalogue.Apps(ctx, c.Scope)
			return answer(each(entries, h.viewApp), err)
		})
	scoped(h, operation(viewers, http.MethodGet, "/apps/{name}", "get-app", "Show the app that an install would take"), h.getApp)
}

func (h *handlers) addRepo(ctx context.Context, c caller, in *addRepoInput) (*reply[wire.Repo], error) {
	added := repo.Repo{Scope: c.Scope, Name: in.Body.Name, Kind: repo.Path, Source: in.Body.Source, Priority: repo.DefaultPriority, CreatedBy: c.Actor}
	if in.Body.Priority != nil {
		added.Priority = *in.Body.Priority
	}
	return answer(viewRepo(added), h.changeRepo(ctx, c, errs.RepoAdded, added.Name, func(tx *gorm.DB) error { return repo.Add(tx, added) }))
}

func (h *handlers) changeRepo(ctx context.Context, c caller, event errs.Code, name string, change func(*gorm.DB) error) error {
	return h.write(ctx, c, func(tx *gorm.DB) error { return cmp.Or(change(tx), c.Record(tx, event, name)) })
}

func (h *handlers) getApp(ctx context.Context, c caller, in *appInput) (*reply[wire.App], error) {
	entry, err := h.Catalogue.Resolve(ctx, c.Scope, repo.Query{Name: in.Name, Repo: in.Repo, Version: in.Version})
	if err != nil {
		return nil, err
	}
	view := h.viewApp(entry)
	view.Vars = entry.App.DescribeVars()
	return answer(view, nil)
}

func viewRepo(r repo.Repo) wire.Repo {
	return wire.Repo{Name: r.Name, Kind: r.Kind, Source: r.Source, Priority: r.Priority, Tenant: r.Tenant, Environment: r.Environment}
}

func (h *handlers) viewApp(entry repo.Entry) wire.App {
	view := wire.App{Name: entry.Name, Version: entry.Version, Repo: entry.Repo.Name}
	if entry.Err != nil {
		view.Error = h.coded(entry.Err)
	} else {
		view.Description = entry.App.Description
	}
	return view
}
