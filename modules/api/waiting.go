package api

import (
	"net/http"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func alive(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) }

// WithoutDatabase is the whole interface of a server that waits for its lock on the database.
func WithoutDatabase() http.Handler {
	router := http.NewServeMux()
	router.HandleFunc("GET /healthz", alive)
	router.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "5")
		away := errs.Unavailable.Newf("the server has lost its database, and waits for it").Hint("stacks keep running; the server's log has the cause")
		wire.NewProblem(away).Send(w)
	})
	return router
}
