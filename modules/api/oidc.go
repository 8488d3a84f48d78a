package api

import (
	"cmp"
	"context"
	"net/http"

	"gorm.io/gorm"

	"shc/modules/auth"
	"shc/modules/platform/errs"
	"shc/modules/sso"
	"shc/modules/tenant"
	"shc/modules/wire"
)

const (
	// Some providers' codes are several KiB long.
	maxCodeBody = 16 << 10
	// How many tokens one login gives.
	maxGuestTokens = 30
)

func (h *handlers) routeOIDC() {
	route(h, operation(anyone, http.MethodGet, root+"/login/oidc", "get-oidc-provider", "Name the OpenID Connect provider"),
		func(context.Context, caller, *struct{}) (*reply[wire.Provider], error) {
			if h.Provider == nil {
				return answer(wire.Provider{}, nil)
			}
			return answer(wire.Provider{Name: h.Provider.Name}, nil)
		})
	route(h, creation(anyone, root+"/login/oidc/flows", "begin-oidc-login", "Begin a login at the provider"),
		func(ctx context.Context, c caller, _ *struct{}) (*reply[wire.OIDCFlow], error) {
			if err := h.admitGuest(c); err != nil {
				return nil, err
			}
			return answer(h.Provider.Begin(ctx))
		})
	finish := creation(anyone, root+"/login/oidc", "finish-oidc-login", "Trade the provider's code for tokens that last 12 hours")
	finish.MaxBodyBytes = maxCodeBody
	route(h, finish, h.finishOIDC)
}

func (h *handlers) admitGuest(c caller) error {
	if h.Provider == nil {
		return errs.NotFound.Newf("this server has no OpenID Connect provider").Hint("the operator names one with: shc serve --oidc-issuer")
	}
	return h.throttleLogin(c)
}

func (h *handlers) finishOIDC(ctx context.Context, c caller, in *body[wire.OIDCRequest]) (*reply[[]wire.Token], error) {
	if err := h.admitGuest(c); err != nil {
		return nil, err
	}
	if in.Body.Code == "" || in.Body.Verifier == "" {
		return nil, errs.BadRequest.Newf("a login needs the provider's code, and the verifier that it began with")
	}
	person, err := h.Provider.Finish(ctx, in.Body)
	if err != nil {
		return nil, err
	}
	c.token.Actor = person.Actor // for the audit of a refusal, too
	var tokens []wire.Token
	err = h.DB.Write(ctx, func(tx *gorm.DB) (err error) {
		tokens, err = logInGuest(tx, c.caller(), h.Provider.Rules.Rights(person.Groups))
		return err
	})
	if err == nil && len(tokens) == 0 {
		err = h.noRole(person)
	}
	return answer(tokens, err)
}

// logInGuest locks the tenants in the order of held, which is the same for everyone.
func logInGuest(tx *gorm.DB, c caller, held []auth.Rights) (tokens []wire.Token, err error) {
	for _, rights := range held {
		if err := tenant.Lock(tx, rights.Scope); errs.Is(err, errs.NotFound) || errs.Is(err, errs.Conflict) {
			continue
		} else if err != nil {
			return nil, err
		}
		made, secret, err := auth.LogInGuest(tx, c.Actor, rights)
		c.Scope = rights.Scope
		if err := cmp.Or(err, c.Record(tx, errs.LoggedIn, made.ID, "as "+string(rights.Role)+", from "+c.address)); err != nil {
			return nil, err
		}
		shown := viewToken(made)
		shown.Token = secret
		if tokens = append(tokens, shown); len(tokens) == maxGuestTokens {
			break
		}
	}
	return tokens, nil
}

func (h *handlers) noRole(person sso.Person) error {
	if len(person.Groups) == 0 {
		return errs.Forbidden.Newf("%s names no group of %s in the claim %q", h.Provider.Name, person.Actor, h.Provider.GroupsClaim).
			Hint("ask the operator to add you to a group, or to check --oidc-groups-claim and --oidc-scope")
	}
	return errs.Forbidden.Newf("no group of %s has a role here; the groups are %.80q", person.Actor, person.Groups[:min(len(person.Groups), 20)]).
		Hint("ask the operator to give one of them a role with --oidc-role")
}
