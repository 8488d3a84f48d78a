package api

import (
	"cmp"
	"context"
	"net/http"

	"gorm.io/gorm"

	"shc/modules/auth"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

// NamedInTenant names one of a tenant's objects.
type NamedInTenant struct {
	InTenant
	Name string `path:"name"`
}

type passwordInput struct {
	NamedInTenant
	Body wire.PasswordRequest
}

func (h *handlers) routeUsers() {
	route(h, creation(admins, inTenant+"/users", "create-user", "Make a user with no more than the caller holds"), h.createUser)
	route(h, operation(admins, http.MethodGet, inTenant+"/users", "list-users", "List the users that the caller could have made"),
		func(ctx context.Context, c caller, _ *InTenant) (*reply[[]wire.User], error) {
			users, err := h.Accounts.Users(ctx, c.token.Rights, c.Tenant)
			return answer(wire.Each(users, viewUser), err)
		})
	route(h, operation(admins, http.MethodDelete, inTenant+"/users/{name}", "remove-user", "Remove a user, with their logins and the tokens that they made"),
		func(ctx context.Context, c caller, in *NamedInTenant) (*struct{}, error) {
			return nil, h.changeUser(ctx, c, errs.UserRemoved, func(tx *gorm.DB) (auth.User, error) { return auth.RemoveUser(tx, c.token.Rights, c.Tenant, in.Name) })
		})
	route(h, operation(admins, http.MethodPut, inTenant+"/users/{name}/password", "set-password", "Set a user's password, and end their logins"),
		func(ctx context.Context, c caller, in *passwordInput) (*struct{}, error) {
			return nil, h.setPassword(ctx, c, in.Name, in.Body.Password)
		})
	route(h, creation(anyone, root+"/login", "log-in", "Trade a password for a token that lasts 30 days"), h.logIn)
	route(h, operation(viewers, http.MethodDelete, root+"/login", "log-out", "End this login"),
		func(ctx context.Context, c caller, _ *struct{}) (*struct{}, error) {
			if err := c.requireLogin(); err != nil {
				return nil, err
			}
			return nil, h.revoke(ctx, c, c.token.ID)
		})
	route(h, operation(viewers, http.MethodPut, root+"/login/password", "change-password", "Change one's own password, and end one's other logins"), h.changePassword)
}

func (c caller) requireLogin() error {
	if c.token.Kind != auth.Login {
		return errs.Forbidden.Newf("this needs a user's login, and the token is not one").Hint("log in with a password first")
	}
	return nil
}

// changeUser records the event where the user is.
func (h *handlers) changeUser(ctx context.Context, c caller, event errs.Code, change func(*gorm.DB) (auth.User, error)) error {
	return h.write(ctx, c, func(tx *gorm.DB) error {
		user, err := change(tx)
		if err != nil {
			return err
		}
		c.Scope = user.Scope
		return c.Record(tx, event, user.Actor(), string(user.Role))
	})
}

// hashPassword takes a tenth of a second of a processor, so a tenant gets one at a time.
func (h *handlers) hashPassword(ctx context.Context, c caller, password string) (string, error) {
	leave, err := h.limits.hashing.Enter(ctx, c.Tenant)
	if err != nil {
		return "", err
	}
	defer leave()
	return auth.HashPassword(password)
}

func (h *handlers) createUser(ctx context.Context, c caller, in *tenantBody[wire.UserRequest]) (*reply[wire.User], error) {
	c, err := h.narrow(c, spec.Scope{Tenant: c.Tenant, Environment: in.Body.Environment})
	user := auth.User{Name: in.Body.Name, Role: auth.Role(in.Body.Role), Scope: c.Scope}
	if err == nil {
		user.PasswordHash, err = h.hashPassword(ctx, c, in.Body.Password)
	}
	if err == nil {
		err = h.changeUser(ctx, c, errs.UserCreated, func(tx *gorm.DB) (_ auth.User, err error) {
			user, err = c.token.AddUser(tx, user)
			return user, err
		})
	}
	return answer(viewUser(user), err)
}

func (h *handlers) setPassword(ctx context.Context, c caller, name, password string) error {
	hashed, err := h.hashPassword(ctx, c, password)
	if err != nil {
		return err
	}
	return h.changeUser(ctx, c, errs.PasswordSet, func(tx *gorm.DB) (auth.User, error) { return c.token.SetPassword(tx, c.Tenant, name, hashed) })
}

func (h *handlers) changePassword(ctx context.Context, c caller, in *body[wire.ChangePassword]) (*struct{}, error) {
	if err := c.requireLogin(); err != nil {
		return nil, err
	}
	if c.token.IsGuest() {
		return nil, errs.Forbidden.Newf("%s logged in by OpenID Connect, and has no password here", c.Actor).Hint("change it at the provider")
	}
	c.Scope = c.token.Scope
	user, err := h.checkPassword(ctx, c, wire.LoginRequest{Tenant: c.Tenant, User: c.token.UserName(), Password: in.Body.Current})
	if err != nil {
		return nil, err
	}
	return nil, h.setPassword(ctx, c, user.Name, in.Body.Password)
}

// checkPassword counts each try before it is made, so that many at once gain nothing. It treats
// users that do not exist like those that do.
func (h *handlers) checkPassword(ctx context.Context, c caller, req wire.LoginRequest) (auth.User, error) {
	if err := h.throttleLogin(c); err != nil {
		return auth.User{}, err
	}
	user, err := h.Accounts.User(ctx, req.Tenant, req.User)
	if err != nil {
		return user, err
	}
	if user.ID != "" { // what stands for an unknown one may be a password
		c.token.Actor, c.scope = user.Actor(), user.Scope
	}
	name := req.User + "@" + req.Tenant
	if wait := h.limits.guesses.Take(name, 1); wait > 0 {
		return user, c.tooMany(wait, "too many logins of that user have failed")
	}
	leave, err := h.limits.hashing.Enter(ctx, "")
	if err != nil {
		return user, err
	}
	defer leave()
	if !user.HasPassword(req.Password) {
		return user, auth.WrongLogin()
	}
	h.limits.guesses.Refill(name)
	return user, nil
}

func (h *handlers) logIn(ctx context.Context, c caller, in *body[wire.LoginRequest]) (*reply[wire.Token], error) {
	user, err := h.checkPassword(ctx, c, in.Body)
	if err != nil {
		return nil, err
	}
	var shown wire.Token
	c = c.caller()
	err = h.write(ctx, c, func(tx *gorm.DB) error {
		made, secret, err := user.LogIn(tx)
		shown = viewToken(made)
		shown.Token = secret
		return cmp.Or(err, c.Record(tx, errs.LoggedIn, made.ID, "from "+c.address))
	})
	return answer(shown, err)
}

func viewUser(u auth.User) wire.User {
	return wire.User{Name: u.Name, Role: string(u.Role), Tenant: u.Tenant, Environment: u.Environment, CreatedBy: u.CreatedBy, CreatedAt: u.CreatedAt.UTC()}
}
