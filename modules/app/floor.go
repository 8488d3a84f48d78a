package app

import (
	"context"

	"shc/modules/node"
)

// RequireDisk refuses new work while the data directory, or the engine of any of the nodes, is below the floor.
func (s *Service) RequireDisk(ctx context.Context, nodes ...string) error {
	if err := s.Floor.Require(s.Nodes.Local().Facts.DataDir); err != nil {
		return err
	}
	for _, name := range nodes {
		// A node that is silent, or whose agent is too old to measure, is not known to be full.
		if space, err := s.Nodes.Host(name).EngineSpace(ctx); err == nil {
			if err := s.Floor.Judge(space, "node "+name); err != nil {
				return err
			}
		}
	}
	return nil
}

// holdToFloor lets through whatever frees room, or keeps a stack running.
func (s *Service) holdToFloor(ctx context.Context, o *Order, p *prepared) error {
	if o.Kind != KindInstall && o.Kind != KindUpgrade && o.Kind != KindRestore || o.Moves || p.idle || p.waits {
		return nil
	}
	nodes := []string{p.row.Node}
	if p.admitted != nil {
		nodes = union(p.admitted.Current.Nodes, p.admitted.Gateways())
		for _, name := range p.admitted.Spec().Order() {
			nodes = union(nodes, p.admitted.nodesOf(name))
		}
	}
	if p.lacking != nil && p.lacking.Builds() {
		nodes = union(nodes, []string{node.LocalName})
	}
	return s.RequireDisk(ctx, nodes...)
}
