package manifest

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

// A stack's bundle holds each of its VApps as vappsDir/NAME/, and that one's version in the file vappsDir/NAME.version.
// So one digest covers all that the stack runs. This is a stored format.
const (
	vappsDir      = ".vapps"
	versionSuffix = ".version"
	maxVApps      = 50
)

func (id *identity) extendsField(r *reader) field {
	known := r.object(fields{
		"app": r.name(&id.Extends).about("The parent's name."),
		"version": parsed(r, &id.parentVersions, "a constraint such as ^1.2", func(text string) (*semver.Constraints, bool) {
			constraint, err := semver.NewConstraint(text)
			return constraint, err == nil
		}).about("The parent's versions that it suits, such as ^1.2."),
	})
	return field{schema: known.schema, read: func(n *input.Node) {
		known.read(n)
		r.require(n, "app")
	}}
}

// checkAsVApp refuses, in a VApp that is read on its own, what only its parent may have.
func (a *App) checkAsVApp(r *reader, files *bundle.Bundle) {
	if a.Extends == "" {
		return
	}
	for _, key := range []string{"platform", "storage", "upgrade", "backup", "hooks"} {
		if n := a.root.Get(key); n != nil {
			r.fault(n, "is for the parent to say, and not for a VApp")
		}
	}
	if _, found := files.File(".env"); found {
		r.fault(&input.Node{File: ".env"}, "would replace the parent's; declare vars in %s instead", appFile)
	}
}

func vappNames(files *bundle.Bundle) (names []string) {
	if _, found := files.File(vappsDir); !found {
		return nil
	}
	for _, file := range files.Under(vappsDir) {
		if file.Dir && !strings.Contains(file.Path, "/") {
			names = append(names, file.Path)
		}
	}
	return names
}

func (a *App) readVApps(r *reader, actions *actions, files *bundle.Bundle) {
	names := vappNames(files)
	if len(names) > maxVApps {
		r.tooLarge(&input.Node{File: vappsDir}, "a stack may have %d VApps", maxVApps)
		return
	}
	for _, name := range names {
		dir, id := path.Join(vappsDir, name), identity{}
		id.read(r, files, dir+"/", a.shared(r, actions, &id))
		a.readBeside(r, actions, files, dir+"/")
		version, _ := files.File(dir + versionSuffix)
		id.Name, id.Version = name, string(version.Content)
		a.vapps, a.overlays = append(a.vapps, id), append(a.overlays, composeFilesAt(files, dir+"/")...)
	}
}

// Named reports whether app.yaml gives the name.
func (a *App) Named() bool { return a.root.Get("name") != nil }

// VApps lists those that the app's bundle holds.
func (a *App) VApps() (vapps []spec.VApp) {
	for _, id := range a.vapps {
		vapps = append(vapps, spec.VApp{Name: id.Name, Version: id.Version})
	}
	return vapps
}

// Suits reports whether a VApp may extend that version of its parent.
func (id *identity) Suits(parentVersion string) bool {
	version, err := semver.NewVersion(parentVersion)
	return id.parentVersions == nil || err == nil && id.parentVersions.Check(version)
}

// ParentVersions is the constraint that Suits checks, or "".
func (id *identity) ParentVersions() string { return textOf(id.root.Get("extends").Get("version")) }

// OwnPath gives a file of a stack's bundle the path that it has in its app's or its VApp's own folder.
func OwnPath(name string) string {
	if rest, inside := strings.CutPrefix(name, vappsDir+"/"); inside {
		_, name, _ = strings.Cut(rest, "/")
	}
	return name
}

// checkVApps waits for the load, since the parent's version may come from its folder's name.
func (a *App) checkVApps() error {
	var r reader
	for _, id := range a.vapps {
		switch at := id.root.Get("extends"); {
		case id.Extends != a.Name:
			r.fault(at, "VApp %s extends %q, and the stack's app is %q", id.Name, id.Extends, a.Name)
		case !a.declared:
			r.fault(at, "%s has no %s, so nothing can extend it", a.Name, appFile)
		case !id.Suits(a.Version):
			r.fault(at.Get("version"), "VApp %s suits %s %s, and not %s", id.Name, a.Name, id.parentVersions, cmp.Or(a.Version, "one with no version"))
		}
	}
	return errs.InvalidApp.Faults("a VApp does not suit the stack's app", r.faults)
}

// overlaid returns the files that the compose model sees: each VApp's lie over the parent's.
func (a *App) overlaid(files *bundle.Bundle) (*bundle.Bundle, error) {
	if files = files.Without(nestedVApps(files, a.Name)...); len(a.vapps) == 0 {
		return files, nil
	}
	all := map[string]bundle.File{}
	for _, file := range files.Files() {
		if !strings.HasPrefix(file.Path, vappsDir+"/") || slices.Contains(a.overlays, file.Path) {
			all[file.Path] = file
		}
	}
	for _, id := range a.vapps {
		for _, file := range files.Under(path.Join(vappsDir, id.Name)) {
			if rendered := strings.TrimSuffix(file.Path, templateSuffix); !definesApp(file.Path) && !slices.Contains(overrideNames(), file.Path) {
				delete(all, rendered)
				delete(all, rendered+templateSuffix)
				all[file.Path] = file
			}
		}
	}
	return bundle.Assemble(slices.Collect(maps.Values(all)))
}

// nestedVApps returns the folders of the VApps that an app's own folder holds.
func nestedVApps(files *bundle.Bundle, parent string) (dirs []string) {
	var budget reader // its faults are the VApps' own
	for _, file := range files.Files() {
		dir, name := path.Split(file.Path)
		if name == appFile && dir != "" && !strings.HasPrefix(dir, vappsDir+"/") && strings.Count(dir, "/") <= nestedDepth {
			if strings.HasPrefix(dir, nestedDir+"/") || textOf(budget.parse(file.Path, file.Content).Get("extends").Get("app")) == parent {
				dirs = append(dirs, path.Clean(dir))
			}
		}
	}
	return dirs
}

// Extend returns a stack's bundle with the VApp in it, in place of any of that name.
func Extend(stack, files *bundle.Bundle, vapp *App) (*bundle.Bundle, error) {
	if err := spec.CheckName("VApp", vapp.Name); err != nil {
		return nil, err
	}
	dir := path.Join(vappsDir, vapp.Name)
	all := append(Retract(stack, vapp.Name).Files(), bundle.File{Path: dir + versionSuffix, Content: []byte(vapp.Version)})
	return bundle.Assemble(append(all, moved(files.Files(), dir)...))
}

// Retract returns a stack's bundle without the VApp.
func Retract(stack *bundle.Bundle, name string) *bundle.Bundle {
	dir := path.Join(vappsDir, name)
	if stack = stack.Without(dir, dir+versionSuffix); len(vappNames(stack)) == 0 {
		return stack.Without(vappsDir)
	}
	return stack
}

// Rebase returns new files of the parent, with the VApps that the stack's bundle has.
func Rebase(stack, parent *bundle.Bundle) (*bundle.Bundle, error) {
	return bundle.Assemble(append(parent.Without(vappsDir).Files(), moved(stack.Under(vappsDir), vappsDir)...))
}

func moved(files []bundle.File, dir string) []bundle.File {
	for i := range files {
		files[i].Path = path.Join(dir, files[i].Path)
	}
	return files
}
