// Package gateway is `shc gateway`, the reverse proxy in front of a node's stacks. It keeps its
// last routes and certificates on disk, and so serves on while the server is down.
package gateway

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"shc/modules/platform/control"
	"shc/modules/platform/idle"
	"shc/modules/wire"
)

// Command returns `shc gateway`.
func Command() *cobra.Command {
	var dir, plainAddress, tlsAddress string
	cmd := &cobra.Command{
		Use:   "gateway",
		Short: "Run the gateway, as the server does in a container",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			go idle.Release(ctx)
			plain, noPlain := new(net.ListenConfig).Listen(ctx, "tcp", plainAddress)
			secure, noSecure := new(net.ListenConfig).Listen(ctx, "tcp", tlsAddress)
			if err := cmp.Or(noPlain, noSecure); err != nil {
				return err
			}
			return newProxy(slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))).serve(ctx, plain, secure, dir)
		},
	}
	cmd.Flags().StringVar(&dir, "dir", ".", "where the control socket, the last routes and the certificates are kept")
	cmd.Flags().StringVar(&plainAddress, "listen", ":80", "the address at which to serve HTTP")
	cmd.Flags().StringVar(&tlsAddress, "listen-tls", ":443", "the address at which to serve HTTPS")
	return cmd
}

// serve proxies requests until ctx ends. It takes orders only on a Unix socket in dir.
func (p *proxy) serve(ctx context.Context, plain, secure net.Listener, dir string) error {
	keys := &control.Receiver[wire.TLSTable]{Dir: dir, File: "tls.json", Apply: p.secure}
	orders := &control.Receiver[wire.RouteTable]{
		Dir: dir, File: "routes.json", Calls: map[string]http.Handler{wire.TLSCall: keys, wire.DrainCall: control.Handle(p.drain), wire.ProbeCall: control.Handle(probe)},
		Apply: func(table wire.RouteTable) error {
			p.replace(table)
			return nil
		},
	}
	if err := errors.Join(orders.Restore(), keys.Restore()); err != nil { // the server sends them again
		p.log.Error("cannot read the last routes or certificates", "error", err)
	}
	web := p.server()
	defer web.Close()
	serving, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() { fail(web.Serve(plain)) }()
	go func() { fail(web.Serve(tls.NewListener(secure, web.TLSConfig))) }()
	if err := orders.Serve(serving); ctx.Err() == nil {
		return cmp.Or(err, context.Cause(serving))
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = web.Shutdown(draining) // what is still open is cut
	return nil
}

func (p *proxy) server() *http.Server {
	web := &http.Server{
		Handler: p, Protocols: new(http.Protocols), MaxHeaderBytes: 128 << 10,
		ReadHeaderTimeout: min(headerPatience, p.patience), IdleTimeout: 2 * time.Minute,
		HTTP2:     &http.HTTP2Config{WriteByteTimeout: p.patience},
		TLSConfig: &tls.Config{GetCertificate: p.certificateFor, NextProtos: []string{"h2", "http/1.1"}, MinVersion: tls.VersionTLS12},
		ErrorLog:  slog.NewLogLogger(p.log.Handler(), slog.LevelDebug), // scanners fail handshakes all day
	}
	web.Protocols.SetHTTP1(true)
	web.Protocols.SetHTTP2(true)
	web.Protocols.SetUnencryptedHTTP2(true)
	return web
}
