package manifest

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
	"shc/modules/wire"
)

// IsDeployFile reports whether the name is shc.yaml, in any letter case.
func IsDeployFile(name string) bool {
	return strings.EqualFold(name, "shc.yaml") || strings.EqualFold(name, "shc.yml")
}

// DeployFile is an shc.yaml: install's flags, kept in git. It has no grants, which must never come with a clone.
type DeployFile struct {
	wire.DeployRequest
	// Compose names the compose files, where they do not have the usual names.
	Compose []string
}

// ReadDeployFile returns what it could read, whatever the faults. Those may quote what outside gave.
func ReadDeployFile(name string, content []byte, outside Outside) (DeployFile, []errs.Finding) {
	r, file := &reader{}, &DeployFile{}
	root := r.parse(name, content)
	if root == nil {
		return *file, r.faults
	}
	refs := &references{Outside: outside}
	r.fillReferences(root, refs, file)
	r.mapping(root, file.fields(r))
	switch {
	case file.App == "" && file.Repo+file.Version != "":
		r.fault(root, "repo and version choose among the catalogue's apps, and need app")
	case file.App != "" && file.Compose != nil:
		r.fault(root.Get("compose"), "cannot go with app")
	}
	slices.SortStableFunc(r.faults, errs.ByPlace)
	return *file, r.faults
}

// HidesName reports whether a fault of an shc.yaml leaves in doubt which stack it is for.
func HidesName(fault errs.Finding) bool {
	key, _, _ := strings.Cut(strings.ReplaceAll(fault.Field, "[", "."), ".")
	_, known := new(DeployFile).fields(&reader{})[key]
	return !known || key == "name" || key == "app" || key == "compose"
}

// fillReferences leaves a value that it cannot fill in as one that most keys take, so that each fault is reported once.
func (r *reader) fillReferences(n *input.Node, refs *references, file *DeployFile) {
	for _, item := range n.Items {
		r.fillReferences(item, refs, file)
	}
	if n.Kind != input.Scalar || !strings.Contains(n.Text, "${") {
		return
	}
	before := len(refs.values)
	text, faults := refs.replace(n.Text, ".", nil)
	for _, fault := range faults {
		r.fault(n, "%s", fault)
		text = "unknown"
	}
	if n.Text = text; len(refs.values) > before && n.Field == "vars."+n.Key {
		file.SecretVars = append(file.SecretVars, n.Key)
	}
}

func (r *reader) textsByName(into *map[string]string) field {
	return r.named(scalar, func(n *input.Node) {
		if *into == nil {
			*into = map[string]string{}
		}
		var text string
		r.text(&text).read(n)
		(*into)[n.Key] = text
	})
}

func (f *DeployFile) fields(r *reader) fields {
	return fields{
		"name":             r.name(&f.Name).about("The stack's. Defaults to the compose file's name, else the folder's."),
		"app":              r.text(&f.App).about("An app of the catalogue. Without it, the folder is the app."),
		"repo":             r.text(&f.Repo),
		"version":          r.text(&f.Version).about("An exact version, or a constraint such as ^1.2."),
		"compose":          r.texts(&f.Compose).about("The compose files, each laid over those before it. Defaults to those of the usual names."),
		"vars":             r.textsByName(&f.Vars).about("One that has ${env:NAME} or ${file:PATH} is secret."),
		"secrets":          r.textsByName(&f.Secrets).about("Vars that take the value of one of the environment's secrets, which each names."),
		"hosts":            f.hostsField(r).about("Each is NAME[/PATH][=SERVICE[:PORT]], or a mapping."),
		"ports":            r.texts(&f.Ports).about("Each is N/tcp[=SERVICE:PORT]."),
		"integrate":        r.texts(&f.Integrate).about("Each is STACK[/SOCKET][:PLUG]."),
		"segments":         r.texts(&f.Segments).about("Each is NETWORK/SEGMENT[=SERVICE]."),
		"images":           r.textsByName(&f.Images).about("Images by service, in place of those in the compose file."),
		"scale":            f.scaleField(r).about("Replicas by service."),
		"runtime":          r.oneOf(&f.Runtime, spec.Compose, spec.Swarm),
		"nodes":            r.texts(&f.Nodes),
		"ha":               parsed(r, &f.HA, wantBool, func(text string) (*bool, bool) { on, ok := parseBool(text); return &on, ok }).shaped(schema{Type: []string{"boolean"}}),
		"disk":             parsed(r, &f.Disk, wantSize, func(text string) (string, bool) { _, ok := parseSize(text); return text, ok }),
		"storage_provider": r.text(&f.StorageProvider),
		"timeout":          parsed(r, &f.Timeout, wantDuration, func(text string) (string, bool) { _, ok := parseDuration(text); return text, ok }),
		"replace":          r.flag(&f.Replace).about("Services that have a writable volume or a host port may be recreated."),
	}
}

func (f *DeployFile) scaleField(r *reader) field {
	return r.named(scalar, func(n *input.Node) {
		count, err := strconv.Atoi(n.Text)
		if f.Scale == nil {
			f.Scale = map[string]int{}
		}
		if f.Scale[n.Key] = count; err != nil || count < 0 || count > math.MaxInt32 {
			r.fault(n, "must be a number of replicas")
		}
	})
}

// host is an entry of hosts, written as a mapping.
type host struct {
	name, service, path string
	port                uint16
	tls                 bool
}

func (h *host) fields(r *reader) fields {
	return fields{
		"name": r.text(&h.name), "service": r.text(&h.service), "port": parsed(r, &h.port, wantPort, parsePort),
		"path": r.urlPath(&h.path).about("Only requests under this prefix."),
		"tls":  r.flag(&h.tls).about("false: the host gets no certificate, and is served over plain HTTP."),
	}
}

func (h *host) String() string {
	switch {
	case h.port != 0:
		return fmt.Sprintf("%s%s=%s:%d", h.name, h.path, h.service, h.port)
	case h.service != "":
		return h.name + h.path + "=" + h.service
	}
	return h.name + h.path
}

func (f *DeployFile) hostsField(r *reader) field {
	return field{schema: oneOrMany(either(scalar, func() *schema { return new(host).fields(r).schema() })), read: func(n *input.Node) {
		for _, item := range list(n) {
			h := host{name: item.Text, tls: true}
			if item.Kind == input.Map {
				if r.mapping(item, h.fields(r)); !r.require(item, "name") {
					continue
				}
			}
			if _, err := parseHosts([]string{h.String()}); err != nil {
				refusal := errs.From(err, errs.InvalidRoute)
				refusal.Message = strings.Replace(refusal.Message, "--host ", "", 1)
				r.fault(item, "%s", refusal.Line())
			} else if f.Hosts = append(f.Hosts, h.String()); !h.tls {
				f.PlainHosts = append(f.PlainHosts, h.name)
			}
		}
	}}
}

// HostOf returns the name and the path that one of a request's hosts is for.
func HostOf(text string) string {
	if hosts, err := parseHosts([]string{text}); err == nil {
		return hosts[0].name + hosts[0].path
	}
	return text
}
