// Package gateway is `shc gateway`, the reverse proxy in front of a node's stacks. It keeps its
// last routes on disk, and so serves on while the server is down.
package gateway

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"shc/modules/platform/control"
	"shc/modules/wire"
)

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

// Serve proxies requests until ctx ends. It takes orders only on a Unix socket in dir.
func Serve(ctx context.Context, public net.Listener, dir string, log *slog.Logger) error {
	proxy := newProxy(log)
	orders := &control.Receiver[wire.RouteTable]{Dir: dir, File: "routes.json", Apply: func(table wire.RouteTable) error {
		proxy.replace(table)
		return nil
	}}
	if err := orders.Restore(); err != nil { // the server sends them again
		log.Error("cannot read the last routes", "error", err)
	}
	web := &http.Server{Handler: proxy, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	defer web.Close()
	serving, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() { fail(web.Serve(public)) }()
	if err := orders.Serve(serving); ctx.Err() == nil {
		return cmp.Or(err, context.Cause(serving))
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = web.Shutdown(draining) // what is still open is cut
	return nil
}
