package storage

import (
	"archive/tar"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	chunkSize = 128 << 10
	// xattrRecord starts the name of a PAX record that holds an extended attribute.
	xattrRecord = "SCHILY.xattr."
	accessACL   = "system.posix_acl_access"
	defaultACL  = "system.posix_acl_default"
)

// Filled is the output of `shc fill`, which runs in a container that mounts the volume.
type Filled struct {
	Entries int64 `json:"entries"`
	Bytes   int64 `json:"bytes"`
}

// FillFromArchive replaces all that is in dir with the entries of a tar or a tar.gz.
func FillFromArchive(dir string, archive io.Reader) (Filled, error) {
	return fill(dir, func(f *filler) error { return readArchive(archive, math.MaxInt64, f.put) })
}

// FillWithoutLinks is FillFromArchive for a volume that must hold no symbolic link.
func FillWithoutLinks(dir string, archive io.Reader) (Filled, error) {
	return fill(dir, func(f *filler) error {
		return readArchive(archive, math.MaxInt64, func(header *tar.Header, content io.Reader) error {
			if header.Typeflag == tar.TypeSymlink {
				return errors.New("it is a symbolic link, which this volume cannot hold")
			}
			return f.put(header, content)
		})
	})
}

// filler writes entries, and nothing outside its root.
type filler struct {
	Filled
	root  *os.Root
	chunk []byte

	// parent is the folder that is being written in. It gets its time back when it is left, so that no list of folders is needed.
	parent     *os.File
	parentName string
	parentTime time.Time
}

func fill(dir string, write func(*filler) error) (Filled, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Filled{}, err
	}
	defer root.Close()
	f := &filler{root: root, chunk: make([]byte, chunkSize)}
	if err = empty(root); err == nil {
		err = cmp.Or(write(f), f.leave())
	}
	if err != nil {
		return Filled{}, err
	}
	return f.Filled, syncFilesystem(root) // the step is about to be recorded as done, and its upload deleted
}

func empty(root *os.Root) error {
	left, err := fs.ReadDir(root.FS(), ".")
	for _, entry := range left {
		err = cmp.Or(err, root.RemoveAll(entry.Name()))
	}
	return err
}

func (f *filler) enter(name string) (err error) {
	if f.parent != nil && f.parentName == name {
		return nil
	} else if err := cmp.Or(f.leave(), f.root.MkdirAll(name, 0o755)); err != nil {
		return err
	}
	info, err := f.root.Stat(name)
	if err == nil {
		f.parentName, f.parentTime = name, info.ModTime()
		f.parent, err = f.root.Open(name)
	}
	return err
}

func (f *filler) leave() error {
	if f.parent == nil {
		return nil
	}
	err := errors.Join(setTime(int(f.parent.Fd()), ".", f.parentTime), f.parent.Close())
	f.parent = nil
	return err
}

func (f *filler) put(header *tar.Header, content io.Reader) error {
	if header.Typeflag == tar.TypeLink && header.Linkname == header.Name { // tar's way with a file that it was given twice
		return nil
	} else if err := f.enter(path.Dir(header.Name)); err != nil {
		return err
	}
	if f.Entries++; header.Name == "." {
		f.parentTime = header.ModTime
	}
	at, name := int(f.parent.Fd()), path.Base(header.Name)
	_ = unix.Unlinkat(at, name, 0) // a later entry replaces an earlier one; a folder stays
	var err error
	switch header.Typeflag {
	case tar.TypeLink:
		return f.root.Link(header.Linkname, header.Name)
	case tar.TypeSymlink:
		if err = unix.Symlinkat(header.Linkname, at, name); err == nil {
			err = unix.Fchownat(at, name, header.Uid, header.Gid, unix.AT_SYMLINK_NOFOLLOW)
		}
	default:
		err = f.putOpenable(at, name, header, content)
	}
	if err != nil {
		return err
	}
	return setTime(at, name, header.ModTime)
}

// putOpenable makes a file, a folder or a pipe.
func (f *filler) putOpenable(at int, name string, header *tar.Header, content io.Reader) (err error) {
	flags := unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL
	switch header.Typeflag {
	case tar.TypeDir:
		flags, err = unix.O_DIRECTORY, unix.Mkdirat(at, name, 0o700)
	case tar.TypeFifo:
		flags, err = unix.O_NONBLOCK, unix.Mkfifoat(at, name, 0o600)
	}
	if err != nil && !errors.Is(err, unix.EEXIST) {
		return err
	}
	fd, err := unix.Openat(at, name, flags|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), name)
	// In this order, since a write or a new owner clears setuid bits and capabilities.
	return cmp.Or(f.write(file, content), file.Chown(header.Uid, header.Gid), setXattrs(fd, header), unix.Fchmod(fd, uint32(header.Mode&0o7777)), file.Close())
}

// write leaves holes for zeros, so that a sparse file stays small.
func (f *filler) write(file *os.File, content io.Reader) error {
	for size := int64(0); ; {
		n, err := content.Read(f.chunk)
		var unwritten error
		if !isZero(f.chunk[:n]) {
			_, unwritten = file.WriteAt(f.chunk[:n], size)
		} else if n > 0 {
			unwritten = file.Truncate(size + int64(n))
		}
		size, f.Bytes = size+int64(n), f.Bytes+int64(n)
		if errors.Is(err, io.EOF) {
			return unwritten
		} else if err := cmp.Or(err, unwritten); err != nil {
			return err
		}
	}
}

// setXattrs leaves out those that belong to the machine, such as SELinux labels.
func setXattrs(fd int, header *tar.Header) (err error) {
	// It may have inherited these from its folder. Mostly there are none to remove.
	_, _ = unix.Fremovexattr(fd, accessACL), unix.Fremovexattr(fd, defaultACL)
	for record, value := range header.PAXRecords {
		name, isXattr := strings.CutPrefix(record, xattrRecord)
		if isXattr && (strings.HasPrefix(name, "user.") || name == accessACL || name == defaultACL || name == "security.capability") {
			err = cmp.Or(err, os.NewSyscallError("set the attribute "+name, unix.Fsetxattr(fd, name, []byte(value), 0)))
		}
	}
	return err
}

func setTime(at int, name string, modified time.Time) error {
	stamp, err := unix.TimeToTimespec(modified)
	if err != nil {
		return err
	}
	return unix.UtimesNanoAt(at, name, []unix.Timespec{stamp, stamp}, unix.AT_SYMLINK_NOFOLLOW)
}
