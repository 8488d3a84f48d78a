package importer

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

// Relative binds are moved here, where no name means anything to shc.
const filesDir = "./files"

// draft is an app that is being made from a template.
type draft struct {
	template Template
	repo     fs.FS
	faults   []errs.Finding
	hidden   bool

	app     appFile
	compose *input.Node
	vars    []*variable
	byName  map[string]*variable
	// labels has the subdomains that are taken, and routed each subdomain with a path.
	labels map[string]bool
	routed map[[2]string]bool
	// files are expressions, by their paths in filesDir.
	files map[string]string
	// dotEnv has the lines of .env, for the services that take it whole.
	dotEnv []string
}

type appFile struct {
	Name        string    `yaml:"name"`
	Version     string    `yaml:"version,omitempty"`
	Description string    `yaml:"description,omitempty"`
	Tags        []string  `yaml:"tags,omitempty,flow"`
	Notes       string    `yaml:"notes,omitempty"`
	Platform    *platform `yaml:"platform,omitempty,flow"`
	Vars        varList   `yaml:"vars,omitempty"`
	Web         []web     `yaml:"web,omitempty"`
}

type platform struct {
	Arch string `yaml:"arch"`
}

type web struct {
	Service   string  `yaml:"service"`
	Port      webPort `yaml:"port"`
	Subdomain string  `yaml:"subdomain,omitempty"`
	Path      string  `yaml:"path,omitempty"`
	Optional  bool    `yaml:"optional,omitempty"`
}

// webPort is an expression, which is most often a number.
type webPort string

func (p webPort) MarshalYAML() (any, error) {
	if number, err := strconv.Atoi(string(p)); err == nil {
		return number, nil
	}
	return string(p), nil
}

func (d *draft) services() []*input.Node {
	return slices.DeleteFunc(slices.Clone(d.compose.Get("services").Items), func(service *input.Node) bool { return service.Kind != input.Map })
}

// describe keeps within app.yaml's limits, which no template was written for.
func (d *draft) describe(description string, tags []string, notes ...string) {
	shortened := func(text string, most int) string {
		return strings.ToValidUTF8(strings.TrimSpace(strings.ReplaceAll(text[:min(len(text), most)], "\x00", "")), "")
	}
	notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
	d.app.Description, d.app.Notes = shortened(description, 4000), shortened(strings.Join(notes, "\n\n"), 16_000)
	for _, tag := range tags {
		if tag = strings.ToLower(strings.TrimSpace(tag)); spec.IsTag(tag) && len(d.app.Tags) < spec.MaxTags && !slices.Contains(d.app.Tags, tag) {
			d.app.Tags = append(d.app.Tags, tag)
		}
	}
}

// unique returns the name, with a number after it if it is taken.
func unique(name, separator string, taken func(string) bool) string {
	free := name
	for number := 2; taken(free); number++ {
		free = name + separator + strconv.Itoa(number)
	}
	return free
}

// subdomain returns a new one that is like the hint. The first is empty: it is the stack's own host name.
func (d *draft) subdomain(hint string) (label string) {
	if len(d.labels) > 0 {
		label = cmp.Or(spec.NameFor(hint), "web")
		label = unique(strings.TrimRight(label[:min(len(label), 32)], "-"), "-", func(label string) bool { return d.labels[label] })
	}
	d.labels[label] = true
	return label
}

// address returns the reference to shc_host or shc_url for a subdomain.
func address(kind, subdomain string) string {
	return refer(strings.TrimSuffix("shc_"+kind+"_"+strings.ReplaceAll(subdomain, "-", "_"), "_"))
}

// route reports whether it could be added: the gateway cannot reach a service that has no network of the stack's.
func (d *draft) route(w web) bool {
	mode := func() string { return textOf(d.compose.Get("services").Get(w.Service).Get("network_mode")) }
	if owner, borrowed := strings.CutPrefix(mode(), "service:"); borrowed {
		w.Service = owner
	}
	if w.Path = strings.TrimSuffix(path.Clean("/"+w.Path), "/"); mode() == "host" || mode() == "none" {
		return false
	}
	if place := [2]string{w.Subdomain, w.Path}; !d.routed[place] {
		d.routed[place], d.app.Web = true, append(d.app.Web, w)
	}
	return true
}

// inFiles keeps a path inside filesDir, however it starts.
func inFiles(name string) string { return filesDir + strings.TrimSuffix(path.Clean("/"+name), "/") }

func (d *draft) addFile(name, expression string) {
	if _, given := d.files[inFiles(name)]; !given {
		d.files[inFiles(name)] = expression
	}
}

func (d *draft) bundle() (*bundle.Bundle, error) {
	d.mendMounts()
	d.mendURLs()
	d.finishVars()
	d.app.Name, d.app.Vars = d.template.Name, d.vars
	var files []bundle.File
	for name, document := range map[string]any{"app.yaml": d.app, "compose.yaml": encoded(d.compose)} {
		content, err := yaml.Dump(document, yaml.WithIndent(2), yaml.WithLineWidth(-1))
		if err != nil {
			return nil, errs.InvalidApp.Newf("cannot write the template's %s: %v", name, err)
		}
		files = append(files, bundle.File{Path: name, Content: content})
	}
	if d.dotEnv != nil {
		files = append(files, bundle.File{Path: ".env", Content: []byte(strings.Join(d.dotEnv, "\n") + "\n")})
	}
	folders := map[string]bool{}
	for name := range d.files {
		folders[path.Dir(name)] = true
	}
	for _, name := range slices.Sorted(maps.Keys(d.files)) {
		if d.files[name] != "" || !folders[path.Clean(name)] { // an empty one may stand for a folder
			files = append(files, inlineFile(path.Clean(name), d.files[name]))
		}
	}
	return bundle.Assemble(files)
}

func inlineFile(name, expression string) bundle.File {
	file := bundle.File{Path: name, Executable: strings.HasPrefix(expression, "#!"), Content: []byte(strings.ReplaceAll(expression, "$$", "$"))}
	if template, refers := asTemplate(expression); refers || strings.HasSuffix(name, ".tmpl") { // shc would render that one too
		file.Path, file.Content = name+".tmpl", []byte(template)
	}
	return file
}
