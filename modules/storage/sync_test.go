package storage_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shc/modules/spec"
	"shc/modules/storage"
)

// tree maps paths to contents. A path that ends in a slash is a folder.
type tree map[string]string

func (tr tree) files() (files []spec.File) {
	for _, path := range slices.Sorted(maps.Keys(tr)) {
		name, dir := strings.CutSuffix(path, "/")
		files = append(files, spec.File{Path: name, Dir: dir, Mode: 0o755, UID: os.Getuid(), GID: os.Getgid(), Content: []byte(tr[path])})
	}
	return files
}

func read(t *testing.T, dir string) tree {
	t.Helper()
	found := tree{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, readErr := os.ReadFile(filepath.Join(dir, path))
			found[path], err = string(content), readErr
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func sync(t *testing.T, dir string, from, to tree, skipConflicts bool) string {
	t.Helper()
	changed := storage.Sync{Volume: "v", Dir: dir, From: from.files(), To: to.files()}.Changed()
	var request storage.SyncRequest
	packed, err := spec.Pack(storage.SyncRequest{Syncs: []storage.Sync{changed}, SkipConflicts: skipConflicts})
	if err := errors.Join(err, spec.Unpack(packed, &request)); err != nil {
		t.Fatal(err)
	}
	result, err := request.Run()
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(result.Conflicts)
}

func TestSync(t *testing.T) {
	for name, test := range map[string]struct {
		from, app, to, want tree
		conflicts           string
	}{
		"writes what changed":            {tree{"a": "1", "b": "1"}, tree{"b": "app"}, tree{"a": "2", "b": "1"}, tree{"a": "2", "b": "app"}, "[]"},
		"keeps the app's files":          {tree{"d/": "", "d/a": "1"}, tree{"d/own": "app"}, tree{"b": "1"}, tree{"b": "1", "d/own": "app"}, "[]"},
		"turns a file into a folder":     {tree{"a": "1"}, nil, tree{"a/": "", "a/b": "2"}, tree{"a/b": "2"}, "[]"},
		"turns a folder into a file":     {tree{"a/": "", "a/b": "1"}, nil, tree{"a": "2"}, tree{"a": "2"}, "[]"},
		"accepts the same change twice":  {tree{"a": "1"}, tree{"a": "2"}, tree{"a": "2"}, tree{"a": "2"}, "[]"},
		"writes nothing on a conflict":   {tree{"a": "1", "b": "1"}, tree{"b": "app"}, tree{"a": "2", "b": "2"}, tree{"a": "1", "b": "app"}, "[{v b}]"},
		"does not delete an edited file": {tree{"a": "1"}, tree{"a": "app"}, tree{}, tree{"a": "app"}, "[{v a}]"},
		"does not cover the app's file":  {tree{}, tree{"a": "app"}, tree{"a": "1"}, tree{"a": "app"}, "[{v a}]"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			sync(t, dir, nil, test.from, false)
			for path, content := range test.app {
				if err := os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			for range 2 { // it may be repeated after a crash
				if conflicts := sync(t, dir, test.from, test.to, false); conflicts != test.conflicts || !maps.Equal(read(t, dir), test.want) {
					t.Fatalf("got %v with conflicts %s, want %v with %s", read(t, dir), conflicts, test.want, test.conflicts)
				}
			}
		})
	}
}

func TestAnUndoLeavesWhatTheAppChanged(t *testing.T) {
	dir := t.TempDir()
	sync(t, dir, nil, tree{"a": "2", "b": "app"}, false)
	sync(t, dir, tree{"a": "2", "b": "2"}, tree{"a": "1", "b": "1"}, true)
	if got := read(t, dir); !maps.Equal(got, tree{"a": "1", "b": "app"}) {
		t.Errorf("got %v", got)
	}
}

func TestALinkThatTheAppPlantedLeadsNowhere(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(dir, "d")); err != nil {
		t.Fatal(err)
	}
	if conflicts := sync(t, dir, tree{"d/": ""}, tree{"d/": "", "d/a": "1"}, false); conflicts != "[{v d/a}]" || len(read(t, outside)) > 0 {
		t.Errorf("conflicts %s, and outside there is %v", conflicts, read(t, outside))
	}
}
