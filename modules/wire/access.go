package wire

import "time"

// Identity is who a token speaks for.
type Identity struct {
	Actor       string     `json:"actor"`
	Role        string     `json:"role"`
	Tenant      string     `json:"tenant" doc:"For an operator, only the default."`
	Environment string     `json:"environment" doc:"Empty for the whole tenant. For an operator, only the default."`
	ExpiresAt   *time.Time `json:"expires_at,omitempty"`
}

// TokenRequest asks for a token.
type TokenRequest struct {
	Role        string `json:"role" doc:"viewer, deployer, admin or operator."`
	Name        string `json:"name,omitempty" doc:"Shown in deployments and the audit log. Defaults to the role."`
	Tenant      string `json:"tenant,omitempty" doc:"Defaults to the caller's."`
	Environment string `json:"environment,omitempty" doc:"Defaults to the caller's, else the whole tenant."`
	Expires     string `json:"expires,omitempty" doc:"How long it lasts, such as 12h or 90d. Defaults to as long as the caller's."`
}

// Token is a bearer token.
type Token struct {
	ID          string     `json:"id"`
	Kind        string     `json:"kind" enum:"machine,login,issued"`
	Actor       string     `json:"actor"`
	Role        string     `json:"role"`
	Tenant      string     `json:"tenant"`
	Environment string     `json:"environment" doc:"Empty for the whole tenant."`
	CreatedBy   string     `json:"created_by"`
	CreatedAt   time.Time  `json:"created_at"`
	ExpiresAt   *time.Time `json:"expires_at,omitempty"`
	Token       string     `json:"token,omitempty" doc:"Only in the reply that makes it."`
}

// UserRequest asks for a user.
type UserRequest struct {
	Name        string `json:"name"`
	Role        string `json:"role" doc:"viewer, deployer or admin; operator in tenant system."`
	Environment string `json:"environment,omitempty" doc:"Defaults to the caller's, else the whole tenant."`
	Password    string `json:"password"`
}

// User is a person who logs in with a password.
type User struct {
	Name        string    `json:"name"`
	Role        string    `json:"role"`
	Tenant      string    `json:"tenant"`
	Environment string    `json:"environment" doc:"Empty for the whole tenant."`
	CreatedBy   string    `json:"created_by"`
	CreatedAt   time.Time `json:"created_at"`
}

// LoginRequest trades a password for a token.
type LoginRequest struct {
	Tenant   string `json:"tenant"`
	User     string `json:"user"`
	Password string `json:"password"`
}

// PasswordRequest sets a password.
type PasswordRequest struct {
	Password string `json:"password"`
}

// ChangePassword sets one's own.
type ChangePassword struct {
	Current  string `json:"current"`
	Password string `json:"password"`
}

// AuditQuery selects audit events. Its fields are query parameters.
type AuditQuery struct {
	Actor  string `query:"actor"`
	Code   string `query:"code"`
	Since  string `query:"since" doc:"Only events at most this old, such as 12h or 7d."`
	Before string `query:"before" doc:"Only events older than the one with this id, to page on."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"10000"`
}

// AuditEvent is a change or a refusal.
type AuditEvent struct {
	ID          string    `json:"id"`
	Time        time.Time `json:"time"`
	Tenant      string    `json:"tenant"`
	Environment string    `json:"environment"`
	Actor       string    `json:"actor"`
	Code        string    `json:"code"`
	Title       string    `json:"title"`
	Subject     string    `json:"subject"`
	Detail      string    `json:"detail,omitempty"`
	Deployment  string    `json:"deployment,omitempty"`
}
