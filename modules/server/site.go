package server

import (
	"net"
	"net/netip"
	"strconv"
	"strings"

	"shc/modules/ingress"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

func (o options) site() (ingress.Site, error) {
	if o.https != "off" {
		return ingress.Site{}, errs.Unsupported.Newf("the gateway speaks only HTTP").Hint("use --https off")
	}
	site, err := parseHTTP(o.http)
	if err != nil {
		return site, errs.BadRequest.Newf("--http %q is not an address such as :80 or 127.0.0.1:8080", o.http)
	}
	if o.domain == "" {
		own, err := net.InterfaceAddrs()
		site.Domain = defaultDomain(site.Address, own)
		return site, err
	}
	if site.Domain = strings.ToLower(strings.Trim(o.domain, ".")); !spec.IsHostName(site.Domain) {
		return site, errs.BadRequest.Newf("--domain %q is not a domain such as apps.example.com", o.domain)
	}
	return site, nil
}

func parseHTTP(address string) (site ingress.Site, err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return site, err
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return site, strconv.ErrRange
	}
	site.Port = uint16(number)
	switch host {
	case "":
	case "localhost":
		site.Address = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	default:
		site.Address, err = netip.ParseAddr(host)
	}
	return site, err
}

// defaultDomain gives names that resolve with no set-up: NAME.1-2-3-4.sslip.io is 1.2.3.4.
func defaultDomain(bound netip.Addr, own []net.Addr) string {
	carrierNAT := netip.MustParsePrefix("100.64.0.0/10")
	for _, candidate := range own {
		prefix, _ := netip.ParsePrefix(candidate.String())
		address := prefix.Addr()
		served := !bound.IsValid() || bound.IsUnspecified() || bound == address
		if served && address.Is4() && address.IsGlobalUnicast() && !address.IsPrivate() && !carrierNAT.Contains(address) {
			return strings.ReplaceAll(address.String(), ".", "-") + ".sslip.io"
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
