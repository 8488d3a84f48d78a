package disk

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"shc/modules/platform/errs"
)

// Dir is a data directory, which one process holds at a time.
type Dir struct {
	Path string
	lock *os.File
}

// Claim makes the directory if it is not there, and holds it until Close.
func Claim(path, holder string) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(path, 0o700)
	}
	if err != nil {
		return nil, unusable(err)
	}
	lock, err := os.OpenFile(filepath.Join(path, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, unusable(err)
	}

	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, errors.Join(errs.CannotStart.Newf("another %s is using %s", holder, path).Hint("stop that one first; a second one needs its own --data-dir"), lock.Close())
	}
	return &Dir{path, lock}, nil
}

func unusable(cause error) error {
	return errs.CannotStart.Newf("cannot use the data directory: %v", cause).Hint("run it as a user who may write there, or choose another --data-dir")
}

// Close lets another process have the directory.
func (d *Dir) Close() error { return d.lock.Close() }
