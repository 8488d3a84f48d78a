// Package batch joins a stream's small writes, each of which would otherwise cost a system call at both ends.
package batch

import (
	"bufio"
	"io"
	"net/http"
	"sync"
	"time"
)

const (
	size = 32 << 10
	// No byte is held for longer, which nobody who follows a log can notice.
	delay = 10 * time.Millisecond
)

// Writer must be flushed at its end, after which it leaves its stream alone.
type Writer struct {
	mu    sync.Mutex
	held  *bufio.Writer
	isDue bool
}

// New wraps a stream.
func New(to io.Writer) *Writer { return &Writer{held: bufio.NewWriterSize(to, size)} }

// Write reports the failure of an earlier one too.
func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.isDue {
		w.isDue = true
		time.AfterFunc(delay, func() { _ = w.Flush() }) // the next call has the error
	}
	return w.held.Write(p)
}

// Flush sends what is held.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.isDue = false
	return w.held.Flush()
}

// Reply sends each write at once, where net/http would wait for more.
type Reply struct{ http.ResponseWriter }

func (r Reply) Write(p []byte) (int, error) {
	n, err := r.ResponseWriter.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(r.ResponseWriter).Flush()
}
