package disk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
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
		return nil, fmt.Errorf("make the data directory; choose another with --data-dir: %w", err)
	}
	lock, err := os.OpenFile(filepath.Join(path, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the data directory; choose another with --data-dir: %w", err)
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("another %s is using %s; choose another --data-dir", holder, path), lock.Close())
	}
	return &Dir{path, lock}, nil
}

// Close lets another process have the directory.
func (d *Dir) Close() error { return d.lock.Close() }
