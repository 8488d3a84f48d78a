package gateway

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"shc/modules/wire"
)

func TestGRPCCallsAndStreamsPassThrough(t *testing.T) {
	listener, backend, checks := listen(t), grpc.NewServer(), health.NewServer()
	healthpb.RegisterHealthServer(backend, checks)
	go backend.Serve(listener) //nolint:errcheck // it ends with the test
	t.Cleanup(backend.Stop)
	url := serve(t, wire.Route{Host: "a", Endpoints: []string{listener.Addr().String()}})
	conn, err := grpc.NewClient(strings.TrimPrefix(url, "http://"), grpc.WithAuthority("a"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	client := healthpb.NewHealthClient(conn)
	if reply, err := client.Check(t.Context(), &healthpb.HealthCheckRequest{}); reply.GetStatus() != healthpb.HealthCheckResponse_SERVING {
		t.Errorf("a call gave %v, %v", reply, err)
	}
	if _, err := client.Check(t.Context(), &healthpb.HealthCheckRequest{Service: "none"}); status.Code(err) != codes.NotFound {
		t.Errorf("the status of a failed call came as %v", err)
	}
	stream, err := client.Watch(t.Context(), &healthpb.HealthCheckRequest{})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []healthpb.HealthCheckResponse_ServingStatus{healthpb.HealthCheckResponse_SERVING, healthpb.HealthCheckResponse_NOT_SERVING} {
		if reply, err := stream.Recv(); reply.GetStatus() != want {
			t.Fatalf("the stream gave %v, %v", reply, err)
		}
		checks.Shutdown()
	}
}

func TestAWebSocketOutlastsTheLimitsOnSlowVisitors(t *testing.T) {
	p := proxyOf(wire.Route{Host: "a", Endpoints: []string{app(t, func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		kind, message, _ := conn.Read(r.Context())
		_ = conn.Write(r.Context(), kind, append([]byte("heard "), message...))
		_ = conn.Close(websocket.StatusNormalClosure, "")
	})}})
	p.patience = 300 * time.Millisecond
	url := start(t, p)
	conn, _, err := websocket.Dial(t.Context(), url, &websocket.DialOptions{Host: "a"}) //nolint:bodyclose // the library does
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.CloseNow() }()
	if _, err := io.ReadAll(raw(t, url, "GET / HTTP/1.1\r\n")); err != nil { // a later visitor is given up on meanwhile
		t.Fatal(err)
	}
	_ = conn.Write(t.Context(), websocket.MessageText, []byte("ping"))
	if _, message, err := conn.Read(t.Context()); string(message) != "heard ping" {
		t.Errorf("got %q, %v", message, err)
	}
}

func TestEachPartOfAReplyIsPassedOnAtOnce(t *testing.T) {
	heard := make(chan struct{})
	url := serve(t, wire.Route{Host: "a", Endpoints: []string{app(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Content-Length"] = r.Header["Promise"]
		w.Header()["Content-Type"] = nil
		fmt.Fprintln(w, "<html>")
		_ = http.NewResponseController(w).Flush()
		<-heard
		fmt.Fprint(w, "end")
	})}})
	for _, header := range []http.Header{{}, {"Promise": {"10"}}} {
		reply := ask(t, url, "a", nil, header)
		lines := bufio.NewReader(reply.Body)
		first, _ := lines.ReadString('\n')
		heard <- struct{}{}
		if rest, err := io.ReadAll(lines); first+string(rest) != "<html>\nend" || err != nil || reply.Header["Content-Type"] != nil {
			t.Errorf("with %v, got %q and %q of type %q: %v", header, first, rest, reply.Header["Content-Type"], err)
		}
		reply.Body.Close()
	}
}

// raw sends the text, and returns the connection.
func raw(t *testing.T, url, text string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	fmt.Fprint(conn, text)
	return conn
}

func TestASlowVisitorIsGivenUpOn(t *testing.T) {
	abandoned := make(chan struct{}, 1)
	p := proxyOf(wire.Route{Host: "a", Endpoints: []string{app(t, func(w http.ResponseWriter, r *http.Request) {
		_, err := io.Copy(io.Discard, r.Body)
		for err == nil {
			_, err = w.Write(make([]byte, 1<<20))
		}
		abandoned <- struct{}{}
	})}}, wire.Route{Host: "hasty", Endpoints: []string{app(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		_, _ = io.ReadFull(r.Body, make([]byte, len("half")))
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	})}})
	p.patience = 100 * time.Millisecond
	url := start(t, p)
	for want, request := range map[string]string{
		"HTTP/1.1 408": "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 10\r\n\r\nhalf",
		"HTTP/1.1 404": "POST / HTTP/1.1\r\nHost: b\r\nContent-Length: 10\r\n\r\nhalf",
	} {
		if got, err := io.ReadAll(raw(t, url, request)); err != nil || !strings.HasPrefix(string(got), want) {
			t.Errorf("a body that stalls gave %.40q, %v; want %s, and the connection closed", got, err, want)
		}
	}
	if _, err := io.ReadAll(raw(t, url, "POST / HTTP/1.1\r\nHost: hasty\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n")); err != nil {
		t.Errorf("a body that stalls after the app has answered gave %v; want the connection closed", err)
	}
	<-abandoned
	raw(t, url, "GET / HTTP/1.1\r\nHost: a\r\n\r\n") // and it never reads
	select {
	case <-abandoned:
	case <-time.After(time.Minute):
		t.Error("the app is still kept waiting by a visitor who does not read")
	}
}
