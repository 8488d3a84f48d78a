package server

import (
	"cmp"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"shc/modules/ingress"
	"shc/modules/placement"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

func (o options) site() (ingress.Site, error) {
	listen, err := parseAddress(o.http)
	site := ingress.Site{Address: listen.Addr(), Port: listen.Port()}
	if err != nil {
		return site, errs.BadRequest.Newf("--http %q is not an address such as :80 or 127.0.0.1:8080", o.http)
	}
	if err := cmp.Or(o.secure(&site), o.behindProxy(&site)); err != nil {
		return site, err
	}
	if o.domain == "" {
		own, err := net.InterfaceAddrs()
		site.Domain, site.ByAddress = defaultDomain(site.Address, own), true
		return site, err
	}
	if site.Domain = strings.ToLower(strings.Trim(o.domain, ".")); !spec.IsHostName(site.Domain) {
		return site, errs.BadRequest.Newf("--domain %q is not a domain such as apps.example.com", o.domain)
	}
	return site, nil
}

func (o options) secure(site *ingress.Site) (err error) {
	switch {
	case o.https == "" && site.Port == 80:
		site.TLS = netip.AddrPortFrom(site.Address, 443)
	case o.https == "" || o.https == "off":
	default:
		if site.TLS, err = parseAddress(o.https); err != nil || site.TLS.Port() == site.Port {
			return errs.BadRequest.Newf("--https %q is not off, or an address such as :443 whose port is not that of --http", o.https)
		}
	}
	return nil
}

func (o options) behindProxy(site *ingress.Site) error {
	if site.BehindTLS = o.publicScheme == "https"; !site.BehindTLS && o.publicScheme != "" && o.publicScheme != "http" {
		return errs.BadRequest.Newf("--public-scheme %q is not http or https", o.publicScheme)
	}
	for _, text := range o.trusted {
		prefix, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			prefix, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return errs.BadRequest.Newf("--trusted-proxy %q is not an address, or a range such as 192.0.2.0/24", text)
		}
		site.Trusted = append(site.Trusted, prefix)
	}
	if site.TrustsLoopback() && (!site.Address.IsLoopback() || site.TLS.Port() != 0 && !site.TLS.Addr().IsLoopback()) {
		return errs.BadRequest.Newf("--trusted-proxy holds loopback, and Docker passes on containers and IPv6 visitors from the same address").
			Hint("serve on loopback alone, as with --http 127.0.0.1:8080, or name only the proxy's own addresses")
	}
	return nil
}

// parseAddress leaves the address invalid for all of the node's.
func parseAddress(text string) (netip.AddrPort, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		return netip.AddrPort{}, err
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return netip.AddrPort{}, strconv.ErrRange
	}
	var address netip.Addr
	switch host {
	case "":
	case "localhost":
		address = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	default:
		address, err = netip.ParseAddr(host)
	}
	return netip.AddrPortFrom(address, uint16(number)), err
}

func defaultDomain(bound netip.Addr, own []net.Addr) string {
	for _, candidate := range own {
		prefix, _ := netip.ParsePrefix(candidate.String())
		address := prefix.Addr()
		served := !bound.IsValid() || bound.IsUnspecified() || bound == address
		if domain := ingress.SslipDomain(address); served && domain != "" {
			return domain
		}
	}
	return "localhost"
}

func (o options) pools() ([]netip.Prefix, error) {
	var pools []netip.Prefix
	for _, text := range o.subnetPools {
		pool, err := netip.ParsePrefix(text)
		if err != nil || !pool.Addr().Is4() || pool.Bits() > 21 {
			return nil, errs.BadRequest.Newf("--subnet-pool %q is not an IPv4 range of /21 or larger, such as 10.208.0.0/12", text)
		}
		pools = append(pools, pool.Masked())
	}
	return pools, nil
}

func (o options) firewallSettings() (ingress.FirewallSettings, error) {
	settings := ingress.FirewallSettings{Waived: o.firewall == "off"}
	if !settings.Waived && o.firewall != "on" {
		return settings, errs.BadRequest.Newf("--firewall %q is not on or off", o.firewall)
	}
	for _, text := range o.openPorts {
		digits, protocol, _ := strings.Cut(text, "/")
		number, err := strconv.ParseUint(digits, 10, 16)
		if protocol = cmp.Or(protocol, "tcp"); err != nil || number == 0 || protocol != "tcp" && protocol != "udp" {
			return settings, errs.BadRequest.Newf("--firewall-open %q is not a port such as 443/tcp or 123/udp", text)
		}
		settings.Open = append(settings.Open, wire.OpenPort{Number: uint16(number), Protocol: protocol})
	}
	for _, text := range o.blocked {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			return settings, errs.BadRequest.Newf("--firewall-block %q is not a range such as 10.0.0.0/8 or 192.0.2.7/32", text)
		}
		settings.Blocked = append(settings.Blocked, prefix)
	}
	return settings, nil
}

func (o options) checkLimits() error {
	switch {
	case o.callsPerSecond < 0 || o.deploymentsAtOnce < 1:
		return errs.BadRequest.Newf("--rate-limit must be 0 or more, and --tenant-deployments 1 or more")
	case o.builds.Memory < 6<<20 || o.builds.Time <= 0: // the engine's least
		return errs.BadRequest.Newf("--build-memory must be 6MiB or more, and --build-timeout above 0s")
	case o.uploadLimit <= 0 || o.uploadLimit > placement.MostBytes:
		return errs.BadRequest.Newf("--upload-limit must be a size such as 10GiB")
	}
	return nil
}
