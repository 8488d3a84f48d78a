package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"gorm.io/gorm"

	"shc/modules/metrics"
	"shc/modules/notify"
	"shc/modules/platform/errs"
	"shc/modules/tenant"
	"shc/modules/wire"
)

type scraped struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (h *handlers) routeMetrics() {
	route(h, operation(systemViewers, http.MethodGet, "/metrics", "metrics", "Read the server's figures, in Prometheus's format"),
		func(ctx context.Context, c caller, _ *struct{}) (*scraped, error) {
			text, err := h.Metrics.Scrape(ctx, c.Operator)
			return &scraped{metrics.ContentType, text}, err
		})
}

func (h *handlers) countRequest(r *http.Request, status int, took time.Duration) {
	if h.Service != nil {
		h.Metrics.CountRequest(r.Method, chi.RouteContext(r.Context()).RoutePattern(), cmp.Or(status, http.StatusOK), took)
	}
}

// ReceiverName names a receiver of notifications.
type ReceiverName struct {
	Name string `path:"name"`
}

type tenantsReceiver struct {
	InTenant
	ReceiverName
}

type tenantsNewReceiver struct {
	InTenant
	Body wire.ReceiverRequest
}

// The operators' receivers and a tenant's have the same calls, which go by the caller's tenant: none, for the first.
func (h *handlers) routeReceivers() {
	const all, one = "/receivers", "/receivers/{name}"
	route(h, operation(operators, http.MethodGet, root+all, "list-receivers", "List the receivers that hear of everything"), listReceivers[struct{}](h))
	route(h, creation(operators, root+all, "add-receiver", "Add a receiver that hears of everything"),
		func(ctx context.Context, c caller, in *body[wire.ReceiverRequest]) (*reply[wire.Receiver], error) {
			return h.addReceiver(ctx, c, in.Body)
		})
	route(h, operation(operators, http.MethodDelete, root+one, "remove-receiver", "Remove such a receiver"),
		func(ctx context.Context, c caller, in *ReceiverName) (*struct{}, error) {
			return nil, h.removeReceiver(ctx, c, in.Name)
		})
	route(h, operation(operators, http.MethodPost, root+one+"/test", "test-receiver", "Send such a receiver a notification now"),
		func(ctx context.Context, _ caller, in *ReceiverName) (*reply[wire.Attempt], error) {
			return answer(h.Receivers.Test(ctx, notify.Operators, in.Name))
		})

	route(h, operation(tenantAdmins, http.MethodGet, inTenant+all, "list-tenant-receivers", "List the receivers that hear of the tenant"), listReceivers[InTenant](h))
	route(h, creation(tenantAdmins, inTenant+all, "add-tenant-receiver", "Add a receiver that hears of the tenant"),
		func(ctx context.Context, c caller, in *tenantsNewReceiver) (*reply[wire.Receiver], error) {
			return h.addReceiver(ctx, c, in.Body)
		})
	route(h, operation(tenantAdmins, http.MethodDelete, inTenant+one, "remove-tenant-receiver", "Remove a tenant's receiver"),
		func(ctx context.Context, c caller, in *tenantsReceiver) (*struct{}, error) {
			return nil, h.removeReceiver(ctx, c, in.Name)
		})
	route(h, operation(tenantAdmins, http.MethodPost, inTenant+one+"/test", "test-tenant-receiver", "Send a tenant's receiver a notification now"),
		func(ctx context.Context, c caller, in *tenantsReceiver) (*reply[wire.Attempt], error) {
			return answer(h.Receivers.Test(ctx, notify.Owner(c.Tenant), in.Name))
		})
}

func listReceivers[I any](h *handlers) func(context.Context, caller, *I) (*reply[[]wire.Receiver], error) {
	return func(ctx context.Context, c caller, _ *I) (*reply[[]wire.Receiver], error) {
		return answer(h.Receivers.List(ctx, notify.Owner(c.Tenant)))
	}
}

func (h *handlers) addReceiver(ctx context.Context, c caller, req wire.ReceiverRequest) (*reply[wire.Receiver], error) {
	owner := notify.Owner(c.Tenant)
	c.Scope = owner.Scope()
	return answer(h.Receivers.Add(ctx, owner, c.Actor, req, func(tx *gorm.DB) error {
		return cmp.Or(tenant.Lock(tx, c.Scope), c.Record(tx, errs.ReceiverAdded, req.Name))
	}))
}

func (h *handlers) removeReceiver(ctx context.Context, c caller, name string) error {
	owner := notify.Owner(c.Tenant)
	c.Scope = owner.Scope()
	return h.DB.Write(ctx, func(tx *gorm.DB) error {
		return cmp.Or(notify.Remove(tx, owner, name), c.Record(tx, errs.ReceiverRemoved, name))
	})
}
