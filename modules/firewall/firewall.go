// Package firewall is `shc firewall`, which keeps stacks' containers away from their node's own
// services and from each other's networks. It runs in a container on the node's network, so the
// server needs no root, and the rules come back after a reboot even if the server does not.
package firewall

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"reflect"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"shc/modules/platform/control"
	"shc/modules/platform/idle"
	"shc/modules/wire"
)

// How long the rules can be missing after someone has flushed the node's.
const checkInterval = time.Second

// Command returns `shc firewall`. The rules stay when it ends.
func Command() *cobra.Command {
	var dir string
	var remove bool
	var f firewall
	cmd := &cobra.Command{Use: "firewall", Hidden: true, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		if remove {
			return f.apply(wire.FirewallRules{})
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
		orders := &control.Receiver[wire.FirewallRules]{Dir: dir, File: "rules.json", Apply: f.apply}
		if err := orders.Restore(); err != nil { // the server sends them again, and hears the cause
			log.Error("cannot restore the last rules", "error", err)
		}
		go f.keep(ctx, log)
		go idle.Release(ctx)
		return orders.Serve(ctx)
	}}
	cmd.Flags().StringVar(&dir, "dir", ".", "where the control socket and the last rules are kept")
	cmd.Flags().StringVar(&f.table, "table", "shc", "the nftables table to own")
	cmd.Flags().BoolVar(&remove, "remove", false, "delete the table, and end")
	return cmd
}

type firewall struct {
	table string

	mu sync.Mutex
	// loaded is nil until rules have been put in force.
	loaded *ruleset
}

func (f *firewall) apply(rules wire.FirewallRules) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	standing := f.loaded != nil && f.loaded.inForce()
	if standing && reflect.DeepEqual(f.loaded.FirewallRules, rules) {
		return nil
	}
	next := newRuleset(f.table, rules)
	if !standing || !next.hasChainsOf(f.loaded) || next.changePorts(f.loaded) != nil { // someone may have changed the sets
		if err := next.load(); err != nil {
			return err
		}
	}
	f.loaded = next
	return nil
}

func (f *firewall) keep(ctx context.Context, log *slog.Logger) {
	for {
		select {
		case <-time.After(checkInterval):
		case <-ctx.Done():
			return
		}
		f.mu.Lock()
		if f.loaded != nil && !f.loaded.inForce() {
			log.Warn("the rules had been removed, and are loaded again", "error", f.loaded.load())
		}
		f.mu.Unlock()
	}
}
