package doctor

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"shc/modules/platform/docker"
	"shc/modules/wire"
)

func (e *examination) checkEngine(ctx context.Context) []wire.Check {
	where := cmp.Or(os.Getenv("DOCKER_HOST"), docker.DefaultHost)
	engine, err := docker.Connect(ctx)
	switch {
	case err != nil && strings.Contains(err.Error(), "permission denied"):
		return fix("run this as root, or add the server's user to the group docker").failed("this user may not open the engine at %s", where)
	case err != nil:
		return fix("install Docker Engine 20.10 or later and start it (systemctl enable --now docker), or name its socket in DOCKER_HOST").
			failed("cannot use the engine at %s: %v", where, err)
	}
	if e.machine, err = engine.Info(ctx); err != nil {
		_ = engine.Close()
		return fix("see the engine's log: journalctl -u docker").failed("the engine at %s does not describe itself: %v", where, err)
	}
	e.engine = engine
	if bridge, err := engine.OwnedNetwork(ctx, "bridge", nil); err == nil && !reaches(subnetsOf(bridge)) {
		return fix("run shc on the engine's own machine; rootless Docker and Docker Desktop do not work").
			failed("the bridge of the engine at %s is not on this machine, so shc cannot reach containers", where)
	}
	return passed("Docker Engine %s at %s", e.machine.Version, where)
}

func subnetsOf(networks ...docker.Network) (subnets []netip.Prefix) {
	for _, network := range networks {
		for _, pool := range network.IPAM.Config {
			if prefix, err := netip.ParsePrefix(pool.Subnet); err == nil && prefix.Addr().Is4() {
				subnets = append(subnets, prefix)
			}
		}
	}
	return subnets
}

// reaches reports whether this machine has an address in each subnet.
func reaches(subnets []netip.Prefix) bool {
	own := ownAddresses()
	return !slices.ContainsFunc(subnets, func(subnet netip.Prefix) bool { return !slices.ContainsFunc(own, subnet.Contains) })
}

func ownAddresses() (own []netip.Addr) {
	all, _ := net.InterfaceAddrs() // with none, the checks say that an address is not this machine's
	for _, address := range all {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, prefix.Addr())
		}
	}
	return own
}
