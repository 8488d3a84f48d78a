package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"shc/modules/app"
	"shc/modules/gitpush"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

// A stranger can hold a connection this long.
const deliveryTimeout = 30 * time.Second

type deployInput struct {
	OfStack
	Planning
	Body wire.DeployRequest
}

type followInput struct {
	Named
	Body wire.FollowRequest
}

type syncInput struct {
	Named
	Changing
	Bounded
}

type webhookInput struct {
	ID    string `path:"id"`
	Token string `query:"token" doc:"The secret, for a sender that can neither sign nor set a header."`
	Uploading
}

func (h *handlers) routeDeploys() {
	scoped(h, operation(deployers, http.MethodGet, "/bundles/{name}", "get-bundle", "Say whether the environment has the bundle of this digest"),
		func(ctx context.Context, c caller, in *Named) (*reply[wire.Bundle], error) {
			return answer(wire.Bundle{Digest: in.Name}, h.Stacks.RequireBundle(ctx, c.Scope, in.Name))
		})
	scoped(h, h.change(http.MethodPut, "/stacks/{name}", "deploy", "Install or upgrade a stack, dropping what an earlier deploy declared and this one omits", true),
		func(ctx context.Context, c caller, in *deployInput) (*changeOutput, error) {
			order := app.DeployOf(c.Caller, in.Name, in.Body)
			order.Expected = max(order.Expected, in.ExpectedRevision)
			return h.submit(ctx, order, in.Changing, in.Planning)
		})
	h.routeFollows()
	webhook := operation(anyone, http.MethodPost, root+wire.WebhookPath+"{id}", "webhook", "Deploy what a stack follows; the call is signed with the webhook's secret, or has it")
	webhook.DefaultStatus = http.StatusAccepted
	webhook.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{"application/json": {}, "application/x-www-form-urlencoded": {}}}
	route(h, webhook, h.webhook)
}

func (h *handlers) routeFollows() {
	scoped(h, operation(viewers, http.MethodGet, "/follows", "list-follows", "List what stacks follow"),
		func(ctx context.Context, c caller, _ *InScope) (*reply[[]wire.Follow], error) {
			rows, err := h.follows.List(ctx, c.Scope)
			return answer(wire.Each(rows, func(row gitpush.Follow) wire.Follow { return h.follows.View(row, c.Operator) }), err)
		})
	scoped(h, operation(admins, http.MethodPut, "/follows/{name}", "set-follow", "Have a stack, which need not exist, follow a git branch; or only give it a webhook"),
		func(ctx context.Context, c caller, in *followInput) (*reply[wire.Follow], error) {
			return answer(h.follows.Set(ctx, c.Caller, in.Name, in.Body))
		})
	scoped(h, operation(admins, http.MethodDelete, "/follows/{name}", "remove-follow", "End what a stack follows, and its webhook"),
		func(ctx context.Context, c caller, in *Named) (*struct{}, error) {
			return nil, h.follows.Remove(ctx, c.Caller, in.Name)
		})
	scoped(h, h.change(http.MethodPost, "/follows/{name}/sync", "sync-follow", "Deploy what a stack follows, as it is now", false),
		func(ctx context.Context, c caller, in *syncInput) (*changeOutput, error) {
			order, err := h.follows.Order(ctx, c.Caller, in.Name)
			if err != nil {
				return nil, err
			}
			order.Timeout = in.Timeout
			return h.submit(ctx, order, in.Changing, Planning{})
		})
}

func (h *handlers) webhook(ctx context.Context, c caller, in *webhookInput) (*reply[wire.Delivery], error) {
	_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(deliveryTimeout)) // a call made in this process has no connection
	order, ignored, err := h.follows.Receive(ctx, in.ID, gitpush.Delivery{Header: c.r.Header, Token: in.Token, Body: in.archive})
	switch {
	case errs.Is(err, errs.Unauthenticated):
		return nil, h.throttleStranger(c.visit, true, err)
	case err != nil || ignored != "":
		return answer(wire.Delivery{Ignored: ignored}, err)
	}
	c.scope, c.token.Actor = order.Scope, order.Actor // so that a refusal is in its tenant's audit log
	if h.limits.calls != nil && !order.Operator {
		if wait := h.limits.calls.Take(order.Tenant, writeCost); wait > 0 {
			return nil, c.tooMany(wait, "tenant %s is making calls too fast", order.Tenant)
		}
	}
	started, err := h.Submit(ctx, order)
	return answer(wire.Delivery{Deployment: started.ID}, err)
}
