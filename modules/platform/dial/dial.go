// Package dial connects to servers that users name.
package dial

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"
)

const patience = 30 * time.Second

// Guard decides by the address that is in fact dialled, so neither a redirect nor a name that changes gets past it.
// The zero Guard allows everything.
type Guard struct {
	// Open reports whether an address needs no exception.
	Open func(netip.Addr) bool
	// Except lists servers as HOST, for any port, or HOST:PORT.
	Except []string
}

// RefusedError names a server, as HOST:PORT, that the guard kept a connection from.
type RefusedError struct{ Server string }

func (e RefusedError) Error() string { return e.Server + " is on a private address" }

// Allows reports whether the server, given as HOST:PORT, may be reached at the address.
func (g Guard) Allows(server string, address netip.Addr) bool {
	server = strings.ToLower(server)
	host := server[:max(0, strings.LastIndex(server, ":"))]
	return g.Open == nil || g.Open(address) || slices.Contains(g.Except, server) || slices.Contains(g.Except, host)
}

// Dial connects to the server.
func (g Guard) Dial(ctx context.Context, network, server string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: patience, Control: func(_, address string, _ syscall.RawConn) error {
		if at, err := netip.ParseAddrPort(address); err != nil || !g.Allows(server, at.Addr()) {
			return RefusedError{server}
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, server)
}

// Brief makes a transport that keeps no connection, for a caller that would never close it.
func (g Guard) Brief() *http.Transport {
	transport, _ := g.Transport("") // only roots can be refused
	transport.DisableKeepAlives = true
	return transport
}

// Transport makes one that believes the roots, or without any the system's. Only an open guard lets it use a proxy, which would dial unseen.
func (g Guard) Transport(rootsPEM string) (*http.Transport, error) {
	transport := &http.Transport{
		DialContext: g.Dial, TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12}, DisableCompression: true,
		TLSHandshakeTimeout: patience, ResponseHeaderTimeout: 4 * patience, MaxResponseHeaderBytes: 1 << 20,
	}
	if g.Open == nil {
		transport.Proxy = http.ProxyFromEnvironment
	}
	if rootsPEM != "" {
		if transport.TLSClientConfig.RootCAs = x509.NewCertPool(); !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(rootsPEM)) {
			return nil, errors.New("the roots hold no certificate in PEM")
		}
	}
	return transport, nil
}
