package app

import (
	"cmp"
	"context"
	"log/slog"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/repo"
	"shc/modules/tenant"
)

// Author is the caller, as one who changes repos.
func (c Caller) Author() repo.Author {
	return repo.Author{Scope: c.Scope, Actor: c.Actor, Operator: c.Operator}
}

// RecordRepo takes the tenant's lock, so that a repo cannot slip into an environment that is being removed.
func (c Caller) RecordRepo(tx *gorm.DB, event errs.Code, changed repo.Repo) error {
	c.Scope = changed.Scope
	return cmp.Or(tenant.Lock(tx, c.Scope), c.Record(tx, event, changed.Name, changed.Revision))
}

// SyncRepos syncs each repo when it is due, until ctx ends.
func (s *Service) SyncRepos(ctx context.Context, log *slog.Logger) {
	s.Catalogue.SyncDue(ctx, Caller{Actor: "shc"}.RecordRepo, log)
}
