package storage

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"shc/modules/spec"
)

// Sync takes the files in one folder from what shc wrote last to what it should hold now.
type Sync struct {
	Volume string      `json:"volume"`
	Dir    string      `json:"dir"`
	From   []spec.File `json:"from"`
	To     []spec.File `json:"to"`
	// Except lists paths to leave alone.
	Except []string `json:"except,omitempty"`
}

// SyncRequest is the input of `shc sync-files`, which runs in a container that mounts the volumes.
type SyncRequest struct {
	Syncs []Sync `json:"syncs"`
	// SkipConflicts leaves alone what the app changed. Without it a conflict stops every write.
	SkipConflicts bool `json:"skip_conflicts"`
	LookOnly      bool `json:"look_only"`
}

// FileLists makes a SyncRequest a spec.FileHolder.
func (r *SyncRequest) FileLists() (lists []*[]spec.File) {
	r.Syncs = slices.Clone(r.Syncs)
	for i := range r.Syncs {
		lists = append(lists, &r.Syncs[i].From, &r.Syncs[i].To)
	}
	return lists
}

// SyncResult is the output of `shc sync-files`.
type SyncResult struct {
	Conflicts []Conflict `json:"conflicts"`
	// Already lists, by volume, the paths that were as they should be before anything was written.
	Already map[string][]string `json:"already"`
}

// Conflict is a file that both the bundle and the app changed.
type Conflict struct {
	Volume string `json:"volume"`
	Path   string `json:"path"`
}

// edit is a path that differs between From and To. Either side may be nil.
type edit struct {
	root     *os.Root
	from, to *spec.File
}

// Run writes only what changed in the bundle. It may be repeated.
func (r SyncRequest) Run() (SyncResult, error) {
	var edits []edit
	result := SyncResult{Already: map[string][]string{}}
	for _, sync := range r.Syncs {
		root, err := os.OpenRoot(sync.Dir)
		if err != nil {
			return result, err
		}
		defer root.Close()
		for _, e := range sync.edits(root) {
			switch possible, already := e.look(); {
			case already:
				result.Already[sync.Volume] = append(result.Already[sync.Volume], e.path())
				fallthrough // its owner and mode may still differ
			case possible:
				edits = append(edits, e)
			case !r.SkipConflicts:
				result.Conflicts = append(result.Conflicts, Conflict{sync.Volume, e.path()})
			}
		}
	}
	if len(result.Conflicts) > 0 || r.LookOnly {
		return result, nil
	}
	return result, apply(edits)
}

// Changed returns a Sync that does the same, without the files that it leaves alone.
func (s Sync) Changed() Sync {
	edited := map[string]bool{}
	for _, e := range s.edits(nil) {
		edited[e.path()] = true
	}
	same := func(file spec.File) bool { return !edited[file.Path] }
	s.From, s.To = slices.DeleteFunc(slices.Clone(s.From), same), slices.DeleteFunc(slices.Clone(s.To), same)
	return s
}

func (s Sync) edits(root *os.Root) []edit {
	old := map[string]*spec.File{}
	for i := range s.From {
		old[s.From[i].Path] = &s.From[i]
	}
	var writes, removals []edit
	for i := range s.To {
		from, to := old[s.To[i].Path], &s.To[i]
		if from == nil || !from.Equal(*to) {
			writes = append(writes, edit{root, from, to})
		}
		delete(old, to.Path)
	}
	for _, file := range slices.Backward(s.From) { // a folder's files before the folder
		if from := old[file.Path]; from != nil && file.Path != "." {
			removals = append(removals, edit{root, from, nil})
		}
	}
	return slices.DeleteFunc(append(removals, writes...), func(e edit) bool { return slices.Contains(s.Except, e.path()) })
}

func (e edit) path() string {
	if e.to != nil {
		return e.to.Path
	}
	return e.from.Path
}

// look reports whether the edit would lose nothing that the app wrote, and whether the app has made it itself.
func (e edit) look() (possible, already bool) {
	info, err := e.root.Lstat(e.path())
	if err != nil {
		// A parent that is a file is judged by its own edit.
		absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
		return absent, absent && e.to == nil
	}
	old, done := e.holds(info, e.from), e.holds(info, e.to)
	return old || done, done && !old
}

func (e edit) holds(info fs.FileInfo, file *spec.File) bool {
	if file == nil || file.Dir {
		return file != nil && info.IsDir()
	}
	if !info.Mode().IsRegular() || info.Size() != int64(len(file.Content)) {
		return false
	}
	content, err := e.root.ReadFile(file.Path)
	return err == nil && bytes.Equal(content, file.Content)
}

func apply(edits []edit) error {
	touched := map[*os.Root]bool{}
	for _, e := range edits {
		touched[e.root] = true
		if err := e.apply(); err != nil {
			return err
		}
	}
	for root := range touched { // the database is about to record these files as written
		if err := syncFilesystem(root); err != nil {
			return err
		}
	}
	return nil
}

func (e edit) apply() error {
	if e.to == nil || e.from != nil && e.from.Dir != e.to.Dir {
		// A folder that still holds the app's own files stays.
		if err := e.root.Remove(e.path()); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTEMPTY) && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
	}
	switch {
	case e.to == nil:
		return nil
	case e.to.Dir:
		return errors.Join(e.root.MkdirAll(e.to.Path, 0o755), e.own(e.to.Path))
	}
	draft := path.Join(path.Dir(e.to.Path), ".shc-draft")
	if err := errors.Join(e.root.MkdirAll(path.Dir(draft), 0o755), e.root.RemoveAll(draft)); err != nil {
		return err
	}
	if err := errors.Join(e.root.WriteFile(draft, e.to.Content, 0o600), e.own(draft)); err != nil {
		return err
	}
	return e.root.Rename(draft, e.to.Path)
}

func (e edit) own(name string) error {
	return errors.Join(e.root.Lchown(name, e.to.UID, e.to.GID), e.root.Chmod(name, fs.FileMode(e.to.Mode)&fs.ModePerm))
}

func syncFilesystem(root *os.Root) error {
	dir, err := root.Open(".")
	if err != nil {
		return err
	}
	return errors.Join(unix.Syncfs(int(dir.Fd())), dir.Close())
}
