package ingress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Inside the gateway's container.
const gatewayPort, gatewayTLSPort = "8080", "8443"

// StartGateway runs this binary's gateway on the node, with the routes in the database.
func (s *Service) StartGateway(ctx context.Context, nodeName string) error {
	return s.withGateway(ctx, nodeName, func(host node.Host) error { return s.runGateway(ctx, host) })
}

func gatewayOf(host node.Host) sidecar { return sidecar{host, spec.RoleGateway} }

func (s *Service) runGateway(ctx context.Context, host node.Host) error {
	engine := host.Engine()
	req, err := s.gatewayRequest(ctx, host)
	if err != nil {
		return err
	}
	if err := s.gatewayNetwork(ctx, host, req); err != nil {
		return fmt.Errorf("make the gateway's network: %w", err)
	}
	if err := s.requireTLSPort(ctx, host); err != nil {
		return err
	}
	id, err := gatewayOf(host).create(ctx, req)
	if err == nil {
		err = joinAllShared(ctx, host, id)
	}
	if err == nil {
		err = gatewayOf(host).start(ctx, id)
	}
	if docker.IsPortTaken(err) {
		taken := errs.PortTaken.Newf("the gateway's port %d is taken", s.Port).Hint("stop what holds it, or choose another with --http, such as --http :8080")
		if strings.Contains(err.Error(), fmt.Sprintf(":%d:", s.TLS.Port())) || strings.Contains(err.Error(), fmt.Sprintf(":%d ", s.TLS.Port())) {
			taken = s.tlsPortTaken("another program")
		}
		return errors.Join(taken, engine.Remove(ctx, id), engine.RemoveNetwork(ctx, req.Name))
	} else if err != nil {
		return fmt.Errorf("start the gateway: %w", err)
	}
	return onceUp(ctx, func() error { return s.send(ctx, host) })
}

func (s *Service) gatewayNetwork(ctx context.Context, host node.Host, req docker.ContainerRequest) error {
	own := network.Request{Name: req.Name, Owner: req.Owner, Labels: req.Owner, Scope: spec.SystemScope(), Bits: 26}
	if _, err := s.networks.Ensure(ctx, host, own); err != nil || !s.TrustsLoopback() {
		return err
	}
	made, err := host.Engine().OwnedNetwork(ctx, req.Name, req.Owner)
	if err == nil {
		s.viewOf(host).loopback, err = netip.ParseAddr(made.IPAM.Config[0].Gateway)
	}
	return err
}

func (s *Service) tlsPortTaken(by string) *errs.Error {
	return errs.PortTaken.Newf("the gateway's port %d is taken by %s", s.TLS.Port(), by).Hint("choose another with --https, or give --https off")
}

// requireTLSPort refuses before a gateway that serves is replaced by one that cannot start.
func (s *Service) requireTLSPort(ctx context.Context, host node.Host) error {
	if s.TLS.Port() == 0 {
		return nil
	}
	if holder, err := HeldPort(s.db.Read(ctx), host.Describe().Name, s.TLS.Port()); err != nil {
		return err
	} else if holder != "" {
		return s.tlsPortTaken("stack " + holder)
	}
	old, err := host.Engine().Owned(ctx, gatewayOf(host).name(), gatewayOf(host).owner())
	if err != nil || old.HostConfig.PortBindings[gatewayTLSPort+"/tcp"] != nil {
		return nil // with no old gateway there is nothing to lose, and the start finds out
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	address := cmp.Or(s.TLS.Addr(), netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	if conn, err := host.Dial(ctx, netip.AddrPortFrom(address, s.TLS.Port()).String()); err == nil {
		return errors.Join(s.tlsPortTaken("another program"), conn.Close())
	}
	return nil
}

func (s *Service) gatewayRequest(ctx context.Context, host node.Host) (docker.ContainerRequest, error) {
	req, err := gatewayOf(host).request(ctx, "--listen", ":"+gatewayPort, "--listen-tls", ":"+gatewayTLSPort)
	req.Endpoints, req.Config.ExposedPorts, req.Host.PortBindings = []docker.Endpoint{{Network: req.Name}}, docker.PortSet{}, docker.PortMap{}
	for inside, outside := range map[docker.Port]netip.AddrPort{gatewayPort + "/tcp": netip.AddrPortFrom(s.Address, s.Port), gatewayTLSPort + "/tcp": s.TLS} {
		binding := docker.PortBinding{HostPort: strconv.Itoa(int(outside.Port()))}
		if outside.Addr().IsValid() && (host.Name == node.LocalName || s.TrustsLoopback()) { // another node has other addresses
			binding.HostIP = outside.Addr().String()
		}
		if outside.Port() != 0 {
			req.Config.ExposedPorts[inside], req.Host.PortBindings[inside] = struct{}{}, []docker.PortBinding{binding}
		}
	}
	// It stands in every environment's network, and must not carry packets between them.
	req.Host.Sysctls = map[string]string{"net.ipv4.ip_forward": "0"}
	// It resolves only the names of Swarm services. One that is down must not be looked for anywhere else.
	req.Host.DNS, req.Host.DNSSearch = []string{"127.0.0.1"}, []string{"."}
	return req, err
}

func joinAllShared(ctx context.Context, host node.Host, id string) error {
	shared, err := network.AllShared(ctx, host)
	for _, n := range shared {
		if n.Driver == docker.Overlay && host.Name != node.LocalName {
			continue
		}
		if err := host.Engine().Join(ctx, id, n.Name); err != nil {
			return err
		}
	}
	return err
}

func (s *Service) joinShared(ctx context.Context, installed *stack.Installed) (err error) {
	host := s.nodes.Host(installed.Gateway())
	name := network.SharedName(host, installed.Scope)
	if installed.OnSwarm() {
		name, err = network.OverlayName(host, installed.Scope), s.networks.EnsureOverlay(ctx, host, installed.Scope, s.nodes.Routes)
	} else {
		err = s.networks.EnsureShared(ctx, host, installed.Scope)
	}
	if err != nil || installed.OnSwarm() && len(installed.Spec().Routes)+len(installed.Spec().Sockets) == 0 {
		return err
	}
	return s.withGateway(ctx, host.Name, func(host node.Host) error {
		if err := host.Engine().Join(ctx, gatewayOf(host).name(), name); !docker.IsNotFound(err) {
			return err
		}
		return s.runGateway(ctx, host)
	})
}

// RemoveShared removes the shared networks of an environment that has no stacks. It may be repeated.
func (s *Service) RemoveShared(ctx context.Context, nodeName string, scope spec.Scope) error {
	return s.withGateway(ctx, nodeName, func(host node.Host) error {
		names := []string{network.SharedName(host, scope)}
		if nodeName == node.LocalName {
			names = append(names, network.OverlayName(host, scope))
		}
		for _, name := range names {
			if err := host.Engine().Leave(ctx, gatewayOf(host).name(), name); err != nil {
				return err
			}
			if err := s.networks.Remove(ctx, host, scope, spec.RoleShared, name); err != nil {
				return err
			}
		}
		return nil
	})
}
