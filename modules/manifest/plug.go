package manifest

import (
	"cmp"
	"slices"
	"strings"

	"shc/modules/platform/input"
	"shc/modules/spec"
)

// Plug is what an app needs of another stack.
type Plug struct {
	Name, Interface string

	required bool
	services []string
	at       *input.Node
}

// Plugs returns those of the app and its VApps.
func (a *App) Plugs() []Plug { return a.plugs }

func (p *Plug) fields(r *reader) fields {
	return fields{
		"interface": r.name(&p.Interface).about("What the other stack's socket must offer, such as postgres."),
		"required":  r.flag(&p.required).about("An install must connect it, or set the vars that it would supply."),
		"services":  r.texts(&p.services).about("Those that reach the provider. Defaults to those whose settings or files hold its host name."),
	}
}

func (a *App) plugsField(r *reader) field {
	return r.named(func() *schema { return new(Plug).fields(r).schema() }, func(item *input.Node) {
		p := Plug{Name: item.Key, at: item}
		r.mapping(item, p.fields(r))
		if r.require(item, "interface"); r.claim(a.taken.plugs, p.Name, item) {
			a.plugs = append(a.plugs, p)
		}
	})
}

const pluggedPrefix = "integration+"

// plugged reads a default of the form integration+PLUG://KEY.
func (v *variable) plugged() (plug, key string) {
	rest, prefixed := strings.CutPrefix(textOf(v.fallback), pluggedPrefix)
	if plug, key, found := strings.Cut(rest, "://"); prefixed && found {
		return plug, key
	}
	return "", ""
}

// checkPlugged makes sure of the plug and the key that each default names.
func (a *App) checkPlugged(r *reader) {
	for _, v := range a.vars {
		plug, key := v.plugged()
		at := slices.IndexFunc(a.plugs, func(p Plug) bool { return p.Name == plug })
		switch {
		case !strings.Contains(textOf(v.fallback), pluggedPrefix) || !strings.Contains(v.fallback.Text, "://"):
		case !keyName.MatchString(plug) || !keyName.MatchString(key):
			r.fault(v.fallback, "integration+PLUG://KEY must be the whole default; build longer values from a var that has it")
		case at < 0 && a.Extends == "":
			r.fault(v.fallback, "the app has no plug %q", plug)
		}
	}
}

func (m *merging) fromPlug(v *variable, link spec.Link, given bool) spec.Var {
	_, key := v.plugged()
	at := slices.IndexFunc(link.Values, func(value spec.Var) bool { return value.Name == key })
	switch {
	case given:
		m.fault(v.at, "comes from stack %s through plug %s, so it cannot also be set; leave it out, or add --unset %s to an upgrade", link.Provider, link.Plug, v.name)
	case at < 0:
		var keys []string
		for _, value := range link.Values {
			keys = append(keys, value.Name)
		}
		m.fault(v.fallback, "socket %s of stack %s has no value %q, only: %s", link.Socket, link.Provider, key, strings.Join(keys, ", "))
	default:
		return spec.Var{Name: v.name, Value: link.Values[at].Value, Secret: v.secret || link.Values[at].Secret, Default: true}
	}
	return spec.Var{Name: v.name, Default: true}
}

func (m *merging) checkPlugs(a *App) {
	for _, p := range a.plugs {
		if _, connected := spec.LinkOf(m.in.Links, p.Name); connected || !p.required || m.in.linting() {
			continue
		}
		supplied, unset := false, []string{}
		for _, v := range a.vars {
			if plug, _ := v.plugged(); plug == p.Name {
				if supplied = true; m.merged[v.name].Value == "" {
					unset = append(unset, v.name)
				}
			}
		}
		offers := cmp.Or(strings.Join(m.in.Offering(p.Interface), ", "), "no stack yet")
		if !supplied {
			m.fault(p.at, "is required, and needs the interface %s, which is offered by %s", p.Interface, offers)
		} else if len(unset) > 0 {
			m.fault(p.at, "is required, and needs the interface %s, which is offered by %s; or set the vars that it would supply: %s", p.Interface, offers, strings.Join(unset, ", "))
		}
	}
}

// links gives each link the services that its plug names. Policy finds those of the others.
func (t *attaching) links(a *App, connected []spec.Link) (links []spec.Link) {
	for _, p := range a.plugs {
		running := slices.DeleteFunc(slices.Clone(p.services), func(name string) bool { return !t.runs(p.at.Get("services"), name) })
		if link, found := spec.LinkOf(connected, p.Name); found {
			link.Services = running
			links = append(links, link)
		}
	}
	slices.SortFunc(links, func(a, b spec.Link) int { return strings.Compare(a.Plug, b.Plug) })
	return links
}
