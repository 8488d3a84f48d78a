package repo

import (
	"context"
	"fmt"
	"sync"

	"shc/modules/manifest"
)

// About what the listings of all repos may take in memory, and what an entry and a stamp take beside their text.
const listingBytes, entryBytes, stampBytes = 64 << 20, 300, 150

// listing is all of a repo's apps, kept for lists. An install never uses it.
type listing struct {
	// edition tells the repo from an earlier one of its name, and from itself before a sync.
	edition string
	stamps  stamps
	entries []Entry
	size    int
}

// listings are by their repos' owners.
type listings struct {
	mu     sync.Mutex
	byRepo map[string]*listing
}

func (r Repo) edition() string {
	return fmt.Sprintln(r.Kind, r.Source, r.Subfolder, r.Revision, r.SyncedAt)
}

func (ls *listings) find(repo Repo) *listing {
	ls.mu.Lock()
	l := ls.byRepo[repo.owner()]
	ls.mu.Unlock()
	if l == nil || l.edition != repo.edition() || !l.stamps.hold() {
		return nil
	}
	return l
}

// keep makes room by dropping whichever come first.
func (ls *listings) keep(repo Repo, l *listing) {
	l.size = stampBytes * len(l.stamps)
	for _, e := range l.entries {
		l.size += entryBytes + len(fmt.Sprint(e.Description, e.Tags, e.Err))
	}
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if delete(ls.byRepo, repo.owner()); l.size > listingBytes {
		return
	}
	total := l.size
	for owner, other := range ls.byRepo {
		if total+other.size > listingBytes {
			delete(ls.byRepo, owner)
		} else {
			total += other.size
		}
	}
	ls.byRepo[repo.owner()] = l
}

// all returns a repo's apps. It reads them again only if the repo, or a file that was read for them, has changed.
func (c *Catalogue) all(ctx context.Context, repo Repo) ([]Entry, error) {
	l := c.listings.find(repo)
	if l == nil {
		var err error
		l = &listing{edition: repo.edition(), stamps: stamps{}}
		if l.entries, err = c.read(ctx, repo, "", l.stamps); err != nil {
			return nil, err
		}
		c.listings.keep(repo, l)
	}
	entries := make([]Entry, len(l.entries))
	for i, entry := range l.entries {
		entry.Repo = &repo
		entries[i] = entry
	}
	return entries, nil
}

// versions returns those of one app, as they are now.
func (c *Catalogue) versions(ctx context.Context, repo Repo, name string) ([]Entry, error) {
	return c.read(ctx, repo, name, nil)
}

// lookingUp returns a function like versions, for many questions at one moment.
func (c *Catalogue) lookingUp() finder {
	byRepo, failures := map[string]map[string][]Entry{}, map[string]error{}
	return func(ctx context.Context, repo Repo, name string) ([]Entry, error) {
		owner := repo.owner()
		if byRepo[owner] == nil {
			entries, err := c.all(ctx, repo)
			byRepo[owner], failures[owner] = map[string][]Entry{}, err
			for _, entry := range entries {
				byRepo[owner][entry.Name] = append(byRepo[owner][entry.Name], entry)
			}
		}
		return byRepo[owner][name], failures[owner]
	}
}

type finder func(ctx context.Context, repo Repo, name string) ([]Entry, error)

// read returns all of a repo's apps, or the versions of one. taken, unless it is nil, gets the stamps of a path repo.
func (c *Catalogue) read(ctx context.Context, repo Repo, only string, taken stamps) (entries []Entry, _ error) {
	if repo.stored() {
		return c.indexed(ctx, repo, only)
	}
	files, done, err := c.open(repo)
	if err != nil {
		return nil, err
	}
	defer done() //nolint:errcheck // nothing was written
	if repo.Kind == Path && taken != nil {
		files = stamping{files, repo.folder(), taken}
	}
	found, err := manifest.Scan(ctx, files, repo.Name, only)
	for _, app := range found {
		entries = append(entries, Entry{Repo: &repo, Found: app})
	}
	return entries, err
}

func (c *Catalogue) indexed(ctx context.Context, repo Repo, only string) (entries []Entry, _ error) {
	query := appsOf(c.db.Read(ctx), repo).Select("folder", "name", "version", "description", "tags", "digest", "error")
	if only != "" {
		query = query.Where("name = ?", only)
	}
	var rows []appRow
	err := query.Order("name, folder").Find(&rows).Error
	for _, row := range rows {
		entry := Entry{Repo: &repo, Name: row.Name, Version: row.Version, Description: row.Description, Tags: row.Tags, Folder: row.Folder, digest: row.Digest}
		if row.Error != nil {
			entry.Err = row.Error
		}
		entries = append(entries, entry)
	}
	return entries, err
}
