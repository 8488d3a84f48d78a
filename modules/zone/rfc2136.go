package zone

import (
	"context"
	"fmt"
	"time"

	"github.com/libdns/libdns"
	"github.com/miekg/dns"

	"shc/modules/wire"
)

// dynamicUpdates changes a zone on its primary server, as RFC 2136 describes, signing with a TSIG key.
type dynamicUpdates struct {
	wire.ZoneSettings
	key string
}

// send returns the server's code if it is success or one of those that the caller expects.
func (d dynamicUpdates) send(ctx context.Context, zone string, fill func(*dns.Msg), expected int) (int, error) {
	const fudgeSeconds = 300
	name, update := dns.CanonicalName(d.KeyName), new(dns.Msg).SetUpdate(zone)
	fill(update)
	update.SetTsig(name, dns.Fqdn(d.Algorithm), fudgeSeconds, time.Now().Unix())
	client := dns.Client{Net: "tcp", Timeout: callTimeout, TsigSecret: map[string]string{name: d.key}}
	reply, _, err := client.ExchangeContext(ctx, update, d.Server)
	switch {
	case reply != nil && reply.Rcode == dns.RcodeNotAuth:
		return 0, fmt.Errorf("the server refuses the key %s, or is not the zone's primary", d.KeyName)
	case err != nil:
		return 0, err
	case reply.Rcode != dns.RcodeSuccess && reply.Rcode != expected:
		return 0, fmt.Errorf("the server answered %s", dns.RcodeToString[reply.Rcode])
	}
	return reply.Rcode, nil
}

// Taken sends updates that have only conditions. Unlike a query, those are not answered from a wildcard.
func (d dynamicUpdates) Taken(ctx context.Context, zone string, hosts []string) (taken []string, _ error) {
	for _, host := range hosts {
		code, err := d.send(ctx, zone, func(update *dns.Msg) {
			for _, kind := range []uint16{dns.TypeA, dns.TypeAAAA, dns.TypeCNAME} {
				update.RRsetNotUsed([]dns.RR{&dns.ANY{Hdr: dns.RR_Header{Name: dns.Fqdn(host), Rrtype: kind}}})
			}
		}, dns.RcodeYXRrset)
		if err != nil {
			return nil, err
		} else if code == dns.RcodeYXRrset {
			taken = append(taken, host)
		}
	}
	return taken, nil
}

func (d dynamicUpdates) AppendRecords(ctx context.Context, zone string, records []libdns.Record) ([]libdns.Record, error) {
	return records, d.change(ctx, zone, records, (*dns.Msg).Insert)
}

// DeleteRecords deletes each record only with its very value.
func (d dynamicUpdates) DeleteRecords(ctx context.Context, zone string, records []libdns.Record) ([]libdns.Record, error) {
	return records, d.change(ctx, zone, records, (*dns.Msg).Remove)
}

func (d dynamicUpdates) change(ctx context.Context, zone string, records []libdns.Record, apply func(*dns.Msg, []dns.RR)) error {
	var rrs []dns.RR
	for _, record := range records {
		// Every value is an address, a host name or base64, and so needs no quotes.
		r := record.RR()
		rr, err := dns.NewRR(fmt.Sprintf("%s %d IN %s %s", libdns.AbsoluteName(r.Name, zone), int(r.TTL.Seconds()), r.Type, r.Data))
		if err != nil {
			return err
		}
		rrs = append(rrs, rr)
	}
	_, err := d.send(ctx, zone, func(update *dns.Msg) { apply(update, rrs) }, dns.RcodeSuccess)
	return err
}
