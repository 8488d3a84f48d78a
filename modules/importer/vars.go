package importer

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"shc/modules/platform/input"
)

var (
	secretName   = regexp.MustCompile(`(?i)(pass(word|wd|phrase)?|pwd?|secret|token|key|salt|credential|dsn)s?\d*(_|$)|(database|db|redis|mongo|amqp|smtp|connection)\w*_(ur[il]|string)$`)
	surelySecret = regexp.MustCompile(`(?i)(pass(word|wd|phrase)?|pwd?|secret)\d*$`)
	truth        = regexp.MustCompile(`(?i)^(true|false|yes|no|on|off)$`)
	smallNumber  = regexp.MustCompile(`^\d{1,8}$`)
	fromLine     = regexp.MustCompile(`(?im)^FROM .*`)
	notInVar     = regexp.MustCompile(`\W+`)
)

type variable struct {
	name        string
	unused      bool
	Default     string     `yaml:"default,omitempty"`
	Generate    *generator `yaml:"generate,omitempty,flow"`
	Required    bool       `yaml:"required,omitempty"`
	Secret      bool       `yaml:"secret,omitempty"`
	Pattern     string     `yaml:"pattern,omitempty"`
	Description string     `yaml:"description,omitempty"`
}

type generator struct {
	Kind   string `yaml:"kind"`
	Length int    `yaml:"length,omitempty"`
	Key    string `yaml:"key,omitempty"`
	Claims string `yaml:"claims,omitempty"`
}

type varList []*variable

// MarshalYAML keeps the template's order.
func (vars varList) MarshalYAML() (any, error) {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, v := range vars {
		declaration := &yaml.Node{}
		if err := declaration.Encode(v); err != nil {
			return nil, err
		}
		mapping.Content = append(mapping.Content, encoded(scalar(v.name)), declaration)
	}
	return mapping, nil
}

// declare returns the var of that name, and whether it is new.
func (d *draft) declare(name string) (v *variable, isNew bool) {
	if v = d.byName[name]; v != nil {
		return v, false
	}
	within(len(d.vars)+1, maxVars, "vars")
	v = &variable{name: name}
	d.vars, d.byName[name] = append(d.vars, v), v
	return v, true
}

// declareLike returns a new var, whose name is as near to the text as one may be.
func (d *draft) declareLike(text string) *variable {
	name := notInVar.ReplaceAllString(text[:min(len(text), 150)], "_")
	if name == "" || name[0] <= '9' || strings.HasPrefix(name, "shc_") {
		name = "_" + name
	}
	v, _ := d.declare(unique(name, "_", func(name string) bool { return d.byName[name] != nil }))
	return v
}

// generated returns the reference to a new secret. It is named after its use, so that a later template gets the same one back.
func (d *draft) generated(use string, g generator) string {
	v := d.declareLike(use + "_random")
	v.Generate = &g
	return refer(v.name)
}

// assign gives a var its default. If that is only the secret that was just made for it, the var takes that one's place.
func (d *draft) assign(v *variable, expression string) {
	last := d.vars[len(d.vars)-1]
	if v.Default = expression; last.Generate != nil && last.name == v.name+"_random" && soleReference(expression) == last.name {
		v.Default, v.Generate, d.vars = "", last.Generate, d.vars[:len(d.vars)-1]
		delete(d.byName, last.name)
	}
}

// references returns those at or below a node that a template's vars must answer.
func references(n *input.Node) (found []reference) {
	for value := range scalars(n) {
		found = append(found, referencesIn(value.Text)...)
	}
	return slices.DeleteFunc(found, func(r reference) bool { return strings.HasPrefix(r.name, "shc_") })
}

func (d *draft) finishVars() {
	d.vars = slices.DeleteFunc(d.vars, func(v *variable) bool { return v.unused })
	d.requireNeeded()
	done := map[string]bool{}
	for _, v := range d.vars {
		d.breakCircles(v, done)
		v.Required = v.Required && v.Default == "" && v.Generate == nil // so that it says what an install must give
		v.Secret = v.Generate == nil && v.seemsSecret()
	}
}

// seemsSecret leaves out such as DISABLE_PASSWORD=false and TOKEN_TTL=60, whose masks would blot out ordinary settings.
func (v *variable) seemsSecret() bool {
	return secretName.MatchString(v.name) && v.name != "PWD" && !truth.MatchString(v.Default) && (!smallNumber.MatchString(v.Default) || surelySecret.MatchString(v.name))
}

// requireNeeded marks the vars without which an image, a port or a mount cannot be read.
func (d *draft) requireNeeded() {
	for _, service := range d.services() {
		needed := slices.Concat(references(service.Get("image")), references(service.Get("ports")))
		for _, line := range fromLine.FindAllString(textOf(service.Get("build").Get("dockerfile_inline")), -1) {
			needed = append(needed, referencesIn(line)...)
		}
		for _, mount := range itemsOf(service.Get("volumes")) {
			if source := sourceOf(mount); strings.HasPrefix(textOf(source), "$") {
				needed = append(needed, references(source)...)
			}
		}
		for _, r := range needed {
			if v := d.byName[r.name]; v != nil && r.operator == "" {
				v.Required = true
			}
		}
	}
}

// breakCircles takes a default such as ${A:-$A} for empty, as Compose would. done is false for a var that is being visited.
func (d *draft) breakCircles(v *variable, done map[string]bool) {
	if _, seen := done[v.name]; seen {
		return
	}
	done[v.name] = false
	v.Default = rewrite(v.Default, func(r reference) string {
		if other := d.byName[r.name]; other != nil {
			if d.breakCircles(other, done); !done[r.name] && r.hasDefault() {
				return r.argument
			} else if !done[r.name] {
				return ""
			}
		}
		return r.String()
	})
	done[v.name] = true
}
