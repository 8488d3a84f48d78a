package console

import (
	"slices"

	"shc/modules/spec"
	"shc/modules/wire"
)

// Roles are those that can be given in the tenant.
func (v *visit) Roles() []string {
	if v.Scope.Tenant == spec.SystemScope().Tenant {
		return []string{"operator"}
	}
	return []string{"viewer", "deployer", "admin"}
}

// chosenScope is the environment that a form names, else the whole tenant.
func (v *visit) chosenScope() spec.Scope {
	return spec.Scope{Tenant: v.Scope.Tenant, Environment: v.Value("environment")}
}

func membersPage(v *visit) (*page, error) {
	users, err := v.api.Users(v.ctx)
	return &page{template: "members", Title: "Members", Data: partOf(v, users)}, err
}

func addMember(v *visit) (*page, error) {
	_, err := v.api.In(v.chosenScope()).CreateUser(v.ctx, wire.UserRequest{Name: v.Value("name"), Role: v.Value("role"), Password: v.text("password")})
	return nil, err
}

func setPassword(v *visit) (*page, error) {
	if err := v.api.SetPassword(v.ctx, v.Value("name"), v.text("password")); err != nil {
		return nil, err
	}
	shown, err := membersPage(v)
	shown.Notice = "The password of " + v.Value("name") + " is set, and their other sign-ins have ended."
	return shown, err
}

func removeMember(v *visit) (*page, error) { return nil, v.api.RemoveUser(v.ctx, v.Value("name")) }

type tokensView struct {
	list[wire.Token]
	Made wire.Token
}

func tokensPage(v *visit) (*page, error) { return v.showTokens(wire.Token{}) }

func (v *visit) showTokens(made wire.Token) (*page, error) {
	tokens, err := v.api.In(v.Scope.Whole()).Tokens(v.ctx)
	slices.Reverse(tokens)
	return &page{template: "tokens", Title: "Tokens", Data: tokensView{partOf(v, tokens), made}}, err
}

func createToken(v *visit) (*page, error) {
	made, err := v.api.In(v.chosenScope()).CreateToken(v.ctx, wire.TokenRequest{Name: v.Value("name"), Role: v.Value("role"), Expires: v.Value("expires")})
	if err != nil {
		return nil, err
	}
	return v.showTokens(made)
}

func revokeToken(v *visit) (*page, error) { return nil, v.api.RevokeToken(v.ctx, v.Value("id")) }

type auditView struct {
	Events []wire.AuditEvent
	Older  string
}

func auditPage(v *visit) (*page, error) {
	scope := v.Scope.Whole()
	if v.Value("everywhere") != "" {
		scope = spec.Scope{}
	}
	query := wire.AuditQuery{Actor: v.Value("actor"), Code: v.Value("code"), Since: v.Value("since"), Before: v.Value("before"), Limit: pageSize + 1}
	events, err := v.api.In(scope).Audit(v.ctx, query)
	shown := auditView{Events: events}
	if len(events) > pageSize {
		shown = auditView{events[:pageSize], v.With("before", events[pageSize-1].ID)}
	}
	return &page{template: "audit", Title: "Audit log", Data: shown}, err
}
