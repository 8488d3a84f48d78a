package repo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"gorm.io/gorm"

	"shc/modules/bundle"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Entry is one version of an app in a repo.
type Entry struct {
	Repo *Repo
	manifest.Found
	// Only Resolve gives these two.
	Bundle *bundle.Bundle
	App    *manifest.App

	digest string
}

// Query selects an app. Only Name is required. Repo is NAME or TENANT/NAME.
type Query struct{ Name, Repo, Version string }

// Qualified is a name for the repo that no other tenant's has.
func (r Repo) Qualified() string { return r.Tenant + "/" + r.Name }

// among returns the repos that the query may take from. No member's repo can pass for the operator's of its qualified name.
func (q Query) among(repos []Repo) []Repo {
	vouched := slices.ContainsFunc(repos, func(r Repo) bool { return r.Qualified() == q.Repo && !r.ByMember })
	return slices.DeleteFunc(slices.Clone(repos), func(r Repo) bool {
		return q.Repo != "" && q.Repo != r.Name && q.Repo != r.Qualified() || vouched && r.ByMember
	})
}

// Apps returns the page that the query selects, of every version of each app that an environment sees.
// Those with the words in their names come first.
func (c *Catalogue) Apps(ctx context.Context, scope spec.Scope, q wire.AppQuery) (all []*Entry, _ error) {
	repos, err := c.visible(ctx, scope)
	for _, repo := range repos {
		entries, unread := c.all(ctx, repo)
		for i := range entries {
			all = append(all, &entries[i])
		}
		if !errs.Is(unread, errs.InvalidRepo) { // the list of repos shows one whose folder is gone
			err = cmp.Or(err, unread)
		}
	}
	slices.SortStableFunc(all, func(a, b *Entry) int {
		if a.Name != b.Name {
			return strings.Compare(a.Name, b.Name)
		}
		return preferred(*a, *b)
	})
	if q.Latest {
		all = slices.CompactFunc(all, func(a, b *Entry) bool { return a.Name == b.Name })
	}
	return q.Of(search(all, strings.Fields(strings.ToLower(q.Search)))), err
}

func search(all []*Entry, words []string) []*Entry {
	lacking := func(text string) (count int) {
		for _, word := range words {
			if !strings.Contains(text, word) {
				count++
			}
		}
		return count
	}
	all = slices.DeleteFunc(all, func(e *Entry) bool {
		return len(words) > 0 && lacking(strings.ToLower(e.Name+" "+e.Description+" "+strings.Join(e.Tags, " "))) > 0
	})
	slices.SortStableFunc(all, func(a, b *Entry) int { return lacking(a.Name) - lacking(b.Name) })
	return all
}

// Resolve picks the app from the repo of the lowest priority, then the highest version.
func (c *Catalogue) Resolve(ctx context.Context, scope spec.Scope, q Query) (Entry, error) {
	repos, err := c.visible(ctx, scope)
	if err != nil {
		return Entry{}, err
	}
	entry, err := q.choose(ctx, repos, c.versions)
	if err = cmp.Or(err, entry.Err); err == nil {
		entry.Bundle, err = c.files(ctx, entry)
	}
	if err == nil {
		entry.App, err = entry.Read(entry.Bundle)
	}
	return entry, err
}

// Upgrades returns the function that finds a version above the given one, or "". It asks about each app once.
// For many stacks it lists each repo, which for one would be slower.
func (c *Catalogue) Upgrades(ctx context.Context, scope spec.Scope, stacks int) (func(q Query, version string) string, error) {
	repos, err := c.visible(ctx, scope)
	newest, find := map[Query]Entry{}, c.versions
	if stacks > 1 {
		find = c.lookingUp()
	}
	return func(q Query, version string) string {
		entry, asked := newest[q]
		if !asked {
			entry, _ = q.choose(ctx, repos, find) // a stack needs no repo
			newest[q] = entry
		}
		if entry.Err != nil || manifest.CompareVersions(entry.Version, version) <= 0 {
			return ""
		}
		return entry.Version
	}, err
}

func (q Query) choose(ctx context.Context, repos []Repo, find finder) (best Entry, _ error) {
	parts := strings.Split(q.Name, "/")
	if len(parts) > 2 || slices.ContainsFunc(parts, func(part string) bool { return spec.CheckName("app", part) != nil }) {
		return best, q.notFound(nil).Hint("list apps with `shc app list`; a folder's path starts with ./ or /")
	}
	var others []string
	for _, repo := range q.among(repos) {
		if best.Repo != nil && best.Repo.Priority < repo.Priority {
			continue
		}
		entries, err := find(ctx, repo, q.Name)
		if err != nil {
			return Entry{}, err
		}
		for _, entry := range entries {
			if !q.allows(entry) {
				others = append(others, cmp.Or(entry.Version, "(none)"))
			} else if best.Repo == nil || preferred(entry, best) < 0 {
				best = entry
			}
		}
	}
	if best.Repo == nil {
		return best, q.notFound(others)
	}
	return best, nil
}

func (c *Catalogue) files(ctx context.Context, entry Entry) (*bundle.Bundle, error) {
	if !entry.Repo.stored() {
		files, done, err := c.open(*entry.Repo)
		if err != nil {
			return nil, err
		}
		defer done() //nolint:errcheck // nothing was written
		return entry.Files(files)
	}
	var row appRow
	err := appsOf(c.db.Read(ctx), *entry.Repo).Select("sealed").Where("folder = ? AND digest = ?", entry.Folder, entry.digest).Take(&row).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, errs.Conflict.Newf("repo %s has just changed", entry.Repo.Name).Hint("try again")
	} else if err != nil {
		return nil, err
	}
	packed, err := c.sealer.Open(entry.Repo.owner()+" "+entry.digest, row.Sealed)
	if err != nil {
		return nil, err
	}
	return bundle.Unpack(bytes.NewReader(packed))
}

func (q Query) allows(entry Entry) bool {
	// An app that is too broken to tell its version is chosen, so that its error is seen.
	if q.Version == "" || q.Version == "latest" || q.Version == entry.Version || entry.Version == "" && entry.Err != nil {
		return true
	}
	constraint, err := semver.NewConstraint(q.Version)
	version, versionErr := semver.NewVersion(entry.Version)
	return err == nil && versionErr == nil && constraint.Check(version)
}

func (q Query) notFound(versions []string) *errs.Error {
	where := "any repo"
	if q.Repo != "" {
		where = "repo " + q.Repo
	}
	if len(versions) > 0 {
		return errs.AppNotFound.Newf("there is no version %.60q of %s in %.90s", q.Version, q.Name, where).
			Hint("the versions are: %.1000s", strings.Join(versions, ", "))
	}
	return errs.AppNotFound.Newf("there is no app %.90q in %.90s", q.Name, where).
		Hint("list apps with `shc app list`; for a folder, write ./%.90s", q.Name)
}

func preferred(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.Repo.Priority, b.Repo.Priority), manifest.CompareVersions(b.Version, a.Version))
}
