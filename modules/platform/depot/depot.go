// Package depot keeps large files in a folder or an S3 bucket, each whole or not at all.
package depot

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Depot holds files under names that its user makes of ids.
type Depot interface {
	// Put stores what write gives, unless that fails.
	Put(ctx context.Context, name string, write func(io.Writer) error) error
	// Open fails with fs.ErrNotExist if there is no such file.
	Open(ctx context.Context, name string) (_ io.ReadCloser, size int64, _ error)
	// Delete also removes what an interrupted Put left. Absent counts as deleted.
	Delete(ctx context.Context, name string) error
}

// At returns the depot of an absolute path or an s3:// URL. It does not reach for it.
func At(location string) (Depot, error) {
	if strings.HasPrefix(location, "s3://") {
		return openBucket(location)
	} else if !filepath.IsAbs(location) {
		return nil, errors.New("it is neither the absolute path of a folder nor an s3:// URL")
	}
	return Folder(location), nil
}

// Folder is a depot on this machine.
type Folder string

const unfinished = ".partial"

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Put makes the folders that it needs.
func (f Folder) Put(_ context.Context, name string, write func(io.Writer) error) error {
	path := f.path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path+unfinished, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // after the rename there is nothing to remove
	defer file.Close()
	if err := write(file); err != nil {
		return err
	} else if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	} else if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return f.syncUpTo(filepath.Dir(name))
}

// syncUpTo makes a new file's name durable, and those of the folders that lead to it.
func (f Folder) syncUpTo(name string) error {
	dir, err := os.Open(f.path(name))
	if err != nil {
		return err
	} else if err := errors.Join(dir.Sync(), dir.Close()); err != nil || name == "." {
		return err
	}
	return f.syncUpTo(filepath.Dir(name))
}

// Open returns the file.
func (f Folder) Open(_ context.Context, name string) (io.ReadCloser, int64, error) {
	info, err := os.Stat(f.path(name))
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Open(f.path(name))
	return file, info.Size(), err
}

// Delete leaves the file's folder.
func (f Folder) Delete(_ context.Context, name string) error {
	for _, path := range []string{f.path(name), f.path(name) + unfinished} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
