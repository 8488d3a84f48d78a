package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
)

const dokployFile = "template.toml"

var dokployTable = regexp.MustCompile(`(?m)^\W*(variables\]|config\.(env|domains|mounts)\b)`)

// Dokploy keeps the compose file in code/, beside files/.
var dokployFiles = regexp.MustCompile(`(^|:-)\.\./files\b`)

func withFilesInside(expression string) string {
	return dokployFiles.ReplaceAllString(expression, "${1}"+filesDir)
}

// dokploy translates a compose file, and the template.toml that gives it an .env, files and hosts.
func dokploy(d *draft) {
	b := readBlueprint(d)
	if dokployMeta(d); !d.parseCompose(d.read(d.template.Compose)) {
		return
	}
	values := newDokployValues(d, b)
	values.addRoutes(b.domains())
	values.addEnv()
	for _, mount := range tablesOf(b.Config.Mounts) {
		name, _ := mount["filePath"].(string)
		if content, given := mount["content"].(string); given && name != "" && !strings.HasSuffix(name, "/") {
			name = values.plainText(name)
			d.addFile(name, values.expandFile(path.Base(name), content))
		}
	}
	values.fillInHosts()
	dokployCompose(d)
}

func dokployMeta(d *draft) {
	var meta struct {
		Version, Description string
		Tags                 []string
		Links                struct{ Docs, Website string }
	}
	name := path.Join(path.Dir(d.template.Path), "meta.json")
	if _, err := fs.Stat(d.repo, name); err != nil { // older catalogues have one for all
		return
	}
	err := json.Unmarshal(d.read(name), &meta)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		d.faults = append(d.faults, errs.Finding{File: "meta.json", Message: "is not valid JSON: " + err.Error()})
	}
	d.describe(meta.Description, meta.Tags, cmp.Or(meta.Links.Docs, meta.Links.Website))
	if _, err := semver.NewVersion(meta.Version); err == nil {
		d.app.Version = meta.Version
	}
}

func dokployCompose(d *draft) {
	for value := range scalars(d.compose) {
		setText(value, withFilesInside(value.Text))
	}
	takesDotEnv := false
	for _, service := range d.services() {
		for _, mount := range itemsOf(service.Get("volumes")) {
			source := sourceOf(mount)
			name, _, _ := strings.Cut(textOf(source), ":")
			if _, written := d.files[inFiles(name)]; written && strings.HasPrefix(name, "./") { // it forgot the ../files
				setText(source, inFiles(name)+source.Text[len(name):])
			}
			takesDotEnv = takesDotEnv || path.Clean(name) == ".env"
		}
		for file := range scalars(service.Get("env_file")) {
			takesDotEnv = takesDotEnv || path.Clean(file.Text) == ".env"
		}
		joinDokployNetwork(d, service)
	}
	if !takesDotEnv {
		d.dotEnv = nil
	}
}

// joinDokployNetwork declares the proxy's network, as Dokploy would. It becomes the stack's default one.
func joinDokployNetwork(d *draft, service *input.Node) {
	const name = "dokploy-network"
	joins := slices.ContainsFunc(itemsOf(service.Get("networks")), func(n *input.Node) bool { return n.Key == name || n.Text == name })
	if networks := cmp.Or(d.compose.Get("networks"), &input.Node{}); joins && networks.Get(name) == nil {
		networks.Kind = input.Map
		set(networks, name, under("external", &input.Node{Kind: input.Scalar, Tag: "!!bool", Text: "true"}))
		set(d.compose, "networks", networks)
	}
}
