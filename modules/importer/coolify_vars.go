package importer

import (
	"slices"
	"strings"

	"shc/modules/platform/input"
	"shc/modules/spec"
)

const supabaseKey = "SERVICE_PASSWORD_JWT"

// coolifyCommands are the COMMAND of SERVICE_COMMAND_ID. BASE64 is no base64 there.
func coolifyCommands() map[string]generator {
	token := func(role string) generator {
		return generator{Kind: "jwt", Key: refer(supabaseKey), Claims: `{"iss": "supabase", "role": "` + role + `"}`}
	}
	of := func(kind string, length int) generator { return generator{Kind: kind, Length: length} }
	return map[string]generator{
		"PASSWORD": of("alnum", 32), "PASSWORD_64": of("alnum", 64), "USER": of("alnum", 16), "LOWERCASEUSER": of("lower", 16),
		"PASSWORDWITHSYMBOLS": of("symbols", 32), "PASSWORDWITHSYMBOLS_64": of("symbols", 64),
		"BASE64": of("alnum", 32), "BASE64_64": of("alnum", 64), "BASE64_128": of("alnum", 128),
		"REALBASE64": of("base64", 32), "REALBASE64_64": of("base64", 64), "REALBASE64_128": of("base64", 128),
		"HEX": of("hex", 32), "HEX_64": of("hex", 64), "HEX_128": of("hex", 128),
		"SUPABASEANON": token("anon"), "SUPABASESERVICE": token("service_role"),
	}
}

// coolifySettings declares the vars of a Coolify template.
type coolifySettings struct {
	*draft
	commands map[string]generator
	// provided has the values that Coolify or Compose gives any stack.
	provided map[string]string
}

// coolifyVars also gives every service all that any environment refers to, as Coolify does: apps count on it.
func coolifyVars(d *draft) {
	c := coolifySettings{d, coolifyCommands(), map[string]string{
		"COOLIFY_URL": address("url", ""), "COOLIFY_FQDN": address("host", ""), "PWD": filesDir,
		"COOLIFY_RESOURCE_UUID": refer("shc_stack"), "COOLIFY_CONTAINER_NAME": refer("shc_stack"), "COMPOSE_PROJECT_NAME": refer("shc_stack"),
	}}
	for _, service := range d.services() {
		c.provided["SERVICE_NAME_"+strings.ToUpper(notInVar.ReplaceAllString(service.Key, "_"))] = service.Key
	}
	for _, service := range d.services() {
		c.takeSettings(service.Get("environment"))
		c.takeSettings(service.Get("build").Get("args"))
	}
	within(len(d.vars)*len(d.services()), maxShared, "vars times services")
	d.dotEnv = []string{"# Every service gets these vars."}
	for _, v := range d.vars {
		if v.name != "PWD" && v.Description == "" { // the latter is one of shc's making
			d.dotEnv = append(d.dotEnv, v.name+"="+refer(v.name))
		}
	}
	for _, r := range references(d.compose) {
		c.take(r)
	}
	for _, service := range d.services() {
		c.takeAliases(service.Get("environment"))
		set(service, "env_file", scalar(".env"))
	}
}

func (c coolifySettings) takeSettings(environment *input.Node) {
	for _, r := range references(environment) {
		c.take(r)
	}
	for i, s := range settingsOf(environment) {
		isAddress := coolifyAddress.MatchString(s.key)
		own := refer(s.key)
		if isAddress {
			own = refer(notInVar.ReplaceAllString(s.key, "_"))
		}
		if found := referencesIn(own); (s.bare || isAddress) && len(found) == 1 && found[0].operator == "" {
			c.take(found[0])
		}
		if item := itemsOf(environment)[i]; isAddress && environment.Kind == input.Map {
			item.Kind = input.Scalar
			setText(item, own)
		} else if isAddress {
			setText(item, s.key+"="+own)
		}
	}
}

// takeAliases lets $POSTGRES_USER stand for the secret that an environment gives that name, if nothing else sets it.
func (c coolifySettings) takeAliases(environment *input.Node) {
	for _, s := range settingsOf(environment) {
		found := referencesIn(s.value)
		if v := c.byName[s.key]; v != nil && v.Default == "" && v.Generate == nil && len(found) == 1 && strings.HasPrefix(found[0].name, "SERVICE_") {
			v.Default = s.value
		}
	}
}

// take gives a var the first default that any reference has. The text after :? is one too.
func (c coolifySettings) take(r reference) {
	v, isNew := c.declare(r.name)
	if isNew {
		v.Default, v.Generate = c.valueOf(r.name), c.generatorOf(r.name)
	}
	if v.Default == "" && v.Generate == nil && (r.hasDefault() || r.isRequired()) {
		v.Default = r.argument
	}
	v.Required = v.Required || r.isRequired()
}

// valueOf leaves the container's port out of SERVICE_URL_APP_8080, since visitors do not come to that one.
func (c coolifySettings) valueOf(name string) string {
	match := coolifyAddress.FindStringSubmatch(name)
	switch {
	case match == nil:
		return c.provided[name]
	case match[3] != "":
		whole := strings.TrimSuffix(name, "_"+match[3])
		c.take(reference{name: whole})
		return refer(whole)
	}
	host := address("host", "")
	if len(c.app.Web) > 0 { // nothing is served there
		host = spec.NameFor(match[2]) + "." + host
	}
	if match[1] == "URL" {
		return "https://" + host
	}
	return host
}

// generatorOf takes the longest command that leaves an ID, else one that is all there is.
func (c coolifySettings) generatorOf(name string) *generator {
	rest, asks := strings.CutPrefix(name, "SERVICE_")
	parts := strings.Split(rest, "_")
	for _, length := range slices.Compact([]int{min(2, len(parts)-1), 1}) {
		if g, known := c.commands[strings.Join(parts[:length], "_")]; asks && known {
			if g.Key != "" {
				c.take(reference{name: supabaseKey})
			}
			return &g
		}
	}
	return nil
}
