package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path"

	"shc/modules/platform/errs"
)

// Unpack reads a tar.gz.
func Unpack(archive io.Reader) (*Bundle, error) {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return nil, errs.InvalidBundle.Newf("the bundle is not a tar.gz: %v", err)
	}
	b := newBundle()
	// Headers hold no content, and could otherwise go on for ever.
	for entries := tar.NewReader(io.LimitReader(unzipped, 2*MaxBytes)); ; {
		header, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF):
			return b, nil
		case err == nil && header.Typeflag == tar.TypeXGlobalHeader: // git archive writes one
			continue
		case err != nil:
			return nil, errs.InvalidBundle.Newf("the bundle is not a tar.gz: %v", err)
		case header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeDir:
			return nil, errs.InvalidBundle.Newf("%s is not a regular file or folder", header.Name).Hint("have tar follow links, with -h")
		}
		file := File{Path: path.Clean(header.Name), Dir: header.Typeflag == tar.TypeDir}
		file.Executable = !file.Dir && header.Mode&0o100 != 0
		if err := b.add(file, entries); err != nil {
			return nil, err
		}
	}
}

// Pack writes the bundle as a tar.gz.
func (b *Bundle) Pack() ([]byte, error) {
	var archive bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	entries := tar.NewWriter(zipped)
	for _, file := range b.Files() {
		header := &tar.Header{Name: file.Path, Mode: int64(file.Mode()), Size: int64(len(file.Content))}
		if file.Dir {
			header.Typeflag = tar.TypeDir
		}
		if err := entries.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := entries.Write(file.Content); err != nil {
			return nil, err
		}
	}
	err = errors.Join(entries.Close(), zipped.Close())
	return archive.Bytes(), err
}
