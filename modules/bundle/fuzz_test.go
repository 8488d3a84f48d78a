package bundle_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"path"
	"testing"
	"testing/fstest"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
)

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

// Each input is tried as it is, and as a tar, which no mutation of a gzip stream would get to.
func FuzzUnpack(f *testing.F) {
	packed := must(must(bundle.FromFS(fstest.MapFS{"compose.yaml": {Data: []byte("a")}, "ż/run": {Mode: 0o755}})).Pack())
	f.Add(packed)
	f.Add(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed))))))
	f.Fuzz(func(t *testing.T, data []byte) {
		var zipped bytes.Buffer
		zipper := must(gzip.NewWriterLevel(&zipped, gzip.NoCompression))
		must(must(zipper.Write(data)), zipper.Close())
		for _, archive := range [][]byte{data, zipped.Bytes()} {
			read, err := bundle.Unpack(bytes.NewReader(archive))
			if err == nil {
				requireSound(t, read)
			} else if !errs.Is(err, errs.InvalidBundle) && !errs.Is(err, errs.TooLarge) {
				t.Fatal(err)
			}
		}
	})
}

func requireSound(t *testing.T, read *bundle.Bundle) {
	t.Helper()
	for _, file := range read.Files() {
		parent, _ := read.File(path.Dir(file.Path))
		if !fs.ValidPath(file.Path) || file.Path == "." || path.Dir(file.Path) != "." && !parent.Dir {
			t.Fatalf("%q is not in one of the bundle's folders", file.Path)
		}
	}
	if again := must(bundle.Unpack(bytes.NewReader(must(read.Pack())))); again.Digest() != read.Digest() {
		t.Fatalf("packing turned %s into %s", paths(read), paths(again))
	}
}
