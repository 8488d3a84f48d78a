package repo

import (
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// stamp changes whenever its file does: no program can set a change time back. It is zero for a file that is absent.
type stamp struct {
	inode   uint64
	size    int64
	changed unix.Timespec
}

func stampOf(path string) stamp {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return stamp{}
	}
	return stamp{info.Ino, info.Size, info.Ctim}
}

// recent reports whether the file could change again within the same tick of its file system's clock.
func (s stamp) recent() bool {
	tick := 20 * time.Millisecond
	if s.changed.Nsec == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(s.changed.Unix())).Abs() < tick
}

// stamps are by path.
type stamps map[string]stamp

func (all stamps) hold() bool {
	for path, was := range all {
		if stampOf(path) != was {
			return false
		}
	}
	return true
}

// stamping takes the stamp of each file and folder, before it is read.
type stamping struct {
	files fs.FS
	dir   string
	taken stamps
}

func (s stamping) take(name string) {
	path := filepath.Join(s.dir, name)
	if _, taken := s.taken[path]; taken {
		return
	}
	now := stampOf(path)
	if now.recent() {
		now.size = -1 // so that it never holds
	}
	s.taken[path] = now
}

func (s stamping) Open(name string) (fs.File, error) {
	s.take(name)
	return s.files.Open(name)
}

func (s stamping) Stat(name string) (fs.FileInfo, error) {
	s.take(name)
	return fs.Stat(s.files, name)
}

func (s stamping) ReadDir(name string) ([]fs.DirEntry, error) {
	s.take(name)
	return fs.ReadDir(s.files, name)
}

func (s stamping) Lstat(name string) (fs.FileInfo, error) {
	s.take(name)
	return fs.Lstat(s.files, name)
}

func (s stamping) ReadLink(name string) (string, error) {
	s.take(name)
	return fs.ReadLink(s.files, name)
}
