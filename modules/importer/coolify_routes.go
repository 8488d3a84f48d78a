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
	coolifyAddress = regexp.MustCompile(`^SERVICE_(URL|FQDN)_(\w+?)(?:_(\d+))?$`)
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
				host := coolifyHost{name: match[2], port: match[3], service: service}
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

// coolifyRoutes gives the stack's own host name to the port that the template's comment names, else to its first.
func coolifyRoutes(d *draft, mainPort string) {
	hosts := coolifyHosts(d)
	if at := slices.IndexFunc(hosts, func(host coolifyHost) bool { return cmp.Or(host.port, mainPort) == mainPort }); at > 0 {
		hosts[0], hosts[at] = hosts[at], hosts[0]
	}
	slices.SortStableFunc(hosts[min(1, len(hosts)):], func(a, b coolifyHost) int { return len(b.port) - len(a.port) })
	subdomains := map[string]string{}
	for _, host := range hosts {
		subdomain, known := subdomains[host.name]
		if place := [2]string{subdomain, host.path}; !known {
			subdomain = d.subdomain(host.name)
			subdomains[host.name] = subdomain
		} else if d.routed[place] && host.port != "" && !d.serves(host.service.Key, host.port) { // another port under the same name
			d.route(web{Service: host.service.Key, Port: webPort(host.port), Subdomain: d.subdomain(host.name + "-" + host.port)})
			continue
		} else if d.routed[place] {
			continue
		}
		if subdomain == "" && host.port == "" && containerPort.MatchString(mainPort) {
			host.port = mainPort
		}
		if d.route(web{Service: host.service.Key, Port: webPort(host.portIn(d)), Subdomain: subdomain, Path: host.path}) {
			host.declareAddresses(d, subdomain)
		}
	}
}

func (d *draft) serves(service, port string) bool {
	return slices.ContainsFunc(d.app.Web, func(w web) bool { return w.Service == service && w.Port == webPort(port) })
}

// portIn makes a var of a port that only the image knows.
func (h coolifyHost) portIn(d *draft) string {
	if h.port != "" {
		return h.port
	}
	for _, port := range slices.Concat(itemsOf(h.service.Get("expose")), itemsOf(h.service.Get("ports"))) {
		if match := containerPort.FindStringSubmatch(textOf(cmp.Or(port.Get("target"), port))); match != nil {
			return match[1]
		}
	}
	v := d.declareLike(h.service.Key + "_web_port")
	v.Default, v.Description = "80", "The port on which "+h.service.Key+" serves its pages"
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
