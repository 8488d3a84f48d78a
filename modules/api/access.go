package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"gorm.io/gorm"

	"shc/modules/app"
	"shc/modules/auth"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/tenant"
	"shc/modules/wire"
)

// rule says who may make a call. A path that names a tenant or an environment also needs a token
// that sees it. The zero rule lets nobody in.
type rule struct {
	Role auth.Role `json:"role"`
	// WholeTenant shuts out tokens that are for one environment.
	WholeTenant bool `json:"whole_tenant,omitempty"`
	// System shuts out the tokens of every tenant but system, which is the operators' own.
	System bool `json:"system,omitempty"`
}

// The OpenAPI document shows each call's rule under this key, which is also where guard reads it.
const ruleKey = "x-access"

const noToken auth.Role = "none"

var (
	anyone        = rule{Role: noToken}
	viewers       = rule{Role: auth.Viewer}
	deployers     = rule{Role: auth.Deployer}
	admins        = rule{Role: auth.Admin}
	tenantAdmins  = rule{Role: auth.Admin, WholeTenant: true}
	operators     = rule{Role: auth.Operator}
	systemViewers = rule{Role: auth.Viewer, System: true}
)

// visit is one call, with what is known of who makes it.
type visit struct {
	w       http.ResponseWriter
	r       *http.Request
	token   auth.Token
	address string
	// scope is what the call is about, once it is known to exist and the caller to see it.
	scope spec.Scope
	// hidden marks a 404 that stands for a refusal.
	hidden bool
}

type visitKey struct{}

func visitOf(ctx context.Context) *visit {
	v, _ := ctx.Value(visitKey{}).(*visit)
	return v
}

// guard applies the call's rule before any body is read.
func (h *handlers) guard(ctx huma.Context, next func(huma.Context)) {
	r, w := humachi.Unwrap(ctx)
	v := &visit{w: w, r: r, address: addressOf(r)}
	access, _ := ctx.Operation().Extensions[ruleKey].(rule)
	if access != anyone {
		leave, err := h.letIn(v, access, spec.Scope{Tenant: ctx.Param("tenant"), Environment: ctx.Param("environment")})
		defer leave()
		if err != nil {
			refusal := h.problem(err)
			h.recordRefusal(v, refusal)
			v.wordProblem(refusal).Send(w)
			return
		}
	}
	next(huma.WithValue(ctx, visitKey{}, v))
}

func (h *handlers) letIn(v *visit, access rule, scope spec.Scope) (leave func(), err error) {
	if err := h.authenticate(v); err != nil {
		return func() {}, err
	}
	leave, err = h.throttle(v)
	// A path's segment can be empty, and an empty environment must not come to mean all of them.
	if err == nil && strings.Contains(v.r.URL.Path, "//") {
		err = errs.NotFound.Newf("the path has an empty name")
	}
	if err == nil && scope.Tenant != "" {
		err = h.enter(v, scope)
	}
	if err == nil {
		err = v.require(access)
	}
	return leave, err
}

func (h *handlers) authenticate(v *visit) (err error) {
	secret := wire.BearerToken(v.r.Header)
	if v.token, err = h.Authenticate(v.r.Context(), secret); !errs.Is(err, errs.Unauthenticated) {
		return err
	}
	v.w.Header().Set("WWW-Authenticate", "Bearer")
	return h.throttleStranger(v, secret != "", err)
}

// enter makes scope the subject of the call. Another tenant's does not exist.
func (h *handlers) enter(v *visit, scope spec.Scope) error {
	if !v.token.Sees(scope) {
		v.hidden = true
		return tenant.Absent(scope)
	}
	err := tenant.Require(h.DB.Read(v.r.Context()), scope)
	if err == nil {
		v.scope = scope
	}
	return err
}

func (v *visit) require(access rule) error {
	switch {
	case !v.token.Role.Includes(access.Role):
		return errs.Forbidden.Newf("this needs the role %s, and the token has %s", access.Role, v.token.Role)
	case access.System && v.token.Tenant != spec.SystemScope().Tenant:
		return errs.Forbidden.Newf("this needs a token that sees the installation").Hint("an operator makes one with: shc token create --tenant system --role viewer")
	case access.WholeTenant && v.token.Environment != "":
		return errs.Forbidden.Newf("this needs a token for the whole of tenant %s, and not only for %s", v.token.Tenant, v.token.Environment)
	}
	return nil
}

// caller is a visit that has passed its rule.
type caller struct {
	app.Caller
	*visit
}

func (v *visit) caller() caller {
	return caller{app.Caller{Scope: v.scope, Actor: v.token.Actor, Operator: v.token.Role == auth.Operator}, v}
}

// narrow gives a call whose path names no scope the one that it asks for, within the token's own.
// Only for an operator can the tenant stay empty.
func (h *handlers) narrow(c caller, asked spec.Scope) (caller, error) {
	if !c.Operator {
		asked = spec.Scope{Tenant: cmp.Or(asked.Tenant, c.token.Tenant), Environment: cmp.Or(asked.Environment, c.token.Environment)}
	} else if asked.Environment != "" {
		asked.Tenant = cmp.Or(asked.Tenant, spec.DefaultScope().Tenant)
	}
	if asked.Tenant == "" {
		return c, nil
	}
	err := h.enter(c.visit, asked)
	return c.caller(), err
}

// InTenant is the start of the path of every call on a tenant. huma fills only exported fields.
type InTenant struct {
	Tenant string `path:"tenant"`
}

// InScope is the start of the path of every call on an environment's objects.
type InScope struct {
	InTenant
	Environment string `path:"environment"`
}

// Named names a stack, or another of an environment's objects.
type Named struct {
	InScope
	Name string `path:"name"`
}

func operation(access rule, method, path, id, summary string) huma.Operation {
	op := huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary, MaxBodyBytes: maxBody, Extensions: map[string]any{ruleKey: access}}
	if access == anyone {
		op.Security, op.MaxBodyBytes = []map[string][]string{{}}, maxOpenBody
	}
	return op
}

func creation(access rule, path, id, summary string) huma.Operation {
	op := operation(access, http.MethodPost, path, id, summary)
	op.DefaultStatus = http.StatusCreated
	return op
}

// route registers a call.
func route[I, O any](h *handlers, op huma.Operation, handle func(context.Context, caller, *I) (*O, error)) {
	h.rules[op.OperationID], _ = op.Extensions[ruleKey].(rule)
	op.Tags = []string{chapterOf(op.Path)}
	huma.Register(h.api, op, func(ctx context.Context, in *I) (*O, error) {
		v := visitOf(ctx)
		out, err := handle(ctx, v.caller(), in)
		if errs.Is(err, errs.RateLimited) && v.w.Header().Get("Retry-After") == "" { // it waits for work to end, and not for the clock
			v.w.Header().Set("Retry-After", "60")
		}
		if err != nil {
			return nil, h.problem(err)
		}
		return out, nil
	})
}

// scoped registers a call under an environment's path.
func scoped[I, O any](h *handlers, op huma.Operation, handle func(context.Context, caller, *I) (*O, error)) {
	op.Path = inScope + op.Path
	route(h, op, handle)
}

// write makes a change under the lock of the caller's tenant, so that it cannot slip into a scope that is being removed.
func (h *handlers) write(ctx context.Context, c caller, change func(tx *gorm.DB) error) error {
	return h.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := tenant.Lock(tx, c.Scope); err != nil {
			return err
		}
		return change(tx)
	})
}
