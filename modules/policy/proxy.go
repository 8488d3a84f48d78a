package policy

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"shc/modules/spec"
)

var (
	// The keys under which Traefik and caddy-docker-proxy take a host name, and a port.
	proxyHostKey = regexp.MustCompile(`^(traefik\.http\.routers\..+\.rule|caddy(_\d+)?)$`)
	proxyPortKey = regexp.MustCompile(`^(traefik\.http\.services\..+\.loadbalancer\.server\.port|caddy(_\d+)?\.reverse_proxy)$`)
	proxyHost    = regexp.MustCompile("Host\\([`\"]([\\w.-]+)|^(?:https?://)?([\\w.-]+)(?:[ ,]|$)")
	proxyPort    = regexp.MustCompile(`\b(\d{1,5})(?:\s*\}\})?$`)
)

// suggestHost turns another proxy's labels into advice. A label never makes a route: a name must be given to the stack.
func (t *translation) suggestHost() {
	var host, port string
	for _, key := range slices.Sorted(maps.Keys(t.from.Labels)) {
		if host == "" && proxyHostKey.MatchString(key) {
			if match := proxyHost.FindStringSubmatch(t.from.Labels[key]); match != nil {
				host = strings.ToLower(match[1] + match[2])
			}
		} else if port == "" && proxyPortKey.MatchString(key) {
			if match := proxyPort.FindStringSubmatch(t.from.Labels[key]); match != nil {
				port = ":" + match[1]
			}
		}
	}
	if spec.IsHostName(host) && len(t.stack.RoutesTo(t.from.Name)) == 0 {
		t.note(t.at("labels"), "shc's gateway reads no labels; for that route, add --host %s=%s%s", host, t.from.Name, port)
	}
}
