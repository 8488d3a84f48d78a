package console

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

const inScope = "/t/{tenant}/{environment}"

// visit is one request. Templates see its exported parts.
type visit struct {
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context
	log *slog.Logger
	// api calls as the visitor, in Scope.
	api *client.Client
	// logins has a client for each of the visitor's tokens.
	logins []*client.Client
	calls  []string

	Scope   spec.Scope
	Who     wire.Identity
	Tenants []wire.Tenant
	// Refusal is why the form that was sent did nothing.
	Refusal *errs.Error
}

// A handler returns the page to show, or nil if it has answered.
type handler func(*visit) (*page, error)

// actions are a page's forms, by the value of their field "do". One that returns no page leads back to its own.
type actions map[string]handler

// Base starts the path of each page of the environment.
func (v *visit) Base() string { return baseOf(v.Scope.Tenant, v.Scope.Environment) }

func baseOf(tenant, environment string) string {
	return "/t/" + url.PathEscape(tenant) + "/" + url.PathEscape(environment)
}

// May reports whether the API would let the visitor make the call of that id.
func (v *visit) May(call string) bool { return slices.Contains(v.calls, call) }

// Value is a field of the form or the query, as a program would have written it.
func (v *visit) Value(name string) string { return strings.TrimSpace(v.text(name)) }

// text keeps a field's spaces. Browsers send each line end as CRLF.
func (v *visit) text(name string) string { return strings.ReplaceAll(v.r.Form.Get(name), "\r\n", "\n") }

// Sent is a field of the refused form, if that is the one named.
func (v *visit) Sent(form, name string) string {
	if !v.Refused(form) {
		return ""
	}
	return v.text(name)
}

func (v *visit) Refused(form string) bool { return v.Refusal != nil && v.Value("do") == form }

func (v *visit) redirect(to string) (*page, error) { return &page{redirect: to}, nil }

// open registers a page that needs no sign-in.
func (c *console) open(pattern string, handle handler) {
	c.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		v := &visit{w: w, r: r, ctx: r.Context(), log: c.log, api: client.Within(c.api, r.RemoteAddr, "")}
		shown, err := v.handle(handle)
		if err != nil {
			shown = v.failure(err)
		}
		if err := v.show(shown); err != nil {
			c.log.Error("cannot render a page", "pattern", pattern, "error", err)
			http.Error(w, "the page cannot be shown; the server's log has the cause", http.StatusInternalServerError)
		}
	})
}

func (v *visit) handle(handle handler) (*page, error) {
	err := v.r.ParseForm()
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return nil, errs.TooLarge.Newf("the form is larger than %d MiB", maxForm>>20)
	} else if err != nil {
		return nil, errs.BadRequest.Newf("the address or the form is malformed")
	}
	return handle(v)
}

func (c *console) signedIn(pattern string, handle handler) {
	c.open(pattern, func(v *visit) (*page, error) {
		if err := c.enter(v); err != nil {
			return nil, err
		}
		return handle(v)
	})
}

// page registers a page of an environment, with its forms. A form that is refused is shown again, with the cause.
func (c *console) page(path string, show handler, forms actions) {
	c.signedIn("GET "+inScope+path, show)
	c.signedIn("POST "+inScope+path, func(v *visit) (*page, error) {
		act, known := forms[v.Value("do")]
		if !known { // such as going back from a plan to its form
			return show(v)
		}
		result, err := act(v)
		switch {
		case err != nil:
			v.Refusal = v.coded(err)
			return show(v)
		case result == nil:
			return v.redirect(v.r.URL.RequestURI())
		}
		return result, nil
	})
}

// coded keeps the text of an unexpected error for the log.
func (v *visit) coded(err error) *errs.Error {
	return errs.Shown(err, errs.Unexpected(), v.log, "a page")
}

func (v *visit) failure(err error) *page {
	if errs.Is(err, errs.Unauthenticated) {
		sessionCookie.clear(v.w)
		return &page{redirect: "/sign-in" + nextQuery(v.r.URL.RequestURI())}
	}
	coded := v.coded(err)
	v.Refusal = nil
	return &page{template: "failure", status: coded.Code.Status(), Title: capital(cmp.Or(coded.Code.Title(), "failed")), Data: coded}
}

func missingPage(v *visit) (*page, error) {
	return nil, errs.NotFound.Newf("there is no page %.200s", v.r.URL.Path).Hint("start from the first page, at /")
}
