package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"shc/modules/wire"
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
	parsed, _ := netip.ParseAddrPort(endpoint) // a Swarm service has a name instead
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
		for pause := probeInterval; !b.retired.Load() && b.fault(context.Background(), dialTimeout, r.Host, r.Health) != nil; pause = min(pause+probeInterval, 8*probeInterval) {
			time.Sleep(pause)
		}
		b.down.Store(false)
	}()
}

// fault says why the backend does not answer.
func (b *backend) fault(ctx context.Context, dialWithin time.Duration, host, health string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	conn, err := (&net.Dialer{Timeout: dialWithin}).DialContext(ctx, "tcp4", b.endpoint)
	if err != nil {
		return errNoConnection
	} else if err := conn.Close(); err != nil || health == "" {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+b.endpoint+health, nil)
	if err != nil {
		return err
	}
	request.Host = host
	reply, err := b.plain.RoundTrip(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, 1<<20) // hanging up early would put a broken pipe in the app's log
	if reply.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("status %d", reply.StatusCode)
	}
	return nil
}

var errNoConnection = errors.New("no connection")

// probe is for the server, which tries again soon. A name that has yet to spread through the swarm gets no answer at all.
func probe(ctx context.Context, p wire.Probe) (failure string, _ error) {
	b := newBackend(p.Endpoint)
	defer b.hangUp()
	if err := b.fault(ctx, probeInterval, p.Host, p.Health); err != nil {
		return err.Error(), nil
	}
	return "", nil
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
