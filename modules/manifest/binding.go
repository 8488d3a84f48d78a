package manifest

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

const maxHosts = 1000

// target is a service's port. The zero one stands for "whichever is meant".
type target struct {
	service string
	port    uint16
}

func (t target) String() string { return fmt.Sprintf("%s:%d", t.service, t.port) }

// binding is one --host or --port.
type binding struct {
	flag, name, path string
	target
}

// takesWebs reports whether a --host stands for all that web has, rather than for one service or prefix.
func (b binding) takesWebs() bool { return b.target == (target{}) && b.path == "" }

func parseBinding(flag, text string) (binding, error) {
	name, to, targeted := strings.Cut(strings.TrimSpace(text), "=")
	b := binding{flag: fmt.Sprintf("%s %.260q", flag, text), name: name}
	service, port, withPort := strings.Cut(to, ":")
	var ok bool
	if b.port, ok = parsePort(port); targeted && to == "" || withPort && !ok {
		return b, errs.InvalidRoute.Newf("in %s, what follows = must be SERVICE or SERVICE:PORT", b.flag)
	}
	b.service = service
	return b, nil
}

// isPrefix allows only what a request's path can be compared with as it stands.
func isPrefix(prefix string) bool {
	return prefix == "" || len(prefix) <= 1000 && prefix == path.Clean(prefix) &&
		!strings.ContainsFunc(prefix, func(c rune) bool { return c <= ' ' || strings.ContainsRune("?#%*\\\x7f", c) })
}

func parseHosts(texts []string) ([]binding, error) {
	if len(texts) > maxHosts {
		return nil, errs.TooLarge.Newf("a stack may have %d hosts", maxHosts)
	}
	var hosts []binding
	for _, text := range texts {
		host, err := parseBinding("--host", text)
		name, _, _ := strings.Cut(host.name, "/")
		host.name, host.path = strings.ToLower(strings.TrimSuffix(name, ".")), strings.TrimSuffix(host.name[len(name):], "/")
		switch {
		case err != nil:
			return nil, err
		case !spec.IsHostName(host.name):
			return nil, errs.InvalidRoute.Newf("%s is not a host name such as shop.example.com", host.flag).
				Hint("leave out any scheme, port and *, and write an international name in its xn-- form")
		case !isPrefix(host.path):
			return nil, errs.InvalidRoute.Newf("in %s, the path is not a plain prefix such as /api", host.flag)
		case slices.ContainsFunc(hosts, func(other binding) bool { return other.name == host.name && other.path == host.path }):
			return nil, errs.InvalidRoute.Newf("the host %s is given twice", host.name+host.path)
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}
