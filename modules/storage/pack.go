package storage

import (
	"archive/tar"
	"bufio"
	"cmp"
	"errors"
	"io"
)

// Pack writes a folder as a tar that FillFromArchive takes. It leaves out sockets, devices, and files that go meanwhile.
func Pack(source string, to io.Writer) error {
	buffered := bufio.NewWriterSize(to, chunkSize)
	entries, chunk := tar.NewWriter(buffered), make([]byte, chunkSize)
	put := func(header *tar.Header, content io.Reader) error {
		header.Format, header.Mode = tar.FormatPAX, header.Mode&0o7777 // PAX keeps the fractions of times
		if err := entries.WriteHeader(header); err != nil {
			return err
		}
		copied, err := io.CopyBuffer(entries, io.LimitReader(content, header.Size), chunk)
		if err == nil && copied < header.Size {
			return errors.New("it shrank while it was being copied")
		}
		return err
	}
	err := copier{put: put, chunk: chunk, source: source, linked: map[inode]string{}, lenient: true}.copyTree(".")
	if err != nil {
		return err
	}
	return cmp.Or(entries.Close(), buffered.Flush())
}
