package disk

import (
	"fmt"

	"github.com/docker/go-units"
	"golang.org/x/sys/unix"

	"shc/modules/platform/errs"
)

// Space is the room on the filesystem of a path.
type Space struct {
	Path string `json:"path"`
	// Free is in bytes, and leaves out what the filesystem keeps for root.
	Free int64 `json:"free"`
}

// SpaceAt measures the filesystem of a path that exists.
func SpaceAt(path string) (Space, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return Space{}, fmt.Errorf("measure the disk of %s: %w", path, err)
	}
	return Space{path, int64(stat.Bavail) * int64(stat.Bsize)}, nil //nolint:unconvert // Bsize is narrower on macOS
}

// Floor is how many bytes must be free for new work to be taken.
type Floor int64

// Require refuses a path of this machine whose filesystem is below the floor.
func (f Floor) Require(path string) error {
	space, err := SpaceAt(path)
	if err != nil {
		return err
	}
	return f.Judge(space, "the server")
}

// Judge is Require, for a space that the named machine has measured.
func (f Floor) Judge(space Space, machine string) error {
	if space.Free >= int64(f) {
		return nil
	}
	return errs.DiskLow.Newf("%s has %s free at %.200s, and takes no new work below %s", machine, units.BytesSize(float64(space.Free)), space.Path, units.BytesSize(float64(f))).
		Hint("free some room, as with `shc uninstall` or `shc volume remove`; an operator sets the floor with: shc serve --min-free-disk")
}
