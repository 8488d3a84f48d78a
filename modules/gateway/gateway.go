// Package gateway is `shc gateway`, the reverse proxy in front of a node's stacks. It keeps its
// last routes on disk, and so serves on while the server is down.
package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"shc/modules/platform/disk"
	"shc/modules/wire"
)

const routesFile = "routes.json"

// Command returns `shc gateway`.
func Command() *cobra.Command {
	var dir, address string
	cmd := &cobra.Command{
		Use:   "gateway",
		Short: "Run the gateway, as the server does in a container",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			public, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
			if err != nil {
				return err
			}
			return Serve(ctx, public, dir, slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil)))
		},
	}
	cmd.Flags().StringVar(&dir, "dir", ".", "where the control socket and the last routes are kept")
	cmd.Flags().StringVar(&address, "listen", ":80", "the address at which to serve apps")
	return cmd
}

type gateway struct {
	proxy    *proxy
	dir      string
	changing sync.Mutex
}

// Serve proxies requests until ctx ends. It takes orders only on a Unix socket in dir.
func Serve(ctx context.Context, public net.Listener, dir string, log *slog.Logger) error {
	g := &gateway{proxy: newProxy(log), dir: dir}
	if err := g.restore(); err != nil { // the server sends them again
		log.Error("cannot read the last routes", "error", err)
	}
	socket := filepath.Join(dir, wire.GatewaySocket)
	if err := os.RemoveAll(socket); err != nil {
		return err
	}
	private, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return err
	}
	orders := http.NewServeMux()
	orders.HandleFunc("PUT /routes", g.putRoutes)
	control := &http.Server{Handler: orders, ReadHeaderTimeout: 10 * time.Second}
	defer control.Close()
	web := &http.Server{Handler: g.proxy, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	defer web.Close()

	failed := make(chan error, 2)
	go func() { failed <- control.Serve(private) }()
	go func() { failed <- web.Serve(public) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = web.Shutdown(draining) // what is still open is cut
	return nil
}

func (g *gateway) restore() error {
	saved, err := os.ReadFile(filepath.Join(g.dir, routesFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var table wire.RouteTable
	if err == nil {
		err = json.Unmarshal(saved, &table)
	}
	g.proxy.replace(table)
	return err
}

func (g *gateway) putRoutes(w http.ResponseWriter, r *http.Request) {
	g.changing.Lock()
	defer g.changing.Unlock()
	var table wire.RouteTable
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, &table)
	}
	if err == nil {
		err = disk.Replace(filepath.Join(g.dir, routesFile), body)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	g.proxy.replace(table)
	w.WriteHeader(http.StatusNoContent)
}
