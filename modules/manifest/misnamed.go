package manifest

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"shc/modules/bundle"
	"shc/modules/importer"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

// properName returns the name of shc's own file that a file at an app's top is a slip for, or "".
func properName(name string) string {
	proper := strings.ToLower(name)
	if stem, short := strings.CutSuffix(proper, ".yml"); short {
		proper = stem + ".yaml"
	}
	if definesApp(name) || !definesApp(proper) || IsCompose(proper) || strings.HasPrefix(name, ".") {
		return ""
	}
	return proper
}

// readsAsApp tells an app.yml that is meant for shc from another program's, by whether most of its keys are shc's.
func readsAsApp(content []byte) bool {
	root, _ := input.YAML(appFile, content)
	if root == nil {
		return false
	}
	r, app := &reader{}, newApp("")
	known, lead := app.fields(r, newActions(r, app)), 0
	for _, item := range root.Items {
		if _, ours := known[item.Key]; ours {
			lead++
		} else if !strings.HasPrefix(item.Key, "x-") {
			lead--
		}
	}
	return lead > 0
}

// checkNames leaves no file unread in silence whose name is nearly one that counts.
func (a *App) checkNames(r *reader, files *bundle.Bundle) {
	chosen, read := choiceOf(files).Files, composeFiles(files)
	_, declared := files.File(appFile)
	for _, file := range files.Files() {
		rename := func(to string) { r.fault(&input.Node{File: file.Path}, "is not read under this name; call it %s", to) }
		switch proper, lower := properName(file.Path), strings.ToLower(file.Path); {
		case file.Dir || slices.Contains(read, file.Path):
		case proper != "" && (proper != appFile || readsAsApp(file.Content)):
			rename(proper)
		case declared && read == nil && IsCompose(lower): // the app would have no services
			rename(lower)
		case proper != "":
			a.notes = append(a.notes, spec.Note{Field: file.Path, Message: "is taken for a file of the app's own; shc reads only " + appFile})
		case !declared && importer.IsBlueprint(file.Path, file.Content):
			a.notes = append(a.notes, spec.Note{Field: file.Path, Message: "is Dokploy's, and is read only in a repo; make an app of it with: shc app export NAME --from FOLDER"})
		case chosen == nil && IsCompose(file.Path) && read != nil:
			a.notes = append(a.notes, spec.Note{Field: file.Path, Message: "is passed over for " + read[0] + ", unless COMPOSE_FILE names it"})
		}
	}
}

// holdsMisnamedApp lets a scan report a folder that it would otherwise pass by.
func holdsMisnamedApp(repo fs.FS, dir string, entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		if properName(entry.Name()) != appFile {
			return false
		}
		content, err := input.ReadStart(repo, path.Join(dir, entry.Name()))
		return err == nil && readsAsApp(content)
	})
}
