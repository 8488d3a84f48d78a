package gateway

import (
	"io"
	"net/http"
	"sync"
	"time"
)

// exchange is one request on its way. As its ResponseWriter, it passes each part of the reply on at
// once, and gives up on a visitor who takes none for too long.
type exchange struct {
	http.ResponseWriter
	control  *http.ResponseController
	patience time.Duration

	host   string
	origin origin
	grpc   bool

	backend *backend
	stream  bool
	// due is how much of the reply has yet to come, or below 0 if that is not known.
	due int64

	// The app may still read the body when the handler has returned, and control must then be left alone.
	mu    sync.Mutex
	ended bool
}

// Unwrap lets the proxy take over the connection of a WebSocket.
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

func (x *exchange) Write(p []byte) (int, error) {
	_ = x.control.SetWriteDeadline(time.Now().Add(x.patience)) // these fail only with the connection
	n, err := x.ResponseWriter.Write(p)
	if x.due -= int64(n); err == nil && x.due != 0 {
		err = x.control.Flush()
		_ = x.control.SetWriteDeadline(time.Time{}) // the app may take any time over the next part
	}
	return n, err
}

func (x *exchange) setReadDeadline(deadline time.Time) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.ended {
		_ = x.control.SetReadDeadline(deadline)
	}
}

// end leaves deadlines for what the server still reads and writes by itself.
func (x *exchange) end(hadBody bool) {
	if x.backend != nil {
		x.leave()
	}
	if x.due != 0 {
		_ = x.control.SetWriteDeadline(time.Now().Add(x.patience))
	}
	if hadBody {
		x.setReadDeadline(time.Now().Add(x.patience))
		x.mu.Lock()
		defer x.mu.Unlock()
		x.ended = true
	}
}

func (x *exchange) leave() {
	if x.stream {
		x.backend.streams.Add(-1)
	}
	x.backend.inFlight.Add(-1)
	x.backend = nil
}

// body gives up on a visitor who sends nothing for too long.
type body struct {
	io.Reader
	x *exchange
}

func (b body) Read(p []byte) (int, error) {
	if b.x.grpc { // its streams may rest
		return b.Reader.Read(p)
	}
	b.x.setReadDeadline(time.Now().Add(b.x.patience))
	n, err := b.Reader.Read(p)
	if err == nil || err == io.EOF { // a Reader returns it bare
		b.x.setReadDeadline(time.Time{})
	}
	return n, err
}

// Close does nothing, so that a failed dial leaves the body for the next backend.
func (body) Close() error { return nil }
