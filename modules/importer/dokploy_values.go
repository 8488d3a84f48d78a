package importer

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	dokployPlaceholder = regexp.MustCompile(`\$\{[A-Z_][A-Z0-9_]*:?-(?:[^${}]|\$\{[^${}]+\})*\}|\$\{[^${}]+\}|\$`)
	withDefault        = regexp.MustCompile(`(?s)^(\$\{[A-Z_][A-Z0-9_]*:?-)(.*)\}$`)
	firstWord          = regexp.MustCompile(`[A-Za-z]\w*`)
	// Templates write these in the belief that Dokploy or Compose fills them in.
	settingName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
)

// place is the part of a template.toml that a text is in.
type place int

const (
	inVariable place = iota
	inEnv
	inFile
)

// dokployValues turns the ${…} of a template.toml into expressions.
type dokployValues struct {
	*draft
	// variables exist only inside the template.toml. expanded has the expression of each that has been used.
	variables, expanded map[string]string
	entered             map[string]bool
	env                 []setting
	// envVars has the var of each key of the .env, and composeVars those that only the compose file names.
	envVars     map[string]*variable
	composeVars map[string]bool
	// passedOn has the var of a key whose whole value is the variable of that name.
	passedOn map[string]*variable
	filled   int
	hosts    dokployHosts
}

func newDokployValues(d *draft, b blueprint) *dokployValues {
	v := &dokployValues{
		draft: d, variables: map[string]string{}, expanded: map[string]string{}, entered: map[string]bool{},
		envVars: map[string]*variable{}, composeVars: map[string]bool{}, passedOn: map[string]*variable{},
	}
	for name, value := range b.Variables {
		if text, ok := value.(string); ok {
			v.variables[name] = text
		}
	}
	v.env = b.settings()
	for _, s := range v.env {
		v.envVars[s.key] = d.declareLike(s.key)
		d.dotEnv = append(d.dotEnv, s.key+"="+refer(v.envVars[s.key].name))
		if name := soleReference(s.value); name != "" && (v.passedOn[name] == nil || name == s.key) {
			v.passedOn[name] = v.envVars[s.key]
		}
	}
	d.dotEnv = append(d.dotEnv, "APP_NAME="+refer("shc_stack"), "COMPOSE_PROJECT_NAME="+refer("shc_stack"))
	v.declareComposeVars()
	return v
}

// declareComposeVars lets an install set what the template's .env leaves out.
func (v *dokployValues) declareComposeVars() {
	found := references(v.compose)
	for _, service := range v.services() {
		for _, s := range settingsOf(service.Get("environment")) {
			if s.bare && settingName.MatchString(s.key) {
				found = append(found, reference{name: s.key})
			}
		}
	}
	provided := map[string]string{"APP_NAME": refer("shc_stack"), "COMPOSE_PROJECT_NAME": refer("shc_stack"), "PWD": "."}
	for _, r := range found {
		own := ""
		if r.hasDefault() {
			own = withFilesInside(r.argument)
		}
		declared, isNew := v.declare(r.name)
		if own = cmp.Or(provided[r.name], own); isNew {
			declared.Default, v.composeVars[r.name] = own, true
		} else if declared.Default != own { // each use keeps its own
			declared.Default = ""
		}
		declared.Required = declared.Required || r.isRequired()
	}
	for value := range scalars(v.compose) { // a declared var is never unset, only empty
		setText(value, rewrite(value.Text, func(r reference) string {
			if v.composeVars[r.name] && len(r.operator) == 1 {
				r.operator = ":" + r.operator
			}
			return r.String()
		}))
	}
}

func (v *dokployValues) addEnv() {
	for _, s := range v.env {
		declared := v.envVars[s.key]
		if expression := v.expand(declared.name, s.value, inEnv); expression != refer(declared.name) {
			v.assign(declared, withFilesInside(expression))
		}
	}
}

// expand names the secrets that it makes after use.
func (v *dokployValues) expand(use, text string, in place) string {
	v.fill(text)
	return dokployPlaceholder.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$" {
			return "$$"
		}
		if parts := withDefault.FindStringSubmatch(match); parts != nil && in == inFile {
			return literal(parts[1]) + v.expand(use, parts[2], in) + "}"
		} else if parts != nil {
			return strings.TrimSuffix(v.unknown(parts[1]+"}"), "}") + v.expand(use, parts[2], in) + "}"
		}
		name := match[2 : len(match)-1]
		value, isVariable := v.variables[name]
		// Dokploy would make a new password for each use of one that is called password, which no author means.
		isOwnHelper := strings.HasPrefix(value, "${"+name) && strings.Index(value, "}") == len(value)-1
		if !isOwnHelper || in == inVariable && text == match {
			if expression, isHelper := v.helper(use, name); isHelper {
				return expression
			}
		}
		if isVariable {
			return v.variable(name)
		} else if in == inFile { // config files have such names of their own
			return literal(match)
		}
		return v.unknown(match)
	})
}

// expandFile names a secret after the setting on its line, so that it stays when other lines change.
func (v *dokployValues) expandFile(name, content string) string {
	var expression strings.Builder
	for line := range strings.Lines(content) {
		expression.WriteString(v.expand(name+"_"+firstWord.FindString(line), line, inFile))
	}
	return expression.String()
}

func (v *dokployValues) unknown(match string) string {
	found := referencesIn(match)
	if len(found) != 1 || v.envVars[found[0].name] == nil && !settingName.MatchString(found[0].name) {
		return literal(match)
	}
	r := found[0]
	if key := v.envVars[r.name]; key != nil {
		r.name = key.name
	} else {
		v.declare(r.name)
	}
	return r.String()
}

// variable returns a host as it is. Anything else is had through the key of the .env that passes it on, so that setting
// that key changes every use, or else through a var of its own. A secret always has one: it is kept by its name.
func (v *dokployValues) variable(name string) string {
	if expression, done := v.expanded[name]; done {
		return expression
	} else if v.entered[name] { // it names itself
		return v.unknown(refer(name))
	}
	v.entered[name] = true
	own, key := v.envVars[name], v.passedOn[name]
	if own == nil || own != key {
		own = v.declareLike(name)
	}
	expression := withFilesInside(v.expand(own.name, v.variables[name], inVariable))
	switch v.assign(own, expression); {
	case isHost(expression):
		v.expanded[name], own.unused = expression, own != key
	case key == nil || key == own:
		v.expanded[name] = refer(own.name)
	case own.Generate != nil:
		v.expanded[name], key.Default = refer(key.name), refer(own.name)
	default:
		v.expanded[name], key.Default, own.unused = refer(key.name), expression, true
	}
	return v.expanded[name]
}

func (v *dokployValues) fill(text string) string {
	v.filled += len(text)
	within(v.filled, maxFilled, "bytes of text, with its variables filled in")
	return text
}

// plainText fills in the variables that have fixed values.
func (v *dokployValues) plainText(text string) string {
	return dokployPlaceholder.ReplaceAllStringFunc(text, func(match string) string {
		return v.fill(cmp.Or(v.variables[strings.Trim(match, "${}")], match))
	})
}
