package importer

import (
	"cmp"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	dokployPlaceholder = regexp.MustCompile(`\$\{[A-Z_][A-Z0-9_]*:?-(?:[^${}]|\$\{[^${}]+\})*\}|\$\{[^${}]+\}|\$`)
	withDefault        = regexp.MustCompile(`(?s)^(\$\{[A-Z_][A-Z0-9_]*:?-)(.*)\}$`)
	firstWord          = regexp.MustCompile(`[A-Za-z]\w*`)
	// Templates write these in the belief that Dokploy or Compose fills them in.
	settingName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
	filledJSON  = regexp.MustCompile(`^\s*\{(\s*")`)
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
		draft: d, variables: map[string]string{}, expanded: map[string]string{},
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
	}
	v.expanded[name] = v.unknown(refer(name)) // what a variable that names itself gets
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

func (v *dokployValues) helper(use, call string) (expression string, isHelper bool) {
	name, argument, _ := strings.Cut(call, ":")
	length, err := strconv.Atoi(argument)
	random := func(kind string, usual int) (string, bool) {
		return v.generated(use, generator{Kind: kind, Length: cmp.Or(max(length, 0), usual)}), true
	}
	switch {
	case call == "domain":
		return v.hosts.mark(use), true
	case name == "password":
		return random("lower", 16)
	case name == "base64":
		return random("base64", 32)
	case name == "hash":
		return random("hex", 8)
	case call == "uuid":
		return random("uuid", 0)
	case call == "username":
		return random("letters", 10)
	case call == "email":
		user, _ := random("letters", 10)
		return user + "@example.com", true
	case call == "randomPort": // a second stack on the node is refused, and sets the var
		return strconv.Itoa(int(20_000 + crc32.ChecksumIEEE([]byte(v.template.Name+use))%10_000)), true
	case name == "jwt" && err == nil:
		length *= 2
		return random("hex", 64)
	case name == "jwt":
		return v.token(use, argument), true
	case name == "timestamp" || name == "timestampms" || name == "timestamps":
		return v.timestamp(use, name, argument), true
	}
	return "", false
}

// token takes the names of the variables that have its key and its claims.
func (v *dokployValues) token(use, argument string) string {
	key, claims, _ := strings.Cut(argument, ":")
	g := generator{Kind: "jwt", Claims: `{"iss": "dokploy"}`}
	if _, found := v.variables[key]; found {
		g.Key = v.variable(key)
	}
	if text := v.fill(v.variables[claims]); filledJSON.MatchString(text) && !strings.Contains(text, "${jwt") {
		g.Claims = v.expand(use, filledJSON.ReplaceAllString(text, `{"iss": "dokploy",$1`), inVariable)
	}
	return v.generated(use, g)
}

// timestamp leaves the present time to whoever installs the app.
func (v *dokployValues) timestamp(use, helper, date string) string {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, date); err == nil && helper == "timestamps" {
			return strconv.FormatInt(at.Unix(), 10)
		} else if err == nil {
			return strconv.FormatInt(at.UnixMilli(), 10)
		}
	}
	now := v.declareLike(use + "_time")
	if now.Required, now.Description = true, "The present Unix time, in milliseconds"; helper == "timestamps" {
		now.Description = "The present Unix time, in seconds"
	}
	return refer(now.name)
}
