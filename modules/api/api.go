// Package api is the only door to the server, and holds every access rule.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"shc/modules/app"
	"shc/modules/auth"
	"shc/modules/backup"
	"shc/modules/gitpush"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/platform/feed"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/sso"
	"shc/modules/wire"
)

const (
	root     = "/api/v1"
	inTenant = root + "/tenants/{tenant}"
	inScope  = inTenant + "/environments/{environment}"
	// Vars may hold certificates and whole files.
	maxBody = 4 << 20
	// For a call that needs no token.
	maxOpenBody = 4 << 10
)

// Access is what the API needs to tell callers apart.
type Access struct {
	Accounts     *auth.Accounts
	Authenticate func(ctx context.Context, secret string) (auth.Token, error)
	// CallsPerSecond is for each tenant. Zero is no limit.
	CallsPerSecond int
	// Provider is nil unless people may log in by OpenID Connect.
	Provider *sso.Provider
}

type handlers struct {
	*app.Service
	Access
	follows *gitpush.Service
	backups *backup.Service
	api     huma.API
	log     *slog.Logger
	limits  limits
	// rules has each call's, by its id.
	rules map[string]rule
	// watched has the events of each deployment that someone follows.
	watched feed.Set[[]byte]
}

// New returns the server's whole HTTP interface.
func New(apps *app.Service, follows *gitpush.Service, backups *backup.Service, access Access, log *slog.Logger) chi.Router {
	h := &handlers{Service: apps, Access: access, follows: follows, backups: backups, log: log, limits: newLimits(access.CallsPerSecond), rules: map[string]rule{}}
	router := chi.NewRouter()
	router.Use(h.logRequests, h.requireText)
	router.NotFound(func(w http.ResponseWriter, r *http.Request) {
		h.problem(errs.NotFound.Newf("there is no %.200s", r.URL.Path).Hint("/openapi.json lists the calls")).Send(w)
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		h.problem(errs.BadRequest.Newf("%.200s takes no %.20s", r.URL.Path, r.Method).Hint("/openapi.json lists the calls")).Send(w)
	})
	router.Get("/healthz", alive)
	router.Get("/readyz", h.ready)
	router.Get(root+wire.NodeLinkPath, h.linkNode)
	for name, schema := range manifest.Schemas() {
		router.Get("/schemas/"+name+".json", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/schema+json")
			_, _ = w.Write(schema)
		})
	}

	huma.NewError = refusedByHuma // the library's one way to choose the form of its own errors
	h.api = humachi.New(router, h.config())
	h.api.UseMiddleware(h.guard)
	h.routeTokens()
	h.routeUsers()
	h.routeOIDC()
	h.routeTenants()
	h.routeSecrets()
	h.routeAudit()
	h.routeChanges()
	h.routeDeploys()
	h.routeNetworks()
	h.routeStacks()
	h.routeStreams()
	h.routeUsage()
	h.routeDeployments()
	h.routeVolumes()
	h.routeBackups()
	h.routeCatalogue()
	h.routeJobs()
	h.routeCertificates()
	h.routeZones()
	h.routeNodes()
	h.routeMetrics()
	h.routeReceivers()
	return router
}

func (h *handlers) config() huma.Config {
	config := huma.DefaultConfig("shc", "1")
	// The docs page would load scripts from another site, and the schema links would add a field to every reply.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Transformers = []huma.Transformer{h.recordReply, wordReply}
	// A misspelt dry_run must not install.
	config.RejectUnknownQueryParameters = true
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	return config
}

func (h *handlers) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
	defer cancel()
	var away string
	switch {
	case h.DB.Ping(ctx) != nil:
		away = "database"
	case h.Nodes.Local().Engine().Ping(ctx) != nil:
		away = "engine"
	case secret.Check(ctx, h.Secrets) != nil:
		away = "secret store"
	default:
		_, _ = w.Write([]byte("ok\n"))
		return
	}
	h.problem(errs.Unavailable.Newf("the %s does not answer", away).Hint("the operator finds out why with: shc doctor")).Send(w)
}

func (h *handlers) logRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, counted := time.Now(), middleware.NewWrapResponseWriter(w, r.ProtoMajor)
		defer func() {
			if cause := recover(); cause != nil {
				h.log.Error("a request panicked", "path", r.URL.Path, "panic", cause, "trace", string(debug.Stack()))
				h.problem(errs.Unexpected()).Send(counted)
			}
			h.countRequest(r, counted.Status(), time.Since(began))
			level := slog.LevelInfo
			if r.Method == http.MethodGet && counted.Status() < http.StatusBadRequest {
				level = slog.LevelDebug
			}
			h.log.Log(r.Context(), level, "request", "method", r.Method, "path", spec.MaskTokens(r.URL.Path), "status", counted.Status(), "took", time.Since(began).String())
		}()
		next.ServeHTTP(counted, r)
	})
}

// requireText refuses what PostgreSQL cannot be asked about.
func (h *handlers) requireText(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query, _ := url.QueryUnescape(r.URL.RawQuery) // a malformed parameter is never read
		if text := r.URL.Path + query; !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			h.problem(errs.BadRequest.Newf("the URL holds a NUL, or is not UTF-8")).Send(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// reply is a JSON body.
type reply[T any] struct{ Body T }

func answer[T any](body T, err error) (*reply[T], error) { return &reply[T]{body}, err }
