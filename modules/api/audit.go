package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"gorm.io/gorm"

	"shc/modules/audit"
	"shc/modules/auth"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/tenant"
	"shc/modules/wire"
)

// Filter narrows a list that may span tenants.
type Filter struct {
	Tenant      string `query:"tenant" doc:"Defaults to the caller's; for an operator, to all."`
	Environment string `query:"environment" doc:"Defaults to the caller's, else to all."`
}

type auditInput struct {
	Filter
	wire.AuditQuery
}

func (h *handlers) routeAudit() {
	route(h, operation(admins, http.MethodGet, root+"/audit", "list-audit-events", "List changes and refusals, newest first"), h.listEvents)
}

func (h *handlers) listEvents(ctx context.Context, c caller, in *auditInput) (*reply[[]wire.AuditEvent], error) {
	age, err := parseAge("since", in.Since)
	scope, since := spec.Scope(in.Filter), time.Time{}
	if age > 0 {
		since = time.Now().Add(-age)
	}
	if err == nil && !c.Operator { // an operator may also ask about a tenant that is gone
		if c, err = h.narrow(c, scope); err != nil {
			return nil, err
		}
		var own tenant.Tenant
		if own, err = tenant.Find(h.DB.Read(ctx), c.Tenant); own.CreatedAt != nil && own.CreatedAt.After(since) {
			since = *own.CreatedAt
		}
		scope = c.Scope
	} else if scope.Environment != "" {
		scope.Tenant = cmp.Or(scope.Tenant, spec.DefaultScope().Tenant)
	}
	if err != nil {
		return nil, err
	}
	events, err := audit.List(h.DB.Read(ctx), scope, since, in.AuditQuery)
	return answer(wire.Each(events, func(e audit.Event) wire.AuditEvent {
		return wire.AuditEvent{
			ID: e.ID, Time: e.CreatedAt.UTC(), Tenant: e.Tenant, Environment: e.Environment, Actor: e.Actor,
			Code: string(e.Code), Title: e.Code.Title(), Subject: e.Subject, Detail: e.Detail, Deployment: e.Deployment,
		}
	}), err)
}

// parseAge also takes days. An empty text is 0.
func parseAge(what, text string) (time.Duration, error) {
	age, ok := spec.ParseAge(text)
	if text != "" && !ok {
		return 0, errs.BadRequest.Newf("%s %.40q is not a duration such as 12h or 90d", what, text)
	}
	return age, nil
}

// recordReply sees every body that huma sends, its own refusals too.
func (h *handlers) recordReply(ctx huma.Context, _ string, body any) (any, error) {
	if refusal, refused := body.(*problem); refused {
		h.recordRefusal(visitOf(ctx.Context()), refusal)
	}
	return body, nil
}

// recordRefusal audits a change that was turned down, and a read that was not allowed.
func (h *handlers) recordRefusal(v *visit, refusal *problem) {
	reading := v.r.Method == http.MethodGet
	switch status := refusal.Status; {
	case refusal.Deployment != "" || status == http.StatusInternalServerError: // the deployment's end and the log have those
		return
	case status == http.StatusTooManyRequests:
		if h.limits.told.Take(cmp.Or(v.token.Tenant, v.address), 1) > 0 {
			return
		}
	case reading && status != http.StatusUnauthorized && status != http.StatusForbidden && !v.hidden:
		return
	case v.token.Actor == "" && status != http.StatusUnauthorized: // nothing has counted it
		return
	case reading && h.limits.calls != nil && v.token.ID != "" && v.token.Role != auth.Operator:
		h.limits.calls.Charge(v.token.Tenant, writeCost)
	}
	event := audit.Event{
		// One tenant's try at another's goes in its own log, since the other must not learn of the tenant.
		Scope: cmp.Or(v.scope, v.token.Scope, spec.SystemScope().Whole()), Actor: cmp.Or(v.token.Actor, v.address),
		Code: refusal.Code, Subject: v.r.Method + " " + strings.TrimPrefix(v.r.URL.Path, root), Detail: refusal.Detail,
	}
	if v.token.ID == "" && v.token.Actor != "" { // a login that failed has not shown who it is
		event.Actor, event.Subject = v.address, event.Subject+" as "+v.token.Actor
	}
	if err := h.DB.Write(context.WithoutCancel(v.r.Context()), func(tx *gorm.DB) error { return audit.Record(tx, event) }); err != nil {
		h.log.Error("cannot record a refusal", "code", refusal.Code, "error", err)
	}
}
