package storage

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A folder is listed in pieces, since it may hold millions of names.
const namesAtOnce = 1024

type inode struct{ device, number uint64 }

func inodeOf(stat *unix.Stat_t) inode { return inode{stat.Dev, stat.Ino} }

// copier turns a folder's files into entries.
type copier struct {
	put    func(*tar.Header, io.Reader) error
	chunk  []byte
	source string
	volume inode
	// linked has the first name of each file that has several.
	linked map[inode]string
	// lenient leaves out devices, and what goes while the copy is made.
	lenient bool
}

// FillFromFolder replaces all that is in dir with a copy of source, which it only reads.
func FillFromFolder(dir, source string) (Filled, error) {
	var volume unix.Stat_t
	if err := unix.Stat(dir, &volume); err != nil {
		return Filled{}, err
	}
	return fill(dir, func(f *filler) error {
		return copier{put: f.put, chunk: f.chunk, source: source, volume: inodeOf(&volume), linked: map[inode]string{}}.copyTree(".")
	})
}

func (c copier) copyTree(name string) error {
	header, err := c.headerOf(name)
	if err == nil && header != nil {
		err = c.copyEntry(name, header)
	}
	var dir *os.File
	if err == nil && header != nil && header.Typeflag == tar.TypeDir {
		dir, err = os.Open(path.Join(c.source, name))
	}
	if c.lenient && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, errDevice)) || err == nil && dir == nil {
		return nil
	} else if err != nil {
		return fmt.Errorf("%.200q: %w", name, err)
	}
	defer dir.Close()
	for {
		children, err := dir.Readdirnames(namesAtOnce)
		if errors.Is(err, io.EOF) {
			return nil
		}
		for i := 0; i < len(children) && err == nil; i++ {
			err = c.copyTree(path.Join(name, children[i]))
		}
		if err != nil {
			return err
		}
	}
}

func (c copier) copyEntry(name string, header *tar.Header) error {
	if header.Typeflag != tar.TypeReg {
		return c.put(header, strings.NewReader(""))
	}
	file, err := os.Open(path.Join(c.source, name))
	if err != nil {
		return err
	}
	defer file.Close()
	return c.put(header, file)
}

// headerOf returns nil for a socket, which only the program that made it could use.
func (c copier) headerOf(name string) (header *tar.Header, err error) {
	var stat unix.Stat_t
	whole := path.Join(c.source, name)
	if err := unix.Lstat(whole, &stat); err != nil || stat.Mode&unix.S_IFMT == unix.S_IFSOCK {
		return nil, err
	} else if inodeOf(&stat) == c.volume {
		return nil, errors.New("it is the very volume that is being filled")
	}
	header = &tar.Header{Name: name, Mode: int64(stat.Mode), Uid: int(stat.Uid), Gid: int(stat.Gid), ModTime: time.Unix(stat.Mtim.Unix())}
	if first, seen := c.linked[inodeOf(&stat)]; seen {
		header.Typeflag, header.Linkname = tar.TypeLink, first
		return header, nil
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		header.Typeflag, header.Size = tar.TypeReg, stat.Size
	case unix.S_IFDIR:
		header.Typeflag = tar.TypeDir
	case unix.S_IFIFO:
		header.Typeflag = tar.TypeFifo
	case unix.S_IFLNK:
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = os.Readlink(whole)
	default:
		return nil, errDevice
	}
	if stat.Nlink > 1 && header.Typeflag != tar.TypeDir {
		c.linked[inodeOf(&stat)] = name
	}
	return header, cmp.Or(err, c.readXattrs(whole, header))
}

func (c copier) readXattrs(whole string, header *tar.Header) error {
	n, err := unix.Llistxattr(whole, c.chunk)
	if errors.Is(err, unix.ENOTSUP) || err == nil && n == 0 {
		return nil
	} else if err != nil {
		return err
	}
	header.PAXRecords = map[string]string{}
	for name := range strings.SplitSeq(string(c.chunk[:n-1]), "\x00") {
		if n, err = unix.Lgetxattr(whole, name, c.chunk); err != nil {
			return err
		}
		header.PAXRecords[xattrRecord+name] = string(c.chunk[:n])
	}
	return nil
}
