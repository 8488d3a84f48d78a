package docker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/docker/docker/api/types/network"
)

// ErrOverlap says that a subnet clashes with another network's.
var ErrOverlap = errors.New("the subnet overlaps another network's")

// Overlay is the driver of a network that spans a swarm. Plain containers may join those that shc makes.
const Overlay = "overlay"

// NetworkRequest describes a network to create.
type NetworkRequest struct {
	Name     string
	Owner    Labels
	Labels   Labels
	Driver   string
	Options  map[string]string
	Pools    []AddressPool
	Internal bool
	IPv6     bool
}

// EnsureNetwork creates the network unless it exists. Its fixed subnet keeps engines below 25,
// whose check for a taken name can race, from making two.
func (c *Client) EnsureNetwork(ctx context.Context, req NetworkRequest) (created bool, err error) {
	ctx, cancel := changing(ctx)
	defer cancel()
	_, err = c.api.NetworkCreate(ctx, req.Name, network.CreateOptions{
		Driver: req.Driver, Options: req.Options, Labels: req.Labels, Internal: req.Internal, EnableIPv6: &req.IPv6, Attachable: req.Driver == Overlay,
		IPAM: &network.IPAM{Config: req.Pools},
	})
	if err == nil {
		return true, nil
	}
	if _, lookErr := c.OwnedNetwork(ctx, req.Name, req.Owner); !IsNotFound(lookErr) {
		return false, lookErr
	}
	if strings.Contains(err.Error(), "overlap") {
		return false, fmt.Errorf("network %s: %w", req.Name, ErrOverlap)
	}
	return false, err
}

// OwnedNetwork inspects the network of that name, if it has the owner's labels.
func (c *Client) OwnedNetwork(ctx context.Context, name string, owner Labels) (Network, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	found, err := c.api.NetworkInspect(ctx, name, network.InspectOptions{})
	if err == nil && !owner.On(found.Labels) {
		return Network{}, fmt.Errorf("network %s: %w", name, ErrNotOurs)
	}
	return found, err
}

// Networks lists the networks that have the labels.
func (c *Client) Networks(ctx context.Context, labels Labels) ([]Network, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	return c.api.NetworkList(ctx, network.ListOptions{Filters: labels.filter()})
}

// RemoveNetwork removes a network by id. Absent counts as removed.
func (c *Client) RemoveNetwork(ctx context.Context, id string) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	return settle(ctx, func() (bool, error) {
		err := c.api.NetworkRemove(ctx, id)
		return err != nil && strings.Contains(err.Error(), "is in use by task"), ignoreNotFound(err) // Swarm forgets a task a little after its end
	})
}

// Join connects a container to a network unless it is connected.
func (c *Client) Join(ctx context.Context, id, networkName string) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	return settle(ctx, func() (bool, error) {
		found, err := c.Inspect(ctx, id)
		if err != nil || isJoined(found, networkName) {
			return false, err
		}
		err = pastOverlays(func() error { return c.api.NetworkConnect(ctx, networkName, id, nil) })
		return err != nil && strings.Contains(err.Error(), "already exists"), err
	})
}

// isJoined does not count an overlay that a running container lists with no endpoint, as it does after a connect that failed.
func isJoined(c Container, networkName string) bool {
	endpoint := c.NetworkSettings.Networks[networkName]
	return endpoint != nil && (endpoint.EndpointID != "" || !c.State.Running || c.State.Restarting)
}

// Leave disconnects a container from a network. An absent one counts as disconnected.
func (c *Client) Leave(ctx context.Context, id, networkName string) error {
	found, err := c.Inspect(ctx, id)
	if err != nil || found.NetworkSettings.Networks[networkName] == nil {
		return ignoreNotFound(err)
	}
	release, err := c.takeTeardown(ctx)
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := changing(ctx)
	defer cancel()
	return c.api.NetworkDisconnect(ctx, networkName, id, false)
}

// Rejoin connects a container to a network anew, which is the only way to change its aliases or address there.
// If the address stays the same, its connections last.
func (c *Client) Rejoin(ctx context.Context, id string, endpoint Endpoint) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	return settle(ctx, func() (bool, error) {
		if err := c.Leave(ctx, id, endpoint.Network); err != nil {
			return strings.Contains(err.Error(), "is not connected"), err // a killed server's request came first
		}
		err := c.api.NetworkConnect(ctx, endpoint.Network, id, &endpoint.Config)
		return err != nil && strings.Contains(err.Error(), "already exists"), err
	})
}
