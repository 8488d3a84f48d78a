package ingress

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Inside the gateway's container.
const gatewayPort = "8080"

// StartGateway runs this binary's gateway on the node, with the routes in the database.
func (s *Service) StartGateway(ctx context.Context, nodeName string) error {
	s.gateway.Lock()
	defer s.gateway.Unlock()
	return s.runGateway(ctx, s.nodes.Host(nodeName))
}

func gatewayOf(host node.Host) sidecar { return sidecar{host, spec.RoleGateway} }

func (s *Service) runGateway(ctx context.Context, host node.Host) error {
	engine := host.Engine()
	req, err := s.gatewayRequest(ctx, host)
	if err != nil {
		return err
	}
	_, err = s.networks.Ensure(ctx, host, network.Request{
		NetworkRequest: docker.NetworkRequest{Name: req.Name, Owner: req.Owner, Labels: req.Owner},
		Scope:          spec.SystemScope(), Bits: network.BitsFor(1),
	})
	if err != nil {
		return fmt.Errorf("make the gateway's network: %w", err)
	}
	id, err := gatewayOf(host).create(ctx, req)
	if err == nil {
		err = joinAllShared(ctx, host, id)
	}
	if err == nil {
		err = engine.Start(ctx, id)
	}
	if docker.IsPortTaken(err) {
		taken := errs.PortTaken.Newf("the gateway's port %d is taken; choose another with --http, such as --http :8080", s.Port)
		return errors.Join(taken, engine.Remove(ctx, id), engine.RemoveNetwork(ctx, req.Name))
	} else if err != nil {
		return fmt.Errorf("start the gateway: %w", err)
	}
	return onceUp(ctx, func() error { return s.send(ctx, host) })
}

func (s *Service) gatewayRequest(ctx context.Context, host node.Host) (docker.ContainerRequest, error) {
	req, err := gatewayOf(host).request(ctx, "--listen", ":"+gatewayPort)
	binding := docker.PortBinding{HostPort: strconv.Itoa(int(s.Port))}
	if s.Address.IsValid() {
		binding.HostIP = s.Address.String()
	}
	req.Endpoints = []docker.Endpoint{{Network: req.Name}}
	req.Config.ExposedPorts = docker.PortSet{gatewayPort + "/tcp": {}}
	req.Host.PortBindings = docker.PortMap{gatewayPort + "/tcp": {binding}}
	// It stands in every environment's network, and must not carry packets between them.
	req.Host.Sysctls = map[string]string{"net.ipv4.ip_forward": "0"}
	return req, err
}

func joinAllShared(ctx context.Context, host node.Host, id string) error {
	shared, err := network.AllShared(ctx, host)
	for _, n := range shared {
		if err := host.Engine().Join(ctx, id, n.Name); err != nil {
			return err
		}
	}
	return err
}

func (s *Service) joinShared(ctx context.Context, installed *stack.Installed) error {
	host := s.nodes.Host(installed.Node)
	if _, err := s.networks.EnsureShared(ctx, host, installed.Scope); err != nil {
		return err
	}
	s.gateway.Lock()
	defer s.gateway.Unlock()
	err := host.Engine().Join(ctx, gatewayOf(host).name(), network.SharedName(host, installed.Scope))
	if docker.IsNotFound(err) {
		return s.runGateway(ctx, host)
	}
	return err
}

// RemoveShared removes the shared network of an environment that has no stacks. It may be repeated.
func (s *Service) RemoveShared(ctx context.Context, nodeName string, scope spec.Scope) error {
	s.gateway.Lock()
	defer s.gateway.Unlock()
	host := s.nodes.Host(nodeName)
	if err := host.Engine().Leave(ctx, gatewayOf(host).name(), network.SharedName(host, scope)); err != nil {
		return err
	}
	return s.networks.RemoveShared(ctx, host, scope)
}
