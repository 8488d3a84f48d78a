package ingress

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"shc/modules/node"
	"shc/modules/spec"
)

// Site is where the gateway is reached.
type Site struct {
	// Domain ends the default host names.
	Domain string
	// ByAddress says that the operator gave no Domain, so that each node's own address makes one.
	ByAddress bool
	// Address is invalid for every address of the node.
	Address netip.Addr
	Port    uint16
	// TLS is where HTTPS is served. Its port is 0 if it is not, and its address invalid for every address.
	TLS netip.AddrPort
	// BehindTLS says that visitors come by HTTPS on its usual port, to a proxy in front of the gateway.
	BehindTLS bool
	// APIHost is the API's own name, if it has one. No member's stack may take it.
	APIHost string
	// Trusted are the proxies whose forwarding headers are believed.
	Trusted []netip.Prefix
}

// SslipDomain gives names that resolve with no set-up: NAME.1-2-3-4.sslip.io is 1.2.3.4. It is empty unless the address is public.
func SslipDomain(address netip.Addr) string {
	if !address.Is4() || !spec.IsPublic(address) {
		return ""
	}
	return strings.ReplaceAll(address.String(), ".", "-") + ".sslip.io"
}

// On returns the site as a node has it.
func (s Site) On(host node.Host) Site {
	if address, _ := netip.ParseAddr(host.Address); s.ByAddress { // it may have none
		s.Domain = cmp.Or(SslipDomain(address), s.Domain)
	}
	return s
}

// TrustsLoopback reports whether a proxy on the node itself is among those trusted.
func (s Site) TrustsLoopback() bool {
	return slices.ContainsFunc(s.Trusted, func(p netip.Prefix) bool { return p.Contains(netip.AddrFrom4([4]byte{127, 0, 0, 1})) })
}

// DefaultHost is the name that a stack has without being given one.
func (s Site) DefaultHost(scope spec.Scope, stack string) string {
	if scope == spec.DefaultScope() {
		return stack + "." + s.Domain
	}
	return strings.Join([]string{stack, scope.Environment, scope.Tenant, s.Domain}, ".")
}

// Owns reports whether a stack may have the host name: one under its tenant's domains, or one that is
// its by default and under none of the other tenants'.
func (s Site) Owns(scope spec.Scope, stack string, domains, others []string, host string) bool {
	// A domain that holds the server's own does not reach into it, where all tenants' defaults are.
	holds := func(domain string) bool {
		return spec.InDomain(host, domain) && (!spec.InDomain(host, s.Domain) || !spec.InDomain(s.Domain, domain))
	}
	_, parent, _ := strings.Cut(host, ".")
	if own := s.DefaultHost(scope, stack); host == own || parent == own || spec.InDomain(parent, scope.Environment+"."+scope.Tenant+"."+s.Domain) {
		return !slices.ContainsFunc(others, holds)
	}
	return slices.ContainsFunc(domains, holds)
}

// URL is the address of HOST or HOST/PATH. secure says whether a host has a certificate.
func (s Site) URL(route string, secure func(host string) bool) string {
	host, _, _ := strings.Cut(route, "/")
	scheme, port, usual := "http://", s.Port, uint16(80)
	if s.BehindTLS {
		return "https://" + route
	} else if secure(host) {
		scheme, port, usual = "https://", s.TLS.Port(), 443
	}
	if port == usual {
		return scheme + route
	}
	return scheme + host + ":" + strconv.Itoa(int(port)) + route[len(host):]
}
