package node

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"shc/modules/platform/control"
	"shc/modules/spec"
	"shc/modules/wire"
)

const sendTimeout = 30 * time.Second

// Control makes a call of the program in one of the data directory's folders.
func (l *Local) Control(ctx context.Context, role, path string, in json.RawMessage) (json.RawMessage, error) {
	return control.Call[json.RawMessage](ctx, filepath.Join(l.dataDir, role), path, in)
}

// Home is the directory that the gateway's or the firewall's container mounts, and the user who owns it.
func (h Host) Home(role string) (dir, user string) {
	return filepath.Join(h.Facts.DataDir, role), h.Facts.User
}

// SendRoutes replaces the gateway's whole table. Like SendTLS and SendRules, it returns once that is on disk and in force.
func (h Host) SendRoutes(ctx context.Context, table wire.RouteTable) error {
	return h.control(ctx, sendTimeout, spec.RoleGateway, "/", table, new(any))
}

// SendTLS replaces the gateway's certificates and challenges.
func (h Host) SendTLS(ctx context.Context, table wire.TLSTable) error {
	return h.control(ctx, sendTimeout, spec.RoleGateway, wire.TLSCall, table, new(any))
}

// SendRules replaces all of the firewall's rules.
func (h Host) SendRules(ctx context.Context, rules wire.FirewallRules) error {
	return h.control(ctx, sendTimeout, spec.RoleFirewall, "/", rules, new(any))
}

// Drain waits for the gateway's requests to endpoints that have left its table.
func (h Host) Drain(ctx context.Context, drain wire.Drain) (drained wire.Drained, err error) {
	err = h.control(ctx, drain.Requests+time.Minute, spec.RoleGateway, wire.DrainCall, drain, &drained)
	return drained, err
}

// Probe asks the gateway whether an endpoint answers, since the node itself reaches no overlay. It returns why not, or "".
func (h Host) Probe(ctx context.Context, probe wire.Probe) (failure string, err error) {
	err = h.control(ctx, sendTimeout, spec.RoleGateway, wire.ProbeCall, probe, &failure)
	return failure, err
}

func (h Host) control(ctx context.Context, timeout time.Duration, role, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	encoded, err := json.Marshal(in)
	if err == nil {
		encoded, err = h.Control(ctx, role, path, encoded)
	}
	if err != nil {
		return fmt.Errorf("the %s: %w", role, err)
	}
	return json.Unmarshal(encoded, out)
}
