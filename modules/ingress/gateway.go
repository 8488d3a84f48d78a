package ingress

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Inside the gateway's container.
const (
	gatewayPort = "8080"
	gatewayHome = "/gateway"
)

const gatewayBoot = 30 * time.Second

// StartGateway runs this binary's gateway on the node, with the routes in the database.
func (s *Service) StartGateway(ctx context.Context, nodeName string) error {
	s.gateway.Lock()
	defer s.gateway.Unlock()
	return s.runGateway(ctx, s.nodes.Host(nodeName))
}

func gatewayOf(host node.Host) (name string, owner docker.Labels) {
	owner = host.Labels(spec.SystemScope())
	owner[spec.LabelRole] = spec.RoleGateway
	return "shc-gateway-" + host.Instance(), owner
}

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
	old, err := engine.Owned(ctx, req.Name, req.Owner)
	if err == nil && (old.Config.Labels[spec.LabelHash] != req.Config.Labels[spec.LabelHash] || !old.State.Running) {
		// A stopped one may still list a network that is gone.
		err = cmp.Or(engine.Stop(ctx, old.ID, 10*time.Second), engine.Remove(ctx, old.ID))
	}
	if err != nil && !docker.IsNotFound(err) {
		return err
	}
	id, _, err := engine.EnsureContainer(ctx, req)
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
	return s.sendOnceUp(ctx, host)
}

func (s *Service) gatewayRequest(ctx context.Context, host node.Host) (docker.ContainerRequest, error) {
	image, err := host.SelfImage(ctx)
	if err != nil {
		return docker.ContainerRequest{}, err
	}
	name, owner := gatewayOf(host)
	_, labels := gatewayOf(host)
	dir, user := host.GatewayHome()
	binding := docker.PortBinding{HostPort: strconv.Itoa(int(s.Port))}
	if s.Address.IsValid() {
		binding.HostIP = s.Address.String()
	}
	req := docker.ContainerRequest{
		Name: name, Owner: owner, Endpoints: []docker.Endpoint{{Network: name}},
		Config: docker.Config{
			Image: image, Cmd: []string{"gateway", "--dir", gatewayHome, "--listen", ":" + gatewayPort}, User: user, Labels: labels,
			ExposedPorts: docker.PortSet{gatewayPort + "/tcp": {}},
		},
		Host: docker.HostConfig{
			PortBindings:  docker.PortMap{gatewayPort + "/tcp": {binding}},
			Mounts:        []docker.Mount{{Type: docker.BindMount, Source: dir, Target: gatewayHome}},
			RestartPolicy: docker.RestartPolicy{Name: "always"}, LogConfig: docker.RotatedLog("", nil),
			ReadonlyRootfs: true, CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges"},
			// It stands in every environment's network, and must not carry packets between them.
			Sysctls: map[string]string{"net.ipv4.ip_forward": "0"},
		},
	}
	described, err := json.Marshal(req)
	labels[spec.LabelHash] = fmt.Sprintf("%.16x", sha256.Sum256(described))
	return req, err
}

func joinAllShared(ctx context.Context, host node.Host, id string) error {
	shared, err := host.Engine().Networks(ctx, docker.Labels{spec.LabelInstance: host.Instance(), spec.LabelRole: spec.RoleShared})
	for _, n := range shared {
		if err := host.Engine().Join(ctx, id, n.Name); err != nil {
			return err
		}
	}
	return err
}

func (s *Service) sendOnceUp(ctx context.Context, host node.Host) error {
	giveUp := time.Now().Add(gatewayBoot)
	for {
		err := s.send(ctx, host)
		if err == nil || ctx.Err() != nil || time.Now().After(giveUp) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (s *Service) joinShared(ctx context.Context, installed *stack.Installed) error {
	host := s.nodes.Host(installed.Node)
	if _, err := s.networks.EnsureShared(ctx, host, installed.Scope); err != nil {
		return err
	}
	s.gateway.Lock()
	defer s.gateway.Unlock()
	name, _ := gatewayOf(host)
	err := host.Engine().Join(ctx, name, network.SharedName(host, installed.Scope))
	if docker.IsNotFound(err) {
		return s.runGateway(ctx, host)
	}
	return err
}
