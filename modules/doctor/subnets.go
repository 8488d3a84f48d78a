package doctor

import (
	"context"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/wire"
)

const fewNetworks = 16

func (e *examination) checkSubnets(ctx context.Context) []wire.Check {
	taken, err := node.LocalRoutes()
	if err != nil {
		return fix("run doctor where it may use netlink, as the server must").failedWith(err)
	}
	if e.engine != nil {
		networks, err := e.engine.Networks(ctx, nil)
		if err != nil {
			return fix("see the engine's log: journalctl -u docker").failed("cannot list the engine's networks: %v", err)
		}
		taken = append(taken, subnetsOf(networks...)...)
	}
	const addPool remedy = "add a range that `ip route` does not list to --subnet-pool"
	switch stacks, environment := network.Room(e.Pools, taken); {
	case stacks == 0:
		return addPool.failed("this machine's routes and networks leave no subnet free in %v", e.Pools)
	case !environment && e.instance == "":
		return addPool.failed("no /22 is free in %v, and each environment needs one", e.Pools)
	case !environment:
		return addPool.warned("no /22 is free in %v, so no further environment can have stacks here", e.Pools)
	case stacks < fewNetworks:
		return addPool.warned("%v has room for only %d more networks", e.Pools, stacks)
	default:
		return passed("%v has room for %d more networks", e.Pools, stacks)
	}
}
