package policy

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"shc/modules/spec"
)

// folder is a relative bind that has become a volume. Its files belong to the first user that writes there.
type folder struct {
	uid, gid int
	written  bool
}

func folderVolume(source string) string { return strings.TrimSuffix("./"+source, "/.") }

// bindFromBundle serves a relative bind from a kept volume: a container must never write to a folder that shc reads.
func (t *translation) bindFromBundle(mount spec.Mount, source string) {
	uid, gid := t.owner()
	file, shipped := t.Files.File(source)
	if shipped && !file.Dir {
		volume, _ := t.useVolume(spec.BoundFiles)
		volume.Files = append(volume.Files, spec.File{Path: source, Mode: file.Mode(), UID: uid, GID: gid, Content: file.Content})
		mount.Volume, mount.File = volume.Name, source
		t.mount("volumes", mount)
		return
	}
	volume, first := t.useVolume(folderVolume(source))
	if first {
		t.folders[source] = &folder{}
	}
	if f := t.folders[source]; !mount.ReadOnly && f.uid == 0 {
		f.uid, f.gid, f.written = uid, gid, true
	}
	if shipped = shipped || source == "."; !shipped {
		t.note(t.at("volumes"), "the app's folder has no %s, so it is a kept volume", volume.Name)
	}
	// A volume that starts empty takes its owner from the image, so that the image's own user can write there.
	mount.Volume, mount.NoCopy = volume.Name, shipped || uid != 0
	t.mount("volumes", mount)
}

// fillFolders gives each of the bundle's files to the innermost bind that holds it.
func (a *admission) fillFolders() {
	if len(a.folders) == 0 {
		return
	}
	for _, file := range a.Files.Files() {
		if home, found := a.homeOf(path.Dir(file.Path)); found {
			a.addFile(home, file.Path, spec.File{Dir: file.Dir, Mode: file.Mode(), Content: file.Content})
		}
	}
	for _, source := range slices.Sorted(maps.Keys(a.folders)) {
		f, volume := a.folders[source], a.volumes[folderVolume(source)]
		_, shipped := a.Files.File(source)
		empty := !slices.ContainsFunc(volume.Files, func(file spec.File) bool { return !spec.HoldsPlace(file.Path) })
		switch {
		case f.uid != 0:
			a.addFile(source, source, spec.File{Dir: true, Mode: 0o755})
		case shipped && empty && f.written: // a place for data, whose writer is not known
			a.addFile(source, source, spec.File{Dir: true, Mode: 0o777})
		}
		if outer, nested := a.homeOf(path.Dir(source)); nested && source != "." {
			a.addFile(outer, source, spec.File{Dir: true, Mode: 0o755}) // the engine cannot make it in a read-only mount
			a.nest(outer, source, spec.Mount{Volume: volume.Name, NoCopy: true})
		}
	}
	for _, file := range cmp.Or(a.volumes[spec.BoundFiles], &spec.Volume{}).Files {
		if outer, nested := a.homeOf(path.Dir(file.Path)); nested {
			a.nest(outer, file.Path, spec.Mount{Volume: spec.BoundFiles, File: file.Path})
		}
	}
}

func (a *admission) homeOf(dir string) (string, bool) {
	for a.folders[dir] == nil && dir != "." {
		dir = path.Dir(dir)
	}
	return dir, a.folders[dir] != nil
}

func relative(name, dir string) string {
	if dir == "." {
		return name
	}
	return path.Join(".", strings.TrimPrefix(name, dir))
}

func (a *admission) addFile(home, name string, file spec.File) {
	file.Path, file.UID, file.GID = relative(name, home), a.folders[home].uid, a.folders[home].gid
	volume := a.volumes[folderVolume(home)]
	volume.Files = append(volume.Files, file)
}

// nest mounts the inner bind inside each mount of the outer, so that both show the same files.
func (a *admission) nest(outer, inner string, nested spec.Mount) {
	for i := range a.stack.Services {
		service := &a.stack.Services[i]
		for _, mount := range service.Mounts {
			if mount.Volume != folderVolume(outer) {
				continue
			}
			target := path.Join(mount.Target, relative(inner, outer))
			covered := slices.ContainsFunc(service.Mounts, func(m spec.Mount) bool { return spec.Under(target, m.Target) && len(m.Target) > len(mount.Target) })
			if _, inMemory := service.Tmpfs[target]; !covered && !inMemory {
				nested.Target, nested.ReadOnly = target, mount.ReadOnly
				service.Mounts = append(service.Mounts, nested)
			}
		}
	}
}
