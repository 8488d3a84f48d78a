package bundle

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"shc/modules/platform/errs"
)

// Headers, padding and empty gzip blocks add no content, and could otherwise go on for ever.
const maxOverhead = 64 << 20

// Unpack reads an app's tar.gz.
func Unpack(archive io.Reader) (*Bundle, error) { return unpackTar(archive, appLimits()) }

// UnpackArchive reads a zip or a tar.gz.
func UnpackArchive(archive []byte, limits Limits) (*Bundle, error) {
	if !bytes.HasPrefix(archive, []byte("PK")) {
		return unpackTar(bytes.NewReader(archive), limits)
	}
	// The library reads every header before it gives the first.
	if bytes.Count(archive, []byte("PK\x01\x02")) > 4*limits.Files {
		return nil, limits.passed("its headers")
	}
	entries, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, errs.InvalidBundle.Newf("%s is not a zip file: %v", limits.What, err)
	}
	b := NewBuilder(limits)
	for _, entry := range entries.File {
		if err := b.addZipped(entry); err != nil {
			return nil, err
		}
	}
	return b.Bundle, nil
}

func (b Builder) addZipped(entry *zip.File) error {
	content, err := entry.Open()
	if err != nil {
		return errs.InvalidBundle.Newf("cannot read %.200q: %v", entry.Name, err)
	}
	defer content.Close()
	name, mode := strings.ReplaceAll(entry.Name, `\`, "/"), entry.Mode() // as Windows writes them
	if strings.HasSuffix(name, "/") {
		mode |= fs.ModeDir
	}
	if err := b.addArchived(name, mode, int64(entry.UncompressedSize64), content); err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, content, 1); !errors.Is(err, io.EOF) { // only its end checks its sum and size
		return errs.InvalidBundle.Newf("%.200q is damaged: %v", entry.Name, err)
	}
	return nil
}

func (b Builder) addArchived(name string, mode fs.FileMode, size int64, content io.Reader) error {
	if mode.Type()&^fs.ModeDir != 0 {
		return errs.InvalidBundle.Newf("%.200q is not a regular file or folder", name).Hint("have the archiver follow links, as tar does with -h")
	}
	return b.Add(File{Path: path.Clean(name), Dir: mode.IsDir(), Executable: !mode.IsDir() && mode&0o100 != 0}, size, content)
}

func unpackTar(archive io.Reader, limits Limits) (*Bundle, error) {
	packed := &io.LimitedReader{R: archive, N: limits.Bytes + maxOverhead}
	unzipped, err := gzip.NewReader(packed)
	if err != nil {
		return nil, notPacked(limits, err)
	}
	plain := &io.LimitedReader{R: unzipped, N: limits.Bytes + maxOverhead}
	b := NewBuilder(limits)
	if err = b.addTar(tar.NewReader(plain)); err == nil {
		if _, err = io.Copy(io.Discard, plain); err != nil { // only its end checks its sum
			err = errs.InvalidBundle.Newf("%s is damaged: %v", limits.What, err)
		}
	}
	if packed.N == 0 || plain.N == 0 {
		return nil, limits.passed("its headers")
	} else if err != nil {
		return nil, err
	}
	return b.Bundle, nil
}

func notPacked(limits Limits, cause error) error {
	return errs.InvalidBundle.Newf("%s is not a tar.gz: %v", limits.What, cause).Hint("pack it with `tar -czC FOLDER .`, and send it as binary data, which curl's -d does not")
}

func (b Builder) addTar(entries *tar.Reader) error {
	for range 2 * b.limits.Files {
		header, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return notPacked(b.limits, err)
		case header.Typeflag == tar.TypeXGlobalHeader: // git archive writes one
			continue
		}
		mode, plain := map[byte]fs.FileMode{tar.TypeReg: 0, tar.TypeDir: fs.ModeDir}[header.Typeflag]
		if !plain {
			mode = fs.ModeIrregular
		}
		if err := b.addArchived(header.Name, mode|fs.FileMode(header.Mode).Perm(), header.Size, entries); err != nil {
			return err
		}
	}
	return b.limits.passed("its headers")
}

// Making a writer takes far longer than packing a small app, and a repo has thousands.
var zippers = sync.Pool{New: func() any {
	zipper, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return zipper
}}

// Pack writes the bundle as a tar.gz.
func (b *Bundle) Pack() ([]byte, error) {
	archive := bytes.NewBuffer(make([]byte, 0, b.size+b.size/100)) // growing it would take twice that
	zipped, _ := zippers.Get().(*gzip.Writer)
	defer zippers.Put(zipped)
	defer zipped.Reset(nil)
	zipped.Reset(archive)
	err := errors.Join(WriteTar(zipped, b.Files()), zipped.Close())
	return archive.Bytes(), err
}

// WriteTar writes the files as a plain tar.
func WriteTar(to io.Writer, files []File) error {
	entries := tar.NewWriter(to)
	for _, file := range files {
		header := &tar.Header{Name: file.Path, Mode: int64(file.Mode()), Size: int64(len(file.Content))}
		if file.Dir {
			header.Typeflag = tar.TypeDir
		}
		if err := entries.WriteHeader(header); err != nil {
			return err
		}
		if _, err := entries.Write(file.Content); err != nil {
			return err
		}
	}
	return entries.Close()
}
