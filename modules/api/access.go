package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"shc/modules/app"
	"shc/modules/auth"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/tenant"
	"shc/modules/wire"
)

type principalKey struct{}

// authenticate runs before any body is read.
func (h *handlers) authenticate(ctx huma.Context, next func(huma.Context)) {
	scheme, token, _ := strings.Cut(ctx.Header("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	who, err := h.tokens.Authenticate(ctx.Context(), strings.TrimSpace(token))
	if err != nil {
		_, w := humachi.Unwrap(ctx)
		w.Header().Set("WWW-Authenticate", "Bearer")
		writeProblem(w, h.problem(err))
		return
	}
	next(huma.WithValue(ctx, principalKey{}, who))
}

func sees(who auth.Principal, scope spec.Scope) bool {
	return who.Role == auth.Operator || who.Scope == scope
}

// caller is a principal inside an environment that it may use.
type caller struct {
	app.Caller
	role auth.Role
}

func (c caller) requireOperator(what string) error {
	if c.role == auth.Operator {
		return nil
	}
	return errs.Forbidden.Newf("only an operator may %s", what)
}

// InScope is the start of the path of every call on an environment's objects. huma fills only exported fields.
type InScope struct {
	Tenant      string `path:"tenant"`
	Environment string `path:"environment"`
}

func (in InScope) scope() spec.Scope { return spec.Scope(in) }

// OfStack names a stack.
type OfStack struct {
	InScope
	Name string `path:"name"`
}

func operation(method, path, id, summary string) huma.Operation {
	return huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary, MaxBodyBytes: maxBody}
}

// route registers a call. No handler runs without a principal.
func route[I, O any](h *handlers, op huma.Operation, handle func(context.Context, auth.Principal, *I) (*O, error)) {
	huma.Register(h.api, op, func(ctx context.Context, in *I) (*O, error) {
		who, known := ctx.Value(principalKey{}).(auth.Principal)
		if !known {
			return nil, h.problem(errs.Unauthenticated.Newf("the call has no token"))
		}
		out, err := handle(ctx, who, in)
		if err != nil {
			return nil, h.problem(err)
		}
		return out, nil
	})
}

// scoped registers a call under an environment's path. Another tenant's environment does not exist.
func scoped[I interface{ scope() spec.Scope }, O any](h *handlers, op huma.Operation, handle func(context.Context, caller, *I) (*O, error)) {
	op.Path = inScope + op.Path
	route(h, op, func(ctx context.Context, who auth.Principal, in *I) (*O, error) {
		scope := (*in).scope()
		if !sees(who, scope) {
			return nil, tenant.Absent(scope)
		}
		if err := h.tenants.Require(ctx, scope); err != nil {
			return nil, err
		}
		return handle(ctx, caller{app.Caller{Scope: scope, Actor: who.Actor}, who.Role}, in)
	})
}

func (h *handlers) routeIdentity() {
	route(h, operation(http.MethodGet, root+"/whoami", "whoami", "Say whose token this is"),
		func(_ context.Context, who auth.Principal, _ *struct{}) (*reply[wire.Identity], error) {
			return answer(wire.Identity{Actor: who.Actor, Role: string(who.Role), Tenant: who.Tenant, Environment: who.Environment}, nil)
		})
}
