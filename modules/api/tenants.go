package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/tenant"
	"shc/modules/wire"
)

type tenantBody[T any] struct {
	InTenant
	Body T
}

type scopeBody[T any] struct {
	InScope
	Body T
}

func (h *handlers) routeTenants() {
	route(h, creation(operators, root+"/tenants", "create-tenant", "Make a tenant, with the environment production"), h.createTenant)
	route(h, operation(viewers, http.MethodGet, root+"/tenants", "list-tenants", "List the tenants that the caller sees"), h.listTenants)
	route(h, operation(viewers, http.MethodGet, inTenant, "get-tenant", "Show a tenant, and what it is allowed"),
		func(ctx context.Context, c caller, _ *InTenant) (*reply[wire.Tenant], error) {
			return answer(h.viewTenant(ctx, c, c.Tenant))
		})
	route(h, operation(operators, http.MethodDelete, inTenant, "remove-tenant", "Remove a tenant that has no stacks and no kept data"), removeScope[InTenant](h))
	route(h, operation(operators, http.MethodPost, inTenant+"/allow", "allow", "Give a tenant grants, domains, ports or registries"), h.changeAllowances(errs.Allowed, tenant.Allow))
	route(h, operation(operators, http.MethodPost, inTenant+"/disallow", "disallow", "Take them back"), h.changeAllowances(errs.Disallowed, tenant.Disallow))

	route(h, creation(tenantAdmins, inTenant+"/environments", "create-environment", "Make an environment"), h.createEnvironment)
	route(h, operation(viewers, http.MethodGet, inTenant+"/environments", "list-environments", "List the environments that the caller sees"),
		func(ctx context.Context, c caller, _ *InTenant) (*reply[[]wire.Environment], error) {
			return answer(h.environmentsOf(ctx, c, c.Tenant))
		})
	scoped(h, operation(tenantAdmins, http.MethodDelete, "", "remove-environment", "Remove an environment that has no stacks and no kept data"), removeScope[InScope](h))

	routeQuota[tenantQuotaInput, tenantBody[wire.QuotaRequest]](h, inTenant, "tenant")
	routeQuota[scopeQuotaInput, scopeBody[wire.QuotaRequest]](h, inScope, "environment")
}

func (h *handlers) createTenant(ctx context.Context, c caller, in *body[wire.NameRequest]) (*reply[wire.Tenant], error) {
	c.Scope = spec.Scope{Tenant: in.Body.Name}
	err := h.DB.Write(ctx, func(tx *gorm.DB) error {
		return cmp.Or(tenant.Create(tx, c.Tenant), c.Record(tx, errs.TenantCreated, c.Tenant))
	})
	if err != nil {
		return nil, err
	}
	return answer(h.viewTenant(ctx, c, c.Tenant))
}

func (h *handlers) listTenants(ctx context.Context, c caller, _ *struct{}) (*reply[[]wire.Tenant], error) {
	if c.Operator {
		return answer(tenant.DescribeAll(h.DB.Read(ctx)))
	}
	own, err := h.viewTenant(ctx, c, c.token.Tenant)
	return answer([]wire.Tenant{own}, err)
}

func (h *handlers) viewTenant(ctx context.Context, c caller, name string) (wire.Tenant, error) {
	found, noTenant := tenant.Find(h.DB.Read(ctx), name)
	allowed, noAllowances := tenant.Allowed(h.DB.Read(ctx), name)
	environments, err := h.environmentsOf(ctx, c, name)
	names := wire.Each(environments, func(e wire.Environment) string { return e.Name })
	return wire.Tenant{Name: name, Environments: names, Allowed: allowed, Removing: found.Removing}, cmp.Or(noTenant, noAllowances, err)
}

func (h *handlers) environmentsOf(ctx context.Context, c caller, name string) ([]wire.Environment, error) {
	all, err := tenant.Environments(h.DB.Read(ctx), spec.Scope{Tenant: name})
	seen := slices.DeleteFunc(all, func(e tenant.Environment) bool { return !c.token.Sees(e.Scope()) })
	return wire.Each(seen, func(e tenant.Environment) wire.Environment { return wire.Environment(e) }), err
}

func (h *handlers) createEnvironment(ctx context.Context, c caller, in *tenantBody[wire.NameRequest]) (*reply[wire.Environment], error) {
	c.Environment = in.Body.Name
	return answer(wire.Environment{Tenant: c.Tenant, Name: c.Environment}, h.DB.Write(ctx, func(tx *gorm.DB) error {
		return cmp.Or(tenant.CreateEnvironment(tx, c.Scope), c.Record(tx, errs.EnvironmentCreated, c.Path()))
	}))
}

func removeScope[I any](h *handlers) func(context.Context, caller, *I) (*struct{}, error) {
	return func(ctx context.Context, c caller, _ *I) (*struct{}, error) { return nil, h.RemoveScope(ctx, c.Caller) }
}

func (h *handlers) changeAllowances(event errs.Code, change func(*gorm.DB, string, wire.Allowances) error) func(context.Context, caller, *tenantBody[wire.Allowances]) (*reply[wire.Tenant], error) {
	return func(ctx context.Context, c caller, in *tenantBody[wire.Allowances]) (*reply[wire.Tenant], error) {
		a := in.Body
		err := h.write(ctx, c, func(tx *gorm.DB) error {
			return cmp.Or(change(tx, c.Tenant, a), c.Record(tx, event, c.Tenant, slices.Concat(a.Grants, a.Domains, a.Ports, a.Registries)...))
		})
		if err != nil {
			return nil, err
		}
		return answer(h.viewTenant(ctx, c, c.Tenant))
	}
}

func (in tenantBody[T]) value() T { return in.Body }
func (in scopeBody[T]) value() T  { return in.Body }

// Measuring says how fresh a quota's disk use must be.
type Measuring struct {
	Wait bool `query:"wait" default:"true" doc:"Wait up to 2 s for the disk use to be measured. Otherwise give the last measurement, and start one if none began in the last minute."`
}

func (m Measuring) waits() bool { return m.Wait }

type tenantQuotaInput struct {
	InTenant
	Measuring
}

type scopeQuotaInput struct {
	InScope
	Measuring
}

// routeQuota registers the same two calls for tenants and for environments.
func routeQuota[Read interface{ waits() bool }, Change interface{ value() wire.QuotaRequest }](h *handlers, path, of string) {
	route(h, operation(viewers, http.MethodGet, path+"/quota", "get-"+of+"-quota", "Show the "+of+"'s limits, and what counts against them"),
		func(ctx context.Context, c caller, in *Read) (*reply[wire.Quota], error) {
			if (*in).waits() {
				h.MeasureSoon(ctx)
			} else {
				defer h.MeasureLater(ctx)
			}
			return answer(h.Quota(ctx, c.Scope, c.token.Sees))
		})
	route(h, operation(operators, http.MethodPatch, path+"/quota", "set-"+of+"-quota", "Change the "+of+"'s limits"),
		func(ctx context.Context, c caller, in *Change) (*reply[wire.Quota], error) {
			if err := h.SetQuota(ctx, c.Caller, (*in).value()); err != nil {
				return nil, err
			}
			h.MeasureSoon(ctx)
			return answer(h.Quota(ctx, c.Scope, c.token.Sees))
		})
}
