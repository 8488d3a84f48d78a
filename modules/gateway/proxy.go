package gateway

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"shc/modules/wire"
)

type route struct {
	wire.Route
	turn atomic.Uint32
}

// routes holds each host's routes, the longest path first.
type routes map[string][]*route

func index(table wire.RouteTable) routes {
	byHost := routes{}
	for _, r := range table.Routes {
		byHost[r.Host] = append(byHost[r.Host], &route{Route: r})
	}
	for _, list := range byHost {
		slices.SortStableFunc(list, func(a, b *route) int { return len(b.Path) - len(a.Path) })
	}
	return byHost
}

func (rs routes) find(r *http.Request) *route {
	host := r.Host
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	// The app gets the path as it came, but /open/../admin is routed as /admin.
	cleaned := path.Clean("/" + r.URL.Path)
	for _, candidate := range rs[strings.ToLower(strings.TrimSuffix(host, "."))] {
		if rest, under := strings.CutPrefix(cleaned, candidate.Path); under && (rest == "" || rest[0] == '/') {
			return candidate
		}
	}
	return nil
}

// proxy sends each request to a replica of its route.
type proxy struct {
	routes    atomic.Pointer[routes]
	transport *http.Transport
	reverse   *httputil.ReverseProxy
}

type routeKey struct{}

func newProxy(log *slog.Logger) *proxy {
	p := &proxy{transport: &http.Transport{
		// A neighbour on the bridge answers in microseconds, and a dead one only when ARP gives up.
		DialContext:         (&net.Dialer{Timeout: 2 * time.Second}).DialContext,
		MaxIdleConnsPerHost: 256, IdleConnTimeout: 90 * time.Second, DisableCompression: true,
	}}
	p.routes.Store(&routes{})
	p.reverse = &httputil.ReverseProxy{
		Transport: p, BufferPool: &buffers{}, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.RawQuery = "http", r.In.URL.RawQuery
			r.SetXForwarded() // the caller's own claims have been dropped
			r.Out.Header.Set("X-Real-Ip", r.Out.Header.Get("X-Forwarded-For"))
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				log.Warn("an app did not answer", "host", r.Host, "error", err)
			}
			http.Error(w, "The app does not answer.", http.StatusBadGateway)
		},
	}
	return p
}

func (p *proxy) replace(table wire.RouteTable) {
	kept := map[string]bool{}
	for _, r := range table.Routes {
		for _, endpoint := range r.Endpoints {
			kept[r.Host+" "+endpoint] = true
		}
	}
	for _, list := range *p.routes.Swap(new(index(table))) {
		for _, r := range list {
			// The address may next belong to another stack.
			if slices.ContainsFunc(r.Endpoints, func(endpoint string) bool { return !kept[r.Host+" "+endpoint] }) {
				p.transport.CloseIdleConnections()
				return
			}
		}
	}
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch found := p.routes.Load().find(r); {
	case found == nil:
		http.Error(w, "No app is at this address.", http.StatusNotFound)
	case len(found.Endpoints) == 0:
		http.Error(w, "The app is not running.", http.StatusServiceUnavailable)
	default:
		// An app may answer while it still reads the request.
		_ = http.NewResponseController(w).EnableFullDuplex()
		p.reverse.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), routeKey{}, found)))
	}
}

// RoundTrip takes the replicas in turn. It tries the next only if one could not be dialled, when nothing has been sent.
func (p *proxy) RoundTrip(r *http.Request) (reply *http.Response, err error) {
	found, _ := r.Context().Value(routeKey{}).(*route)
	first := int(found.turn.Add(1) % uint32(len(found.Endpoints)))
	for i := range found.Endpoints {
		attempt := r.WithContext(r.Context())
		attempt.URL = new(*r.URL)
		attempt.URL.Host = found.Endpoints[(first+i)%len(found.Endpoints)]
		if r.Body != nil {
			attempt.Body = io.NopCloser(r.Body) // a failed attempt closes its body
		}
		reply, err = p.transport.RoundTrip(attempt)
		if failure, ok := errors.AsType[*net.OpError](err); !ok || failure.Op != "dial" {
			break
		}
	}
	return reply, err
}

type buffers struct{ pool sync.Pool }

const bufferSize = 32 << 10

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }
