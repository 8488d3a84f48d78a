// Package repo stores the sources of apps, keeps copies of those that are fetched, and finds apps in them.
package repo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
	"shc/modules/spec"
)

// The kinds of repo. The first two are read at each use, and the others at each sync.
const (
	Builtin = "builtin"
	Path    = "path"
	Git     = "git"
	Archive = "archive"
)

// Repo is a source of apps.
type Repo struct {
	spec.Scope
	Name string
	Kind string
	// Source is safe to show. Sealed has a fetch.Source, and is empty for an upload.
	Source    string
	Sealed    []byte
	Priority  int
	CreatedBy string
	// ByMember marks a repo whose apps no operator has vouched for.
	ByMember bool

	Ref, Subfolder, Checksum string
	// HostKey is a fingerprint.
	HostKey   string
	SyncEvery time.Duration
	Status
}

// Status is what the syncs have found.
type Status struct {
	Revision        string
	Apps, Broken    int
	Failure         string
	SyncedAt, DueAt *time.Time
}

func (r Repo) stored() bool { return r.Kind == Git || r.Kind == Archive }

func (r Repo) folder() string { return filepath.Join(r.Source, r.Subfolder) }

func (r Repo) owner() string { return "repo " + r.Path() + " " + r.Name }

func (r Repo) in(query *gorm.DB) *gorm.DB {
	return db.Within(query, r.Tenant, r.Environment).Model(&Repo{}).Where("name = ?", r.Name)
}

// Sealer encrypts logins, and apps' files.
type Sealer interface {
	Seal(owner string, plain []byte) []byte
	Open(owner string, sealed []byte) ([]byte, error)
}

// PrivateHosts returns the servers on private addresses that a tenant's members may fetch from.
type PrivateHosts func(ctx context.Context, tenant string) ([]string, error)

// Catalogue reads and writes the repos and repo_apps tables.
type Catalogue struct {
	db      *db.DB
	sealer  Sealer
	builtin fs.FS
	private PrivateHosts
	// changing takes a tenant's changes one at a time, which also bounds the memory that its fetches take.
	changing *limit.Gate
	listings listings
}

// New makes a Catalogue.
func New(database *db.DB, sealer Sealer, builtin fs.FS, private PrivateHosts) *Catalogue {
	return &Catalogue{database, sealer, builtin, private, limit.NewGate(1), listings{byRepo: map[string]*listing{}}}
}

// Forget removes all of an environment's repos.
func Forget(tx *gorm.DB, scope spec.Scope) error {
	return db.Within(tx, scope.Tenant, scope.Environment).Delete(&Repo{}).Error
}

// visible returns the repos that an environment sees, the lowest priority first.
func (c *Catalogue) visible(ctx context.Context, scope spec.Scope) (repos []Repo, err error) {
	system := spec.SystemScope()
	err = c.db.Read(ctx).
		Where("tenant IN ? AND environment IN ?", []string{scope.Tenant, system.Tenant}, []string{scope.Environment, system.Environment}).
		Order("priority, name, by_member, tenant, environment").Find(&repos).Error
	return repos, err
}

// List returns the repos that an environment sees, the lowest priority first.
func (c *Catalogue) List(ctx context.Context, scope spec.Scope) ([]Repo, error) {
	repos, err := c.visible(ctx, scope)
	for i := range repos {
		if !repos[i].stored() {
			_ = c.count(ctx, &repos[i]) // it is in the repo's Failure
		}
	}
	return repos, err
}

// count gives a repo that is read at each use its Status.
func (c *Catalogue) count(ctx context.Context, repo *Repo) error {
	entries, err := c.all(ctx, *repo)
	if repo.Status = (Status{Apps: len(entries)}); err != nil {
		repo.Failure = errs.From(err, errs.InvalidRepo).Message
	}
	for _, entry := range entries {
		if entry.Err != nil {
			repo.Broken++
		}
	}
	return err
}

// own returns one of the environment's own repos.
func (c *Catalogue) own(ctx context.Context, scope spec.Scope, name string) (Repo, error) {
	repo := Repo{Scope: scope, Name: name}
	err := repo.in(c.db.Read(ctx)).Where("kind <> ?", Builtin).Take(&repo).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = errs.NotFound.Newf("%s has no added repo %.60q", scope.Path(), name).Hint("list them, with their environments, with: shc repo list")
	}
	return repo, err
}

// open confines reads to the repo, so that a link in it cannot reach the server's other files.
func (c *Catalogue) open(repo Repo) (files fs.FS, done func() error, err error) {
	if repo.Kind == Builtin {
		return c.builtin, func() error { return nil }, nil
	}
	root, err := os.OpenRoot(repo.folder())
	if cause, failed := errors.AsType[*fs.PathError](err); failed { // members may hear of it, and the path is not their business
		return nil, nil, errs.InvalidRepo.Newf("the server cannot read the folder of repo %s: %v", repo.Name, cause.Err).
			Hint("restore its folder, or run: shc repo remove %s", repo.Name)
	} else if err != nil {
		return nil, nil, err
	}
	return root.FS(), root.Close, nil
}
