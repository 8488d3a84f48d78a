package backup

import (
	"bytes"
	"cmp"
	"testing"

	"shc/modules/platform/crate"
	"shc/modules/platform/errs"
)

// FuzzArchive reads a crate that has the manifest, and the content in each part that this names. cut says where a copy is damaged.
func FuzzArchive(f *testing.F) {
	f.Add([]byte(`{"format":1,"consistency":"pause","stack":{"stack":"s","copies":2,"links":[{"plug":"db","dumped":true}]},"volumes":[{"name":"data","copy":1}]}`), make([]byte, 1024), uint16(1700))
	f.Add([]byte(`{"format":1,"server":{}}`), []byte("\x1f\x8b"), uint16(3))
	key, err := crate.NewKey()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, described, content []byte, cut uint16) {
		var archive bytes.Buffer
		err := crate.Write(&archive, key, func(w *crate.Writer) error {
			err := w.Bytes(manifestPart, described)
			if m, unsound := decodeManifest(described); unsound == nil {
				for _, name := range m.parts() {
					err = cmp.Or(err, w.Bytes(name, content))
				}
			}
			return err
		})
		if err != nil { // a tar cannot have that name
			return
		}
		read := func(archive []byte) error {
			err := unpack(bytes.NewReader(archive), key, 1<<20, func(m manifest, parts *crate.Reader) error {
				if shown := m.summary(); m.stackName() == "" || len(shown.Contents) > mostShown {
					t.Fatalf("it is listed as %+v", shown)
				}
				return m.skim(parts, discard)
			})
			if err != nil && !errs.Is(err, errs.InvalidBackup) && !errs.Is(err, errs.TooLarge) {
				t.Fatal(err)
			}
			return err
		}
		if whole := archive.Bytes(); read(whole) == nil {
			at := int(cut) % len(whole)
			if whole[at]++; read(whole[:at]) == nil || read(whole) == nil {
				t.Fatalf("damage at byte %d went unseen", at)
			}
		}
	})
}
