package cluster

import (
	"crypto/tls"
	"fmt"
	"testing"
	"time"

	"github.com/miekg/dns"

	"shc/test/expect"
	"shc/test/world"
)

func TestRecordsAndKeysFollowAStack(t *testing.T) {
	port := world.Port()
	server, w1, w2 := withAgents(t, &world.Server{Flags: []string{"--https", fmt.Sprint(":", port), "--acme", "off"}})
	names := world.StartDNS(t, map[string]string{"example.com": ""})
	expect.Equal(t, "setting the zone", server.SetZone(names, "example.com", world.Key, "192.0.2.7").Code, 0)
	server.Must(t, "node", "address", "w1", "192.0.2.11")
	server.Must(t, "node", "address", "w2", "192.0.2.12")
	chain, key := world.NewPair(t, time.Now().Add(time.Hour), "site.example.com").Files(t)
	hasKey := func(agent *world.Agent) bool {
		dialer := tls.Dialer{Config: &tls.Config{ServerName: "site.example.com", InsecureSkipVerify: true}} //nolint:gosec // only the names are read
		conn, err := dialer.DialContext(t.Context(), "tcp", fmt.Sprint(agent.Address, ":", port))
		if err != nil {
			return false
		}
		defer conn.Close()
		return conn.(*tls.Conn).ConnectionState().PeerCertificates[0].VerifyHostname("site.example.com") == nil
	}
	requireServed := func(want string) {
		t.Helper()
		expect.Equal(t, "the records, and which nodes have the key", fmt.Sprint(names.Lookup(t, "site.example.com", dns.TypeA), " ", hasKey(w1), hasKey(w2)), want)
	}

	server.Install(t, onNodes(t, server, "other", stateless, "w2"))
	req := onNodes(t, server, "site", stateless, "w1")
	req.Hosts = []string{"site.example.com"}
	server.Install(t, req)
	server.In("system", "system").Must(t, "certificate", "upload", "everyones", chain, key)
	requireServed("192.0.2.11 false false")
	server.Must(t, "certificate", "upload", "ours", chain, key)
	requireServed("192.0.2.11 true false")
	server.Must(t, "upgrade", "site", "--node", "w2", "--node", "local")
	requireServed("192.0.2.12 192.0.2.7 false true")
	server.Uninstall(t, "site", true)
	requireServed(" false false")
}
