package gateway

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"shc/modules/wire"
)

func app(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func named(t *testing.T, name string) []string {
	t.Helper()
	return []string{app(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, name, " ", r.RequestURI) })}
}

func proxyOf(routes ...wire.Route) *proxy {
	p := newProxy(slog.New(slog.DiscardHandler))
	p.replace(wire.RouteTable{Routes: routes})
	return p
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func start(t *testing.T, p *proxy) (url string) {
	t.Helper()
	listener, web := listen(t), p.server()
	go web.Serve(listener) //nolint:errcheck // it ends with the test
	t.Cleanup(func() { web.Close() })
	return "http://" + listener.Addr().String()
}

func serve(t *testing.T, routes ...wire.Route) string {
	t.Helper()
	return start(t, proxyOf(routes...))
}

func ask(t *testing.T, url, host string, body io.Reader, header http.Header) *http.Response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, body)
	if err != nil {
		t.Fatal(err)
	}
	if request.Host = host; header != nil {
		request.Header = header
	}
	reply, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func text(t *testing.T, url, host string, body io.Reader, header http.Header) string {
	t.Helper()
	reply := ask(t, url, host, body, header)
	defer reply.Body.Close()
	read, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(reply.StatusCode, " ", strings.TrimSpace(string(read)))
}

func TestTheLongestWholePrefixWins(t *testing.T) {
	url := serve(t, wire.Route{Host: "a", Endpoints: named(t, "site")}, wire.Route{Host: "a", Path: "/api", Endpoints: named(t, "api")})
	for path, want := range map[string]string{"/": "site", "/api": "api", "/api/a%2Fb?x=1;y=%zz": "api", "/apiary": "site", "/api/a/../x": "api"} {
		if got := text(t, url+path, "A:8080", nil, nil); got != "200 "+want+" "+path {
			t.Errorf("%s gave %q, want it to reach %s unchanged", path, got, want)
		}
	}
	for _, path := range []string{"/api/../x", "/api/..%2Fx", "/admin/%2e%2e/api"} {
		if got := text(t, url+path, "a", nil, nil); !strings.HasPrefix(got, "400") {
			t.Errorf("%s gave %q", path, got)
		}
	}
	if got := text(t, url, "b", nil, nil); !strings.HasPrefix(got, "404") {
		t.Errorf("an unknown host gave %q", got)
	}
}

func TestACallerCannotClaimAnotherAddress(t *testing.T) {
	url := serve(t, wire.Route{Host: "a", Endpoints: []string{app(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Host, r.Header["X-Forwarded-For"], r.Header["X-Real-Ip"], r.Header["X-Forwarded-Proto"], r.Header["Forwarded"])
	})}})
	forged := http.Header{"X-Forwarded-For": {"192.0.2.1"}, "X-Real-Ip": {"192.0.2.1"}, "X-Forwarded-Proto": {"https"}, "Forwarded": {"for=192.0.2.1"}}
	if got := text(t, url, "a", nil, forged); got != "200 a[127.0.0.1] [127.0.0.1] [http] []" {
		t.Errorf("the app saw %q", got)
	}
}

func TestADeadReplicaCostsNoRequest(t *testing.T) {
	dead := httptest.NewServer(nil)
	echo := app(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	url := serve(t, wire.Route{Host: "a", Endpoints: []string{dead.Listener.Addr().String(), echo}}, wire.Route{Host: "b", Endpoints: []string{dead.Listener.Addr().String()}})
	dead.Close()
	for range 4 {
		if got := text(t, url, "a", strings.NewReader("order"), nil); got != "200 order" {
			t.Errorf("got %q", got)
		}
	}
	if got := text(t, url, "b", nil, nil); !strings.HasPrefix(got, "502") {
		t.Errorf("with no live replica, got %q", got)
	}
}
