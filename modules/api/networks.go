package api

import (
	"cmp"
	"context"
	"net/http"

	"shc/modules/app"
	"shc/modules/network"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

type networkInput struct {
	Named
	Body wire.NetworkRequest
}

func (h *handlers) routeNetworks() {
	scoped(h, operation(viewers, http.MethodGet, "/networks", "list-networks", "List the virtual networks"),
		func(ctx context.Context, c caller, _ *InScope) (*reply[[]wire.Network], error) {
			rows, err := network.Virtuals(h.DB.Read(ctx), c.Scope)
			users, unread := stack.SegmentUsers(h.DB.Read(ctx), c.Scope)
			return answer(wire.Each(rows, func(row network.Virtual) wire.Network { return viewNetwork(row, users) }), cmp.Or(err, unread))
		})
	scoped(h, operation(viewers, http.MethodGet, "/networks/{name}", "get-network", "Show a virtual network"),
		func(ctx context.Context, c caller, in *Named) (*reply[wire.Network], error) {
			return h.getNetwork(ctx, c.Scope, in.Name)
		})
	scoped(h, operation(admins, http.MethodPut, "/networks/{name}", "set-network", "Give a virtual network all of its segments and grants"),
		func(ctx context.Context, c caller, in *networkInput) (*reply[wire.Network], error) {
			if err := h.SetNetwork(ctx, c.Caller, in.Name, &in.Body); err != nil {
				return nil, err
			}
			return h.getNetwork(ctx, c.Scope, in.Name)
		})
	scoped(h, operation(admins, http.MethodDelete, "/networks/{name}", "remove-network", "Remove a virtual network that no stack has joined"),
		func(ctx context.Context, c caller, in *Named) (*struct{}, error) {
			return nil, h.SetNetwork(ctx, c.Caller, in.Name, nil)
		})
}

func (h *handlers) getNetwork(ctx context.Context, scope spec.Scope, name string) (*reply[wire.Network], error) {
	row, err := network.FindVirtual(h.DB.Read(ctx), scope, name)
	if err == nil && row.Revision == 0 {
		err = app.NoNetwork(scope, name)
	}
	users, unread := stack.SegmentUsers(h.DB.Read(ctx), scope)
	return answer(viewNetwork(row, users), cmp.Or(err, unread))
}

func viewNetwork(row network.Virtual, users map[string][]string) wire.Network {
	view := wire.Network{Name: row.Name, Revision: row.Revision, Segments: row.Segments, InUse: map[string][]string{}}
	for name := range row.Segments {
		view.InUse[name] = append([]string{}, users[row.Name+"/"+name]...)
	}
	return view
}
