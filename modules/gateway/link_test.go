package gateway

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"shc/modules/wire"
)

// scripted serves an app that answers each path with the very bytes given, and hangs up after those that end in "!".
// A path that it does not know is answered with the number of its connection.
func scripted(t *testing.T, replies map[string]string) (url string) {
	t.Helper()
	var connections atomic.Int32
	answer := func(conn net.Conn, in *bufio.Reader, r *http.Request) {
		defer conn.Close()
		for number, err := connections.Add(1), error(nil); err == nil; r, err = http.ReadRequest(in) {
			reply, known := replies[r.URL.Path]
			if !known {
				reply = fmt.Sprint("HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n", number)
			} else if r.URL.Path == "/first-hangs-up" && number == 1 {
				return
			}
			reply, last := strings.CutSuffix(reply, "!")
			if _, err := io.WriteString(conn, reply); err != nil || last {
				return
			}
		}
	}
	return serve(t, wire.Route{Host: "a", Endpoints: []string{app(t, func(w http.ResponseWriter, r *http.Request) {
		if conn, buffered, err := http.NewResponseController(w).Hijack(); err == nil {
			answer(conn, buffered.Reader, r)
		}
	})}})
}

func get(t *testing.T, url, path string) string {
	t.Helper()
	reply, err := http.ReadResponse(bufio.NewReader(raw(t, url, "GET "+path+" HTTP/1.1\r\nHost: a\r\n\r\n")), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body) // one that is cut short shows
	return fmt.Sprint(reply.StatusCode, " ", string(body))
}

func TestALinkIsUsedAgainOnlyAfterACleanReply(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
	for path, test := range map[string]struct{ reply, want, next string }{
		"/plain":           {ok, "200 ok", "1"},
		"/empty":           {"HTTP/1.1 204 No Content\r\n\r\n", "204 ", "1"},
		"/chunked":         {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n", "200 ok", "1"},
		"/hangs-up":        {ok + "!", "200 ok", "2"},
		"/first-hangs-up":  {ok, "200 ok", "2"},
		"/says-close":      {"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok", "200 ok", "2"},
		"/no-length":       {"HTTP/1.0 200 OK\r\n\r\nok!", "200 ok", "2"},
		"/answers-twice":   {ok + ok, "200 ok", "2"},
		"/not-http":        {"hello\r\n\r\n", "502", "2"},
		"/switches":        {"HTTP/1.1 101 Switching Protocols\r\n\r\n", "502", "2"},
		"/huge-headers":    {"HTTP/1.1 200 OK\r\nA: " + strings.Repeat("a", 2*mostHeaderBytes) + "\r\n\r\n", "502", "2"},
		"/always-hangs-up": {"!", "502", "3"},
	} {
		url := scripted(t, map[string]string{path: test.reply})
		get(t, url, "/")
		if got, next := get(t, url, path), get(t, url, "/"); !strings.HasPrefix(got, test.want) || next != "200 "+test.next {
			t.Errorf("%s gave %q and the next request %q, want %q and connection %s", path, got, next, test.want, test.next)
		}
	}
}

func TestEarlyHintsAndTrailersReachTheVisitor(t *testing.T) {
	url := scripted(t, map[string]string{"/": "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" +
		"HTTP/1.1 200 OK\r\nTrailer: Sum\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\nSum: 7\r\n\r\n"})
	got, err := io.ReadAll(raw(t, url, "GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"))
	if err != nil || !strings.HasPrefix(string(got), "HTTP/1.1 103 Early Hints\r\nLink: </a>") || !strings.HasSuffix(string(got), "ok\r\n0\r\nSum: 7\r\n\r\n") {
		t.Errorf("the visitor got %q, %v", got, err)
	}
}

func TestTheAppLearnsThatAVisitorHasLeft(t *testing.T) {
	for _, path := range []string{"/silent", "/begun"} {
		arrived, left := make(chan struct{}), make(chan struct{})
		url := serve(t, wire.Route{Host: "a", Endpoints: []string{app(t, func(w http.ResponseWriter, r *http.Request) {
			if path == "/begun" {
				_ = http.NewResponseController(w).Flush()
			}
			close(arrived)
			<-r.Context().Done()
			close(left)
		})}})
		visitor := raw(t, url, "GET "+path+" HTTP/1.1\r\nHost: a\r\n\r\n")
		<-arrived
		_ = visitor.Close()
		select {
		case <-left:
		case <-time.After(time.Minute):
			t.Fatalf("the app still waits on %s", path)
		}
	}
}
