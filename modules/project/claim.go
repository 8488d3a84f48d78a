package project

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"shc/modules/bundle"
	"shc/modules/manifest"
	"shc/modules/manifest/recipe"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

// identify settles which files describe the stack, and its name. It reports whether the folder is a stack at all.
// Only one that is deployed alone can be a project with no YAML of its own.
func (s *Stack) identify(folderName string, alone bool) bool {
	entries, err := fs.ReadDir(s.root, s.Folder)
	if err != nil {
		s.problem("", "cannot be read: %v", errs.WithoutPath(err))
		return true
	}
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	s.Request.Files = map[string]string{}
	claims, usual, buildable := matching(names, manifest.IsDeployFile), slices.ContainsFunc(names, manifest.IsCompose), slices.ContainsFunc(names, recipe.IsProject)
	switch parts := matching(names, manifest.Merges); {
	case len(s.Chosen) > 1 || len(s.Chosen) == 1 && s.isCompose(s.Chosen[0]):
		s.choice.Files = slices.Clone(s.Chosen)
	case len(s.Chosen) == 1 || len(claims) == 1:
		s.readDeployFile(slices.Concat(s.Chosen, claims)[0], usual || slices.Contains(names, "app.yaml"), buildable)
	case len(claims) > 1:
		s.problem("", "has both %s; keep one", strings.Join(claims, " and "))
	case usual:
	case alone && buildable && !slices.ContainsFunc(parts, s.isService):
		s.choice.Project = true
	case len(parts) == 0:
		return false
	default:
		s.choice = manifest.Choice{Files: parts, Merge: true}
		for _, part := range parts {
			if s.NamesOnly && !s.isService(part) { // else the load says what is wrong with it
				s.problem(part, "is no service, and has none")
			}
		}
	}
	if len(claims) < 2 || len(s.Chosen) > 0 {
		s.readTop(names)
	}
	s.name(folderName)
	return true
}

func matching(names []string, chosen func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !chosen(name) })
}

// hasKey is false for a file that cannot be read, which is reported when it is.
func (s *Stack) hasKey(name string, keys ...string) bool {
	content, _ := s.read(name)
	root, _ := input.YAML(name, content)
	return slices.ContainsFunc(keys, func(key string) bool { return root.Get(key) != nil })
}

func (s *Stack) isCompose(name string) bool {
	return manifest.IsCompose(name) || !manifest.IsDeployFile(name) && s.hasKey(name, "services", "include")
}

func (s *Stack) isService(name string) bool {
	return s.hasKey(name, "services", "image", "build", "extends")
}

func (s *Stack) readDeployFile(name string, hasApp, buildable bool) {
	content, err := s.read(name)
	if err != nil {
		s.problem(name, "cannot be read: %v", errs.WithoutPath(err))
		return
	}
	referred := s.Request.Files
	file, faults := manifest.ReadDeployFile(name, content, s.outside(nil, referred))
	for _, fault := range faults {
		if !s.NamesOnly || manifest.HidesName(fault) {
			s.add(fault)
		}
	}
	if s.NamesOnly && strings.Contains(file.App, unknown) {
		s.problem(name, "app needs a variable or a file that is not there")
	}
	s.Request, s.choice.Files = file.DeployRequest, file.Compose
	switch s.Request.Files = referred; {
	case file.App != "" || hasApp || file.Compose != nil:
	case buildable:
		s.choice.Project = true
	case len(faults) == 0 && !s.NamesOnly:
		s.problem(name, "names no app, and there is no compose file or project beside it")
	}
}

// readTop takes the files that may name the stack.
func (s *Stack) readTop(names []string) {
	for i, name := range s.choice.Files {
		s.choice.Files[i] = path.Clean(name)
	}
	wanted := matching(names, func(name string) bool {
		return manifest.MarksApp(name) || name == ".env" || strings.Contains(name, "compose.override.")
	})
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(wanted, s.choice.Files...)))) {
		if content, err := s.read(name); err == nil {
			s.top = append(s.top, bundle.File{Path: name, Content: content})
		} else if name != ".env" { // .shcignore may list that
			s.problem(name, "cannot be read: %v", errs.WithoutPath(err))
		}
	}
}

func (s *Stack) name(folderName string) {
	var written manifest.Names
	if top, err := bundle.Assemble(s.top); err == nil && s.Request.App == "" && !s.choice.Project {
		var faults []errs.Finding
		written, faults = manifest.ReadNames(s.choice.In(top), s.outside(nil, map[string]string{}))
		s.add(faults...)
	}
	s.App, s.Request.Folder = cmp.Or(s.Request.App, written.App), folderName
	named, source := cmp.Or(written.App, folderName), "the folder's name"
	for _, n := range written.Stack {
		if !s.choice.Merge {
			named, source = n.Text, "the name in "+n.File
		} else if n.Text != folderName {
			s.add(n.Fault("must be %s or be left out, since merged files are named after their folder", folderName))
		}
	}
	s.Name = cmp.Or(s.Stack, s.Request.Name, named)
	if s.Stack != "" {
		source = "--stack"
	}
	if spec.CheckName("stack", s.Name) != nil {
		s.problem("", "%s, %.60q, would be the stack's, which is 1 to 40 lower-case letters, digits and dashes; change it, or give a name in shc.yaml", source, s.Name)
	}
}
