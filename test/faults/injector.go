// Package faults breaks deployments at every step, against a real engine. Its tests are run once
// for each database, by the packages inside it.
package faults

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"

	"shc/test/world"
)

// moment is one question from shc-faulty.
type moment struct {
	Step      int
	Label     string
	Direction string // do or undo
	When      string // before or after
}

// The answers that break a step. The empty one lets it go on.
const (
	fail   = "fail"
	panics = "panic"
)

// injector answers shc-faulty. A rule may keep a step waiting by not returning.
type injector struct {
	mu     sync.Mutex
	rule   func(moment) string
	undone []string
}

func (in *injector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	step, _ := strconv.Atoi(r.FormValue("step"))
	m := moment{step, r.FormValue("label"), r.FormValue("direction"), r.FormValue("moment")}
	in.mu.Lock()
	rule := in.rule
	if m.Direction == "undo" && m.When == "after" {
		in.undone = append(in.undone, m.Label)
	}
	in.mu.Unlock()
	if rule != nil {
		w.Header().Set("Fault", rule(m))
	}
}

// follow replaces the rule, and forgets what was undone. nil breaks nothing.
func (in *injector) follow(rule func(moment) string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.rule, in.undone = rule, nil
}

func (in *injector) undoneSoFar() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return append([]string(nil), in.undone...)
}

// Database is what the servers keep their state in.
type Database string

// The databases.
const (
	SQLite   Database = "sqlite"
	Postgres Database = "postgres"
)

// rig is a server whose steps can be broken, and the app that is installed on it.
type rig struct {
	*world.Server
	*injector
	ledger   string
	port     int
	attempts int
}

func newRig(t *testing.T, database Database) *rig {
	t.Helper()
	r := idleRig(t, database)
	r.Start(t)
	return r
}

func idleRig(t *testing.T, database Database) *rig {
	t.Helper()
	in := &injector{}
	asked := httptest.NewServer(in)
	t.Cleanup(asked.Close)
	server := &world.Server{Program: world.Program("shc-faulty"), Flags: []string{world.SharedImages}, Env: []string{"SHC_TEST_FAULTS=" + asked.URL}}
	if database == Postgres {
		server.Postgres = world.Postgres(t)
	}
	return &rig{Server: server, injector: in, ledger: world.Folder(t, "ledger", nil), port: world.Port()}
}
