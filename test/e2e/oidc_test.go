package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

const oidcPath = "/api/v1/login/oidc"

type claims = map[string]any

// door is a server with a provider.
type door struct {
	*world.Server
	provider *world.Provider
}

func serveOIDC(t *testing.T, roles ...string) door {
	t.Helper()
	provider := world.NewProvider(t)
	return door{(&world.Server{Flags: provider.Flags(roles...)}).Start(t), provider}
}

// consent takes a login as far as the person's return from the provider.
func (d door) consent(t *testing.T, person world.Person) wire.OIDCRequest {
	t.Helper()
	d.provider.Next(person)
	flow := world.Decode[wire.OIDCFlow](t, d.As("").Call(http.MethodPost, oidcPath+"/flows", nil), http.StatusCreated)
	back := d.provider.Visit(t, flow.URL)
	requireEqual(t, "the way back", "http://"+back.Host+back.Path, d.URL+wire.OIDCCallback)
	requireEqual(t, "the state", back.Query().Get("state"), flow.State)
	requireAbsent(t, "the provider's URL", flow.URL, flow.Verifier)
	return wire.OIDCRequest{Code: back.Query().Get("code"), Verifier: flow.Verifier}
}

func (d door) finish(req wire.OIDCRequest) world.Reply {
	return d.As("").Call(http.MethodPost, oidcPath, req)
}

func (d door) logIn(t *testing.T, person world.Person) []wire.Token {
	t.Helper()
	return world.Decode[[]wire.Token](t, d.finish(d.consent(t, person)), http.StatusCreated)
}

func ada(groups ...string) world.Person {
	return world.Person{Email: "ada@example.com", Groups: groups}
}

func rightsOf(tokens []wire.Token) string {
	var rights []string
	for _, token := range tokens {
		rights = append(rights, strings.TrimSuffix(token.Role+":"+token.Tenant+"/"+token.Environment, "/"))
	}
	return strings.Join(rights, " ")
}

func TestOIDCGroupsGiveRoles(t *testing.T) {
	const ldap = "cn=leads,ou=groups,dc=example"
	d := serveOIDC(t, "staff=viewer:acme", "/eng/dev=deployer:acme/staging", ldap+"=admin:acme", "staff=viewer", "ops=operator", "staff=admin:gone", "lost=admin:acme/gone")
	owner := d.Tenant(t, "acme")
	owner.Must(t, "env", "create", "staging")
	requireEqual(t, "the provider", world.Decode[wire.Provider](t, d.As("").Call(http.MethodGet, oidcPath, nil), http.StatusOK).Name, "127.0.0.1")

	for _, c := range []struct {
		person world.Person
		want   string
	}{
		{ada("staff", "/eng/dev"), "viewer:acme deployer:acme/staging viewer:default"},
		{ada("staff", "/eng/dev", ldap), "admin:acme viewer:default"},
		{ada("staff", "ops"), "operator:system"},
		{world.Person{Claims: claims{"groups": ldap}}, "admin:acme"},
		{world.Person{UserInfo: claims{"groups": []string{ldap}}}, "admin:acme"},
		{world.Person{Groups: []string{ldap}, UserInfo: claims{"groups": []string{"ops"}}}, "admin:acme"},
	} {
		requireEqual(t, fmt.Sprint("the rights of ", c.person), rightsOf(d.logIn(t, c.person)), c.want)
	}
	requireWords(t, problemOf(t, d.finish(d.consent(t, ada())), errs.Forbidden).Detail, "names no group")
	requireWords(t, problemOf(t, d.finish(d.consent(t, ada("Staff", "lost"))), errs.Forbidden).Detail, "has a role here", `"Staff"`)
	requireWords(t, d.Must(t, "audit", "--code", string(errs.Forbidden)), "POST /login/oidc as oidc:ada@example.com")
	requireWords(t, owner.Must(t, "audit", "--actor", "oidc:ada@example.com"), string(errs.LoggedIn))

	token := d.logIn(t, ada(ldap))[0]
	requireEqual(t, "the life of a login", time.Until(*token.ExpiresAt).Round(time.Hour), 12*time.Hour)
	guest := d.As(token.Token)
	problemOf(t, guest.Call(http.MethodGet, "/api/v1/tenants/default", nil), errs.NotFound)
	made := world.Decode[wire.Token](t, guest.Call(http.MethodPost, "/api/v1/tokens", wire.TokenRequest{Role: "viewer", Expires: "90d"}), http.StatusCreated)
	requireEqual(t, "the maker of a token", made.CreatedBy, "oidc:ada@example.com")
	change := guest.Call(http.MethodPut, "/api/v1/login/password", wire.ChangePassword{Current: "a long password", Password: "another password"})
	requireWords(t, problemOf(t, change, errs.Forbidden).Detail, "has no password")
	requireEqual(t, "logging out", guest.Call(http.MethodDelete, "/api/v1/login", nil).Status, http.StatusNoContent)
	problemOf(t, guest.Call(http.MethodGet, "/api/v1/whoami", nil), errs.Unauthenticated)
}

func TestOIDCGivesAtMostThirtyTokens(t *testing.T) {
	var roles []string
	for i := range 32 {
		roles = append(roles, fmt.Sprintf("staff=viewer:default/e%02d", i))
	}
	d := serveOIDC(t, roles...)
	for i := 1; i < len(roles); i++ {
		world.Decode[wire.Environment](t, d.Call(http.MethodPost, "/api/v1/tenants/default/environments", wire.NameRequest{Name: fmt.Sprintf("e%02d", i)}), http.StatusCreated)
	}
	requireEqual(t, "the number of tokens", len(d.logIn(t, ada("staff"))), 30)
}

func TestOIDCRefusesWhatIsNotThisLogin(t *testing.T) {
	d := serveOIDC(t, "ops=operator")
	used := d.consent(t, ada("ops"))
	world.Decode[[]wire.Token](t, d.finish(used), http.StatusCreated)
	problemOf(t, d.finish(used), errs.LoginFailed)
	problemOf(t, d.finish(wire.OIDCRequest{Code: d.consent(t, ada("ops")).Code, Verifier: used.Verifier}), errs.LoginFailed)
	problemOf(t, d.finish(wire.OIDCRequest{Code: used.Code}), errs.BadRequest)
	problemOf(t, d.finish(wire.OIDCRequest{Code: strings.Repeat("a", 17<<10), Verifier: used.Verifier}), errs.TooLarge)

	faults := map[string]world.Person{
		"expected audience":    {Claims: claims{"aud": "another"}},
		"issued to the client": {Claims: claims{"aud": []string{"shc", "another"}, "azp": "another"}},
		"different provider":   {Claims: claims{"iss": "https://another.invalid"}},
		"of another login":     {Claims: claims{"nonce": "another"}},
		"token is expired":     {Claims: claims{"exp": time.Now().Add(-time.Minute).Unix()}},
		"has no subject":       {Claims: claims{"sub": ""}},
		"failed to verify":     {Forged: true},
	}
	for cause, person := range faults {
		person.Groups = []string{"ops"}
		problemOf(t, d.finish(d.consent(t, person)), errs.LoginFailed)
		requireWords(t, d.Log(), cause)
	}
	problemOf(t, d.finish(d.consent(t, world.Person{UserInfo: claims{"sub": "another", "groups": "ops"}})), errs.Unavailable)
	requireEqual(t, "the number of logins", len(d.Query(t, "SELECT id FROM access_tokens WHERE kind = 'login'")), 1)
	requireEqual(t, "the number of audited refusals", len(d.Query(t, "SELECT id FROM audit_events WHERE code = '"+string(errs.LoginFailed)+"'")), len(faults)+2)
	untilLimited(t, http.StatusUnauthorized, func() world.Reply { return d.finish(used) })
}

func TestOIDCProviderMayBeDown(t *testing.T) {
	provider := world.NewProvider(t)
	provider.Down.Store(true)
	d := door{(&world.Server{Flags: append(provider.Flags("ops=operator"), "--oidc-name", "Staff login")}).Start(t), provider}
	requireEqual(t, "the provider", world.Decode[wire.Provider](t, d.As("").Call(http.MethodGet, oidcPath, nil), http.StatusOK).Name, "Staff login")
	requireAbsent(t, "the refusal", problemOf(t, d.As("").Call(http.MethodPost, oidcPath+"/flows", nil), errs.Unavailable).Detail, provider.URL)
	world.Decode[wire.User](t, d.Call(http.MethodPost, "/api/v1/tenants/default/users", wire.UserRequest{Name: "lead", Role: "admin", Password: "a long password"}), http.StatusCreated)
	world.Decode[wire.Token](t, d.As("").Call(http.MethodPost, "/api/v1/login", wire.LoginRequest{Tenant: "default", User: "lead", Password: "a long password"}), http.StatusCreated)

	provider.Down.Store(false)
	req := d.consent(t, ada("ops"))
	provider.Down.Store(true)
	problemOf(t, d.finish(req), errs.Unavailable)
	provider.Down.Store(false)
	world.Decode[[]wire.Token](t, d.finish(req), http.StatusCreated)
}

func TestOIDCIsOffUnlessAskedFor(t *testing.T) {
	stranger := world.Serve(t).As("")
	requireEqual(t, "the provider", world.Decode[wire.Provider](t, stranger.Call(http.MethodGet, oidcPath, nil), http.StatusOK).Name, "")
	problemOf(t, stranger.Call(http.MethodPost, oidcPath+"/flows", nil), errs.NotFound)
	problemOf(t, stranger.Call(http.MethodPost, oidcPath, wire.OIDCRequest{Code: "a", Verifier: "b"}), errs.NotFound)
}
