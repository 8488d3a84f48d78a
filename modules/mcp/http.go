package mcp

import (
	"log/slog"
	"net/http"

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
			refuse(w, errs.Forbidden.Newf("a page of another origin may not call this").Hint("call it from a program, and not from a browser"))
			return
		}
		caller := client.Within(api, r.RemoteAddr, wire.BearerToken(r.Header))
		if _, err := caller.Whoami(r.Context()); err != nil {
			refuse(w, errs.From(err, errs.Unavailable))
			return
		}
		protocol.ServeHTTP(w, r.WithContext(withCaller(r.Context(), caller)))
	})
}

func refuse(w http.ResponseWriter, refusal *errs.Error) {
	if refusal.Code == errs.Unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	wire.NewProblem(refusal).Send(w)
}
