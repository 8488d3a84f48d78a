package bundle_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
)

func paths(b *bundle.Bundle) string {
	var names []string
	for _, file := range b.Files() {
		names = append(names, file.Path)
	}
	return strings.Join(names, " ")
}

func TestAFolderSurvivesPacking(t *testing.T) {
	folder := fstest.MapFS{
		"run": {Mode: 0o700, Data: []byte("x")}, "ż/a b": {}, ".git/config": {}, "data/db": {}, "data/seed": {}, "a.log": {},
		".shcignore": {Data: []byte("# ours\ndata\n!data/seed\n*.log\n")},
	}
	read, err := bundle.FromFS(folder)
	if err != nil {
		t.Fatal(err)
	}
	packed, err := read.Pack()
	unpacked, unpackErr := bundle.Unpack(bytes.NewReader(packed))
	if err := errors.Join(err, unpackErr); err != nil || unpacked.Digest() != read.Digest() || paths(unpacked) != ".shcignore data data/seed run ż ż/a b" {
		t.Fatalf("got %v, with %s", err, paths(read))
	}
	folder["run"].Mode = 0o600
	if other, _ := bundle.FromFS(folder); other.Digest() == read.Digest() {
		t.Error("the digest ignores the executable bit")
	}
}

func TestLinksAreFollowedOnlyInsideTheFolder(t *testing.T) {
	for target, want := range map[string]string{"a": "", "../outside": "cannot read link", ".": "cannot read link/link"} {
		dir := filepath.Join(t.TempDir(), "app")
		err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(dir+"/a", nil, 0o600), os.WriteFile(dir+"/../outside", nil, 0o600), os.Symlink(target, dir+"/link"))
		root, openErr := os.OpenRoot(dir)
		if err := errors.Join(err, openErr); err != nil {
			t.Fatal(err)
		}
		read, err := bundle.FromFS(root.FS())
		if root.Close(); want == "" && (err != nil || paths(read) != "a link") || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("a link to %s gave %v", target, err)
		}
	}
}

func TestBadArchives(t *testing.T) {
	for want, headers := range map[string][]tar.Header{
		"inside the bundle":      {{Name: "../a"}},
		"not a regular file":     {{Name: "a", Typeflag: tar.TypeSymlink, Linkname: "/etc"}},
		"is in the bundle twice": {{Name: "a"}, {Name: "a/b"}},
		"passes 128 MiB":         {{Name: "a", Size: bundle.MaxBytes + 1}},
	} {
		var archive bytes.Buffer
		zipped, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
		entries := tar.NewWriter(zipped)
		for _, header := range headers {
			_ = entries.WriteHeader(&header) // a broken archive would give another error below
			_, _ = entries.Write(make([]byte, header.Size))
		}
		_, _ = entries.Close(), zipped.Close()
		if _, err := bundle.Unpack(&archive); err == nil || !strings.Contains(err.Error(), want) || errs.From(err, errs.Internal).Code == errs.Internal {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
