package node

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"shc/modules/wire"
)

// GatewayHome returns the gateway's directory, which belongs to the server's user.
func (l *Local) GatewayHome() (dir, user string) {
	return filepath.Join(l.dataDir, gatewayDir), fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid())
}

// SendRoutes replaces the gateway's whole table. The gateway serves it, and has it on disk, when this returns.
func (l *Local) SendRoutes(ctx context.Context, table wire.RouteTable) error {
	body, err := json.Marshal(table)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, "http://gateway/routes", bytes.NewReader(body))
	if err != nil {
		return err
	}
	reply, err := (&http.Transport{DialContext: l.dialGateway, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("reach the gateway: %w", err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusNoContent {
		cause, _ := io.ReadAll(io.LimitReader(reply.Body, 1024))
		return fmt.Errorf("the gateway refused its routes: %s", bytes.TrimSpace(cause))
	}
	return nil
}

// A socket's path holds at most 107 bytes, so this goes through the open directory.
func (l *Local) dialGateway(ctx context.Context, _, _ string) (net.Conn, error) {
	dir, err := os.Open(filepath.Join(l.dataDir, gatewayDir))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return new(net.Dialer).DialContext(ctx, "unix", fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), wire.GatewaySocket))
}
