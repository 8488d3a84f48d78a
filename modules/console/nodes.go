package console

import (
	"slices"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

type nodesView struct {
	Nodes      []wire.Node
	Invitation wire.JoinToken
}

func nodesPage(v *visit) (*page, error) { return v.showNodes(wire.JoinToken{}) }

func (v *visit) showNodes(invitation wire.JoinToken) (*page, error) {
	nodes, err := v.api.Nodes(v.ctx)
	return &page{template: "nodes", Title: "Nodes", Data: nodesView{nodes, invitation}}, err
}

func inviteNode(v *visit) (*page, error) {
	invitation, err := v.api.JoinToken(v.ctx, wire.JoinTokenRequest{Advertise: v.Value("advertise")})
	if err != nil {
		return nil, err
	}
	return v.showNodes(invitation)
}

type nodeView struct {
	wire.Node
	Placed list[wire.Placed]
	// Drained is what a drain has just done.
	Drained *wire.Evacuation
}

func nodePage(v *visit) (*page, error) { return v.showNode(nil) }

func (v *visit) showNode(drained *wire.Evacuation) (*page, error) {
	nodes, err := v.api.Nodes(v.ctx)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(nodes, func(n wire.Node) bool { return n.Name == v.name() })
	if at < 0 {
		return nil, errs.NotFound.Newf("there is no node %.60q", v.name())
	}
	placed, err := v.api.PlacedOn(v.ctx, v.name(), v.wanted())
	return &page{template: "node", Title: "Node " + v.name(), Data: nodeView{nodes[at], listOf(v, placed), drained}}, err
}

func drainNode(v *visit) (*page, error) {
	drained, err := v.api.DrainNode(v.ctx, v.name(), "")
	if err != nil {
		return nil, err
	}
	return v.showNode(&drained)
}

func activateNode(v *visit) (*page, error) { return nil, v.api.ActivateNode(v.ctx, v.name()) }
