package doctor

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"shc/modules/client"
	"shc/modules/platform/docker"
	"shc/modules/spec"
	"shc/modules/wire"
)

// findServer asks at the address that the last start published. Trying the directory's lock could keep a server from starting.
func findServer(ctx context.Context, dataDir string) (address string) {
	published, _ := os.ReadFile(filepath.Join(dataDir, client.URLFile)) // a server that never ran has none
	base, err := url.Parse(strings.TrimSpace(string(published)))
	if err != nil || base.Host == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, base.JoinPath("healthz").String(), nil) // the URL has just parsed
	reply, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return ""
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return ""
	}
	return base.Host
}

func (e *examination) checkPorts(ctx context.Context) []wire.Check {
	checks := slices.Concat(e.checkAPIPort(ctx), e.checkGatewayPort(ctx, "--http", netip.AddrPortFrom(e.Site.Address, e.Site.Port)))
	if e.Site.TLS.Port() != 0 {
		checks = append(checks, e.checkGatewayPort(ctx, "--https", e.Site.TLS)...)
	}
	return checks
}

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }

func (e *examination) checkAPIPort(ctx context.Context) []wire.Check {
	err := tryListening(ctx, e.Listen)
	if errors.Is(err, syscall.EADDRINUSE) && e.serverAt != "" && (e.ListensWithTLS || portOf(e.serverAt) == portOf(e.Listen)) {
		return passed("--listen %s is held by the running server", e.Listen)
	}
	return portFinding("--listen", e.Listen, err)
}

func (e *examination) checkGatewayPort(ctx context.Context, flag string, at netip.AddrPort) []wire.Check {
	address := ":" + strconv.Itoa(int(at.Port()))
	if at.Addr().IsValid() {
		address = at.String()
	}
	if holder, found := e.publisherOf(ctx, at); found {
		isGateway := holder.Labels[spec.LabelRole] == spec.RoleGateway
		if isGateway && (e.databaseFailed || holder.Labels[spec.LabelInstance] == e.instance) {
			return passed("%s %s is held by the gateway", flag, address)
		} else if isGateway && e.instance == "" {
			return fix("give the --data-dir and --db of that installation, or for a second one choose another address with %s", flag).
				failed("%s %s is held by the gateway of an installation, and this database is empty", flag, address)
		}
		return fix("stop that container, or choose another address with %s", flag).
			failed("%s %s is published by the container %s", flag, address, strings.TrimPrefix(holder.Names[0], "/"))
	}
	err := tryListening(ctx, address)
	switch {
	case errors.Is(err, syscall.EACCES): // it is the engine that binds the port, and that may
		err = nil
		if conn, refused := new(net.Dialer).DialContext(ctx, "tcp", address); refused == nil {
			err = errors.Join(syscall.EADDRINUSE, conn.Close())
		}
	case errors.Is(err, syscall.EADDRINUSE) && e.engine == nil && e.instance != "":
		return skipped("the engine, to tell whether it is the gateway that holds " + address)
	}
	return portFinding(flag, address, err)
}

func (e *examination) publisherOf(ctx context.Context, at netip.AddrPort) (_ docker.ContainerSummary, found bool) {
	if e.engine == nil {
		return docker.ContainerSummary{}, false
	}
	containers, _ := e.engine.Containers(ctx, nil) // trying the port still shows whether it is taken
	for _, c := range containers {
		for _, port := range c.Ports {
			bound, _ := netip.ParseAddr(port.IP) // one that is not published has none
			overlaps := !at.Addr().IsValid() || at.Addr().IsUnspecified() || bound.IsUnspecified() || bound == at.Addr()
			if port.PublicPort == at.Port() && port.Type == "tcp" && overlaps {
				return c, true
			}
		}
	}
	return docker.ContainerSummary{}, false
}

func tryListening(ctx context.Context, address string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return listener.Close()
}

func portFinding(flag, address string, err error) []wire.Check {
	switch {
	case err == nil:
		return passed("%s %s is free", flag, address)
	case errors.Is(err, syscall.EADDRINUSE):
		return fix("stop the program that `ss -ltnp 'sport = :%s'` names, or choose another address with %s", portOf(address), flag).
			failed("%s %s is taken by another program", flag, address)
	}
	return fix("give %s an address of this machine, and a port that this user may open", flag).failed("%s %s cannot be used: %v", flag, address, err)
}
