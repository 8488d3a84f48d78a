package spec

import (
	"bytes"
)

// Volumes that hold single files. No container mounts one of them whole, so none can swap a
// file for a link to the host.
const (
	// BoundFiles holds the bundle's files that are bind-mounted one by one. It is kept.
	BoundFiles = "(bound files)"
	// ConfigFiles holds configs and secrets. It goes with the stack.
	ConfigFiles = "(configs and secrets)"
)

// Volume belongs to the stack's data record.
type Volume struct {
	// Name is the compose key, "./path" for a relative bind, BoundFiles, ConfigFiles, or the
	// result of AnonymousVolume.
	Name string `json:"name"`
	// PerReplica gives each replica a volume of its own, as anonymous volumes have.
	PerReplica bool              `json:"per_replica,omitempty"`
	Labels     map[string]string `json:"labels,omitempty"`
	// Files are written before any container starts. They are sorted by path.
	Files []File `json:"files,omitempty"`

	// The rest needs the driver-options grant.
	Driver  string            `json:"driver,omitempty"`
	Options map[string]string `json:"options,omitempty"`
}

// AnonymousVolume names the volume behind a path that a service or its image declares without a name.
func AnonymousVolume(service, target string) string { return service + ":" + target }

// Kept reports whether the volume outlives an uninstall.
func (v Volume) Kept() bool { return v.Name != ConfigFiles }

// File is a file or folder inside a volume. The path "." sets the owner and mode of its root.
type File struct {
	Path    string `json:"path"`
	Dir     bool   `json:"dir,omitempty"`
	Mode    uint32 `json:"mode"`
	UID     int    `json:"uid,omitempty"`
	GID     int    `json:"gid,omitempty"`
	Content []byte `json:"content,omitempty"`
}

// Equal reports whether writing one file over the other would change nothing.
func (f File) Equal(other File) bool {
	return f.Path == other.Path && f.Dir == other.Dir && f.Mode == other.Mode && f.UID == other.UID && f.GID == other.GID && bytes.Equal(f.Content, other.Content)
}
