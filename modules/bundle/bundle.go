// Package bundle holds an app's files as one value with a digest.
package bundle

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"shc/modules/platform/errs"
)

// The limits of a bundle.
const (
	MaxBytes = 128 << 20
	MaxFiles = 20_000
	maxPath  = 1024
)

// File is a regular file or a folder.
type File struct {
	Path       string // slash-separated, and inside the bundle
	Dir        bool
	Executable bool
	Content    []byte
	// Link marks a symbolic link, which only a Builder takes and FromFS refuses.
	Link bool
	// Permissions take the place of the usual ones in a build's context. No bundle keeps them.
	Permissions uint32
}

// Limits bound a set of files.
type Limits struct {
	Bytes int64
	Files int
	// What names the set in a refusal, and Hint says how to make it smaller.
	What, Hint string
}

func appLimits() Limits {
	return Limits{MaxBytes, MaxFiles, "the bundle", "list what the app does not need, such as its data, in " + ignoreFile}
}

func (l Limits) passed(at string) error {
	return errs.TooLarge.Newf("%s passes %d MiB or %d files at %.200s", l.What, l.Bytes>>20, l.Files, at).Hint("%s", l.Hint)
}

// Bundle is an immutable set of files.
type Bundle struct {
	files map[string]File
	size  int64
	// digest is worked out once, since that reads every byte.
	digest    string
	digesting sync.Once
}

// Builder gathers the files of a Bundle.
type Builder struct {
	*Bundle
	limits Limits
}

// NewBuilder makes an empty one.
func NewBuilder(limits Limits) Builder { return Builder{&Bundle{files: map[string]File{}}, limits} }

// Add refuses by the size, before it reads any content. With no reader, the file has its content already.
func (b Builder) Add(file File, size int64, content io.Reader) error {
	if !fs.ValidPath(file.Path) || len(file.Path) > maxPath || strings.ContainsRune(file.Path, 0) {
		return errs.InvalidBundle.Newf("%.200q is not a UTF-8 path inside %s, of at most %d bytes", file.Path, b.limits.What, maxPath)
	}
	if !file.Dir {
		if size < 0 || size > b.limits.Bytes-b.size {
			return b.limits.passed(file.Path)
		}
		b.size += size
	}
	if !file.Dir && content != nil {
		file.Content = make([]byte, size)
		if _, err := io.ReadFull(content, file.Content); err != nil {
			return errs.InvalidBundle.Newf("cannot read %s: %v", file.Path, err)
		}
	}
	for ; file.Path != "."; file = (File{Path: path.Dir(file.Path), Dir: true}) {
		other, taken := b.files[file.Path]
		if taken && other.Dir && file.Dir {
			return nil
		} else if taken {
			return errs.InvalidBundle.Newf("%s is in %s twice", file.Path, b.limits.What)
		}
		if b.files[file.Path] = file; len(b.files) > b.limits.Files {
			return b.limits.passed(file.Path)
		}
	}
	return nil
}

// Assemble makes a bundle of files that are already in memory.
func Assemble(files []File) (*Bundle, error) {
	b := NewBuilder(appLimits())
	for _, file := range files {
		if err := b.Add(file, int64(len(file.Content)), nil); err != nil {
			return nil, err
		}
	}
	return b.Bundle, nil
}

// Without returns the bundle less those folders, with all that they hold.
func (b *Bundle) Without(dirs ...string) *Bundle {
	if len(dirs) == 0 {
		return b
	}
	return b.Keeping(func(name string) bool {
		return !slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(name+"/", dir+"/") })
	})
}

// Keeping returns the files and folders whose paths are chosen.
func (b *Bundle) Keeping(chosen func(path string) bool) *Bundle {
	kept := &Bundle{files: maps.Clone(b.files), size: b.size}
	maps.DeleteFunc(kept.files, func(name string, _ File) bool { return !chosen(name) })
	return kept
}

// Under returns what a folder holds, with paths that start there.
func (b *Bundle) Under(dir string) (files []File) {
	for _, file := range b.Files() {
		if name, inside := strings.CutPrefix(file.Path, dir+"/"); inside {
			file.Path = name
			files = append(files, file)
		}
	}
	return files
}

// Replace returns a copy in which each key's file has given way to its value, in the same folder.
func (b *Bundle) Replace(changes map[string]File) *Bundle {
	changed := &Bundle{files: maps.Clone(b.files)}
	for old, file := range changes {
		delete(changed.files, old)
		changed.files[file.Path] = file
	}
	return changed
}

// File returns the file or folder at a clean path.
func (b *Bundle) File(name string) (File, bool) {
	file, ok := b.files[name]
	return file, ok
}

// Files returns every file and folder, sorted by path.
func (b *Bundle) Files() []File {
	files := make([]File, 0, len(b.files))
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		files = append(files, b.files[name])
	}
	return files
}

// Mode is the file's permission bits. A bundle keeps only whether a file is executable.
func (f File) Mode() uint32 {
	if f.Permissions != 0 {
		return f.Permissions
	} else if f.Dir || f.Executable {
		return 0o755
	}
	return 0o644
}

// Digest depends on paths, contents and executable bits alone.
func (b *Bundle) Digest() string {
	b.digesting.Do(func() {
		hash := sha256.New()
		HashFiles(hash, b.Files())
		b.digest = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	})
	return b.digest
}

// HashFiles feeds a hash all that tells one list of files from another.
func HashFiles(into hash.Hash, files []File) {
	for _, file := range files {
		fmt.Fprintf(into, "%q %t %o %d\n", file.Path, file.Dir, file.Mode(), len(file.Content))
		into.Write(file.Content)
	}
}
