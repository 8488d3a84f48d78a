package gateway

import (
	"net/http"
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

// end leaves a deadline for what the server still writes by itself.
func (x *exchange) end() {
	if x.backend != nil {
		x.leave()
	}
	if x.due != 0 {
		_ = x.control.SetWriteDeadline(time.Now().Add(x.patience))
	}
}

func (x *exchange) leave() {
	if x.stream {
		x.backend.streams.Add(-1)
	}
	x.backend.inFlight.Add(-1)
	x.backend = nil
}
