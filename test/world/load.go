package world

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Load is a crowd of visitors to one host of the gateway.
type Load struct {
	stop     context.CancelFunc
	visitors sync.WaitGroup
	served   atomic.Int64

	mu       sync.Mutex
	failures []string
}

// Load starts visitors on kept-alive connections and on new ones, with a slow request always in flight.
// A client repeats a GET that fails on a kept-alive connection, which would hide the failure, so those POST.
// Each of the further paths gets three visitors.
func (s *Server) Load(t T, host string, more ...string) *Load {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	l := &Load{stop: stop}
	t.Cleanup(l.end)
	type visitor struct {
		method, path string
		keepAlive    bool
	}
	crowd := []visitor{
		{http.MethodPost, "/slow/0s", true}, {http.MethodPost, "/slow/2ms", true}, {http.MethodPost, "/slow/300ms", true},
		{http.MethodPost, "/slow/40ms", false}, {http.MethodGet, "/slow/0s", false}, {http.MethodGet, "/slow/170ms", false},
	}
	for _, path := range more {
		crowd = append(crowd, visitor{http.MethodPost, path, true}, visitor{http.MethodPost, path, false}, visitor{http.MethodGet, path, false})
	}
	// The pace leaves the two cores to the engine.
	pace := 50 * time.Millisecond
	if All {
		pace = 15 * time.Millisecond
	}
	for _, visitor := range crowd {
		transport := &http.Transport{DisableKeepAlives: !visitor.keepAlive}
		l.visitors.Go(func() {
			defer transport.CloseIdleConnections()
			for tick := time.Tick(pace); ctx.Err() == nil; <-tick {
				l.visit(transport, visitor.method, fmt.Sprintf("http://127.0.0.1:%d%s", s.HTTPPort, visitor.path), host)
			}
		})
	}
	Await(t, "the load to begin", func() bool { return l.served.Load() > 10 || len(l.Failures()) > 0 })
	return l
}

func (l *Load) visit(transport *http.Transport, method, url, host string) {
	order := ""
	if method == http.MethodPost {
		order = ", with an order"
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, method, url, strings.NewReader(order)) // the URL is this file's own
	request.Host = host
	var page []byte
	reply, err := transport.RoundTrip(request)
	if err == nil {
		page, err = io.ReadAll(reply.Body)
		_ = reply.Body.Close()
	}
	if err == nil && reply.StatusCode == http.StatusOK && strings.HasSuffix(string(page), order) {
		l.served.Add(1)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failures = append(l.failures, fmt.Sprintf("%s %s: %q %v", time.Now().Format("15:04:05.000"), url, page, err))
}

// Failures returns the requests that have failed so far.
func (l *Load) Failures() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failures
}

func (l *Load) end() {
	l.stop()
	l.visitors.Wait()
}

// RequireNoFailure ends the load once its requests have, and fails the test if any of them failed.
func (l *Load) RequireNoFailure(t T) (served int64) {
	t.Helper()
	if l.end(); len(l.failures) > 0 {
		t.Fatalf("%d requests failed beside %d that did not; the first:\n%s", len(l.failures), l.served.Load(), strings.Join(l.failures[:min(len(l.failures), 10)], "\n"))
	}
	return l.served.Load()
}
