package console

import (
	"cmp"
	"slices"

	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

// enter finds out who the visitor is, where they may go, and what they may do where they are.
func (c *console) enter(v *visit) (err error) {
	held := c.cookies.read(v, sessionCookie).Tokens
	working, failure := c.tryTokens(v, held)
	if v.logins == nil {
		return cmp.Or(failure, error(errs.Unauthenticated.Newf("nobody is signed in")))
	} else if len(working) < len(held) { // each try of a revoked one is an audit event
		c.cookies.set(v, sessionCookie, kept{Tokens: working})
	}
	asked := spec.Scope{Tenant: v.r.PathValue("tenant"), Environment: v.r.PathValue("environment")}
	if v.Scope = asked; !v.sees(asked) {
		if v.Scope, err = v.usualScope(); err != nil {
			return err
		}
	}
	if err := v.chooseLogin(); err != nil {
		return err
	}
	if v.calls, err = v.api.AllowedCalls(v.ctx); err == nil && asked.Tenant != "" && asked != v.Scope {
		return cmp.Or(failure, error(errs.NotFound.Newf("there is no environment %.90q", asked.Path())))
	}
	return err
}

// tryTokens takes those that answer as the visitor's logins, so that trouble in one tenant does not shut them out of another.
// It returns those that have not ended, and why one of them did not answer.
func (c *console) tryTokens(v *visit, tokens []string) (working []string, failure error) {
	for _, token := range tokens {
		login := client.Within(c.api, v.r.RemoteAddr, token)
		seen, err := login.Tenants(v.ctx)
		if errs.Is(err, errs.Unauthenticated) {
			continue
		}
		if working, failure = append(working, token), cmp.Or(failure, err); err == nil {
			v.logins = append(v.logins, login)
			v.addTenants(seen)
		}
	}
	return working, failure
}

func (v *visit) addTenants(seen []wire.Tenant) {
	if v.Tenants == nil { // an operator sees many, and has one login
		v.Tenants = seen
		return
	}
	for _, tenant := range seen {
		if known := v.tenant(tenant.Name); known != nil {
			known.Environments = slices.Compact(slices.Sorted(slices.Values(append(known.Environments, tenant.Environments...))))
		} else {
			v.Tenants = append(v.Tenants, tenant)
		}
	}
}

func (v *visit) tenant(name string) *wire.Tenant {
	if at := slices.IndexFunc(v.Tenants, func(t wire.Tenant) bool { return t.Name == name }); at >= 0 {
		return &v.Tenants[at]
	}
	return nil
}

// Tenant is the one that the visitor is in.
func (v *visit) Tenant() *wire.Tenant { return cmp.Or(v.tenant(v.Scope.Tenant), &wire.Tenant{}) }

// sees lets a tenant that has no environment be entered, so that it can be given one.
func (v *visit) sees(scope spec.Scope) bool {
	tenant := v.tenant(scope.Tenant)
	return tenant != nil && (slices.Contains(tenant.Environments, scope.Environment) || scope == entranceOf(*tenant))
}

// entranceOf is the environment that a link to the tenant leads to.
func entranceOf(tenant wire.Tenant) spec.Scope {
	scope := spec.Scope{Tenant: tenant.Name, Environment: spec.DefaultScope().Environment}
	if len(tenant.Environments) > 0 && !slices.Contains(tenant.Environments, scope.Environment) {
		scope.Environment = tenant.Environments[0]
	}
	return scope
}

func (v *visit) usualScope() (spec.Scope, error) {
	who, err := v.logins[0].Whoami(v.ctx)
	if own := v.tenant(who.Tenant); own != nil || len(v.Tenants) == 0 {
		return entranceOf(*cmp.Or(own, &wire.Tenant{})), err
	}
	return entranceOf(v.Tenants[0]), err
}

// chooseLogin prefers the environment's own token to the whole tenant's, since a login has both only if that gives more.
func (v *visit) chooseLogin() error {
	for i, login := range v.logins {
		who, err := login.Whoami(v.ctx)
		if err != nil {
			return err
		}
		held := spec.Scope{Tenant: who.Tenant, Environment: who.Environment}
		if i == 0 || held.Holds(v.Scope) {
			v.api, v.Who = login, who
		}
		if held == v.Scope {
			break
		}
	}
	v.api.Scope = v.Scope
	return nil
}

func home(v *visit) (*page, error) {
	if len(v.Tenant().Environments) == 0 {
		return v.redirect(v.Base() + "/environments")
	}
	return v.redirect(v.Base() + "/stacks")
}
