package storage

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

var (
	production = spec.Scope{Tenant: "acme", Environment: "production"}
	staging    = spec.Scope{Tenant: "acme", Environment: "staging"}
)

func tarOf(t testing.TB, headers ...tar.Header) []byte {
	t.Helper()
	var archive bytes.Buffer
	var err error
	entries := tar.NewWriter(&archive)
	for _, header := range headers {
		header.Mode, header.Uid, header.Gid = 0o700, os.Getuid(), os.Getgid()
		err = errors.Join(err, entries.WriteHeader(&header))
		_, unwritten := entries.Write(bytes.Repeat([]byte("x"), int(header.Size)))
		err = errors.Join(err, unwritten)
	}
	if err := errors.Join(err, entries.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func zipped(t *testing.T, plain []byte) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	if _, err := zipper.Write(plain); errors.Join(err, zipper.Close()) != nil {
		t.Fatal("cannot zip")
	}
	return archive.Bytes()
}

func requireRefusal(t *testing.T, err error, code errs.Code, words string) {
	t.Helper()
	if !errs.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}

func TestABadArchiveIsRefusedAndWritesNothingOutside(t *testing.T) {
	outside := t.TempDir()
	volume := filepath.Join(outside, "volume")
	link := func(kind byte, name, target string) tar.Header {
		return tar.Header{Typeflag: kind, Name: name, Linkname: target}
	}
	whole, out := tarOf(t, tar.Header{Name: "a", Size: 512}, tar.Header{Name: "b", Size: 512}), link(tar.TypeSymlink, "out", outside)
	packed := zipped(t, whole)
	for _, bad := range []struct {
		words   string
		archive []byte
	}{
		{`"../escaped": its name has ".."`, tarOf(t, tar.Header{Name: "../escaped"})},
		{"is an absolute path", tarOf(t, tar.Header{Name: outside + "/escaped"})},
		{`through the symbolic link "out"`, tarOf(t, out, tar.Header{Name: "./out//escaped"})},
		{`through the symbolic link "twin"`, tarOf(t, out, link(tar.TypeLink, "twin", "out"), tar.Header{Name: "twin/escaped"})},
		{"over a symbolic link", tarOf(t, link(tar.TypeSymlink, "out", "../escaped"), tar.Header{Name: "out", Size: 1})},
		{`hard link has ".."`, tarOf(t, link(tar.TypeLink, "a", "../escaped"))},
		{"hard link leads through", tarOf(t, out, link(tar.TypeLink, "a", "out/escaped"))},
		{"it is a device", tarOf(t, tar.Header{Name: "null", Typeflag: tar.TypeChar})},
		{"it is a device", tarOf(t, tar.Header{Name: "disk", Typeflag: tar.TypeBlock})},
		{"longer than", tarOf(t, tar.Header{Name: strings.Repeat("a/", 3000) + "a"})},
		{"cut short", nil},
		{"cut short", whole[:700]},
		{"cut short", whole[:1024]}, // between two entries
		{"cut short", packed[:len(packed)-4]},
		{"checksum", slices.Concat(packed[:len(packed)-8], make([]byte, 8))},
		{"goes on after its end", slices.Concat(whole, whole)},
		{"neither a tar nor", bytes.Repeat([]byte("text"), 500)},
	} {
		uploads := NewUploads(t.TempDir(), 1<<20)
		_, err := uploads.Keep(t.Context(), production, bytes.NewReader(bad.archive))
		requireRefusal(t, err, errs.InvalidArchive, bad.words)
		if err := os.MkdirAll(volume, 0o700); err != nil {
			t.Fatal(err)
		}
		if _, err := FillFromArchive(volume, bytes.NewReader(bad.archive)); err == nil || !strings.Contains(err.Error(), bad.words) {
			t.Errorf("filling gave %v, want %q", err, bad.words)
		}
		if found, _ := os.ReadDir(outside); len(found) != 1 || len(uploads.files(production, "*")) > 0 {
			t.Errorf("%s: %v is beside the volume, and %v was kept", bad.words, found, uploads.files(production, "*"))
		}
	}
}

func TestALaterEntryReplacesAnEarlierOneAndFoldersKeepTheirTimes(t *testing.T) {
	volume, then := t.TempDir(), time.Unix(1e9, 0)
	_, err := FillFromArchive(volume, bytes.NewReader(tarOf(t,
		tar.Header{Name: "dir/", Typeflag: tar.TypeDir, ModTime: then}, tar.Header{Name: "dir/a", Size: 1}, tar.Header{Name: "unlisted/b"},
		tar.Header{Name: "./", Typeflag: tar.TypeDir, ModTime: then}, tar.Header{Name: "dir/a", Size: 2}, tar.Header{Name: "c"},
		tar.Header{Name: "dir/a", Typeflag: tar.TypeLink, Linkname: "dir/a"},
	)))
	if content, _ := os.ReadFile(filepath.Join(volume, "dir/a")); err != nil || string(content) != "xx" {
		t.Fatalf("the file holds %q (%v)", content, err)
	}
	for _, name := range []string{".", "dir"} {
		if info, err := os.Stat(filepath.Join(volume, name)); err != nil || !info.ModTime().Equal(then) {
			t.Errorf("%s is %v (%v), want the time %v", name, info, err, then)
		}
	}
}

func TestUploadsAreBounded(t *testing.T) {
	uploads := NewUploads(t.TempDir(), 1<<20)
	keep := func(scope spec.Scope, archive []byte) error {
		_, err := uploads.Keep(t.Context(), scope, bytes.NewReader(archive))
		return err
	}
	sized := func(size int) []byte { return tarOf(t, tar.Header{Name: strconv.Itoa(size), Size: int64(size)}) }
	requireRefusal(t, keep(production, sized(1<<20)), errs.TooLarge, "1MiB")
	requireRefusal(t, keep(production, zipped(t, sized(2<<20))), errs.TooLarge, "1MiB")
	requireRefusal(t, keep(production, zipped(t, make([]byte, 2<<20))), errs.TooLarge, "1MiB")
	if err := errors.Join(keep(production, sized(900<<10)), keep(staging, sized(901<<10))); err != nil {
		t.Fatal(err)
	}
	requireRefusal(t, keep(production, sized(902<<10)), errs.RateLimited, "2MiB")
	other := spec.Scope{Tenant: "other", Environment: "production"}
	for size := range mostUploads {
		if err := keep(other, sized(size)); err != nil {
			t.Fatal(err)
		}
	}
	requireRefusal(t, keep(other, sized(mostUploads)), errs.RateLimited, "100 in number")
}

func TestAnUploadLastsAnHourOrAsLongAsItsInstall(t *testing.T) {
	uploads := NewUploads(t.TempDir(), 1<<20)
	id, err := uploads.Keep(t.Context(), production, bytes.NewReader(tarOf(t)))
	opens := func(scope spec.Scope, deployment string) bool {
		file, err := uploads.Open(scope, id, deployment)
		return err == nil && file.Close() == nil
	}
	unfinished := func(deployment string) bool { return deployment == "slow" }
	if err := errors.Join(err, uploads.Sweep(time.Now().Add(59*time.Minute), unfinished)); err != nil || !opens(production, "any") || opens(staging, "any") {
		t.Fatalf("a new upload is not its environment's alone (%v)", err)
	}
	_, err = uploads.Open(staging, "../production/"+id, "any")
	requireRefusal(t, err, errs.NotFound, "no upload")

	for _, deployment := range []string{"quick", "slow", "slow", "lost"} {
		if err := uploads.Hold(production, id, deployment); err != nil {
			t.Fatal(err)
		}
	}
	if uploads.Release(production, "quick"); opens(production, "quick") || !opens(production, "lost") {
		t.Error("an install's end must take the upload from all but those that hold it")
	}
	_, err = uploads.Keep(t.Context(), production, bytes.NewReader(tarOf(t)))
	if err := errors.Join(err, uploads.Sweep(time.Now().Add(61*time.Minute), unfinished)); err != nil || opens(production, "lost") || !opens(production, "slow") {
		t.Errorf("after an hour only an unfinished install may have the upload (%v)", err)
	}
}
