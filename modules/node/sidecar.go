package node

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"shc/modules/platform/control"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Home returns a sidecar's directory, which belongs to the server's user.
func (l *Local) Home(role string) (dir, user string) {
	return filepath.Join(l.dataDir, role), fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid())
}

// SendRoutes replaces the gateway's whole table.
func (l *Local) SendRoutes(ctx context.Context, table wire.RouteTable) error {
	return l.send(ctx, spec.RoleGateway, "/", table)
}

// SendTLS replaces the gateway's certificates and challenges.
func (l *Local) SendTLS(ctx context.Context, table wire.TLSTable) error {
	return l.send(ctx, spec.RoleGateway, wire.TLSCall, table)
}

// Drain waits for the gateway's requests to endpoints that have left its table.
func (l *Local) Drain(ctx context.Context, drain wire.Drain) (wire.Drained, error) {
	ctx, cancel := context.WithTimeout(ctx, drain.Requests+time.Minute)
	defer cancel()
	dir, _ := l.Home(spec.RoleGateway)
	return control.Call[wire.Drained](ctx, dir, wire.DrainCall, drain)
}

// SendRules replaces all of the firewall's rules.
func (l *Local) SendRules(ctx context.Context, rules wire.FirewallRules) error {
	return l.send(ctx, spec.RoleFirewall, "/", rules)
}

func (l *Local) send(ctx context.Context, role, path string, config any) error {
	dir, _ := l.Home(role)
	if err := control.Send(ctx, dir, path, config); err != nil {
		return fmt.Errorf("the %s: %w", role, err)
	}
	return nil
}
