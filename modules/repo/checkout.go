package repo

import (
	"context"

	"shc/modules/repo/fetch"
	"shc/modules/wire"
)

// Checkout is the tip of a git repository that is not one of the catalogue's.
type Checkout struct {
	fetch.Result
	// Shown is its URL with no login, and Subfolder the one that was asked for, made clean.
	Shown, Subfolder string
}

// CheckOut fetches all of the files that a request's ref has, under the rules of a repo. It stores nothing.
func (c *Catalogue) CheckOut(ctx context.Context, a Author, req wire.RepoRequest) (out Checkout, _ error) {
	req.Kind = Git
	repo, source, err := a.describe(req)
	if out.Shown, out.Subfolder, repo.Subfolder = repo.Source, repo.Subfolder, ""; err != nil {
		return out, err
	}
	_, err = c.oneAtATime(ctx, a, func(ctx context.Context) (_ Repo, err error) {
		out.Result, err = c.fetch(ctx, repo, source, "")
		return repo, err
	})
	return out, err
}
