package gateway

import (
	"io"
	"net/http"
	"sync"
	"time"
)

// lastPartPatience is how long the rest of a body is waited for once the app has answered without it.
const lastPartPatience = time.Second

// body is a request's. It gives up on a visitor who sends nothing for too long.
type body struct {
	source io.ReadCloser
	x      *exchange

	// The transport may still read when the handler has returned, and the connection must then be left alone.
	mu             sync.Mutex
	reading, ended bool
}

func (b *body) Read(p []byte) (int, error) {
	if b.x.grpc { // its streams may rest
		return b.source.Read(p)
	}
	if !b.mark(true, time.Now().Add(b.x.patience)) {
		return 0, http.ErrBodyReadAfterClose
	}
	n, err := b.source.Read(p)
	if err == nil || err == io.EOF { // a Reader returns it bare
		b.mark(false, time.Time{})
	}
	return n, err
}

// mark notes the start or the end of a read, and reports whether the handler still runs.
func (b *body) mark(reading bool, deadline time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.ended {
		b.reading = reading
		_ = b.x.control.SetReadDeadline(deadline) // fails only with the connection
	}
	return !b.ended
}

// Close does nothing, so that a failed dial leaves the body for the next backend.
func (*body) Close() error { return nil }

// end leaves a deadline for what the server still reads by itself. The server would lift it when it
// interrupts a read, so a read under way is seen out here.
func (b *body) end() {
	b.mu.Lock()
	reading, patience := b.reading, b.x.patience
	if reading {
		patience = min(patience, lastPartPatience)
	}
	_ = b.x.control.SetReadDeadline(time.Now().Add(patience))
	b.ended = true
	b.mu.Unlock()
	if reading {
		b.source.Close()
	}
}
