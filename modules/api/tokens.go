package api

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"gorm.io/gorm"

	"shc/modules/auth"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

// body is the input of a call that has nothing else.
type body[T any] struct{ Body T }

type tokenInput struct {
	ID string `path:"id"`
}

func (h *handlers) routeTokens() {
	route(h, operation(viewers, http.MethodGet, root+"/whoami", "whoami", "Say whose token this is"), whoami)
	route(h, operation(viewers, http.MethodGet, root+"/whoami/calls", "list-allowed-calls", "List the ids of the calls that the caller's role allows"), h.allowedCalls)
	route(h, creation(admins, root+"/tokens", "create-token", "Make a token with no more than the caller holds"), h.createToken)
	route(h, operation(admins, http.MethodGet, root+"/tokens", "list-tokens", "List the tokens that the caller could have made"), h.listTokens)
	route(h, operation(admins, http.MethodDelete, root+"/tokens/{id}", "revoke-token", "Revoke a token"),
		func(ctx context.Context, c caller, in *tokenInput) (*struct{}, error) {
			return nil, h.revoke(ctx, c, in.ID)
		})
}

func whoami(_ context.Context, c caller, _ *struct{}) (*reply[wire.Identity], error) {
	scope := c.token.Scope
	if c.Operator {
		scope = spec.DefaultScope()
	}
	return answer(wire.Identity{Actor: c.Actor, Role: string(c.token.Role), Tenant: scope.Tenant, Environment: scope.Environment, ExpiresAt: c.token.ExpiresAt}, nil)
}

func (h *handlers) allowedCalls(_ context.Context, c caller, _ *struct{}) (*reply[[]string], error) {
	return answer(slices.DeleteFunc(slices.Sorted(maps.Keys(h.rules)), func(id string) bool {
		return h.rules[id] != anyone && c.require(h.rules[id]) != nil
	}), nil)
}

func (h *handlers) createToken(ctx context.Context, c caller, in *body[wire.TokenRequest]) (*reply[wire.Token], error) {
	role, scope := auth.Role(in.Body.Role), spec.Scope{Tenant: in.Body.Tenant, Environment: in.Body.Environment}
	if c.Operator && role == auth.Operator {
		scope.Tenant = cmp.Or(scope.Tenant, auth.OperatorRights().Tenant)
	} else if c.Operator {
		scope.Tenant = cmp.Or(scope.Tenant, spec.DefaultScope().Tenant)
	}
	life, badLife := parseAge("expires", in.Body.Expires)
	c, err := h.narrow(c, scope)
	if err = cmp.Or(err, badLife); err != nil {
		return nil, err
	}
	var shown wire.Token
	err = h.write(ctx, c, func(tx *gorm.DB) error {
		made, secret, err := c.token.Issue(tx, in.Body.Name, auth.Rights{Role: role, Scope: c.Scope}, life)
		if err != nil {
			return err
		}
		shown = viewToken(made)
		shown.Token = secret
		return c.Record(tx, errs.TokenCreated, made.Actor, string(role))
	})
	return answer(shown, err)
}

func (h *handlers) listTokens(ctx context.Context, c caller, in *Filter) (*reply[[]wire.Token], error) {
	c, err := h.narrow(c, spec.Scope(*in))
	if err != nil {
		return nil, err
	}
	tokens, err := h.Accounts.Tokens(ctx, c.token.Rights, c.Scope)
	return answer(wire.Each(tokens, viewToken), err)
}

func (h *handlers) revoke(ctx context.Context, c caller, id string) error {
	return h.DB.Write(ctx, func(tx *gorm.DB) error {
		revoked, err := auth.Revoke(tx, c.token.Rights, id)
		if err != nil {
			return err
		}
		c.Scope = revoked.Scope
		return c.Record(tx, errs.TokenRevoked, revoked.Actor, revoked.Kind)
	})
}

func viewToken(t auth.Token) wire.Token {
	return wire.Token{
		ID: t.ID, Kind: t.Kind, Actor: t.Actor, Role: string(t.Role), Tenant: t.Tenant, Environment: t.Environment,
		CreatedBy: t.CreatedBy, CreatedAt: t.CreatedAt.UTC(), ExpiresAt: t.ExpiresAt,
	}
}
