package repo

import (
	"cmp"
	"io/fs"
	"net/netip"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode"

	"shc/modules/platform/errs"
	"shc/modules/repo/fetch"
	"shc/modules/spec"
	"shc/modules/wire"
)

const (
	// It puts an added repo before the built-in one.
	defaultPriority  = 100
	defaultSyncEvery = time.Hour
	// A member's repo is not fetched more often than this.
	shortestSync = time.Minute
)

var (
	scpLike      = regexp.MustCompile(`^([\w.-]+@)?[\w.-]+:[^:]+$`)
	archivePath  = regexp.MustCompile(`(?i)\.(tar\.gz|tgz|zip)$`)
	checksumForm = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// Author is who changes a repo, and where.
type Author struct {
	spec.Scope
	Actor    string
	Operator bool
}

func (a Author) newRepo(name string, o wire.RepoOptions) (Repo, error) {
	repo := Repo{Scope: a.Scope, Name: name, Priority: defaultPriority, CreatedBy: a.Actor, ByMember: !a.Operator}
	if folder := path.Clean(strings.Trim(o.Subfolder, "/")); folder != "." {
		repo.Subfolder = folder
	}
	repo.Checksum = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(o.Checksum)), "sha256:")
	switch {
	case repo.Subfolder != "" && (!fs.ValidPath(repo.Subfolder) || len(repo.Subfolder) > 1024 || strings.ContainsFunc(repo.Subfolder, unicode.IsControl)):
		return repo, errs.InvalidRepo.Newf("the subfolder %.200q is not a path inside the repo", o.Subfolder)
	case o.Checksum != "" && !checksumForm.MatchString(repo.Checksum):
		return repo, errs.InvalidRepo.Newf("the checksum %.80q is not a SHA-256 in hex, as sha256sum prints it", o.Checksum)
	}
	return repo, spec.CheckName("repo", name)
}

// describe turns a request into a repo and its source, or refuses it.
func (a Author) describe(req wire.RepoRequest) (Repo, fetch.Source, error) {
	source := fetch.Source{URL: strings.TrimSpace(req.Source), RepoLogin: req.RepoLogin}
	repo, err := a.newRepo(req.Name, req.RepoOptions)
	if repo.Ref = req.Ref; req.Priority != nil {
		repo.Priority = *req.Priority
	}
	if err = cmp.Or(err, locate(&repo, &source, req.Kind)); err != nil {
		return repo, source, err
	}
	switch {
	case repo.Kind == Path && !a.Operator:
		err = errs.Forbidden.Newf("only an operator may add a folder of the server as a repo").Hint("give a git URL or an archive")
	case repo.Kind == Path && (req.SyncEvery != "" || req.RepoLogin != wire.RepoLogin{}):
		err = errs.InvalidRepo.Newf("a folder is read at each use, and takes no login and no --sync-every")
	case repo.Ref != "" && repo.Kind != Git || strings.ContainsFunc(repo.Ref, unicode.IsControl):
		err = errs.InvalidRepo.Newf("--ref is a branch, a tag or a commit of a git repo")
	case repo.Checksum != "" && repo.Kind != Archive:
		err = errs.InvalidRepo.Newf("--checksum is for an archive").Hint("pin a git repo with --ref COMMIT")
	case repo.Kind != Path:
		repo.SyncEvery, err = a.interval(req.SyncEvery)
	}
	return repo, source, err
}

func (a Author) interval(text string) (time.Duration, error) {
	switch text {
	case "":
		return defaultSyncEvery, nil
	case "off":
		return 0, nil
	}
	least := shortestSync
	if a.Operator {
		least = time.Second
	}
	every, err := time.ParseDuration(text)
	if err != nil || every < least {
		return 0, errs.InvalidRepo.Newf("--sync-every %.40q is not off, or a duration of at least %s", text, least)
	}
	return every, nil
}

// locate gives the repo its Kind and its Source, and moves any login from the URL into the source's own fields. Its errors quote no URL.
func locate(repo *Repo, source *fetch.Source, kind string) error {
	switch {
	case strings.ContainsFunc(source.URL, unicode.IsControl):
	case filepath.IsAbs(source.URL) && cmp.Or(kind, Path) == Path:
		repo.Kind, repo.Source = Path, source.URL
		return nil
	case !strings.Contains(source.URL, "://") && scpLike.MatchString(source.URL) && cmp.Or(kind, Git) == Git:
		repo.Kind, repo.Source = Git, source.URL
		return nil
	default:
		if at, err := url.Parse(source.URL); err == nil && at.Hostname() != "" && kind != Path {
			return locateURL(repo, source, at, kind)
		}
	}
	return errs.InvalidRepo.Newf("the source is not a git URL, the URL of an archive, or an absolute path on the server").
		Hint("write https://HOST/PATH, ssh://USER@HOST/PATH or USER@HOST:PATH")
}

func locateURL(repo *Repo, source *fetch.Source, at *url.URL, kind string) error {
	web := at.Scheme == "https" || at.Scheme == "http"
	if repo.Kind = cmp.Or(kind, Git); kind == "" && web && archivePath.MatchString(at.Path) {
		repo.Kind = Archive
	}
	if password, has := at.User.Password(); web && at.User != nil || has {
		source.User, source.Password, at.User = cmp.Or(source.User, at.User.Username()), cmp.Or(source.Password, password), nil
	}
	address, _ := netip.ParseAddr(at.Hostname())
	switch plain := at.Scheme == "http" || at.Scheme == "git"; {
	case !web && (repo.Kind == Archive || at.Scheme != "ssh" && at.Scheme != "git"):
		return errs.InvalidRepo.Newf("a repo of the kind %s cannot be fetched by %.20s", repo.Kind, at.Scheme).Hint("use https, or for git also ssh")
	case plain && source.User+source.Password != "" && !address.IsLoopback() && at.Hostname() != "localhost":
		return errs.InvalidRepo.Newf("%s would send the login in the clear", at.Scheme).Hint("use https, with --ca-cert for a certificate of your own")
	case at.Fragment != "":
		return errs.InvalidRepo.Newf("the URL has a #").Hint("give a branch with --ref, and a folder with --subfolder")
	}
	source.URL, at.RawQuery = at.String(), "" // a query may be a signature
	repo.Source = at.String()
	return nil
}
