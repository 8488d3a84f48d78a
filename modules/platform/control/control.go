// Package control sends a program in a container its whole configuration, over a Unix socket in a
// folder that both can open. The program keeps the last one on disk, and so starts without the sender.
package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"shc/modules/platform/disk"
)

const socketName = "control.sock"

// ErrRefused says that the program answered, and could not apply the configuration.
var ErrRefused = errors.New("it could not apply its configuration")

// Receiver applies configurations of type C, one at a time.
type Receiver[C any] struct {
	Dir, File string
	Apply     func(C) error
	// Calls are the program's other handlers, by path.
	Calls map[string]http.Handler

	mu    sync.Mutex
	saved []byte
}

// Restore applies the last configuration, if there was one.
func (r *Receiver[C]) Restore() error {
	saved, err := os.ReadFile(filepath.Join(r.Dir, r.File))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	r.saved = saved
	return r.receive(saved)
}

// Serve takes configurations until ctx ends.
func (r *Receiver[C]) Serve(ctx context.Context) error {
	socket := filepath.Join(r.Dir, socketName)
	if err := os.RemoveAll(socket); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: r, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	// The sender may be another user, and the folder keeps everyone else out.
	if err := os.Chmod(socket, 0o666); err != nil { //nolint:gosec // see above
		return errors.Join(err, listener.Close())
	}
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

func (r *Receiver[C]) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if call := r.Calls[request.URL.Path]; call != nil {
		call.ServeHTTP(w, request)
		return
	}
	Handle(func(_ context.Context, encoded json.RawMessage) (struct{}, error) {
		return struct{}{}, r.receive(encoded)
	}).ServeHTTP(w, request)
}

// Handle makes a call of a function.
func Handle[In, Out any](handle func(context.Context, In) (Out, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var in In
		var out Out
		body, err := io.ReadAll(request.Body) // to its end, so that a sender who hangs up is noticed
		if err = cmp.Or(err, json.Unmarshal(body, &in)); err == nil {
			out, err = handle(request.Context(), in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(out) // the sender may be gone
	})
}

func (r *Receiver[C]) receive(encoded []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var config C
	if err := json.Unmarshal(encoded, &config); err != nil {
		return err
	}
	if !bytes.Equal(encoded, r.saved) {
		r.saved = nil
		if err := disk.Replace(filepath.Join(r.Dir, r.File), encoded); err != nil {
			return err
		}
		r.saved = encoded
	}
	return r.Apply(config)
}

// Call makes one of the calls of the program in dir.
func Call[Out any](ctx context.Context, dir, path string, in any) (out Out, _ error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, "http://program"+path, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	connect := func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, dir) }
	reply, err := (&http.Transport{DialContext: connect, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return out, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		cause, _ := io.ReadAll(io.LimitReader(reply.Body, 1024))
		return out, fmt.Errorf("%w: %s", ErrRefused, bytes.TrimSpace(cause))
	}
	err = json.NewDecoder(reply.Body).Decode(&out)
	return out, err
}

// A socket's path holds at most 107 bytes, so this goes through the open directory.
func dial(ctx context.Context, path string) (net.Conn, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return new(net.Dialer).DialContext(ctx, "unix", fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), socketName))
}
