package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"shc/modules/platform/input"
	"shc/modules/spec"
)

var (
	coolifyAddress = regexp.MustCompile(`^SERVICE_(URL|FQDN)_([\w.-]+?)(?:_(\d+))?$`)
	number         = regexp.MustCompile(`^\d+`)
	containerPort  = regexp.MustCompile(`(?:^|:)(\d+)(?:/tcp)?$`)
)

// coolifyHost is a service's wish for the host of that name, which others may share under other paths.
type coolifyHost struct {
	name, port, path string
	service          *input.Node
}

// coolifyHosts returns those that are declared, then those that only the service of their name refers to.
func coolifyHosts(d *draft) []coolifyHost {
	var declared, implied []coolifyHost
	named := map[string]bool{}
	for _, service := range d.services() {
		for _, s := range settingsOf(service.Get("environment")) {
			if match := coolifyAddress.FindStringSubmatch(s.key); match != nil {
				host := coolifyHost{name: notInVar.ReplaceAllString(match[2], "_"), port: match[3], service: service}
				if strings.HasPrefix(s.value, "/") {
					host.path = strings.TrimRight(s.value, "/")
				}
				declared, named[host.name] = append(declared, host), true
			}
		}
		for _, r := range references(service.Get("environment")) {
			if match := coolifyAddress.FindStringSubmatch(r.name); match != nil && lettersOf(match[2]) == lettersOf(service.Key) {
				implied = append(implied, coolifyHost{name: match[2], port: match[3], service: service})
			}
		}
	}
	return append(declared, slices.DeleteFunc(implied, func(host coolifyHost) bool { return named[host.name] })...)
}

func lettersOf(name string) string { return strings.ReplaceAll(spec.NameFor(name), "-", "") }

// mainFirst puts first the host of the port that the template's comment names, and last those that name no port.
func mainFirst(hosts []coolifyHost, port string) []coolifyHost {
	var main, ported, portless []coolifyHost
	withPort := map[coolifyHost]bool{}
	for _, host := range hosts {
		if host.port != "" {
			host.port = ""
			withPort[host] = true
		}
	}
	hosts = slices.DeleteFunc(hosts, func(host coolifyHost) bool { return withPort[host] })
	at := slices.IndexFunc(hosts, func(host coolifyHost) bool { return host.port == port && port != "" })
	if at < 0 && port != "" {
		at = slices.IndexFunc(hosts, func(host coolifyHost) bool { return host.port == "" })
	}
	for i, host := range hosts {
		switch {
		case i == max(at, 0):
			host.port = cmp.Or(host.port, port)
			main = append(main, host)
		case host.port != "":
			ported = append(ported, host)
		default:
			portless = append(portless, host)
		}
	}
	return slices.Concat(main, ported, portless)
}

func coolifyRoutes(d *draft, mainPort string) {
	mainPort = number.FindString(mainPort)
	hosts := mainFirst(coolifyHosts(d), mainPort)
	within(len(hosts), maxRoutes, "routes")
	subdomains := map[string]string{}
	for _, host := range hosts {
		subdomain, known := subdomains[host.name]
		if place := [2]string{subdomain, host.path}; !known {
			subdomain = d.subdomain(host.name)
			subdomains[host.name] = subdomain
		} else if d.routed[place] && host.port != "" && !d.serves(host.service.Key, host.port) { // another port under the same name
			host.name += "_" + host.port
			subdomain = d.subdomain(host.name)
		} else if d.routed[place] {
			continue
		}
		if d.route(web{Service: host.service.Key, Port: webPort(host.portIn(d, mainPort)), Subdomain: subdomain, Path: host.path}) {
			host.declareAddresses(d, subdomain)
		}
	}
}

func (d *draft) serves(service, port string) bool {
	return slices.ContainsFunc(d.app.Web, func(w web) bool { return w.Service == service && w.Port == webPort(port) })
}

// portIn makes a var of a port that only the image knows.
func (h coolifyHost) portIn(d *draft, usual string) string {
	if h.port != "" {
		return h.port
	}
	for _, port := range slices.Concat(itemsOf(h.service.Get("expose")), itemsOf(h.service.Get("ports"))) {
		if match := containerPort.FindStringSubmatch(textOf(cmp.Or(port.Get("target"), port))); match != nil {
			return match[1]
		}
	}
	v := d.declareLike(h.service.Key + "_web_port")
	v.Default, v.Description = cmp.Or(usual, "80"), "The port on which "+h.service.Key+" serves its pages"
	return refer(v.name)
}

func (h coolifyHost) declareAddresses(d *draft, subdomain string) {
	for _, kind := range [][2]string{{"URL", "url"}, {"FQDN", "host"}} {
		name := "SERVICE_" + kind[0] + "_" + h.name
		if v, isNew := d.declare(name); isNew || h.path == "" {
			v.Default = address(kind[1], subdomain) + literal(h.path)
		}
	}
}
