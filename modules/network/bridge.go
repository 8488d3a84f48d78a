package network

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"shc/modules/platform/docker"
)

const bridgeNameOption = "com.docker.network.bridge.name"

// The firewall knows an installation's bridges by this start of their names, so a new network is
// fenced from its first packet. An interface's name holds 15 characters.
func bridgePrefix(node Node) string { return "shc" + node.Instance()[:6] }

// fenced names the network's bridge for the firewall, unless a grant has chosen otherwise.
func (req Request) fenced(node Node) docker.NetworkRequest {
	named := req.NetworkRequest
	if req.HostAccess || req.Driver != "" || req.Options[bridgeNameOption] != "" {
		return named
	}
	// Subnets do not overlap, so the first 30 bits of one are unique on the node.
	hash := sha256.Sum256([]byte(req.Name))
	unique := hash[:]
	if subnet, err := netip.ParsePrefix(req.Pools[0].Subnet); err == nil && subnet.Addr().Is4() {
		unique = subnet.Addr().AsSlice()
	}
	named.Options = map[string]string{bridgeNameOption: bridgePrefix(node) + strings.ToLower(base32.StdEncoding.EncodeToString(unique)[:6])}
	maps.Copy(named.Options, req.Options)
	return named
}

// SwarmBridge is the way out of every overlay on a node, whoever made that.
const SwarmBridge = "docker_gwbridge"

// FencedBridges returns the patterns of the interfaces that the node's firewall fences in.
func FencedBridges(ctx context.Context, node Node) ([]string, error) {
	shared, err := AllShared(ctx, node)
	bridges := []string{bridgePrefix(node) + "*"}
	for _, n := range shared {
		if n.Options[bridgeNameOption] == "" && n.Driver != docker.Overlay { // 0.1.0 left the name to the engine, and new stacks join these too
			bridges = append(bridges, "br-"+n.ID[:12])
		}
	}
	slices.Sort(bridges)
	return bridges, err
}
