package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"shc/modules/repo"
	"shc/modules/wire"
)

type addRepoInput struct {
	InScope
	Body wire.RepoRequest
}

type uploadRepoInput struct {
	Named
	wire.RepoUpload
	Uploading
}

type appsInput struct {
	InScope
	wire.AppQuery
}

type appInput struct {
	InScope
	Name    string `path:"name" doc:"A VApp's is PARENT%2FCHILD."`
	Repo    string `query:"repo"`
	Version string `query:"version" doc:"An exact version, or a constraint such as ^1.2."`
}

func (in *appInput) query() repo.Query {
	return repo.Query{Name: in.Name, Repo: in.Repo, Version: in.Version}
}

type archiveOutput struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (h *handlers) routeCatalogue() {
	scoped(h, creation(admins, "/repos", "add-repo", "Add a repo of apps, and sync it"),
		func(ctx context.Context, c caller, in *addRepoInput) (*reply[wire.Repo], error) {
			return c.answerRepo(h.Catalogue.Add(ctx, c.Author(), in.Body, c.RecordRepo))
		})
	upload := operation(admins, http.MethodPut, "/repos/{name}/archive", "upload-repo", "Upload a tar.gz or a zip as a repo")
	upload.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/gzip": {}, "application/zip": {}}}
	scoped(h, upload, func(ctx context.Context, c caller, in *uploadRepoInput) (*reply[wire.Repo], error) {
		return c.answerRepo(h.Catalogue.Upload(ctx, c.Author(), in.Name, in.RepoUpload, in.archive, c.RecordRepo))
	})
	scoped(h, operation(deployers, http.MethodPost, "/repos/{name}/sync", "sync-repo", "Fetch a repo again"),
		func(ctx context.Context, c caller, in *Named) (*reply[wire.Repo], error) {
			return c.answerRepo(h.Catalogue.Sync(ctx, c.Author(), in.Name, c.RecordRepo))
		})
	scoped(h, operation(admins, http.MethodDelete, "/repos/{name}", "remove-repo", "Forget a repo"),
		func(ctx context.Context, c caller, in *Named) (*struct{}, error) {
			return nil, h.Catalogue.Remove(ctx, c.Author(), in.Name, c.RecordRepo)
		})
	scoped(h, operation(viewers, http.MethodGet, "/repos", "list-repos", "List the repos that the environment sees"),
		func(ctx context.Context, c caller, _ *InScope) (*reply[[]wire.Repo], error) {
			repos, err := h.Catalogue.List(ctx, c.Scope)
			return answer(wire.Each(repos, c.viewRepo), err)
		})
	scoped(h, operation(viewers, http.MethodGet, "/apps", "list-apps", "List every version of every app, or search them"),
		func(ctx context.Context, c caller, in *appsInput) (*reply[[]wire.App], error) {
			entries, err := h.Catalogue.Apps(ctx, c.Scope, in.AppQuery)
			return answer(wire.Each(entries, h.viewApp), err)
		})
	scoped(h, operation(viewers, http.MethodGet, "/apps/{name}", "get-app", "Show the app that an install would take"), h.getApp)
	export := operation(deployers, http.MethodGet, "/apps/{name}/archive", "export-app", "Download that app's files as a tar.gz")
	export.Responses = map[string]*huma.Response{"200": {Description: "The files.", Content: map[string]*huma.MediaType{"application/gzip": {}}}}
	scoped(h, export, func(ctx context.Context, c caller, in *appInput) (*archiveOutput, error) {
		packed, err := h.ExportApp(ctx, c.Caller, in.query())
		return &archiveOutput{"application/gzip", packed}, err
	})
}

func (h *handlers) getApp(ctx context.Context, c caller, in *appInput) (*reply[wire.App], error) {
	entry, declared, err := h.ShowApp(ctx, c.Caller, in.query())
	if err != nil {
		return nil, err
	}
	view := h.viewApp(&entry)
	view.Declared = declared
	return answer(view, nil)
}

func (c caller) answerRepo(r repo.Repo, err error) (*reply[wire.Repo], error) {
	return answer(c.viewRepo(r), err)
}

func (c caller) viewRepo(r repo.Repo) wire.Repo {
	view := wire.Repo{
		Name: r.Name, Kind: r.Kind, Priority: r.Priority, Tenant: r.Tenant, Environment: r.Environment,
		Ref: r.Ref, Subfolder: r.Subfolder, Revision: r.Revision, Apps: r.Apps, Broken: r.Broken, SyncedAt: r.SyncedAt,
	}
	if r.SyncEvery > 0 {
		view.SyncEvery = r.SyncEvery.String()
	}
	// The operator's paths and servers are not a member's business.
	if c.Operator || r.ByMember {
		view.Source, view.HostKey, view.Error = r.Source, r.HostKey, r.Failure
	} else if r.Failure != "" {
		view.Error = "it cannot be read; the operator sees why"
	}
	return view
}

func (h *handlers) viewApp(entry *repo.Entry) wire.App {
	view := wire.App{Name: entry.Name, Version: entry.Version, Repo: entry.Repo.Name, Description: entry.Description, Tags: entry.Tags}
	if entry.Err != nil {
		view.Error = h.coded(entry.Err)
	}
	return view
}
