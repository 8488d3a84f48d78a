// Package bundle holds an app's files as one value with a digest.
package bundle

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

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
}

// Bundle is an immutable set of files.
type Bundle struct {
	files map[string]File
	size  int64
}

func newBundle() *Bundle { return &Bundle{files: map[string]File{}} }

// add refuses by the size, before it reads any content.
func (b *Bundle) add(file File, size int64, content io.Reader) error {
	if !fs.ValidPath(file.Path) || len(file.Path) > maxPath || strings.ContainsRune(file.Path, 0) {
		return errs.InvalidBundle.Newf("%.200q is not a UTF-8 path inside the bundle, of at most %d bytes", file.Path, maxPath)
	}
	if !file.Dir {
		if size > MaxBytes-b.size {
			return tooLarge(file.Path)
		}
		b.size, file.Content = b.size+size, make([]byte, size)
		if _, err := io.ReadFull(content, file.Content); err != nil {
			return errs.InvalidBundle.Newf("cannot read %s: %v", file.Path, err)
		}
	}
	for ; file.Path != "."; file = (File{Path: path.Dir(file.Path), Dir: true}) {
		other, taken := b.files[file.Path]
		if taken && other.Dir && file.Dir {
			return nil
		} else if taken {
			return errs.InvalidBundle.Newf("%s is in the bundle twice", file.Path)
		}
		if b.files[file.Path] = file; len(b.files) > MaxFiles {
			return tooLarge(file.Path)
		}
	}
	return nil
}

func tooLarge(at string) error {
	return errs.TooLarge.Newf("the bundle passes %d MiB or %d files at %.200s", MaxBytes>>20, MaxFiles, at).
		Hint("list what the app does not need, such as its data, in %s", ignoreFile)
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
	if f.Dir || f.Executable {
		return 0o755
	}
	return 0o644
}

// Digest depends on paths, contents and executable bits alone.
func (b *Bundle) Digest() string {
	hash := sha256.New()
	for _, file := range b.Files() {
		fmt.Fprintf(hash, "%q %t %o %d\n", file.Path, file.Dir, file.Mode(), len(file.Content))
		hash.Write(file.Content)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}
