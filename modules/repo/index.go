package repo

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"gorm.io/gorm"

	"shc/modules/manifest"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/repo/fetch"
	"shc/modules/spec"
)

// The limits of what a tenant's members store.
const (
	maxRepos       = 100
	maxStoredBytes = 1 << 30
)

// appRow is one version of an app, as a sync found it.
type appRow struct {
	spec.Scope
	Repo, Folder               string
	Name, Version, Description string
	Tags                       []string `gorm:"serializer:json"`
	Digest                     string
	Size                       int64
	Error                      *errs.Error `gorm:"serializer:json"`
	Sealed                     []byte
}

func (appRow) TableName() string { return "repo_apps" }

func appsOf(query *gorm.DB, repo Repo) *gorm.DB {
	return db.Within(query, repo.Tenant, repo.Environment).Model(&appRow{}).Where("repo = ?", repo.Name)
}

// printable makes another's text fit to store and to show.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, ""), unicode.IsControl), " ")
}

// store makes the fetched files the repo's apps, all at once. It writes only those that have changed.
func (c *Catalogue) store(ctx context.Context, repo Repo, fetched fetch.Result, event errs.Code, record Record) (Repo, error) {
	var old []appRow
	if err := appsOf(c.db.Read(ctx), repo).Omit("sealed").Find(&old).Error; err != nil {
		return repo, err
	}
	stale := map[string]appRow{}
	for _, row := range old {
		stale[row.Folder] = row
	}
	changed := repo.Revision != fetched.Revision
	repo.Status = Status{Revision: fetched.Revision, SyncedAt: new(db.Now()), DueAt: repo.nextSync()}
	fresh, err := c.index(ctx, &repo, fetched.Files.FS(), stale)
	if err != nil {
		return repo, err
	}
	return repo, c.db.Write(ctx, func(tx *gorm.DB) (err error) {
		if changed {
			err = record(tx, event, repo)
		}
		if err == nil && event == errs.RepoAdded {
			err = tx.Create(&repo).Error
		} else if err == nil {
			err = repo.in(tx).Select("*").Updates(&repo).Error
		}
		for folders := range slices.Chunk(slices.Collect(maps.Keys(stale)), 500) {
			err = cmp.Or(err, appsOf(tx, repo).Where("folder IN ?", folders).Delete(&appRow{}).Error)
		}
		if err == nil && len(fresh) > 0 {
			err = tx.CreateInBatches(fresh, 20).Error // SQLite's driver takes quadratic time over a statement's values
		}
		if err != nil || !repo.ByMember {
			return err
		}
		return requireRoom(tx, repo.Tenant)
	})
}

// index returns the rows to write, and takes those that are to stay out of stale.
func (c *Catalogue) index(ctx context.Context, repo *Repo, files fs.FS, stale map[string]appRow) (fresh []appRow, _ error) {
	files, name, err := appsFolder(files, *repo)
	if err != nil {
		return nil, err
	}
	found, err := manifest.Scan(ctx, files, name, "")
	if repo.Apps = len(found); err != nil {
		return nil, err
	}
	for _, app := range found {
		row, err := c.rowOf(*repo, app, files, stale[app.Folder])
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return nil, err
		} else if row.Error != nil {
			repo.Broken++
		}
		if row.Error == nil && row.Sealed == nil {
			delete(stale, app.Folder)
		} else {
			fresh = append(fresh, row)
		}
	}
	return fresh, nil
}

// rowOf has neither an Error nor Sealed if the old row is right.
func (c *Catalogue) rowOf(repo Repo, app manifest.Found, files fs.FS, old appRow) (appRow, error) {
	row := appRow{Scope: repo.Scope, Repo: repo.Name, Folder: app.Folder, Name: app.Name, Version: app.Version, Description: app.Description, Tags: app.Tags}
	own, err := app.Files(files)
	if err = cmp.Or(app.Err, err); err != nil {
		row.Error = errs.From(err, errs.InvalidBundle)
		return row, nil
	}
	if row.Digest = own.Digest(); row.Digest == old.Digest && row.Name == old.Name && row.Version == old.Version {
		return row, nil
	}
	packed, err := own.Pack()
	row.Sealed, row.Size = c.sealer.Seal(repo.owner()+" "+row.Digest, packed), int64(len(packed))
	return row, err
}

// appsFolder also steps into the one folder that an archive has around everything, unless that holds an app's versions.
// name is what the folder is called if it is itself an app, and does not say.
func appsFolder(files fs.FS, repo Repo) (_ fs.FS, name string, _ error) {
	isDir := func(name string) bool {
		info, err := fs.Stat(files, name)
		return err == nil && info.IsDir()
	}
	folder := cmp.Or(repo.Subfolder, ".")
	if top, _ := fs.ReadDir(files, "."); repo.Kind == Archive && len(top) == 1 && top[0].IsDir() { // the top is always there
		inner, _ := fs.ReadDir(files, top[0].Name())
		versions := !manifest.HoldsApp(inner) && slices.ContainsFunc(inner, func(entry fs.DirEntry) bool { return entry.IsDir() && manifest.IsVersion(entry.Name()) })
		if folder == "." && !versions || !isDir(folder) {
			folder = path.Join(top[0].Name(), folder)
		}
	}
	if name = path.Base(folder); !isDir(folder) {
		return nil, "", errs.InvalidRepo.Newf("repo %s has no folder %s", repo.Name, repo.Subfolder)
	} else if spec.CheckName("app", name) != nil {
		name = repo.Name
	}
	files, err := fs.Sub(files, folder)
	return files, name, err
}

func requireRoom(tx *gorm.DB, tenant string) error {
	var repos, size int64
	err := cmp.Or(tx.Model(&Repo{}).Where("tenant = ?", tenant).Count(&repos).Error,
		tx.Model(&appRow{}).Where("tenant = ?", tenant).Select(db.Sum("size + length(description) + COALESCE(length(error), 0) + COALESCE(length(tags), 0)")).Scan(&size).Error)
	if err == nil && (repos > maxRepos || size > maxStoredBytes) {
		return errs.TooLarge.Newf("tenant %s would have %d repos with %d MiB of apps, and may have %d with %d MiB", tenant, repos, size>>20, maxRepos, maxStoredBytes>>20).
			Hint("remove a repo")
	}
	return err
}
