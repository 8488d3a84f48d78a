package manifest

import (
	"maps"
	"slices"
	"strings"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

type socket struct {
	spec.Socket
	at *input.Node
}

// promised returns the values that every socket of a well-known interface has.
func promised(iface string) []string {
	if iface == "postgres" || iface == "mysql" {
		return []string{"host", "port", "user", "password", "database", "url"}
	}
	return nil
}

func (s *socket) fields(r *reader, actions *actions) fields {
	verb := func(name string) field { return actions.later(spec.HookAt(spec.Sockets, s.Name, name)) }
	return fields{
		"interface": r.name(&s.Interface).about("What plugs ask for, such as postgres."),
		"service":   r.text(&s.Service).about("The service that consumers reach as ${link_host}."),
		"values": r.named(scalar, func(value *input.Node) {
			r.text(new(string)).read(value)
			s.Values[value.Key] = value.Text
		}).about("What consumers get. Each may hold the app's vars, ${link_host}, ${link_user} and ${link_password}."),
		spec.Connect:    verb(spec.Connect).about("Lets a consumer in. It may run more than once."),
		spec.Disconnect: verb(spec.Disconnect).about("Shuts a consumer out, and keeps its data."),
		spec.Purge:      verb(spec.Purge).about("Deletes a consumer's data."),
		spec.Dump:       verb(spec.Dump).about("Prints a consumer's data, for its backup."),
		spec.Load:       verb(spec.Load).about("Reads what dump printed, after a purge and a connect."),
	}
}

func (a *App) socketsField(r *reader, actions *actions) field {
	return r.named(func() *schema { return new(socket).fields(r, actions).schema() }, func(item *input.Node) {
		if !r.claim(a.taken.sockets, item.Key, item) {
			return
		}
		s := socket{spec.Socket{Name: item.Key, Values: map[string]string{}}, item}
		r.mapping(item, s.fields(r, actions))
		if lacking := slices.DeleteFunc(promised(s.Interface), func(key string) bool { return s.Values[key] != "" }); len(lacking) > 0 {
			r.fault(item, "a %s socket also needs the values %s", s.Interface, strings.Join(lacking, ", "))
		}
		if r.require(item, "interface", "service") {
			a.sockets = append(a.sockets, s)
		}
	})
}

func (t *attaching) sockets(a *App, in Input) (offered []spec.Socket) {
	for _, s := range a.sockets {
		s.Host = spec.SocketHost(in.Request.Name, in.DataID, s.Name)
		values := supply(s.Socket, t.vars.sorted(), spec.Credentials{}, func(key, fault string) { t.fault(s.at.Get("values").Get(key), "%s", fault) })
		if at := slices.IndexFunc(values, func(v spec.Var) bool { return v.Name == "port" }); at >= 0 {
			if port, ok := parsePort(values[at].Value); ok {
				s.Port = port
			}
		}
		if t.runs(s.at.Get("service"), s.Service) {
			offered = append(offered, s.Socket)
		}
	}
	return offered
}

// Supply returns a socket's values for one consumer. Each is secret if a var in it is.
func Supply(provider *spec.Stack, socket spec.Socket, credentials spec.Credentials) ([]spec.Var, error) {
	var faults []errs.Finding
	values := supply(socket, provider.Vars, credentials, func(key, fault string) {
		faults = append(faults, errs.Finding{Field: "sockets." + socket.Name + ".values." + key, Message: fault})
	})
	return values, errs.InvalidApp.Faults("the provider's socket has faults", faults)
}

func supply(socket spec.Socket, own []spec.Var, credentials spec.Credentials, report func(key, fault string)) (values []spec.Var) {
	known := vars{}
	for _, v := range slices.Concat(own, credentials.Vars(socket)) {
		known[v.Name] = v
	}
	for _, key := range slices.Sorted(maps.Keys(socket.Values)) {
		value, secret, fault := known.expand(socket.Values[key])
		if values = append(values, spec.Var{Name: key, Value: value, Secret: secret}); fault != "" {
			report(key, fault)
		}
	}
	return values
}
