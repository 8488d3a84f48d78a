package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/docker/go-units"
	"golang.org/x/sys/unix"

	"shc/modules/wire"
)

func (e *examination) checkDisk(context.Context) []wire.Check {
	existing := nearestExisting(e.DataDir)
	data := e.checkSpace("the data directory", e.DataDir, existing)
	if err := unix.Access(existing+"/.", unix.W_OK|unix.X_OK); err != nil {
		data = fix("run doctor as the server's user; if this is that user, let it write there, or choose another --data-dir").
			failed("cannot write the data directory %s: %v", e.DataDir, err)
	}
	if e.engine == nil {
		return slices.Concat(data, skipped("the engine, to find where images and volumes are kept"))
	}
	return slices.Concat(data, e.checkSpace("the engine's directory", e.machine.Root, nearestExisting(e.machine.Root)))
}

// nearestExisting is where a directory would be made.
func nearestExisting(path string) string {
	for {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
			return path
		}
		path = filepath.Dir(path)
	}
}

func (e *examination) checkSpace(what, path, existing string) []wire.Check {
	var usage unix.Statfs_t
	if err := unix.Statfs(existing, &usage); err != nil {
		return asServersUser.failed("cannot measure %s %s: %v", what, path, err)
	}
	free := int64(usage.Bavail) * usage.Bsize
	size := func(bytes int64) string { return units.BytesSize(float64(bytes)) }
	const makeRoom remedy = "free some space or grow the disk; `shc volume list` and `docker system df` show what takes it, and --min-free-disk sets the floor"
	switch {
	case usage.Files > 0 && usage.Ffree == 0:
		return fix("delete files there; `df -i` shows the count").failed("%s %s has no inode left", what, path)
	case free < max(e.DiskFloor, 1):
		return makeRoom.failed("%s %s has %s free, and below %s the server refuses new work", what, path, size(free), size(e.DiskFloor))
	case free < 2*e.DiskFloor:
		return makeRoom.warned("%s %s has %s free, near the %s below which the server refuses new work", what, path, size(free), size(e.DiskFloor))
	}
	return passed("%s %s has %s free", what, path, size(free))
}
