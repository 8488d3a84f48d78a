// Package control sends a program in a container its whole configuration, over a Unix socket in a
// folder that both can open. The program keeps the last one on disk, and so starts without the sender.
package control

import (
	"bytes"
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
	body, err := io.ReadAll(request.Body)
	if err == nil {
		err = r.receive(body)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.WriteHeader(http.StatusNoContent)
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

// Send returns once the program in dir has the configuration on disk and in force.
func Send(ctx context.Context, dir string, config any) error {
	body, err := json.Marshal(config)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, "http://program/", bytes.NewReader(body))
	if err != nil {
		return err
	}
	connect := func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, dir) }
	reply, err := (&http.Transport{DialContext: connect, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusNoContent {
		cause, _ := io.ReadAll(io.LimitReader(reply.Body, 1024))
		return fmt.Errorf("%w: %s", ErrRefused, bytes.TrimSpace(cause))
	}
	return nil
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
