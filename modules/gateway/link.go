package gateway

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"sync"
	"syscall"
	"time"
)

// links carries the requests that only read, on the handler's own goroutine. http.Transport passes
// each through two more, so that it can send and receive at once, and that costs a tenth of the rate.
type links struct {
	mu   sync.Mutex
	idle []*link
	// expiring says that a timer will close the idle ones.
	expiring bool
}

// onlyReads reports whether a request is written whole before its reply, and may be sent twice.
func onlyReads(r *http.Request) bool {
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.Body == nil && r.Header["Upgrade"] == nil
}

// link is a connection to an app.
type link struct {
	net.Conn
	raw syscall.RawConn
	// limit bounds a reply's headers.
	limit io.LimitedReader
	in    *bufio.Reader
	out   *bufio.Writer
}

func dialLink(ctx context.Context, endpoint string) (*link, error) {
	conn, err := dialer.DialContext(ctx, "tcp", endpoint)
	if err != nil {
		return nil, err
	}
	tcp, _ := conn.(*net.TCPConn)
	l := &link{Conn: conn, limit: io.LimitedReader{R: conn}, out: bufio.NewWriter(conn)}
	l.in = bufio.NewReader(&l.limit)
	l.raw, err = tcp.SyscallConn()
	return l, err
}

// quiet reports whether the app has neither hung up nor said anything unasked, which the next visitor would get.
func (l *link) quiet() bool {
	var unread error
	err := l.raw.Control(func(fd uintptr) { _, unread = syscall.Read(int(fd), make([]byte, 1)) })
	return err == nil && errors.Is(unread, syscall.EAGAIN) && l.in.Buffered() == 0
}

func (ls *links) RoundTrip(r *http.Request) (_ *http.Response, err error) {
	for {
		l := ls.take()
		reused := l != nil
		if !reused {
			if l, err = dialLink(r.Context(), r.URL.Host); err != nil {
				return nil, err
			}
		}
		body := &linkBody{link: l, home: ls, unwatch: context.AfterFunc(r.Context(), func() { _ = l.Close() })}
		reply, answered, err := l.ask(r)
		if err == nil {
			body.Reader, body.last, reply.Body = reply.Body, reply.Close, body
			return reply, nil
		}
		// The app may have closed an idle link just as the request left.
		if _ = body.Close(); answered || !reused || r.Context().Err() != nil {
			return nil, err
		}
	}
}

func (l *link) ask(r *http.Request) (_ *http.Response, answered bool, _ error) {
	l.limit.N = mostHeaderBytes
	unsent := cmp.Or(r.Write(l.out), l.out.Flush())
	if _, err := l.in.Peek(1); err != nil { // an app may refuse a request before it has read it all
		return nil, false, cmp.Or(unsent, err)
	}
	for {
		reply, err := http.ReadResponse(l.in, r)
		switch {
		case err != nil:
			return nil, true, err
		case reply.StatusCode >= http.StatusOK:
			l.limit.N, reply.Close = math.MaxInt64, reply.Close || unsent != nil
			return reply, true, nil
		case reply.StatusCode < http.StatusContinue || reply.StatusCode == http.StatusSwitchingProtocols:
			return nil, true, errors.New("the reply's status does not suit the request")
		}
		// This is how the reverse proxy passes on an early hint.
		if err := httptrace.ContextClientTrace(r.Context()).Got1xxResponse(reply.StatusCode, textproto.MIMEHeader(reply.Header)); err != nil {
			return nil, true, err
		}
	}
}

// take returns an idle link, or nil.
func (ls *links) take() *link {
	for {
		ls.mu.Lock()
		last := len(ls.idle) - 1
		if last < 0 {
			ls.mu.Unlock()
			return nil
		}
		l := ls.idle[last]
		ls.idle[last], ls.idle = nil, ls.idle[:last]
		ls.mu.Unlock()
		if l.quiet() {
			return l
		}
		_ = l.Close()
	}
}

func (ls *links) keep(l *link) bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if len(ls.idle) == mostIdle {
		return false
	}
	if ls.idle = append(ls.idle, l); !ls.expiring {
		ls.expiring = true
		time.AfterFunc(longestIdle, ls.closeIdle)
	}
	return true
}

func (ls *links) closeIdle() {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, l := range ls.idle {
		_ = l.Close()
	}
	ls.idle, ls.expiring = nil, false
}

// linkBody gives its link back if it was read to its end.
type linkBody struct {
	io.Reader
	link        *link
	home        *links
	unwatch     func() bool
	whole, last bool
}

func (b *linkBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.whole = err == io.EOF
	return n, err
}

func (b *linkBody) Close() error {
	l := b.link
	if b.link = nil; l == nil || b.unwatch() && b.whole && !b.last && b.home.keep(l) {
		return nil
	}
	return l.Close()
}
