package doctor

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"

	"shc/modules/spec"
	"shc/modules/wire"
	"shc/modules/zone"
)

func (e *examination) checkDNS(ctx context.Context) []wire.Check {
	checks := e.checkDomain(ctx)
	if host := e.Site.APIHost; host != "" && net.ParseIP(host) == nil && !spec.InDomain(host, "localhost") {
		checks = append(checks, e.checkLeadsHere(ctx, host, host)...)
	}
	if directory, err := url.Parse(e.Directory); err == nil && directory.Host != "" && net.ParseIP(directory.Hostname()) == nil {
		if _, failure := resolve(ctx, directory.Hostname(), directory.Hostname(), "correct --acme, or give --acme off"); failure != nil {
			checks = append(checks, failure...)
		}
	}
	return checks
}

func (e *examination) checkDomain(ctx context.Context) []wire.Check {
	domain := e.Site.Domain
	if spec.InDomain(domain, "localhost") {
		return passed("default host names end in %s, which needs no DNS and works only on this machine; --domain changes that", domain)
	}
	if e.database != nil {
		zones, _ := zone.All(e.database.Read(ctx)) // an old schema has none
		if holder, ok := zone.Holding(zones, domain); ok {
			return passed("shc makes the records under %s itself, in the zone %s", domain, holder.Name)
		}
	}
	// Only a wildcard answers for a name that nobody has used, and no cache remembers it.
	return e.checkLeadsHere(ctx, "doctor-"+spec.NewID()+"."+domain, "*."+domain)
}

func (e *examination) checkLeadsHere(ctx context.Context, host, record string) []wire.Check {
	pointIt := fix("give %s an A record with this machine's public address", record)
	addresses, failure := resolve(ctx, host, record, pointIt)
	if failure != nil {
		return failure
	}
	own := ownAddresses()
	foreign := slices.DeleteFunc(slices.Clone(addresses), func(a netip.Addr) bool { return slices.Contains(own, a.Unmap()) })
	if len(foreign) > 0 && len(e.Site.Trusted) == 0 {
		return (pointIt + ", unless that address is a proxy's or NAT's in front of it").warned("%s leads to %s, which is not an address of this machine", record, foreign[0].Unmap())
	}
	return passed("%s leads to %s", record, addresses[0].Unmap())
}

func resolve(ctx context.Context, host, record string, ifUnknown remedy) (_ []netip.Addr, failure []wire.Check) {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if refusal, ok := errors.AsType[*net.DNSError](err); ok && refusal.IsNotFound {
		return nil, ifUnknown.failed("%s does not resolve", record)
	} else if err != nil {
		return nil, fix("check the name servers in /etc/resolv.conf, and that this machine may reach them").failed("cannot look up %s: %v", record, err)
	}
	return addresses, nil
}
