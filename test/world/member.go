package world

import (
	"cmp"
	"net/http"

	"shc/modules/wire"
)

// SharedImages is the flag that lets members run the tests' images.
const SharedImages = "--local-images=shc-test/*"

// As returns a view of the server that calls it with another token, in the same environment.
func (s *Server) As(token string) *Server {
	view := *s
	view.Token, view.view = token, true
	return &view
}

// In returns a view of the server whose calls on stacks go to that environment.
func (s *Server) In(tenant, environment string) *Server {
	view := s.As(s.Token)
	view.tenant, view.environment = tenant, environment
	return view
}

// Scope is the path of the view's environment.
func (s *Server) Scope() string {
	return "/api/v1/tenants/" + cmp.Or(s.tenant, "default") + "/environments/" + cmp.Or(s.environment, "production")
}

// Member returns a view with a new token. An empty environment is the whole tenant, with calls going to production.
func (s *Server) Member(t T, tenant, environment, role string) *Server {
	t.Helper()
	reply := s.Call(http.MethodPost, "/api/v1/tokens", wire.TokenRequest{Role: role, Tenant: tenant, Environment: environment})
	return s.In(tenant, environment).As(Decode[wire.Token](t, reply, http.StatusCreated).Token)
}

// Tenant makes a tenant, and returns the view of its admin.
func (s *Server) Tenant(t T, name string) *Server {
	t.Helper()
	Decode[wire.Tenant](t, s.Call(http.MethodPost, "/api/v1/tenants", wire.NameRequest{Name: name}), http.StatusCreated)
	return s.Member(t, name, "", "admin")
}

// Quota returns the quota of a tenant, or of TENANT/environments/ENVIRONMENT.
func (s *Server) Quota(t T, of string) wire.Quota {
	t.Helper()
	return Decode[wire.Quota](t, s.Call(http.MethodGet, "/api/v1/tenants/"+of+"/quota", nil), http.StatusOK)
}
