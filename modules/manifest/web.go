package manifest

import (
	"cmp"
	"slices"
	"strings"

	"shc/modules/platform/input"
	"shc/modules/spec"
)

type web struct {
	spec.Route
	// name is what goes before the stack's host name.
	name, subdomain string
	// port is set where it has vars to be filled in.
	port *input.Node
	at   *input.Node
}

func (w *web) fields(r *reader) fields {
	return fields{
		"service":   r.text(&w.Service),
		"port":      w.portField(r).about("It may hold vars, and an empty one is off."),
		"health":    r.urlPath(&w.Health).about("A path that must answer before the service gets requests."),
		"path":      r.urlPath(&w.Path).about("Only requests under this prefix."),
		"name":      r.name(&w.name).about("Serves it at NAME.HOST, unless it is the first or has a path."),
		"subdomain": r.name(&w.subdomain).about("Serves it at SUBDOMAIN.HOST in any case."),
		"optional":  r.flag(&w.Optional).about("The service is ready without the port, unless it or its image declares that port."),
	}
}

func (w *web) portField(r *reader) field {
	return field{schema: scalar, read: func(n *input.Node) {
		if strings.Contains(n.Text, "$") {
			w.port = n
		} else {
			parsed(r, &w.Port, wantPort, parsePort).read(n)
		}
	}}
}

func (a *App) websField(r *reader) field {
	return field{schema: oneOrMany(func() *schema { return new(web).fields(r).schema() }), read: func(n *input.Node) {
		for _, item := range list(n) {
			a.addWeb(r, item)
		}
	}}
}

func (a *App) addWeb(r *reader, item *input.Node) {
	w := web{at: item}
	r.mapping(item, w.fields(r))
	w.Path = strings.TrimRight(w.Path, "/")
	if len(a.webs) == 0 || w.Path != "" { // these are on the stack's own host name
		w.name = ""
	}
	if w.name = cmp.Or(w.subdomain, w.name); !r.require(item, "service", "port") {
		return
	} else if slices.ContainsFunc(a.webs, func(other web) bool { return other.name == w.name && other.Path == w.Path }) {
		r.fault(item, "needs a name or a path of its own")
	}
	a.webs = append(a.webs, w)
}

// webs returns those that have a port, and whose service runs.
func (t *attaching) webs(a *App) (served []web) {
	for _, w := range a.webs {
		if text := strings.TrimSpace(t.expanded(w.port)); text != "" {
			var ok bool
			if w.Port, ok = parsePort(text); !ok {
				t.fault(w.port, "comes to %.40q, and must be %s", text, wantPort)
			}
		}
		if t.runs(w.at, w.Service) && w.Port != 0 {
			served = append(served, w)
		}
	}
	return served
}
