package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"shc/modules/wire"
)

const (
	// How long a visitor may take over a request's headers, and pause in its body or in taking the reply.
	headerPatience  = 20 * time.Second
	visitorPatience = time.Minute
	// How long, and how many, of one host's requests are held while its service is replaced.
	longestHold = 2 * time.Minute
	mostHeld    = 10_000
)

var (
	errNoApp        = errors.New("no route")
	errLeavesPrefix = errors.New("dot segments change the route")
	errNotRunning   = errors.New("no endpoint")
)

// proxy sends each request to a replica of its route.
type proxy struct {
	router
	certificates
	reverse           *httputil.ReverseProxy
	log               *slog.Logger
	patience, holding time.Duration
	// held counts the waiting requests of each host that has had any.
	held sync.Map
}

type exchangeKey struct{}

func exchangeOf(r *http.Request) *exchange {
	x, _ := r.Context().Value(exchangeKey{}).(*exchange)
	return x
}

func newProxy(log *slog.Logger) *proxy {
	p := &proxy{log: log, patience: visitorPatience, holding: longestHold}
	p.replace(wire.RouteTable{})
	p.secured.Store(&secured{})
	p.reverse = &httputil.ReverseProxy{
		Transport: p, BufferPool: &buffers{}, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug), ErrorHandler: p.fail,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.RawQuery = "http", r.In.URL.RawQuery
			exchangeOf(r.In).origin.describe(r.Out.Header)
		},
	}
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	routes := p.table.Load()
	x := &exchange{ResponseWriter: w, control: http.NewResponseController(w), patience: p.patience, host: hostOf(r), origin: routes.originOf(r), due: -1}
	r = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x))
	if r.ContentLength != 0 {
		_ = x.control.EnableFullDuplex() // an app may answer while it still reads; HTTP/2 has no need of it
		sent := &body{source: r.Body, x: x}
		r.Body = sent
		defer sent.end()
	}
	defer x.end()
	if p.secured.Load().answer(x, r) {
		return
	}
	x.grpc = r.ProtoMajor == 2 && isGRPC(r.Header.Get("Content-Type"))
	p.reverse.ServeHTTP(x, r)
}

func isGRPC(contentType string) bool {
	return strings.HasPrefix(contentType, "application/grpc") && !strings.HasPrefix(contentType, "application/grpc-web")
}

// closeAfter keeps the rest of a body that nobody reads from being taken for the next request.
func closeAfter(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 && r.ProtoMajor == 1 {
		w.Header().Set("Connection", "close")
	}
}

func (p *proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	closeAfter(w, r)
	switch {
	case errors.Is(err, errNoApp):
		http.Error(w, "No app is at this address.", http.StatusNotFound)
	case errors.Is(err, errLeavesPrefix):
		http.Error(w, "The path's dot segments lead to another app.", http.StatusBadRequest)
	case errors.Is(err, errNotRunning):
		http.Error(w, "The app is not running.", http.StatusServiceUnavailable)
	case r.Context().Err() != nil || errors.Is(err, os.ErrDeadlineExceeded) && !isDialFailure(err):
		http.Error(w, "The request did not arrive in time.", http.StatusRequestTimeout)
	default:
		p.log.Warn("an app did not answer", "host", r.Host, "error", err)
		http.Error(w, "The app does not answer.", http.StatusBadGateway)
	}
}

func isDialFailure(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}

// RoundTrip tries another replica only if one could not be dialled, when nothing has been sent.
func (p *proxy) RoundTrip(r *http.Request) (*http.Response, error) {
	x, failure := exchangeOf(r), errNotRunning
	for tried := []*backend(nil); ; {
		found, err := p.await(r, x.host)
		if err != nil {
			return nil, err
		}
		b := found.choose(tried)
		if b == nil {
			return nil, failure
		} else if !b.enter() {
			continue
		}
		reply, err := x.send(b, r)
		if err == nil || !isDialFailure(err) || r.Context().Err() != nil {
			return reply, err
		}
		x.leave()
		b.markDown(found)
		failure, tried = err, append(tried, b)
		r = r.Clone(r.Context()) // the transport may still hold the one that failed
	}
}

func (x *exchange) send(b *backend, r *http.Request) (*http.Response, error) {
	var transport http.RoundTripper = b.plain
	if x.backend, r.URL.Host = b, b.endpoint; x.grpc {
		transport = b.grpc
	} else if onlyReads(r) {
		transport = &b.links
	}
	reply, err := transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	x.due = reply.ContentLength
	if x.stream = x.grpc || reply.StatusCode == http.StatusSwitchingProtocols || x.due < 0 && strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream"); x.stream {
		b.streams.Add(1)
	}
	if _, typed := reply.Header["Content-Type"]; !typed {
		x.Header()["Content-Type"] = nil // or the server would guess one, and might make a page of an upload
	}
	return reply, nil
}

// await returns the request's route, once that is not holding.
func (p *proxy) await(r *http.Request, host string) (*route, error) {
	var giveUp <-chan time.Time
	for {
		routes := p.table.Load()
		if found, err := routes.find(host, r.URL.Path); err != nil || len(found.backends) > 0 || !found.Hold {
			return found, err
		}
		if giveUp == nil {
			stored, _ := p.held.LoadOrStore(host, new(atomic.Int32))
			held, _ := stored.(*atomic.Int32)
			defer held.Add(-1)
			if giveUp = time.After(p.holding); held.Add(1) > mostHeld {
				return nil, errNotRunning
			}
		}
		select {
		case <-routes.replaced:
		case <-giveUp:
			return nil, errNotRunning
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
	}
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
