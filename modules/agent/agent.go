// Package agent is `shc agent`, which lends its machine to a server. It only ever dials out, and asks the server for nothing.
package agent

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"shc/modules/client"
	"shc/modules/node"
	"shc/modules/platform/disk"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/idle"
	"shc/modules/platform/link"
	"shc/modules/wire"
)

const (
	firstRetry   = 100 * time.Millisecond
	slowestRetry = 3 * time.Second
)

type agent struct {
	join, name, dataDir, address string

	log      *slog.Logger
	engine   *docker.Client
	machine  *node.Local
	identity identity
	// secret is that of --join, until the server has taken it.
	secret string
}

// Command returns `shc agent`.
func Command() *cobra.Command {
	var a agent
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Run this machine as a node of a server",
		Long:  "Run this machine as a node of a server, on the engine that DOCKER_HOST names.\nOnly the first start needs --join, which SHC_JOIN can also give.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			a.join, a.log = cmp.Or(a.join, os.Getenv("SHC_JOIN")), slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
			go idle.Release(ctx)
			return a.run(ctx)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&a.join, "join", "", "the `token` that `shc node token` printed")
	flags.StringVar(&a.name, "name", "", "the node's `name`, which it keeps (default: the machine's)")
	flags.StringVar(&a.dataDir, "data-dir", client.DataDir()+"-agent", "where the node's key and its stacks' directories are kept")
	flags.StringVar(&a.address, "address", "", "the public `IP` for its hosts' DNS records (default: a public one of its own, else the one that reaches the server)")
	return cmd
}

func (a *agent) run(ctx context.Context) error {
	dir, err := disk.Claim(a.dataDir, "shc agent")
	if err != nil {
		return err
	}
	defer dir.Close()
	a.dataDir = dir.Path
	if err := a.loadIdentity(); err != nil {
		return err
	}
	for pause, last := firstRetry, ""; ctx.Err() == nil; pause = min(2*pause, slowestRetry) {
		began := time.Now()
		err := a.link(ctx)
		if _, final := errors.AsType[*errs.Error](err); final {
			return err
		} else if time.Since(began) > slowestRetry {
			pause, last = firstRetry, ""
		}
		if ctx.Err() == nil && err.Error() != last {
			a.log.Warn("trying again", "error", err)
		}
		last = err.Error()
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return nil
}

// link serves the server until the link or the engine is lost. The server takes the one for the other.
func (a *agent) link(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	greeting, err := a.openMachine(ctx)
	if err != nil {
		return fmt.Errorf("reach Docker (DOCKER_HOST says where): %w", err)
	}
	engine, machine := a.engine, a.machine
	defer engine.Close()
	go func() {
		defer cancel()
		engine.AwaitStop(ctx)
	}()
	stream, err := link.Dial(ctx, strings.TrimSuffix(a.identity.URL, "/")+"/api/v1"+wire.NodeLinkPath, ed25519.NewKeyFromSeed(a.identity.Seed), a.identity.Server)
	if errors.Is(err, link.ErrOtherServer) && a.secret != "" {
		return errs.Unauthenticated.Newf("cannot join %s: %v", a.identity.URL, err).Hint("check the address, or have an operator make another token with: shc node token")
	} else if err != nil {
		return fmt.Errorf("reach %s: %w", a.identity.URL, err)
	}
	defer stream.Close()
	if err := a.greet(stream, greeting); err != nil {
		return err
	}
	link.Follow(ctx, stream, func(s *link.Stream) { machine.Serve(ctx, s) })
	return errors.New("the link or the engine was lost")
}

func (a *agent) greet(stream *link.Stream, greeting node.Greeting) error {
	welcome, err := node.Greet(stream, greeting)
	if err != nil {
		return err
	} else if welcome.Refusal != nil {
		return welcome.Refusal
	}
	a.secret = ""
	a.log.Info("linked", "node", welcome.Name, "server", a.identity.URL)
	return nil
}

// openMachine connects anew each time, since the engine may have been upgraded.
func (a *agent) openMachine(ctx context.Context) (g node.Greeting, err error) {
	g = node.Greeting{Protocol: node.Protocol, Secret: a.secret, Name: cmp.Or(a.name, machineName()), Address: a.address, Source: sourceTo(a.identity.URL)}
	if a.engine, err = docker.Connect(ctx); err != nil {
		return g, err
	}
	if a.machine, err = node.OpenLocal(a.engine, a.dataDir); err == nil {
		g.Facts, err = a.machine.Facts(ctx)
	}
	return g, err
}

func machineName() string {
	name, _ := os.Hostname() // the server refuses an empty one
	name, _, _ = strings.Cut(strings.ToLower(name), ".")
	return strings.ReplaceAll(name, "_", "-")
}

// sourceTo sends nothing: connecting a UDP socket only chooses its route.
func sourceTo(server string) netip.Addr {
	parsed, err := url.Parse(server)
	if err != nil {
		return netip.Addr{}
	}
	conn, err := net.DialTimeout("udp", net.JoinHostPort(parsed.Hostname(), "9"), link.Patience)
	if err != nil {
		return netip.Addr{}
	}
	defer conn.Close()
	source, _ := netip.ParseAddrPort(conn.LocalAddr().String()) // a socket's always parses
	return source.Addr()
}
