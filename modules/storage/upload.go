package storage

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/docker/go-units"

	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
	"shc/modules/spec"
)

const (
	uploadGrace = time.Hour
	// A tenant may hold this many uploads, which together may be this many times the limit on one.
	mostUploads, uploadsShare = 100, 2
	draftName                 = "draft"
)

var uploadID = regexp.MustCompile(`^[0-9a-f]{64}$`)

// Uploads keeps archives for the installs that import them, each as the file TENANT/ENVIRONMENT/ID. A deployment holds one
// by a hard link, ID.DEPLOYMENT, so that neither the sweep nor another install of the same archive takes it away.
type Uploads struct {
	dir   string
	limit int64
	// Each tenant's come one at a time, so that its room can be counted.
	turns *limit.Gate
}

// NewUploads takes the most bytes that one may have, packed or unpacked.
func NewUploads(dir string, most int64) *Uploads { return &Uploads{dir, most, limit.NewGate(1)} }

func (u *Uploads) path(scope spec.Scope, name string) string {
	return filepath.Join(u.dir, scope.Tenant, scope.Environment, name)
}

// Keep checks an archive as it stores it, and returns its id: the SHA-256 of its bytes.
func (u *Uploads) Keep(ctx context.Context, scope spec.Scope, archive io.Reader) (string, error) {
	leave, err := u.turns.Enter(ctx, scope.Tenant)
	if err != nil {
		return "", err
	}
	defer leave()
	if err := os.MkdirAll(u.path(scope, ""), 0o700); err != nil {
		return "", err
	}
	draft, err := os.OpenFile(u.path(scope, draftName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return "", err
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // after the rename there is nothing to remove
	defer draft.Close()
	sum, room := sha256.New(), u.roomOf(scope.Tenant)
	packed := &bounded{archive, room}
	err = readArchive(io.TeeReader(packed, io.MultiWriter(draft, sum)), u.limit, func(*tar.Header, io.Reader) error { return nil })
	if packed.room < 0 && room < u.limit {
		return "", errs.RateLimited.Newf("the uploads of tenant %s would pass %s, or %d in number", scope.Tenant, units.BytesSize(float64(uploadsShare*u.limit)), mostUploads).
			Hint("each is deleted when its install ends, or after an hour")
	} else if err != nil {
		return "", u.refusalOf(err)
	}
	id := fmt.Sprintf("%x", sum.Sum(nil))
	if err := draft.Sync(); err != nil {
		return "", err
	}
	return id, os.Rename(draft.Name(), u.path(scope, id))
}

func (u *Uploads) refusalOf(err error) error {
	if _, ours := errors.AsType[*fs.PathError](err); ours { // such as a full disk
		return err
	} else if errors.Is(err, errTooLarge) {
		return errs.TooLarge.Newf("an upload may hold %s, packed or unpacked", units.BytesSize(float64(u.limit))).Hint("an operator raises that with: shc serve --upload-limit")
	}
	return errs.InvalidArchive.Newf("the archive cannot be imported: %v", err).Hint("make it with: tar --numeric-owner -czf FILE -C FOLDER .")
}

// roomOf is how large the tenant's next upload may be.
func (u *Uploads) roomOf(tenant string) int64 {
	room, counted := uploadsShare*u.limit, map[string]bool{}
	for name, info := range u.files(spec.Scope{Tenant: tenant, Environment: "*"}, "*") {
		if upload := strings.TrimSuffix(name, filepath.Ext(name)); !counted[upload] && info.Name() != draftName {
			room, counted[upload] = room-info.Size(), true
		}
	}
	if len(counted) >= mostUploads {
		return 0
	}
	return min(room, u.limit)
}

// files leaves out those that go while it looks.
func (u *Uploads) files(scope spec.Scope, pattern string) map[string]fs.FileInfo {
	found := map[string]fs.FileInfo{}
	names, _ := fs.Glob(os.DirFS(u.dir), filepath.Join(scope.Tenant, scope.Environment, pattern)) // names hold nothing that a pattern minds
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(u.dir, name)); err == nil {
			found[filepath.Join(u.dir, name)] = info
		}
	}
	return found
}

// Open returns the upload that the deployment holds, or else the environment's of that id.
func (u *Uploads) Open(scope spec.Scope, id, deployment string) (file *os.File, err error) {
	if err = fs.ErrNotExist; uploadID.MatchString(id) {
		if file, err = os.Open(u.path(scope, id+"."+deployment)); err != nil {
			file, err = os.Open(u.path(scope, id))
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errs.NotFound.Newf("there is no upload %.80q in %s", id, scope.Path()).Hint("upload it again: each is deleted when its install ends, or after an hour")
	}
	return file, err
}

// Hold keeps an upload until the deployment's Release. It may be repeated.
func (u *Uploads) Hold(scope spec.Scope, id, deployment string) error {
	file, err := u.Open(scope, id, deployment)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Link(file.Name(), u.path(scope, id+"."+deployment)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Release deletes the uploads that a deployment holds. What it cannot delete is left to Sweep.
func (u *Uploads) Release(scope spec.Scope, deployment string) {
	for name, held := range u.files(scope, "*."+deployment) {
		upload := strings.TrimSuffix(name, "."+deployment)
		if now, err := os.Stat(upload); err == nil && os.SameFile(now, held) { // else it has been uploaded anew, for another
			_ = os.Remove(upload)
		}
		_ = os.Remove(name)
	}
}

// Sweep deletes what is older than an hour, unless a deployment holds it that has not ended.
func (u *Uploads) Sweep(now time.Time, unfinished func(deployment string) bool) (err error) {
	for name, info := range u.files(spec.Scope{Tenant: "*", Environment: "*"}, "*") {
		if _, deployment, held := strings.Cut(info.Name(), "."); now.Sub(info.ModTime()) > uploadGrace && (!held || !unfinished(deployment)) {
			err = cmp.Or(err, os.RemoveAll(name))
		}
	}
	return err
}

// Forget deletes the uploads of an environment, or of a whole tenant.
func (u *Uploads) Forget(scope spec.Scope) error { return os.RemoveAll(u.path(scope, "")) }
