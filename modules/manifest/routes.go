package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// routing works out a stack's routes, and changes the project's ports to suit.
type routing struct {
	*composing
	in      Input
	project *types.Project
	webs    []web
	routes  []spec.Route
}

func (r *routing) build(hosts []binding) error {
	if made := r.recipes[r.project.Services[ProjectService].Image]; r.choice.Project && len(hosts)+len(r.webs) == 0 && made != nil && len(made.Ports) > 0 {
		hosts = []binding{{name: r.in.DefaultHost, target: target{ProjectService, r.portsOf(r.project.Services[ProjectService])[0]}}}
	}
	for i, host := range hosts {
		if host.takesWebs() && len(r.webs) > 0 {
			r.addWebs(host.name)
			continue
		}
		to, err := r.resolve(host, "tcp")
		if err != nil {
			return err
		}
		hosts[i].target = to
		r.addRoute(spec.Route{Host: host.name, Path: host.path, Service: to.service, Port: to.port, Health: r.healthOf(to)})
	}
	for _, route := range r.routes { // so far, only those that --host asked for
		r.unpublish(route.Service, "is reached through its host name instead", func(p types.ServicePortConfig) bool { return p.Target == uint32(route.Port) })
	}
	if r.addWebs(r.in.DefaultHost); len(r.webs) == 0 && len(hosts) > 0 {
		first := hosts[max(0, slices.IndexFunc(hosts, func(host binding) bool { return host.path == "" }))]
		r.addRoute(spec.Route{Host: r.in.DefaultHost, Path: first.path, Service: first.service, Port: first.port})
	}
	r.takeGatewayPort()
	for _, text := range r.in.Request.Ports {
		if err := r.publish(text); err != nil {
			return err
		}
	}
	return nil
}

func (r *routing) healthOf(to target) string {
	if at := slices.IndexFunc(r.webs, func(w web) bool { return w.Service == to.service && w.Port == to.port }); at >= 0 {
		return r.webs[at].Health
	}
	return ""
}

func (r *routing) addRoute(route spec.Route) bool {
	taken := slices.ContainsFunc(r.routes, func(other spec.Route) bool { return other.Host == route.Host && other.Path == route.Path })
	if route.Plain = r.in.plain(route.Host); !taken {
		r.routes = append(r.routes, route)
	}
	return !taken
}

func (r *routing) add(host string, to target) bool {
	return r.addRoute(spec.Route{Host: host, Service: to.service, Port: to.port})
}

func (r *routing) addWebs(host string) {
	for _, w := range r.webs {
		w.Host = strings.TrimPrefix(w.name+"."+host, ".")
		r.addRoute(w.Route)
	}
}

// resolve takes the given target, else web, else the only port that the compose file declares, else the only one that an image does.
func (r *routing) resolve(b binding, protocol string) (target, error) {
	at := slices.IndexFunc(r.webs, func(w web) bool { return b.service == "" || w.Service == b.service })
	switch {
	case b.service != "" && !runs(r.project, b.service):
		return target{}, errs.InvalidRoute.Newf("%s names a service that the stack does not run", b.flag).Hint("its services are: %s", listed(r.project.Services))
	case b.port != 0 && b.service != "":
		return b.target, nil
	case b.port != 0:
		return r.withPort(b, protocol)
	case at >= 0 && protocol == "tcp":
		return target{r.webs[at].Service, r.webs[at].Port}, nil
	}
	candidates := r.declared(protocol)
	if maps.DeleteFunc(candidates, func(_ string, t target) bool { return b.service != "" && t.service != b.service }); len(candidates) == 0 && protocol == "tcp" {
		candidates = r.exposed(b.service)
	}
	if len(candidates) == 0 && r.in.Exposed == nil { // only the server can look at the images
		return target{cmp.Or(b.service, append(r.project.ServiceNames(), "")[0]), 1}, nil
	} else if len(candidates) == 1 {
		return slices.Collect(maps.Values(candidates))[0], nil
	}
	refusal := errs.InvalidRoute.Newf("%s does not say which service and port it is for", b.flag)
	if len(candidates) == 0 {
		return target{}, refusal.Hint("the compose file and its images declare no port, so write %s=SERVICE:PORT", b.name+b.path)
	}
	return target{}, refusal.Hint("write %s=SERVICE:PORT, with one of: %.500s", b.name+b.path, listed(candidates))
}

// withPort finds the service of a binding that has only a port: the only one, or the only one that declares it.
func (r *routing) withPort(b binding, protocol string) (target, error) {
	names := slices.DeleteFunc(r.project.ServiceNames(), func(name string) bool { return !runs(r.project, name) })
	if declared := r.declared(protocol); len(names) > 1 {
		names = slices.DeleteFunc(names, func(name string) bool { return declared[target{name, b.port}.String()].port == 0 })
	}
	if len(names) != 1 {
		return target{}, errs.InvalidRoute.Newf("%s does not say which service it is for", b.flag).Hint("its services are: %s", listed(r.project.Services))
	}
	return target{names[0], b.port}, nil
}

// portsOf prefers what a Dockerfile says, which is known before the build.
func (r *routing) portsOf(service types.ServiceConfig) []uint16 {
	if port, given := parsePort(r.vars["PORT"].Value); given && r.choice.Project {
		return []uint16{port}
	} else if made := r.recipes[service.Image]; made != nil && len(made.Ports) > 0 {
		return made.Ports
	} else if r.in.Exposed == nil {
		return nil
	}
	return r.in.Exposed(service.Image, service.Platform)
}

// exposed returns the ports of one service's image, or of all. The gateway speaks plain HTTP, so 443 counts only if it is alone.
func (r *routing) exposed(only string) map[string]target {
	found := map[string]target{}
	for _, name := range r.project.ServiceNames() {
		if service := r.project.Services[name]; runs(r.project, name) && service.Image != "" && (only == "" || only == name) {
			ports := r.portsOf(service)
			for _, port := range ports {
				if port != 443 || len(ports) == 1 {
					found[target{name, port}.String()] = target{name, port}
				}
			}
		}
	}
	return found
}

func (r *routing) declared(protocol string) map[string]target {
	found := map[string]target{}
	add := func(service, number, itsProtocol string) {
		if port, ok := parsePort(number); ok && runs(r.project, service) && (itsProtocol == protocol || itsProtocol == "" && protocol == "tcp") {
			found[target{service, port}.String()] = target{service, port}
		}
	}
	for name, service := range r.project.Services {
		for _, port := range service.Ports {
			add(name, fmt.Sprint(port.Target), port.Protocol)
		}
		for _, exposed := range service.Expose {
			number, itsProtocol, _ := strings.Cut(exposed, "/")
			add(name, number, itsProtocol)
		}
	}
	return found
}

// unpublish keeps the chosen TCP ports inside the stack, and returns them.
func (r *routing) unpublish(name, why string, chosen func(types.ServicePortConfig) bool) (targets []target) {
	for i, port := range r.project.Services[name].Ports {
		if number, ok := parsePort(fmt.Sprint(port.Target)); ok && port.Published != "" && port.Protocol == "tcp" && chosen(port) {
			r.note("services."+name+".ports", fmt.Sprintf("port %s is not published: it %s", port.Published, why))
			r.project.Services[name].Ports[i].Published = ""
			targets = append(targets, target{name, number})
		}
	}
	return targets
}

func (r *routing) takeGatewayPort() {
	holding := func(port uint16) func(types.ServicePortConfig) bool {
		return func(p types.ServicePortConfig) bool {
			// A route is public, so a port that the file keeps to loopback does not become one.
			return port != 0 && p.Published == strconv.Itoa(int(port)) && !strings.HasPrefix(p.HostIP, "127.") && p.HostIP != "::1"
		}
	}
	for _, name := range r.project.ServiceNames() {
		if !runs(r.project, name) || r.project.Services[name].NetworkMode == "host" {
			continue
		}
		r.unpublish(name, "is the gateway's, which serves HTTPS for the stack's hosts", holding(r.in.GatewayTLSPort))
		for _, to := range r.unpublish(name, "is the gateway's, and becomes a route", holding(r.in.GatewayPort)) {
			routed := slices.ContainsFunc(r.routes, func(route spec.Route) bool { return route.Service == to.service && route.Port == to.port })
			if !routed && !r.add(r.in.DefaultHost, to) {
				r.add(strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name))+"."+r.in.DefaultHost, to)
			}
		}
	}
}

func (r *routing) publish(text string) error {
	b, err := parseBinding("--port", text)
	if err != nil {
		return err
	}
	number, protocol, given := strings.Cut(strings.ToLower(b.name), "/")
	if !given {
		protocol = "tcp"
	}
	port, ok := parsePort(number)
	if !ok || protocol != "tcp" && protocol != "udp" {
		return errs.InvalidRoute.Newf("%s is not a port such as 5432/tcp or 53/udp", b.flag)
	}
	if (port == r.in.GatewayPort || port == r.in.GatewayTLSPort) && protocol == "tcp" {
		return errs.PortTaken.Newf("port %d/tcp is the gateway's", port).Hint("route to the service with --host")
	}
	to, err := r.resolve(b, protocol)
	if err == nil {
		service := r.project.Services[to.service]
		service.Ports = append(service.Ports, types.ServicePortConfig{Published: strconv.Itoa(int(port)), Target: uint32(to.port), Protocol: protocol})
		r.project.Services[to.service] = service
	}
	return err
}
