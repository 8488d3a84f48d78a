package manifest

import (
	"cmp"
	"errors"
	"io/fs"

	"shc/modules/importer"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

// catalogue returns the templates of another product's repo. One that has an app.yaml is shc's own, whatever else it holds.
func (s *scan) catalogue(top []fs.DirEntry) []importer.Template {
	if templates := importer.Catalogue(s.repo); templates != nil && !declares(top) {
		if own, _ := fs.Glob(s.repo, "*/"+appFile); own == nil { // the pattern is valid
			return templates
		}
	}
	return nil
}

// addBlueprint takes a template of Dokploy's that is where an app belongs, and reports whether the folder is one.
func (s *scan) addBlueprint(dir, name string, entries []fs.DirEntry) bool {
	template, found := importer.Blueprint(dir, name, entries)
	if found {
		content, _ := input.ReadStart(s.repo, template.Path) // one that cannot be read is none
		if found = importer.IsBlueprint(template.Path, content); found {
			s.addTemplates([]importer.Template{template}, "")
		}
	}
	return found
}

func (s *scan) addTemplates(templates []importer.Template, only string) {
	first := map[string]string{}
	for _, template := range templates {
		if only != "" && template.Name != only || s.ended() || len(s.found) > maxApps {
			continue
		}
		about, err := template.Describe(s.repo)
		if errors.Is(err, importer.ErrHidden) {
			continue
		}
		found := Found{Name: template.Name, Version: about.Version, Description: about.Description, Tags: about.Tags, Folder: template.Path, Template: &template}
		if first[found.Name] = cmp.Or(first[found.Name], found.Folder); first[found.Name] != found.Folder {
			err = errs.InvalidRepo.Newf("%.200s would have the same name as %.200s", found.Folder, first[found.Name])
		}
		found.Err, s.weight = abridged(cmp.Or(spec.CheckName("app", found.Name), err)), s.weight+2
		s.found = append(s.found, found)
	}
}
