package mcp

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

// As much as the API takes.
const maxBody = 4 << 20

// Handler serves streamable HTTP. It keeps no sessions: each request calls api with its own bearer token.
func Handler(api http.Handler, log *slog.Logger) http.Handler {
	server, origins := newServer(log), http.NewCrossOriginProtection()
	protocol := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless: true, MaxRequestBodyBytes: maxBody,
		// It would refuse all that a proxy on loopback forwards. A page that rebinds its name to this server gains nothing without a token.
		DisableLocalhostProtection: true,
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origins.Check(r) != nil {
			refuse(w, errs.Forbidden.Newf("a page of another origin may not call this"))
			return
		}
		caller := client.Within(api, r.RemoteAddr, bearer(r))
		if _, err := caller.Whoami(r.Context()); err != nil {
			refuse(w, errs.From(err, errs.Unavailable))
			return
		}
		protocol.ServeHTTP(w, r.WithContext(withCaller(r.Context(), caller)))
	})
}

func bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

func refuse(w http.ResponseWriter, refusal *errs.Error) {
	if refusal.Code == errs.Unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(refusal.Code.Status())
	_ = json.NewEncoder(w).Encode(wire.NewProblem(refusal)) // the caller has hung up
}
