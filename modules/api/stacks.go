package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"shc/modules/repo"
	"shc/modules/runtime"
	"shc/modules/stack"
	"shc/modules/wire"
)

func (h *handlers) routeStacks() {
	scoped(h, operation(viewers, http.MethodGet, "/stacks", "list-stacks", "List the stacks"), h.listStacks)
	scoped(h, operation(viewers, http.MethodGet, "/stacks/{name}", "get-stack", "Show a stack"), h.getStack)
	scoped(h, operation(viewers, http.MethodGet, "/integrations", "list-integrations", "List the connections between stacks, and those whose data is kept"),
		func(ctx context.Context, c caller, _ *InScope) (*reply[[]wire.Integration], error) {
			return answer(h.Links.List(ctx, c.Scope, ""))
		})
}

type stacksInput struct {
	InScope
	wire.StackQuery
}

func (h *handlers) listStacks(ctx context.Context, c caller, in *stacksInput) (*reply[[]wire.Stack], error) {
	rows, err := h.Stacks.Search(ctx, c.Scope, in.StackQuery)
	if err != nil {
		return nil, err
	}
	newer, err := h.Catalogue.Upgrades(ctx, c.Scope, len(rows))
	if err != nil {
		return nil, err
	}
	replicas, err := h.Runtime.ObserveAll(ctx, c.Scope, rows)
	spent, unread := h.Stacks.Finished(ctx, rows)
	byStack := runtime.ByStack(replicas)
	return answer(wire.Each(rows, func(row stack.Stack) wire.Stack { return h.viewStack(row, byStack[row.ID], spent, newer) }), cmp.Or(err, unread))
}

func (h *handlers) getStack(ctx context.Context, c caller, in *Named) (*reply[wire.Stack], error) {
	installed, err := h.Open(ctx, c.Scope, in.Name)
	if err != nil {
		return nil, err
	}
	newer, err := h.Catalogue.Upgrades(ctx, c.Scope, 1)
	replicas, unseen := h.Runtime.ObserveAll(ctx, c.Scope, []stack.Stack{installed.Stack})
	links, unread := h.Links.List(ctx, c.Scope, installed.Name)
	spent, unknown := h.Stacks.Finished(ctx, []stack.Stack{installed.Stack})
	view := h.viewStack(installed.Stack, replicas, spent, newer)
	view.Vars, view.Integrations, view.Storage = installed.Spec().ShownVars(), links, installed.Spec().Storage.Provider
	return answer(view, cmp.Or(err, unseen, unread, unknown))
}

func (h *handlers) viewStack(row stack.Stack, replicas []runtime.Replica, spent map[stack.ServiceKey]int, newer func(repo.Query, string) string) wire.Stack {
	view := wire.Stack{
		Name: row.Name, Tenant: row.Tenant, Environment: row.Environment, Status: string(row.Status), Revision: row.Revision,
		App: row.App, Version: row.Version, Runtime: row.Runtime, Node: row.Node, Nodes: row.Nodes(), CreatedBy: row.CreatedBy, CreatedAt: row.CreatedAt.UTC(),
		URLs: h.URLs(row.Summary), Ports: row.Summary.Ports, TLS: []wire.HostTLS{}, Sockets: row.Summary.Sockets, Listed: row.Summary.Listed != "",
	}
	if listed := row.Summary.Listed; listed != "" {
		view.Repo, view.Upgrade = row.Summary.Repo, newer(repo.Query{Name: listed, Repo: row.Summary.Repo}, row.Version)
	}
	for _, vapp := range row.Summary.VApps {
		view.VApps = append(view.VApps, wire.VApp{Name: vapp.Name, Version: vapp.Version, Upgrade: newer(repo.Query{Name: row.App + "/" + vapp.Name}, vapp.Version)})
	}
	for _, route := range row.Summary.Routes {
		host, _, _ := strings.Cut(route, "/")
		if h.Certificates.Port != 0 && !slices.Contains(row.Summary.Plain, host) && !slices.ContainsFunc(view.TLS, func(listed wire.HostTLS) bool { return listed.Host == host }) {
			view.TLS = append(view.TLS, h.Certificates.Status(row.Scope, host))
		}
	}
	view.Services = wire.Each(row.Summary.Services, func(summary stack.ServiceSummary) wire.Service {
		summary.Replicas *= len(view.Nodes)
		return viewService(summary, replicas)
	})
	if runtime.Degraded(row, replicas, spent) {
		view.Status = string(stack.Degraded)
	}
	return view
}

func viewService(summary stack.ServiceSummary, replicas []runtime.Replica) wire.Service {
	view := wire.Service{Name: summary.Name, Image: summary.Image, Replicas: summary.Replicas, Containers: []wire.Container{}}
	for _, r := range replicas {
		if r.Service != summary.Name {
			continue
		}
		view.Containers = append(view.Containers, wire.Container{ID: r.ID, Name: r.Name, Replica: r.Number, Node: cmp.Or(r.Node, r.Worker), State: r.State, Status: r.Status})
		if r.Running() {
			view.Running++
		}
	}
	return view
}
