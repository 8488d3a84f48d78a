package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"shc/modules/platform/errs"
)

var (
	// A host is a mark, with any names that the template puts before it. No text has a NUL.
	markedHost = regexp.MustCompile(`([a-zA-Z0-9-]+[.-])*\x00\d+\x00`)
	hostWords  = regexp.MustCompile(`(?i)[_-]?(domain|hostname|host|url)`)
)

// dokployHosts marks each ${domain}, until the domains have said which of them are served.
type dokployHosts struct {
	// uses has what each mark was made for.
	uses []string
	// served has the expression of each host that is routed.
	served map[string]string
}

func (h *dokployHosts) mark(use string) string {
	h.uses = append(h.uses, use)
	return fmt.Sprintf("\x00%d\x00", len(h.uses)-1)
}

func isHost(expression string) bool {
	return len(expression) < 253 && expression != "" && markedHost.FindString(expression) == expression
}

// hint returns the db of db.${domain}, or the api of api_domain.
func (h *dokployHosts) hint(host string) string {
	prefix, rest, _ := strings.Cut(host, "\x00")
	if number, err := strconv.Atoi(strings.TrimSuffix(rest, "\x00")); prefix == "" && err == nil && number < len(h.uses) {
		return hostWords.ReplaceAllString(h.uses[number], "")
	}
	first, _, _ := strings.Cut(prefix, ".")
	return first
}

func (v *dokployValues) addRoutes(domains []domain) {
	within(len(domains), maxRoutes, "routes")
	v.hosts.served = map[string]string{}
	subdomains := map[string]string{}
	for i, domain := range domains {
		if name := strings.Trim(domain.host, "${}"); v.variables[name] != "" && !strings.Contains(v.variables[name], "${") { // an example, for the user to replace
			domain.host, v.variables[name] = refer(name), "${domain}"
		} else if domain.host == "" || v.variables[domain.host] == "${domain}" {
			domain.host = refer(cmp.Or(domain.host, "domain"))
		}
		service, found := v.serviceOf(domain)
		if !found {
			v.faults = append(v.faults, errs.Finding{File: dokployFile, Field: fmt.Sprintf("config.domains[%d]", i), Message: fmt.Sprintf("the compose file has no service %.100q", service)})
		}
		host := v.expand(service, domain.host, inEnv)
		if _, known := subdomains[host]; !known {
			subdomains[host] = v.subdomain(cmp.Or(v.hosts.hint(host), service))
		}
		port := v.expand(service, cmp.Or(domain.port, "80"), inEnv)
		if v.route(web{Service: service, Port: webPort(port), Subdomain: subdomains[host], Path: v.plainText(domain.path)}) {
			v.hosts.served[host] = address("host", subdomains[host])
		}
	}
}

// serviceOf takes a container's name too, and any name where there is only one service.
func (v *dokployValues) serviceOf(domain domain) (name string, found bool) {
	name, services := v.plainText(domain.service), v.compose.Get("services")
	if services.Get(name) != nil {
		return name, true
	}
	for _, service := range services.Items {
		if len(services.Items) == 1 || textOf(service.Get("container_name")) == name && name != "" {
			return service.Key, true
		}
	}
	return name, false
}

// fillInHosts takes the stack's own host name for a ${domain} that nothing serves.
func (v *dokployValues) fillInHosts() {
	filled := func(expression string) string {
		if !strings.Contains(expression, "\x00") {
			return expression
		}
		return markedHost.ReplaceAllStringFunc(expression, func(host string) string {
			mark := strings.Index(host, "\x00")
			for start := max(0, mark-253); start <= mark; start++ {
				if served, found := v.hosts.served[host[start:]]; found {
					return host[:start] + served
				}
			}
			return host[:mark] + address("host", "")
		})
	}
	for _, declared := range v.vars {
		if declared.Default = filled(declared.Default); declared.Generate != nil {
			declared.Generate.Key, declared.Generate.Claims = filled(declared.Generate.Key), filled(declared.Generate.Claims)
		}
	}
	for name, content := range v.files {
		v.files[name] = filled(content)
	}
}
