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

// Headers, padding and empty gzip blocks add no content, and could otherwise go on for ever.
const (
	maxArchive = MaxBytes + 64<<20
	maxEntries = 2 * MaxFiles
)

// Unpack reads a tar.gz.
func Unpack(archive io.Reader) (*Bundle, error) {
	packed := &io.LimitedReader{R: archive, N: maxArchive}
	unzipped, err := gzip.NewReader(packed)
	if err != nil {
		return nil, errs.InvalidBundle.Newf("the bundle is not a tar.gz: %v", err)
	}
	plain := &io.LimitedReader{R: unzipped, N: maxArchive}
	b, err := readTar(tar.NewReader(plain))
	if packed.N == 0 || plain.N == 0 {
		return nil, tooLarge("its headers")
	}
	return b, err
}

func readTar(entries *tar.Reader) (*Bundle, error) {
	b := newBundle()
	for range maxEntries {
		header, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF):
			return b, nil
		case err == nil && header.Typeflag == tar.TypeXGlobalHeader: // git archive writes one
			continue
		case err != nil:
			return nil, errs.InvalidBundle.Newf("the bundle is not a tar.gz: %v", err)
		case header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeDir:
			return nil, errs.InvalidBundle.Newf("%.200q is not a regular file or folder", header.Name).Hint("have tar follow links, with -h")
		}
		file := File{Path: path.Clean(header.Name), Dir: header.Typeflag == tar.TypeDir}
		file.Executable = !file.Dir && header.Mode&0o100 != 0
		if err := b.add(file, header.Size, entries); err != nil {
			return nil, err
		}
	}
	return nil, tooLarge("its headers")
}

// Pack writes the bundle as a tar.gz.
func (b *Bundle) Pack() ([]byte, error) {
	archive := bytes.NewBuffer(make([]byte, 0, b.size+b.size/100)) // growing it would take twice that
	zipped, err := gzip.NewWriterLevel(archive, gzip.BestSpeed)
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
