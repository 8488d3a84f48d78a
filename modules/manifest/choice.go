package manifest

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
)

// A bundle holds its Choice in this file, so that its digest covers what it runs. This is a stored format.
const choiceFile = ".shc-compose"

// Choice says what a bundle's services are, where no compose file of a usual name does.
type Choice struct {
	Files []string `json:"files,omitempty"`
	// Merge makes the files parts of one, which may not overlap. One without services is a service.
	Merge bool `json:"merge,omitempty"`
	// Project builds the whole bundle as the one service, which gets every var.
	Project bool `json:"project,omitempty"`
}

// ProjectService is the one service of a Project.
const ProjectService = "web"

// In returns the bundle with the choice in it.
func (choice Choice) In(files *bundle.Bundle) *bundle.Bundle {
	content, _ := json.Marshal(choice) // plain data always encodes
	return files.Replace(map[string]bundle.File{choiceFile: {Path: choiceFile, Content: content}})
}

func choiceOf(files *bundle.Bundle) (choice Choice) {
	file, _ := files.File(choiceFile)
	_ = json.Unmarshal(file.Content, &choice) // with none, the usual names count
	return choice
}

func (choice Choice) merges(name string) bool {
	return choice.Merge && slices.Contains(choice.Files, name)
}

// IsCompose reports whether a file has one of Compose's usual names.
func IsCompose(name string) bool { return slices.Contains(composeNames(), name) }

// Merges reports whether a file at the top of a folder that nothing claims is one of its parts.
func Merges(name string) bool {
	yaml := slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(name)))
	return yaml && !strings.HasPrefix(name, ".") && (name == appFile || !definesApp(name))
}

// Names are what a folder's files call it.
type Names struct {
	// App is the name in app.yaml, and Stack has that of each compose file that gives one, with its references filled in.
	App   string
	Stack []*input.Node
}

// ReadNames reads no more than the names need, and returns the faults that could hide one.
func ReadNames(files *bundle.Bundle, outside Outside) (names Names, _ []errs.Finding) {
	r, choice := &reader{}, choiceOf(files)
	if file, found := files.File(appFile); found && !choice.merges(appFile) {
		names.App = textOf(r.parse(appFile, file.Content).Get("name"))
	}
	env, _ := readDotEnv(files) // a name that needs it is then not valid
	c := &composing{refs: &references{Outside: outside}}
	for _, name := range composeFiles(files) {
		file, found := files.File(name)
		if !found {
			continue
		}
		root := r.parse(name, file.Content)
		if n := root.Get("name"); textOf(n) != "" && (root.Get("services") != nil || !choice.Merge) {
			if text := (&interpolation{composing: c, env: env}).substitute(n); len(c.faults) == 0 { // else it stays as it is, which is no name
				n.Text = text
			}
			names.Stack = append(names.Stack, n)
		}
	}
	return names, r.faults
}

// projectFile is the compose file of a Project.
func (c *composing) projectFile() bundle.File {
	environment := []string{}
	for _, v := range c.vars.sorted() {
		if !strings.HasPrefix(v.Name, "shc_") {
			environment = append(environment, v.Name)
		}
	}
	names, _ := json.Marshal(environment) // text always encodes
	return bundle.File{Content: []byte("services: {" + ProjectService + ": {build: ., init: true, restart: unless-stopped, environment: " + string(names) + "}}")}
}

// asPart returns one of the merged files as a compose file, and refuses what an earlier one has too.
func (c *composing) asPart(root *input.Node) *input.Node {
	if root.Get("services") == nil {
		root = root.Under(strings.TrimSuffix(root.File, path.Ext(root.File))).Under("services")
	}
	for _, section := range root.Items {
		parts := section.Items
		if section.Kind != input.Map {
			parts = []*input.Node{section}
		}
		for _, part := range parts {
			if first := c.parts[part.Field]; first != nil && first.File != part.File {
				c.fault(part, "is also defined at %s:%d", first.File, first.Line)
			} else if section.Key != "version" && !strings.HasPrefix(section.Key, "x-") && (part != section || part.Kind != input.Null) {
				c.parts[part.Field] = part
			}
		}
	}
	return root
}
