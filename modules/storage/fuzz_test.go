package storage

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"shc/modules/spec"
)

// FuzzVolumeArchive takes the data for both parts of a volume's backup: its tar, and the list of the app's files.
func FuzzVolumeArchive(f *testing.F) {
	f.Add(tarOf(f, tar.Header{Name: "./a/", Typeflag: tar.TypeDir}, tar.Header{Name: "a/b", Size: 1}, tar.Header{Name: "c", Typeflag: tar.TypeLink, Linkname: "a/b"}))
	f.Add(tarOf(f, tar.Header{Name: "a", Typeflag: tar.TypeSymlink, Linkname: "/"}, tar.Header{Name: "b/ż", PAXRecords: map[string]string{xattrRecord + "user.a": "b"}}))
	f.Add([]byte(`[{"path":"a"}]` + "\n\x00\x00\x00\x01b"))
	f.Fuzz(func(t *testing.T, data []byte) {
		requireInside(t, data)
		requireInside(t, withChecksums(data))
		var files, again fileList
		if spec.Unpack(data, &files) == nil && bytes.Contains(data, []byte("\n")) {
			if packed, err := spec.Pack(files); err != nil || spec.Unpack(packed, &again) != nil || !reflect.DeepEqual(again, files) {
				t.Fatalf("%v, packed again, gave %v", files, again)
			}
		}
	})
}

func requireInside(t *testing.T, archive []byte) {
	const limit = 1 << 20
	var links []string
	var unpacked int64
	_ = readArchive(bytes.NewReader(archive), limit, func(header *tar.Header, content io.Reader) error {
		names := []string{header.Name}
		if header.Typeflag == tar.TypeLink {
			names = append(names, header.Linkname)
		}
		for _, name := range names {
			if !filepath.IsLocal(name) || slices.ContainsFunc(links, func(link string) bool { return strings.HasPrefix(name, link+"/") }) {
				t.Fatalf("%q leads out, after the links %q", name, links)
			}
		}
		if header.Typeflag == tar.TypeSymlink {
			links = append(links, header.Name)
		}
		size, err := io.Copy(io.Discard, content)
		if unpacked += size; unpacked > limit {
			t.Fatalf("%d bytes were unpacked", unpacked)
		}
		return err
	})
}

// withChecksums mends each block that looks like a header, since a mutation would seldom get past its checksum.
func withChecksums(archive []byte) []byte {
	const blockSize, sumAt, sumEnd, magicAt = 512, 148, 156, 257
	archive = bytes.Clone(archive)
	for block := range slices.Chunk(archive, blockSize) {
		if len(block) == blockSize && bytes.HasPrefix(block[magicAt:], []byte("ustar")) {
			copy(block[sumAt:sumEnd], "        ")
			sum := 0
			for _, b := range block {
				sum += int(b)
			}
			copy(block[sumAt:], fmt.Sprintf("%06o\x00", sum))
		}
	}
	return archive
}
