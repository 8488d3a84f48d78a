package fetch

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
)

// Each object costs memory beyond its content.
const maxObjects = 5 * maxFiles

// checkOut returns the files under subfolder, of the commit whose id starts with prefix. Their paths start at the repository's top.
func checkOut(pack []byte, prefix, subfolder string) (*bundle.Bundle, string, error) {
	if err := measure(pack); err != nil {
		return nil, "", err
	}
	objects := memory.NewStorage()
	if err := packfile.UpdateObjectStorage(objects, bytes.NewReader(pack)); err != nil {
		return nil, "", err
	}
	var ids []plumbing.Hash
	for id := range objects.Commits {
		if strings.HasPrefix(id.String(), prefix) {
			ids = append(ids, id)
		}
	}
	if len(ids) != 1 {
		return nil, "", fmt.Errorf("the repository has no branch or tag %s, and %d commits whose ids start so", prefix, len(ids))
	}
	commit, err := object.GetCommit(objects, ids[0])
	if err != nil {
		return nil, "", err
	}
	c := &checkout{bundle.NewBuilder(limits()), objects, subfolder}
	return c.Bundle, ids[0].String(), c.addTree(commit.TreeHash, ".")
}

// measure refuses a pack that would unpack to too much, before any of it is kept.
func measure(pack []byte) error {
	scanner := packfile.NewScanner(bytes.NewReader(pack))
	_, count, err := scanner.Header()
	if err != nil {
		return fmt.Errorf("the server sent no pack of objects: %w", err)
	} else if count > maxObjects {
		return errs.TooLarge.Newf("the repo has more than %d objects", maxObjects)
	}
	var total uint64
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return err
		}
		if total += uint64(header.Length); total > MaxBytes || header.Length < 0 {
			return errTooLarge
		}
		var start sizes
		if _, _, err := scanner.NextObject(&start); err != nil {
			return err
		}
		if header.Type.IsDelta() {
			total += min(start.result(), MaxBytes+1)
		}
	}
	if total > MaxBytes {
		return errTooLarge
	}
	return nil
}

// sizes keeps the start of a delta, which is the size of its base and then that of its result.
type sizes []byte

func (s *sizes) Write(p []byte) (int, error) {
	*s = append(*s, p[:min(len(p), 2*binary.MaxVarintLen64-len(*s))]...)
	return len(p), nil
}

func (s sizes) result() uint64 {
	start := bytes.NewReader(s)
	_, noBase := binary.ReadUvarint(start)
	size, err := binary.ReadUvarint(start)
	if noBase != nil || err != nil {
		return math.MaxUint64
	}
	return size
}

type checkout struct {
	bundle.Builder
	objects   *memory.Storage
	subfolder string
}

// addTree ends for any tree, since each entry is a new path and the builder counts those.
func (c *checkout) addTree(id plumbing.Hash, dir string) error {
	tree, err := object.GetTree(c.objects, id)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, entry := range tree.Entries {
		name := path.Join(dir, entry.Name)
		if seen[entry.Name] || entry.Name != path.Base(name) || entry.Name == "." {
			return errs.InvalidBundle.Newf("the repository has an entry %.200q that git itself would refuse", entry.Name)
		}
		seen[entry.Name] = true
		if c.subfolder == "" || strings.HasPrefix(name+"/", c.subfolder+"/") || strings.HasPrefix(c.subfolder, name+"/") {
			if err := c.addEntry(entry, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *checkout) addEntry(entry object.TreeEntry, name string) error {
	switch entry.Mode {
	case filemode.Dir:
		if err := c.Add(bundle.File{Path: name, Dir: true}, 0, nil); err != nil {
			return err
		}
		return c.addTree(entry.Hash, name)
	case filemode.Symlink, filemode.Submodule:
		return c.Add(bundle.File{Path: name, Link: true}, 0, nil)
	default:
		blob, err := object.GetBlob(c.objects, entry.Hash)
		if err != nil {
			return err
		}
		content, err := blob.Reader()
		if err != nil {
			return err
		}
		defer content.Close()
		return c.Add(bundle.File{Path: name, Executable: entry.Mode == filemode.Executable}, blob.Size, content)
	}
}
