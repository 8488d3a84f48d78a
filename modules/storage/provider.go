package storage

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"

	"shc/modules/placement"
	"shc/modules/platform/errs"
)

// The providers.
const (
	// LocalProvider keeps volumes on one node's own disk.
	LocalProvider = "local"
	// NFSProvider has each node's engine mount them from a server.
	NFSProvider = "nfs"
	// SharedProvider keeps them in a filesystem that every node has mounted at one path.
	SharedProvider = "shared"
)

// Providers are the locations that the operator has configured. Each may be empty.
type Providers struct{ NFS, Shared string }

var nfsPattern = regexp.MustCompile(`^([a-zA-Z0-9.-]+):(/[^,\s]*)((?:,[a-zA-Z0-9_.=-]+)*)$`)

// Check refuses a location that no engine could mount.
func (p Providers) Check() error {
	if p.NFS != "" && !nfsPattern.MatchString(p.NFS) {
		return errs.BadRequest.Newf("--storage-nfs %q is not HOST:/EXPORT[,OPTION...], such as nas:/export/shc,nfsvers=4", p.NFS)
	} else if p.Shared != "" && (!path.IsAbs(p.Shared) || path.Clean(p.Shared) == "/") {
		return errs.BadRequest.Newf("--storage-shared %q is not the absolute path of a folder", p.Shared)
	}
	return nil
}

// Choice is what a stack's provider is resolved from.
type Choice struct {
	Asked, Hinted string
	// Kept is the stack's record, if that has volumes with data.
	Kept *Record
	// Pinned says that the stack names its nodes, and Swarm that it runs there.
	Pinned, Swarm bool
}

// Choose keeps the provider of data that exists. Else it takes the caller's choice, the app's hint, local for a
// stack that is not meant to move, and last whichever lets a Swarm stack move.
func (p Providers) Choose(c Choice) (provider, location string, _ error) {
	locations := map[string]string{NFSProvider: p.NFS, SharedProvider: p.Shared}
	usual := LocalProvider
	switch {
	case c.Kept != nil && c.Asked != "" && c.Asked != c.Kept.Provider:
		return "", "", errs.DataKept.Newf("the data of %s is kept by the provider %s, and cannot change to %.60q", c.Kept.Name, c.Kept.Provider, c.Asked).
			Hint("install it under another --stack, and copy the data")
	case c.Kept != nil:
		return c.Kept.Provider, c.Kept.Location, nil
	case c.Swarm && !c.Pinned && p.Shared != "":
		usual = SharedProvider
	case c.Swarm && !c.Pinned && p.NFS != "":
		usual = NFSProvider
	}
	provider = cmp.Or(c.Asked, c.Hinted, usual)
	switch location, known := locations[provider]; {
	case provider == LocalProvider || location != "":
		return provider, location, nil
	case known:
		return "", "", errs.Unsupported.Newf("the storage provider %s is not configured", provider).
			Hint("use --storage-provider %s; an operator configures it with: shc serve --storage-%s", LocalProvider, provider)
	}
	return "", "", errs.Unsupported.Newf("there is no storage provider %.60q", provider).Hint("use --storage-provider %s, %s or %s", LocalProvider, NFSProvider, SharedProvider)
}

// MountOptions are those with which the engine's local driver mounts a folder of a provider's location.
func MountOptions(provider, location, folder string) map[string]string {
	if parts := nfsPattern.FindStringSubmatch(location); provider == NFSProvider && parts != nil {
		return map[string]string{"type": "nfs", "o": "addr=" + parts[1] + parts[3], "device": ":" + path.Join(parts[2], folder)}
	}
	return map[string]string{"type": "none", "o": "bind", "device": path.Join(location, folder)}
}

// FolderRequest is the input of `shc folders`, which runs in a container that mounts a provider's location at Root.
type FolderRequest struct {
	Root    string   `json:"root"`
	Make    []string `json:"make,omitempty"`
	Remove  []string `json:"remove,omitempty"`
	Measure []string `json:"measure,omitempty"`
}

// Run returns the bytes in the folders to Measure. It may be repeated.
func (r FolderRequest) Run() (sizes map[string]int64, _ error) {
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, name := range r.Make {
		err = errors.Join(err, root.MkdirAll(name, 0o755))
	}
	for _, name := range r.Remove {
		err = errors.Join(err, root.RemoveAll(name))
	}
	sizes = map[string]int64{}
	for _, name := range r.Measure {
		_ = fs.WalkDir(root.FS(), name, func(_ string, entry fs.DirEntry, unread error) error {
			if unread == nil { // files come and go meanwhile
				if info, gone := entry.Info(); gone == nil && info.Mode().IsRegular() {
					sizes[name] = min(sizes[name]+min(info.Size(), placement.MostBytes), placement.MostBytes)
				}
			}
			return nil
		})
	}
	return sizes, err
}
