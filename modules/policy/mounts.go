package policy

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/spec"
)

// containerPath cleans a path inside the container.
func (t *translation) containerPath(key, text string, rootAllowed bool) string {
	cleaned := path.Clean("/" + text)
	if cleaned == "/" && !rootAllowed || spec.Under(cleaned, "/proc") {
		t.refuse(t.at(key), "%.200q cannot be used inside a container", text)
	}
	return cleaned
}

func (t *translation) mounts() {
	if t.from.WorkingDir != "" {
		t.to.WorkingDir = t.containerPath("working_dir", t.from.WorkingDir, true)
	}
	for _, from := range t.from.Volumes {
		mount := spec.Mount{Target: t.containerPath("volumes", from.Target, false), ReadOnly: from.ReadOnly}
		switch from.Type {
		case types.VolumeTypeVolume:
			t.volume(mount, from)
		case types.VolumeTypeBind:
			t.bind(mount, from)
		case types.VolumeTypeTmpfs:
			t.inMemory(mount.Target, tmpfsOptions(from))
		default:
			t.refuse(t.at("volumes"), "a mount of type %s is not supported", from.Type)
		}
	}
	for _, text := range t.from.Tmpfs {
		target, options, _ := strings.Cut(text, ":")
		t.inMemory(t.containerPath("tmpfs", target, false), options)
	}
	for _, use := range t.from.Configs {
		object, found := t.Project.Configs[use.Source]
		t.configFile("configs", "/", types.FileReferenceConfig(use), types.FileObjectConfig(object), found)
	}
	for _, use := range t.from.Secrets {
		object, found := t.Project.Secrets[use.Source]
		t.configFile("secrets", "/run/secrets", types.FileReferenceConfig(use), types.FileObjectConfig(object), found)
	}
}

func (t *translation) mount(key string, mount spec.Mount) {
	if slices.ContainsFunc(t.to.Mounts, func(other spec.Mount) bool { return other.Target == mount.Target }) {
		t.refuse(t.at(key), "two things are mounted at %s", mount.Target)
	}
	t.to.Mounts = append(t.to.Mounts, mount)
}

func tmpfsOptions(from types.ServiceVolumeConfig) string {
	var options []string
	if from.ReadOnly {
		options = append(options, "ro")
	}
	if from.Tmpfs != nil && from.Tmpfs.Size > 0 {
		options = append(options, fmt.Sprintf("size=%d", from.Tmpfs.Size))
	}
	if from.Tmpfs != nil && from.Tmpfs.Mode > 0 {
		options = append(options, fmt.Sprintf("mode=%o", from.Tmpfs.Mode))
	}
	return strings.Join(options, ",")
}

// The engine would also take flags such as bind.
const tmpfsOptionNames = "rw ro exec noexec suid nosuid nodev noatime relatime size mode uid gid nr_inodes"

func (t *translation) inMemory(target, options string) {
	for option := range strings.FieldsFuncSeq(options, func(c rune) bool { return c == ',' }) {
		if name, _, _ := strings.Cut(option, "="); !among(tmpfsOptionNames, name) {
			t.refuse(t.at("tmpfs"), "the option %.40q is not supported", option)
		}
	}
	if t.to.Tmpfs == nil {
		t.to.Tmpfs = map[string]string{}
	}
	t.to.Tmpfs[target] = options
}

// useVolume reports whether this is the volume's first use.
func (a *admission) useVolume(name string) (*spec.Volume, bool) {
	_, used := a.volumes[name]
	if !used {
		a.volumes[name] = &spec.Volume{Name: name}
	}
	return a.volumes[name], !used
}

func (t *translation) volume(mount spec.Mount, from types.ServiceVolumeConfig) {
	if options := from.Volume; options != nil {
		if mount.NoCopy, mount.Subpath = options.NoCopy, options.Subpath; options.Subpath != "" && !fs.ValidPath(path.Clean(options.Subpath)) {
			t.refuse(t.at("volumes"), "the subpath must be inside the volume")
		}
	}
	mount.Volume = cmp.Or(from.Source, spec.AnonymousVolume(t.from.Name, mount.Target))
	t.mount("volumes", mount)
	volume, first := t.useVolume(mount.Volume)
	switch {
	case from.Source == "":
		volume.PerReplica = true
		t.note(t.at("volumes"), "the anonymous volume at %s is kept", mount.Target)
	case !resourceName.MatchString(from.Source): // on every use, since shc's own volumes have such names
		t.checkName(t.at("volumes", from.Source))
	case first:
		t.declareVolume(volume)
	}
}

func (t *translation) declareVolume(volume *spec.Volume) {
	at := []string{"volumes", volume.Name}
	from, declared := t.Project.Volumes[volume.Name]
	if !declared {
		at = t.at("volumes", volume.Name)
		t.note(at, "was not declared, and now is")
	}
	if from.External {
		t.refuse(append(at, "external"), "%s", table()["VolumeConfig"].refusedInUse["external"])
	}
	if device := from.DriverOpts["device"]; strings.Contains(from.DriverOpts["o"], "bind") && !path.IsAbs(device) {
		t.refuse(append(at, "driver_opts"), "a bind's device must be an absolute path on the node; or mount ./PATH in the service")
	}
	if other := t.volumeNames[from.Name]; other != "" && from.Name != "" {
		t.refuse(append(at, "name"), "is also that of volume %s; use one of the two for both", other)
	}
	t.volumeNames[from.Name] = volume.Name
	if volume.Labels = t.labels(at, from.Labels); strings.Join(slices.Collect(maps.Values(from.DriverOpts)), "") != "" { // files leave them to vars
		volume.Options = from.DriverOpts
	}
	if t.noteRenamed(at, from.Name); from.Driver != "local" {
		volume.Driver = from.Driver
	}
}

func (t *translation) bind(mount spec.Mount, from types.ServiceVolumeConfig) {
	options, source := cmp.Or(from.Bind, &types.ServiceVolumeBind{}), path.Clean(from.Source)
	switch _, shipped := t.Files.File(source); {
	case path.IsAbs(source):
		mount.HostPath, mount.Propagation, mount.Create = source, options.Propagation, bool(options.CreateHostPath)
		if mount.IsClock() {
			mount.ReadOnly, mount.Create = true, false
			t.note(t.at("volumes"), "%s is mounted read-only", source)
		}
		if isEngineSocket(source) { // a folder made in its place would keep the engine from starting
			mount.Create = false
		}
		t.mount("volumes", mount)
	case !fs.ValidPath(source) || strings.HasPrefix(source, "~") || strings.ContainsAny(source, `\`):
		t.refuse(t.at("volumes"), "%.200q is outside the app's folder; move it inside, or give its absolute path on the node", from.Source)
	case from.Bind != nil && !bool(from.Bind.CreateHostPath) && !shipped && source != ".":
		t.refuse(t.at("volumes"), "the app's folder has no %s, and create_host_path is false", source)
	default:
		t.bindFromBundle(mount, source)
	}
}

// owner is the service's user, if the compose file gives it as a number.
func (t *translation) owner() (uid, gid int) {
	user, group, _ := strings.Cut(t.from.User, ":")
	return numericID(user), numericID(group)
}

func numericID(text string) int {
	id, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0
	}
	return int(id)
}

func (t *translation) configFile(kind, dir string, use types.FileReferenceConfig, object types.FileObjectConfig, declared bool) {
	switch {
	case !declared:
		t.refuse(t.at(kind), "%.100q is not declared under the top-level %s", use.Source, kind)
	case bool(object.External):
		t.refuse([]string{kind, use.Source, "external"}, "%s", fileObject().refusedInUse["external"])
	case strings.Trim(use.UID+use.GID, "0123456789") != "":
		t.refuse(t.at(kind), "uid and gid must be numbers")
	}
	target := cmp.Or(use.Target, use.Source)
	if !path.IsAbs(target) {
		target = path.Join(dir, target)
	}
	file := spec.File{Mode: 0o444, UID: numericID(use.UID), GID: numericID(use.GID), Content: []byte(object.Content)}
	if use.Mode != nil {
		file.Mode = uint32(*use.Mode & 0o777)
	}
	file.Path = fmt.Sprintf("%s-%s-%d-%d-%o", kind, url.PathEscape(use.Source), file.UID, file.GID, file.Mode)
	volume, _ := t.useVolume(spec.ConfigFiles)
	volume.Files = append(volume.Files, file)
	t.mount(kind, spec.Mount{Target: t.containerPath(kind, target, false), ReadOnly: true, Volume: volume.Name, File: file.Path})
}
