package storage

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Each symbolic link of an archive is remembered, in about 20 bytes.
const mostSymlinks = 2_000_000

var (
	errTooLarge  = errors.New("it is too large")
	errDevice    = errors.New("it is a device")
	errTruncated = errors.New("it is cut short")
)

// readArchive gives put each entry of a tar or a tar.gz, under a clean name. It stops at one that
// could lead out of a volume, and once it has unpacked more than limit bytes.
func readArchive(archive io.Reader, limit int64, put func(*tar.Header, io.Reader) error) error {
	plain, err := unzipped(archive)
	if err == nil {
		plain = &bounded{plain, limit}
		err = readEntries(tar.NewReader(endless{plain}), limit, put)
	}
	if err == nil { // only its end checks a gzip's sum
		_, err = io.Copy(padding{}, plain)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errTruncated
	} else if errors.Is(err, tar.ErrHeader) {
		return errors.New("it is damaged, or neither a tar nor a tar.gz")
	}
	return err
}

func unzipped(archive io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(archive, chunkSize)
	if isZipped(buffered) {
		return gzip.NewReader(buffered)
	}
	return buffered, nil
}

func isZipped(archive *bufio.Reader) bool {
	magic, _ := archive.Peek(2) // an archive that cannot be read fails whoever reads on
	return string(magic) == "\x1f\x8b"
}

// Swelling says what, if anything, would make a fill write more than the archive holds. It goes as far as the archive can be read.
func Swelling(archive io.Reader) (fault string) {
	buffered := bufio.NewReader(archive)
	if isZipped(buffered) {
		return "is compressed"
	}
	for entries := tar.NewReader(buffered); ; {
		if header, err := entries.Next(); err != nil {
			return ""
		} else if isSparse(header) {
			return "has a sparse file"
		}
	}
}

func isSparse(header *tar.Header) bool {
	for record := range header.PAXRecords {
		if strings.HasPrefix(record, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}

func readEntries(entries *tar.Reader, room int64, put func(*tar.Header, io.Reader) error) error {
	seen := symlinks{maphash.MakeSeed(), map[uint64]bool{}}
	for {
		header, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case header.Typeflag == tar.TypeXGlobalHeader: // git archive writes one
			continue
		case header.Size > room: // a sparse file is larger than what the archive holds of it
			return errTooLarge
		}
		room -= max(header.Size, 0)
		if err = seen.admit(header); err == nil {
			err = put(header, entries)
		}
		if err != nil {
			return fmt.Errorf("%.200q: %w", header.Name, err)
		}
	}
}

// symlinks has the hashed names of those that an archive has had so far.
type symlinks struct {
	seed   maphash.Seed
	hashes map[uint64]bool
}

func (s symlinks) has(name string) bool { return s.hashes[maphash.String(s.seed, name)] }

// admit cleans the entry's names, or refuses it.
func (s symlinks) admit(header *tar.Header) (err error) {
	if err := checkType(header.Typeflag); err != nil {
		return err
	}
	if header.Name, err = s.inside(header.Name); err != nil {
		return fmt.Errorf("its name %w", err)
	} else if s.has(header.Name) {
		return errors.New("it would be written over a symbolic link")
	}
	if header.Typeflag == tar.TypeLink {
		if header.Linkname, err = s.inside(header.Linkname); err != nil {
			return fmt.Errorf("the target of this hard link %w", err)
		}
	}
	if header.Typeflag == tar.TypeSymlink || header.Typeflag == tar.TypeLink && s.has(header.Linkname) {
		s.hashes[maphash.String(s.seed, header.Name)] = true
	}
	if len(s.hashes) > mostSymlinks {
		return fmt.Errorf("it follows %d other symbolic links", mostSymlinks)
	}
	return nil
}

func checkType(flag byte) error {
	switch flag {
	case tar.TypeReg, tar.TypeGNUSparse, tar.TypeDir, tar.TypeSymlink, tar.TypeLink, tar.TypeFifo:
		return nil
	case tar.TypeChar, tar.TypeBlock:
		return errDevice
	}
	return fmt.Errorf("its type %q is not that of a file, a folder, a link or a pipe", flag)
}

// inside returns the name cleaned. With an error, it returns it as it was.
func (s symlinks) inside(name string) (string, error) {
	switch {
	case len(name) > unix.PathMax:
		return name, fmt.Errorf("is longer than %d bytes", unix.PathMax)
	case path.IsAbs(name):
		return name, errors.New("is an absolute path")
	case slices.Contains(strings.Split(name, "/"), ".."):
		return name, errors.New(`has ".."`)
	}
	cleaned := path.Clean(name)
	for end := range len(cleaned) {
		if cleaned[end] == '/' && s.has(cleaned[:end]) {
			return name, fmt.Errorf("leads through the symbolic link %.200q", cleaned[:end])
		}
	}
	return cleaned, nil
}

// bounded is an io.LimitedReader that fails at its limit.
type bounded struct {
	from io.Reader
	room int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.from.Read(p)
	if b.room -= int64(n); b.room < 0 {
		return 0, errTooLarge
	}
	return n, err
}

// endless makes a tar end by its own mark. The library would also accept one that was cut between two entries.
type endless struct{ from io.Reader }

func (e endless) Read(p []byte) (int, error) {
	n, err := e.from.Read(p)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// padding takes the zeros that follow a tar. Anything else, such as a second archive, would be lost unseen.
type padding struct{}

func (padding) Write(p []byte) (int, error) {
	if !isZero(p) {
		return 0, errors.New("it goes on after its end")
	}
	return len(p), nil
}

func isZero(p []byte) bool { return bytes.Count(p, []byte{0}) == len(p) }
