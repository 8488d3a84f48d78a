package repo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/dial"
	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
	"shc/modules/repo/fetch"
	"shc/modules/spec"
	"shc/modules/wire"
)

const fetchTimeout = 5 * time.Minute

// Record stores the audit event of a change, in its transaction. It comes first there, and may take locks or refuse.
type Record func(tx *gorm.DB, event errs.Code, repo Repo) error

func (c *Catalogue) oneAtATime(ctx context.Context, a Author, change func(context.Context) (Repo, error)) (Repo, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, errs.InvalidRepo.Newf("the repo was not fetched within %s", fetchTimeout).
		Hint("try again; a large repo is fetched sooner as an archive"))
	defer cancel()
	leave, err := c.changing.Enter(ctx, a.Tenant)
	if err != nil {
		return Repo{}, err
	}
	defer leave()
	return change(ctx)
}

// Add fetches a repo and stores it. If it cannot be read, nothing is stored.
func (c *Catalogue) Add(ctx context.Context, a Author, req wire.RepoRequest, record Record) (Repo, error) {
	repo, source, err := a.describe(req)
	if err != nil {
		return repo, err
	}
	return c.oneAtATime(ctx, a, func(ctx context.Context) (Repo, error) {
		if err := c.requireFree(ctx, repo); err != nil {
			return repo, err
		} else if repo.Kind == Path {
			if err := c.count(ctx, &repo); err != nil {
				return repo, err
			}
			return repo, c.db.Write(ctx, func(tx *gorm.DB) error { return cmp.Or(record(tx, errs.RepoAdded, repo), tx.Create(&repo).Error) })
		}
		fetched, err := c.fetch(ctx, repo, source, "")
		if err != nil {
			return repo, err
		}
		source.HostKey = cmp.Or(source.HostKey, fetched.HostKey)
		plain, _ := json.Marshal(source) // plain data always encodes
		repo.Sealed, repo.HostKey = c.sealer.Seal(repo.owner(), plain), fetch.Fingerprint(source.HostKey)
		return c.store(ctx, repo, fetched, errs.RepoAdded, record)
	})
}

func (c *Catalogue) requireFree(ctx context.Context, repo Repo) error {
	var same int64
	if err := repo.in(c.db.Read(ctx)).Count(&same).Error; err != nil || same == 0 {
		return err
	}
	return errs.Conflict.Newf("repo %q already exists in %s", repo.Name, repo.Path()).Hint("sync it, or remove it first")
}

// Upload stores an archive as a repo.
func (c *Catalogue) Upload(ctx context.Context, a Author, name string, how wire.RepoUpload, archive io.Reader, record Record) (Repo, error) {
	repo, err := a.newRepo(name, how.RepoOptions)
	if repo.Kind = Archive; err != nil {
		return repo, err
	}
	return c.oneAtATime(ctx, a, func(ctx context.Context) (_ Repo, err error) {
		event := errs.RepoAdded
		if how.Replace {
			event, err = errs.RepoSynced, c.inherit(ctx, a, &repo)
		} else {
			err = c.requireFree(ctx, repo)
		}
		if err != nil {
			return repo, err
		} else if how.Priority >= 0 {
			repo.Priority = how.Priority
		}
		content, err := fetch.ReadAll(archive)
		if err != nil {
			return repo, errs.From(err, errs.InvalidRepo)
		}
		unpacked, err := fetch.Unpack(content, fetch.Request{Checksum: repo.Checksum})
		if err != nil {
			return repo, err
		}
		return c.store(ctx, repo, unpacked, event, record)
	})
}

// inherit gives an upload the settings of the one that it replaces.
func (c *Catalogue) inherit(ctx context.Context, a Author, repo *Repo) error {
	old, err := c.changeable(ctx, a, repo.Name)
	if err == nil && (old.Kind != Archive || old.Sealed != nil) {
		err = errs.Conflict.Newf("repo %s was not uploaded, so no upload can replace it", old.Name).Hint("sync it without a file")
	}
	repo.Priority, repo.Subfolder, repo.CreatedBy, repo.ByMember = old.Priority, cmp.Or(repo.Subfolder, old.Subfolder), old.CreatedBy, old.ByMember
	return err
}

func (c *Catalogue) changeable(ctx context.Context, a Author, name string) (Repo, error) {
	repo, err := c.own(ctx, a.Scope, name)
	if err == nil && !repo.ByMember && !a.Operator {
		err = errs.Forbidden.Newf("an operator added repo %s, and only an operator may change or sync it", name)
	}
	return repo, err
}

// Remove forgets one of the environment's own repos. Stacks keep the bundles that they were installed from.
func (c *Catalogue) Remove(ctx context.Context, a Author, name string, record Record) error {
	_, err := c.oneAtATime(ctx, a, func(ctx context.Context) (Repo, error) {
		repo, err := c.changeable(ctx, a, name)
		if err != nil {
			return repo, err
		}
		return repo, c.db.Write(ctx, func(tx *gorm.DB) error {
			return cmp.Or(record(tx, errs.RepoRemoved, repo), repo.in(tx).Delete(&Repo{}).Error)
		})
	})
	return err
}

// Sync fetches one of the environment's own repos again. If that fails, its apps stay as they were.
func (c *Catalogue) Sync(ctx context.Context, a Author, name string, record Record) (Repo, error) {
	return c.oneAtATime(ctx, a, func(ctx context.Context) (Repo, error) {
		repo, err := c.changeable(ctx, a, name)
		switch {
		case err != nil || repo.Kind == Archive && repo.Sealed == nil:
			return repo, err
		case !repo.stored():
			err = c.count(ctx, &repo)
			return repo, err
		}
		return c.refresh(ctx, repo, "", record)
	})
}

// SyncDue syncs each repo when its time comes, until ctx ends.
func (c *Catalogue) SyncDue(ctx context.Context, record Record, log *slog.Logger) {
	due := func(ctx context.Context) (map[string]Repo, error) {
		var repos []Repo
		err := c.db.Read(ctx).Omit("sealed").Where("due_at <= ?", db.Now()).Order("due_at DESC").Find(&repos).Error
		oldest := map[string]Repo{}
		for _, repo := range repos {
			oldest[repo.Tenant] = repo
		}
		return oldest, err
	}
	limit.Recur(ctx, due, func(ctx context.Context, listed Repo) error {
		_, err := c.oneAtATime(ctx, Author{Scope: listed.Scope}, func(ctx context.Context) (Repo, error) {
			repo, err := c.own(ctx, listed.Scope, listed.Name)
			if err != nil || repo.DueAt == nil || repo.DueAt.After(db.Now()) {
				return repo, err
			}
			return c.refresh(ctx, repo, repo.Revision, record)
		})
		return err
	}, func(err error) { log.Warn("cannot sync a repo", "error", err) })
}

func (c *Catalogue) refresh(ctx context.Context, repo Repo, known string, record Record) (Repo, error) {
	synced, stored, err := c.fetchAndStore(ctx, repo, known, record)
	if stored && err == nil {
		return synced, nil
	}
	if repo.DueAt, repo.Failure = repo.nextSync(), ""; err != nil {
		repo.Failure = errs.From(err, errs.InvalidRepo).Message
	} else {
		repo.SyncedAt = new(db.Now())
	}
	return repo, cmp.Or(err, c.db.Write(context.WithoutCancel(ctx), func(tx *gorm.DB) error {
		return repo.in(tx).Select("failure", "synced_at", "due_at").Updates(&repo).Error
	}))
}

func (c *Catalogue) fetchAndStore(ctx context.Context, repo Repo, known string, record Record) (_ Repo, stored bool, err error) {
	defer func() { // on a schedule, a parser's panic would end the server after every start
		if cause := recover(); cause != nil {
			err = errs.Internal.Newf("the sync of repo %s panicked: %.200v", repo.Name, cause)
		}
	}()
	var source fetch.Source
	plain, err := c.sealer.Open(repo.owner(), repo.Sealed)
	if err = cmp.Or(err, json.Unmarshal(plain, &source)); err != nil {
		return repo, false, err
	}
	fetched, err := c.fetch(ctx, repo, source, known)
	if err != nil || fetched.Files == nil {
		return repo, false, err
	}
	repo, err = c.store(ctx, repo, fetched, errs.RepoSynced, record)
	return repo, true, err
}

func (r Repo) nextSync() *time.Time {
	if r.SyncEvery == 0 {
		return nil
	}
	return new(db.Now().Add(r.SyncEvery))
}

func (c *Catalogue) fetch(ctx context.Context, repo Repo, source fetch.Source, known string) (result fetch.Result, err error) {
	req := fetch.Request{Source: source, Ref: repo.Ref, Subfolder: repo.Subfolder, Checksum: repo.Checksum, Known: known}
	if repo.ByMember {
		if req.Guard.Except, err = c.private(ctx, repo.Tenant); err != nil {
			return result, err
		}
		req.Guard.Open = spec.IsPublic
	}
	fetching, hangUp := context.WithCancel(ctx)
	defer hangUp()
	result, err = map[string]func(context.Context, fetch.Request) (fetch.Result, error){Git: fetch.Git, Archive: fetch.Archive}[repo.Kind](fetching, req)
	if refused, ok := errors.AsType[dial.RefusedError](err); ok {
		return result, errs.NotAllowed.Newf("cannot fetch repo %s: %v", repo.Name, refused).
			Hint("an operator allows it with: shc tenant allow %s --repo-host %s", repo.Tenant, refused.Server)
	} else if _, coded := errors.AsType[*errs.Error](err); err == nil || coded {
		return result, err
	} else if ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	cause := spec.NewMasker([]string{source.Password}).Text(err.Error())
	return result, errs.InvalidRepo.Newf("cannot fetch repo %s: %.400s", repo.Name, printable(cause)).Hint("check the address and the login, and that the server reaches it")
}
