// Package repo stores the sources of apps, and finds apps in them.
package repo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// The kinds of repo.
const (
	Builtin = "builtin"
	Path    = "path"
)

// DefaultPriority puts an added repo before the built-in one.
const DefaultPriority = 100

// Repo is a source of apps.
type Repo struct {
	spec.Scope
	Name      string
	Kind      string
	Source    string
	Priority  int
	CreatedBy string
}

// Catalogue reads and writes the repos table.
type Catalogue struct {
	db      *db.DB
	builtin fs.FS
}

// New makes a Catalogue.
func New(database *db.DB, builtin fs.FS) *Catalogue { return &Catalogue{database, builtin} }

// Add stores a path repo.
func Add(tx *gorm.DB, repo Repo) error {
	if err := spec.CheckName("repo", repo.Name); err != nil {
		return err
	}
	if !filepath.IsAbs(repo.Source) {
		return errs.InvalidRepo.Newf("%.200q is not an absolute path on the server", repo.Source)
	}
	if _, err := os.ReadDir(repo.Source); err != nil {
		return errs.InvalidRepo.Newf("the server cannot read the repo: %v", err)
	}
	err := tx.Create(&repo).Error
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return errs.Conflict.Newf("repo %q already exists in %s", repo.Name, repo.Path())
	}
	return err
}

// Remove forgets one of the environment's own repos. Stacks keep the bundles that they were installed from.
func Remove(tx *gorm.DB, scope spec.Scope, name string) error {
	removed := db.Within(tx, scope.Tenant, scope.Environment).Where("name = ? AND kind <> ?", name, Builtin).Delete(&Repo{})
	if removed.Error == nil && removed.RowsAffected == 0 {
		return errs.NotFound.Newf("%s has no added repo %.60q", scope.Path(), name).Hint("list them with: shc repo list")
	}
	return removed.Error
}

// Forget removes all of an environment's repos.
func Forget(tx *gorm.DB, scope spec.Scope) error {
	return db.Within(tx, scope.Tenant, scope.Environment).Delete(&Repo{}).Error
}

// List returns the repos that an environment sees, the lowest priority first.
func (c *Catalogue) List(ctx context.Context, scope spec.Scope) ([]Repo, error) {
	system := spec.SystemScope()
	var repos []Repo
	err := c.db.Read(ctx).
		Where("tenant IN ? AND environment IN ?", []string{scope.Tenant, system.Tenant}, []string{scope.Environment, system.Environment}).
		Order("priority, name, tenant, environment").Find(&repos).Error
	return repos, err
}

// open confines reads to the repo, so that a link in it cannot reach the server's other files.
func (c *Catalogue) open(repo Repo) (files fs.FS, done func() error, err error) {
	if repo.Kind == Builtin {
		return c.builtin, func() error { return nil }, nil
	}
	root, err := os.OpenRoot(repo.Source)
	if err != nil {
		return nil, nil, errs.InvalidRepo.Newf("the server cannot read repo %s: %v", repo.Name, err).
			Hint("restore its folder, or run: shc repo remove %s", repo.Name)
	}
	return root.FS(), root.Close, nil
}
