package gateway

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// A neighbour on the bridge answers in microseconds, and a dead one only when ARP gives up.
	dialTimeout   = 2 * time.Second
	probeInterval = 250 * time.Millisecond
	// The connections that are kept to a backend.
	mostIdle, longestIdle = 256, 90 * time.Second
	// All tenants share this process's memory.
	mostHeaderBytes = http.DefaultMaxHeaderBytes
)

var dialer = net.Dialer{Timeout: dialTimeout}

// backend is one port of one replica.
type backend struct {
	endpoint string
	address  netip.Addr
	// grpc speaks HTTP/2 without TLS.
	plain, grpc *http.Transport
	links       links

	// inFlight counts requests, and streams those among them that may never end.
	inFlight, streams atomic.Int32
	// retired says that it has left the table, down that it could not be dialled, and unhealthy that it fails its check.
	retired, down, unhealthy atomic.Bool
}

func newBackend(endpoint string) *backend {
	parsed, _ := netip.ParseAddrPort(endpoint) // if it is malformed, so is every dial
	b := &backend{endpoint: endpoint, address: parsed.Addr(), plain: newTransport(), grpc: newTransport()}
	b.grpc.Protocols = new(http.Protocols)
	b.grpc.Protocols.SetUnencryptedHTTP2(true)
	return b
}

func newTransport() *http.Transport {
	return &http.Transport{
		DialContext: dialer.DialContext, DisableCompression: true,
		MaxIdleConnsPerHost: mostIdle, IdleConnTimeout: longestIdle, MaxResponseHeaderBytes: mostHeaderBytes,
	}
}

// enter counts a request, unless a drain may already have found the backend idle.
func (b *backend) enter() bool {
	if b.inFlight.Add(1); b.retired.Load() {
		b.inFlight.Add(-1)
		return false
	}
	return true
}

func (b *backend) ready() bool { return !b.down.Load() && !b.unhealthy.Load() }

// hangUp closes the idle connections, since the address may next belong to another stack. It is always true.
func (b *backend) hangUp() bool {
	b.links.closeIdle()
	b.plain.CloseIdleConnections()
	b.grpc.CloseIdleConnections()
	return true
}

// markDown keeps requests away until the backend answers again as it did when it was first found ready.
func (b *backend) markDown(r *route) {
	if b.down.Swap(true) {
		return
	}
	go func() {
		for pause := probeInterval; !b.retired.Load() && !b.answers(r); pause = min(pause+probeInterval, 8*probeInterval) {
			time.Sleep(pause)
		}
		b.down.Store(false)
	}()
}

func (b *backend) answers(r *route) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if r.Health == "" {
		conn, err := dialer.DialContext(ctx, "tcp", b.endpoint)
		return err == nil && conn.Close() == nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+b.endpoint+r.Health, nil)
	if err != nil {
		return true // the server has fetched this very path
	}
	request.Host = r.Host
	reply, err := b.plain.RoundTrip(request)
	return err == nil && reply.Body.Close() == nil && reply.StatusCode < http.StatusBadRequest
}

// choose takes the backends in turn, the ready ones first, and leaves out those tried.
func (r *route) choose(tried []*backend) *backend {
	var chosen *backend
	for range r.backends {
		b := r.backends[r.turn.Add(1)%uint32(len(r.backends))]
		if b.ready() && !slices.Contains(tried, b) {
			return b
		}
	}
	// Other requests move the turn too, so that may have missed some.
	for _, b := range r.backends {
		if !slices.Contains(tried, b) && (chosen == nil || b.ready() || chosen.down.Load()) {
			chosen = b
		}
	}
	return chosen
}
