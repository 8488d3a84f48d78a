package gateway

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// origin is how a request began, as far as the gateway can tell.
type origin struct {
	// chain lists the visitor and then the trusted proxies that it came through.
	chain, visitor string
	scheme, host   string
	trusted        bool
}

func (t *table) trusts(address netip.Addr) bool {
	return slices.ContainsFunc(t.trusted, func(p netip.Prefix) bool { return p.Contains(address) })
}

func (t *table) originOf(r *http.Request) origin {
	peer, _, _ := net.SplitHostPort(r.RemoteAddr)
	o := origin{chain: peer, visitor: peer, scheme: "http", host: r.Host}
	if r.TLS != nil {
		o.scheme = "https"
	}
	if len(t.trusted) == 0 {
		return o
	}
	address, _ := netip.ParseAddr(peer)
	if address == t.loopback {
		address = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	if o.trusted = t.trusts(address); !o.trusted {
		return o
	}
	hops := t.hops(address, r.Header)
	o.chain, o.visitor = strings.Join(hops, ", "), hops[0]
	if claimed := strings.ToLower(first(r.Header.Get("X-Forwarded-Proto"))); claimed == "http" || claimed == "https" {
		o.scheme = claimed
	}
	return o
}

// hops goes back through the trusted proxies. What stands before the first address that is not one is the visitor's own claim.
func (t *table) hops(peer netip.Addr, header http.Header) []string {
	claims := cmp.Or(strings.Join(header.Values("X-Forwarded-For"), ","), header.Get("X-Real-Ip"))
	hops := []string{peer.String()}
	for _, claim := range slices.Backward(strings.Split(claims, ",")) {
		address, err := netip.ParseAddr(strings.TrimSpace(claim))
		if withPort, noPort := netip.ParseAddrPort(strings.TrimSpace(claim)); noPort == nil {
			address, err = withPort.Addr(), nil
		}
		if err != nil {
			break
		}
		address = address.Unmap().WithZone("")
		if hops = append(hops, address.String()); !t.trusts(address) {
			break
		}
	}
	slices.Reverse(hops)
	return hops
}

func first(list string) string {
	item, _, _ := strings.Cut(list, ",")
	return strings.TrimSpace(item)
}

// isForwarding also knows the spellings with underscores, which CGI and its heirs take for the same.
func isForwarding(name string) bool {
	if len(name) < len("X-Real-Ip") || name[0] != 'X' && name[0] != 'C' && name[0] != 'T' {
		return false
	}
	name = http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-"))
	return strings.HasPrefix(name, "X-Forwarded-") || name == "X-Real-Ip" || name == "X-Client-Ip" || name == "Cf-Connecting-Ip" || name == "True-Client-Ip"
}

// describe tells the app. The other forwarding headers go even after a trusted proxy, which passes on a visitor's own.
func (o origin) describe(header http.Header) {
	for name := range header {
		if isForwarding(name) {
			delete(header, name)
		}
	}
	values := []string{o.chain, o.visitor, o.scheme, o.host} // one allocation for all four
	header["X-Forwarded-For"], header["X-Real-Ip"] = values[0:1:1], values[1:2:2]
	header["X-Forwarded-Proto"], header["X-Forwarded-Host"] = values[2:3:3], values[3:4:4]
}
