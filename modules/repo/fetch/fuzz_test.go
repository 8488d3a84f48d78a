package fetch

import (
	"archive/zip"
	"bytes"
	"crypto/sha1" //nolint:gosec // git's own
	"fmt"
	"io/fs"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/memory"

	"shc/modules/bundle"
)

// FuzzFetched takes the data for a repo's archive, for a pack, and for the top tree in a sound pack.
func FuzzFetched(f *testing.F) {
	const content = "services: {}"
	blob := plumbing.ComputeHash(plumbing.BlobObject, []byte(content))
	f.Add(zipped(f, zip.FileHeader{Name: `wiki\`}, zip.FileHeader{Name: "wiki/app.yaml"}))
	f.Add(packOf([]byte{3<<4 | 1}, []byte("a")))
	f.Add(fmt.Appendf(nil, "100755 run\x00%s120000 link\x00%[1]s40000 ..\x00%[1]s", blob[:]))
	f.Add(fmt.Appendf(nil, "100644 compose.yaml\x00%s", blob[:]))
	f.Fuzz(func(t *testing.T, data []byte) {
		if result, err := Unpack(data, Request{}); err == nil {
			requireInside(t, result.Files)
		}
		summed := sha1.Sum(data) //nolint:gosec // git's own
		for _, pack := range [][]byte{append(bytes.Clone(data), summed[:]...), packWithTree(t, data, []byte(content))} {
			if files, _, err := checkOut(pack, "", ""); err == nil {
				requireInside(t, files)
			}
		}
	})
}

func packWithTree(t *testing.T, tree, blob []byte) []byte {
	commit := fmt.Appendf(nil, "tree %s\n\na", plumbing.ComputeHash(plumbing.TreeObject, tree))
	objects := memory.NewStorage()
	var ids []plumbing.Hash
	for kind, content := range map[plumbing.ObjectType][]byte{plumbing.CommitObject: commit, plumbing.TreeObject: tree, plumbing.BlobObject: blob} {
		object := &plumbing.MemoryObject{}
		object.SetType(kind)
		_, _ = object.Write(content)
		id, _ := objects.SetEncodedObject(object)
		ids = append(ids, id)
	}
	var pack bytes.Buffer
	if _, err := packfile.NewEncoder(&pack, objects, false).Encode(ids, 0); err != nil {
		t.Fatal(err)
	}
	return pack.Bytes()
}

func requireInside(t *testing.T, files *bundle.Bundle) {
	for _, file := range files.Files() {
		if !fs.ValidPath(file.Path) || file.Path == "." {
			t.Fatalf("%q is not inside the repo", file.Path)
		}
	}
}
