package api

import (
	"cmp"
	"context"
	"net/http"

	"shc/modules/app"
	"shc/modules/node"
	"shc/modules/wire"
)

// NodeName names a node.
type NodeName struct {
	Name string `path:"name"`
}

type nodeChangeInput struct {
	NodeName
	Body wire.NodeChange
}

type evacuationInput struct {
	NodeName
	Bounded
	IdempotencyKey string `header:"Idempotency-Key" doc:"A repeat of the call with this key gets the moves that are under way, and starts no second one."`
}

func (in *evacuationInput) order(c caller) app.Order {
	return app.Order{Caller: c.Caller, Timeout: in.Timeout, IdempotencyKey: in.IdempotencyKey}
}

type placedInput struct {
	NodeName
	wire.Page
}

func (h *handlers) routeNodes() {
	route(h, operation(operators, http.MethodGet, root+"/nodes", "list-nodes", "List the nodes, and the swarm's workers"),
		func(ctx context.Context, _ caller, _ *struct{}) (*reply[[]wire.Node], error) {
			return answer(h.ListNodes(ctx))
		})
	route(h, operation(operators, http.MethodGet, root+"/nodes/{name}/stacks", "list-node-stacks", "List the stacks that have a reservation on a node"),
		func(ctx context.Context, _ caller, in *placedInput) (*reply[[]wire.Placed], error) {
			return answer(h.PlacedOn(ctx, in.Name, in.Page))
		})
	route(h, operation(operators, http.MethodGet, root+"/leftovers", "list-leftovers", "List what the nodes have that the database cannot account for"),
		func(ctx context.Context, _ caller, _ *struct{}) (*reply[[]wire.NodeLeftover], error) {
			return answer(h.Leftovers(ctx))
		})
	route(h, creation(operators, root+"/join-tokens", "create-join-token", "Make a token with which one machine can join"),
		func(ctx context.Context, c caller, in *struct{ Body *wire.JoinTokenRequest }) (*reply[wire.JoinToken], error) {
			return answer(h.Invite(ctx, c.Caller, *cmp.Or(in.Body, &wire.JoinTokenRequest{})))
		})
	route(h, operation(operators, http.MethodPatch, root+"/nodes/{name}", "change-node", "Set a node's labels or public address"),
		func(ctx context.Context, c caller, in *nodeChangeInput) (*struct{}, error) {
			return nil, h.ChangeNode(ctx, c.Caller, in.Name, in.Body)
		})
	route(h, operation(operators, http.MethodPost, root+"/nodes/{name}/activate", "activate-node", "Let a drained node take work again"),
		func(ctx context.Context, c caller, in *NodeName) (*struct{}, error) {
			_, err := h.SetNodeState(ctx, app.Order{Caller: c.Caller}, in.Name, node.Active)
			return nil, err
		})
	route(h, operation(operators, http.MethodPost, root+"/nodes/{name}/drain", "drain-node", "Move what can move off a node; of a silent one, this says that it has stopped"),
		func(ctx context.Context, c caller, in *evacuationInput) (*reply[wire.Evacuation], error) {
			return answer(h.SetNodeState(ctx, in.order(c), in.Name, node.Drained))
		})
	route(h, operation(operators, http.MethodDelete, root+"/nodes/{name}", "remove-node", "Revoke a node's identity; this says that it has stopped"),
		func(ctx context.Context, c caller, in *evacuationInput) (*reply[wire.Evacuation], error) {
			return answer(h.SetNodeState(ctx, in.order(c), in.Name, node.Removed))
		})
}

// linkNode takes no bearer token. An agent proves its key inside the link, and can ask for nothing there.
func (h *handlers) linkNode(w http.ResponseWriter, r *http.Request) {
	if err := h.Nodes.Serve(r.Context(), w, r, h.Greeter(h.log)); err != nil {
		h.log.Warn("an agent could not link", "address", addressOf(r), "error", err)
	}
}
