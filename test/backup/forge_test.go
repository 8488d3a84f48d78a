package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"math"
	"os/exec"
	"testing"

	"shc/modules/platform/crate"
	"shc/modules/platform/input"
)

// forge rewrites the archive of a stack with two volumes, as anyone who has its key could.
func forge(t *testing.T, file, keyFile string, change func(name string, content []byte) []byte) string {
	t.Helper()
	text, unread := input.KeyIn(keyFile)
	key, err := crate.ParseKey(text)
	if err := errors.Join(unread, err); err != nil {
		t.Fatal(err)
	}
	var forged bytes.Buffer
	err = crate.Read(bytes.NewReader(read(t, file)), key, math.MaxInt64, func(r *crate.Reader) error {
		return crate.Write(&forged, key, func(w *crate.Writer) (err error) {
			for _, name := range []string{"backup.json", "app.tar.gz", "written/0", "volumes/0.tar", "written/1", "volumes/1.tar"} {
				content, unread := r.Bytes(name, math.MaxInt32)
				err = errors.Join(err, unread, w.Bytes(name, change(name, content)))
			}
			return err
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return write(t, scratch(t, "forged.shcbackup"), forged.Bytes())
}

func gzipOf(t *testing.T, content []byte) []byte {
	t.Helper()
	var zipped bytes.Buffer
	to := gzip.NewWriter(&zipped)
	_, err := to.Write(content)
	if err := errors.Join(err, to.Close()); err != nil {
		t.Fatal(err)
	}
	return zipped.Bytes()
}

func tarOfHole(t *testing.T, format string) []byte {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-c", `truncate -s 1T hole && tar --sparse --format="$0" -c hole`, format)
	command.Dir = t.TempDir()
	archive, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func tarOfLink(t *testing.T, name, target string) []byte {
	t.Helper()
	var archive bytes.Buffer
	entries := tar.NewWriter(&archive)
	if err := errors.Join(entries.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}), entries.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}
