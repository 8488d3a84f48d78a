package console

import (
	"cmp"
	"crypto/subtle"
	"net/url"
	"path"
	"strings"

	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

type signInView struct {
	Provider string
	// Next is the query that leads on to the page that was asked for.
	Next string
}

// localPath returns the address if it is a page of the console, and else the home page's.
func localPath(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(address, "/t/") || path.Clean(parsed.Path) != parsed.Path || strings.HasSuffix(parsed.Path, "/live") {
		return "/"
	}
	return parsed.RequestURI()
}

func nextQuery(address string) string {
	if address = localPath(address); address == "/" {
		return ""
	}
	return "?next=" + url.QueryEscape(address)
}

func signInPage(v *visit) (*page, error) {
	provider, err := v.api.Provider(v.ctx)
	return &page{template: "signin", Title: "Sign in", Data: signInView{provider.Name, nextQuery(v.Value("next"))}}, err
}

func (v *visit) refuseSignIn(err error) (*page, error) {
	v.Refusal = v.coded(err)
	return signInPage(v)
}

func (c *console) signIn(v *visit) (*page, error) {
	token, err := c.tokenOf(v)
	if err != nil {
		return v.refuseSignIn(err)
	}
	return c.admit(v, v.Value("next"), token)
}

func (c *console) tokenOf(v *visit) (string, error) {
	if !v.r.PostForm.Has("token") {
		login, err := v.api.LogIn(v.ctx, wire.LoginRequest{Tenant: v.Value("tenant"), User: v.Value("user"), Password: v.text("password")})
		return login.Token, err
	}
	token := strings.TrimSpace(v.r.PostForm.Get("token"))
	_, err := client.Within(c.api, v.r.RemoteAddr, token).Whoami(v.ctx)
	if errs.Is(err, errs.Unauthenticated) {
		err = errs.Unauthenticated.Newf("the token is unknown, expired or revoked")
	}
	return token, err
}

func (c *console) admit(v *visit, next string, tokens ...string) (*page, error) {
	c.cookies.set(v, sessionCookie, kept{Tokens: tokens})
	return v.redirect("/sign-in/check" + nextQuery(next))
}

// checkSignIn explains what would otherwise look like a wrong password.
func (c *console) checkSignIn(v *visit) (*page, error) {
	if c.cookies.read(v, sessionCookie).Tokens == nil {
		return v.refuseSignIn(errs.Unauthenticated.Newf("your browser did not keep the console's cookie").
			Hint("open the console over HTTPS or on localhost, and allow its cookies"))
	}
	return v.redirect(localPath(v.Value("next")))
}

func (c *console) beginOIDC(v *visit) (*page, error) {
	flow, err := v.api.BeginOIDC(v.ctx)
	if err != nil {
		return v.refuseSignIn(err)
	}
	c.cookies.set(v, flowCookie, kept{State: flow.State, Verifier: flow.Verifier, Next: localPath(v.Value("next"))})
	return v.redirect(flow.URL)
}

func (c *console) finishOIDC(v *visit) (*page, error) {
	flow := c.cookies.read(v, flowCookie)
	if flow.State == "" || subtle.ConstantTimeCompare([]byte(flow.State), []byte(v.Value("state"))) == 0 {
		return v.refuseSignIn(errs.LoginFailed.Newf("this sign-in took too long, or did not begin in this browser at this address").Hint("start it again"))
	}
	flowCookie.clear(v.w)
	if v.Value("code") == "" {
		return v.refuseSignIn(errs.LoginFailed.Newf("the provider refused: %.300s", cmp.Or(v.Value("error_description"), v.Value("error"), "it gave no reason")))
	}
	logins, err := v.api.FinishOIDC(v.ctx, wire.OIDCRequest{Code: v.Value("code"), Verifier: flow.Verifier})
	if err != nil {
		return v.refuseSignIn(err)
	}
	return c.admit(v, flow.Next, wire.Each(logins, func(login wire.Token) string { return login.Token })...)
}

// signOut ends logins. A token that was pasted in is not one, and goes on working elsewhere.
func (c *console) signOut(v *visit) (*page, error) {
	for _, token := range c.cookies.read(v, sessionCookie).Tokens {
		err := client.Within(c.api, v.r.RemoteAddr, token).LogOut(v.ctx)
		if err != nil && !errs.Is(err, errs.Forbidden) && !errs.Is(err, errs.Unauthenticated) {
			return nil, err
		}
	}
	sessionCookie.clear(v.w)
	return v.redirect("/sign-in")
}

// HasPassword reports whether the visitor is a user of shc's own, whose actor is NAME@TENANT.
func (v *visit) HasPassword() bool {
	name, _, isUser := strings.Cut(v.Who.Actor, "@")
	return isUser && spec.CheckName("user", name) == nil
}

func accountPage(*visit) (*page, error) {
	return &page{template: "account", Title: "Your account"}, nil
}

func changePassword(v *visit) (*page, error) {
	err := v.api.ChangePassword(v.ctx, wire.ChangePassword{Current: v.text("current"), Password: v.text("password")})
	return &page{template: "account", Title: "Your account", Notice: "Your password is changed, and your other sign-ins have ended."}, err
}
