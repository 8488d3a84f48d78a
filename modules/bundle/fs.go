package bundle

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"time"
)

// FS returns the files as a folder.
func (b *Bundle) FS() fs.FS {
	t := tree{b, map[string][]fs.DirEntry{}}
	for _, file := range b.Files() {
		dir := path.Dir(file.Path)
		t.children[dir] = append(t.children[dir], fs.FileInfoToDirEntry(info{file}))
	}
	return t
}

type tree struct {
	bundle   *Bundle
	children map[string][]fs.DirEntry
}

func (t tree) Open(name string) (fs.File, error) {
	file, found := t.bundle.File(name)
	if name == "." {
		file, found = File{Path: name, Dir: true}, true
	}
	if !found {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return opened{bytes.NewReader(file.Content), info{file}}, nil
}

func (t tree) ReadDir(name string) ([]fs.DirEntry, error) {
	if file, _ := t.bundle.File(name); !file.Dir && name != "." {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: fs.ErrNotExist}
	}
	return slices.Clone(t.children[name]), nil
}

type opened struct {
	*bytes.Reader
	info info
}

func (o opened) Stat() (fs.FileInfo, error) { return o.info, nil }
func (opened) Close() error                 { return nil }

type info struct{ file File }

func (i info) Name() string     { return path.Base(i.file.Path) }
func (i info) Size() int64      { return int64(len(i.file.Content)) }
func (i info) IsDir() bool      { return i.file.Dir }
func (info) ModTime() time.Time { return time.Time{} }
func (info) Sys() any           { return nil }

func (i info) Mode() fs.FileMode {
	switch {
	case i.file.Dir:
		return fs.ModeDir | 0o755
	case i.file.Link:
		return fs.ModeSymlink
	}
	return fs.FileMode(i.file.Mode())
}
