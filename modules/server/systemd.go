package server

import (
	"context"
	"io"
	"net"
	"os"
)

// tellSystemd ends the wait of `systemctl start`, in a unit of Type=notify.
func (s *server) tellSystemd(ctx context.Context) {
	socket := os.Getenv("NOTIFY_SOCKET")
	if socket == "" {
		return
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unixgram", socket)
	if err == nil {
		defer conn.Close()
		_, err = io.WriteString(conn, "READY=1")
	}
	if err != nil {
		s.log.Warn("cannot tell systemd that the server is ready", "error", err)
	}
}
