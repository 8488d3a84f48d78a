package faults

import (
	"archive/tar"
	"bytes"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

var importer = expect.Files{"compose.yaml": "services: {db: {image: IMAGE, command: [testapp], expose: [8080], volumes: ['data:/data']}}"}

// beforeImport submits an install, and calls act when its import is about to begin.
func (r *rig) beforeImport(t *testing.T, from wire.Import, act func(deployment string)) string {
	t.Helper()
	reached, goOn := make(chan struct{}), make(chan struct{})
	r.follow(func(m moment) string {
		if m.Label == "import data" && m.Direction == "do" && m.When == "before" {
			r.follow(nil)
			close(reached)
			<-goOn
		}
		return ""
	})
	req := expect.Upload(t, r.Server, "s", importer)
	req.Imports = map[string]wire.Import{"data": from}
	id := r.Submit(t, req)
	<-reached
	defer close(goOn)
	act(id)
	return id
}

func (r *rig) twoFiles(t *testing.T) wire.Import {
	t.Helper()
	var archive bytes.Buffer
	entries := tar.NewWriter(&archive)
	if err := errors.Join(entries.AddFS(fstest.MapFS{"first": {Data: []byte("1")}, "second": {Data: []byte("2")}}), entries.Close()); err != nil {
		t.Fatal(err)
	}
	return wire.Import{Upload: world.Decode[wire.Upload](t, r.Call(http.MethodPost, r.Scope()+"/uploads", archive.Bytes()), http.StatusCreated).ID}
}

// halfImported returns once an upload's first file is in the volume. The rest never comes, since a pipe stands in for the upload until mend.
func (r *rig) halfImported(t *testing.T) (id, volume string, mend func()) {
	t.Helper()
	from := r.twoFiles(t)
	var held string
	id = r.beforeImport(t, from, func(deployment string) {
		held = filepath.Join(r.DataDir, "uploads", "default", "production", from.Upload+"."+deployment)
		archive, err := os.ReadFile(held)
		err = errors.Join(err, os.Rename(held, r.ledger+"/upload"), syscall.Mkfifo(held, 0o600))
		pipe, unopened := os.OpenFile(held, os.O_RDWR, 0)
		if _, unwritten := pipe.Write(archive[:1024]); errors.Join(err, unopened, unwritten) != nil {
			t.Fatal(err, unopened, unwritten)
		}
		t.Cleanup(func() { pipe.Close() })
	})
	volume = world.VolumePath(r.Query(t, "SELECT engine_name FROM volumes")[0])
	world.Await(t, "the first file", func() bool {
		_, err := os.Stat(volume + "/first")
		return err == nil
	})
	return id, volume, func() {
		if err := os.Rename(r.ledger+"/upload", held); err != nil {
			t.Fatal(err)
		}
	}
}

func interruptedImports(t *testing.T, database Database) {
	r := newRig(t, database)
	requireNothingLeft := func(id string, code errs.Code, words string) {
		t.Helper()
		ended := r.Ended(t, id)
		if ended.Error == nil || ended.Error.Code != code || ended.Rollback == "stuck" || !strings.Contains(ended.Error.Message, words) {
			t.Fatalf("the install ended with %+v and the rollback %s, want %s with %q", ended.Error, ended.Rollback, code, words)
		}
		r.RequireInventory(t, nil)
		uploads, _ := filepath.Glob(filepath.Join(r.DataDir, "uploads", "*", "*", "*"))
		expect.Equal(t, "the uploads that are left", len(uploads), 0)
	}

	// The source changes after admission.
	folder := world.Folder(t, "old", nil)
	id := r.beforeImport(t, wire.Import{Folder: folder}, func(string) {
		world.Docker(t, "run", "-d", "--name", "woken", "--network", "none", "-v", folder+":/data", world.Image, "testapp")
	})
	requireNothingLeft(id, errs.SourceInUse, folder)
	world.Docker(t, "rm", "-f", "woken")
	world.Docker(t, "volume", "create", "fleeting")
	id = r.beforeImport(t, wire.Import{Volume: "fleeting"}, func(string) { world.Docker(t, "volume", "rm", "fleeting") })
	requireNothingLeft(id, errs.NotFound, "fleeting")
	expect.Equal(t, "the source that was made again", world.Docker(t, "volume", "ls", "-q", "--filter", "name=fleeting"), "")
	id = r.beforeImport(t, wire.Import{Folder: folder}, func(string) {
		if err := syscall.Mknod(folder+"/device", syscall.S_IFCHR, 1<<8|3); err != nil {
			t.Error(err)
		}
	})
	requireNothingLeft(id, errs.StepFailed, `"device": it is a device`)

	// It fails before it has been planned.
	unbuilt := expect.Upload(t, r.Server, "s", expect.Files{"Dockerfile": "FROM IMAGE\nCOPY absent /", "compose.yaml": "services: {db: {build: ., volumes: ['data:/data']}}"})
	unbuilt.Imports = map[string]wire.Import{"data": r.twoFiles(t)}
	requireNothingLeft(r.Submit(t, unbuilt), errs.BuildFailed, "")

	id, _, mend := r.halfImported(t)
	mend()
	r.Must(t, "deployments", "cancel", id)
	requireNothingLeft(id, errs.Cancelled, "")

	id, volume, mend := r.halfImported(t)
	r.Signal(syscall.SIGKILL)
	mend()
	unused, earlier := filepath.Join(r.DataDir, "uploads", "default", "production", strings.Repeat("0", 64)), time.Now().Add(-2*time.Hour)
	if err := errors.Join(os.WriteFile(volume+"/of-the-first-attempt", nil, 0o600), os.WriteFile(unused, nil, 0o600), os.Chtimes(unused, earlier, earlier)); err != nil {
		t.Fatal(err)
	}
	r.Start(t)
	expect.Equal(t, "the install after a restart", r.Ended(t, id).Status, "succeeded")
	expect.Equal(t, "its files", expect.Inside(t, r.Server, "s", "db", "cd /data; ls; cat *"), "first\nsecond\n12")
	world.Await(t, "an old upload to be swept", func() bool {
		_, err := os.Stat(unused)
		return os.IsNotExist(err)
	})
}
