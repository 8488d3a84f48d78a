package api

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"shc/modules/auth"
)

// The end-to-end tests try every call of the OpenAPI document. This one finds any that is not in it.
func TestEveryRouteHasARule(t *testing.T) {
	router, recorder := New(nil, nil, nil, Access{}, slog.New(slog.DiscardHandler)), httptest.NewRecorder()
	router.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
	var document struct {
		Paths map[string]map[string]struct {
			Rule rule `json:"x-access"`
		}
	}
	if err := json.Unmarshal(recorder.Body.Bytes(), &document); err != nil {
		t.Fatal(err)
	}
	var open []string
	err := chi.Walk(router, func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if access := document.Paths[path][strings.ToLower(method)].Rule; !auth.Operator.Includes(access.Role) {
			open = append(open, method+" "+path)
		}
		return nil
	})
	slices.Sort(open)
	want := []string{"GET /api/v1/login/oidc", "GET /api/v1/node-link", "GET /healthz", "GET /openapi-3.0.json", "GET /openapi-3.0.yaml", "GET /openapi.json", "GET /openapi.yaml", "GET /readyz",
		"GET /schemas/app.json", "GET /schemas/exporter.json", "GET /schemas/job.json", "GET /schemas/network.json", "GET /schemas/stack.json",
		"POST /api/v1/login", "POST /api/v1/login/oidc", "POST /api/v1/login/oidc/flows", "POST /api/v1/webhooks/{id}"}
	if err != nil || !slices.Equal(open, want) {
		t.Errorf("the routes that ask for no role are %q (%v), want %q", open, err, want)
	}
}
