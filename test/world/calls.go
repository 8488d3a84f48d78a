package world

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	_ "github.com/glebarez/go-sqlite"  // the driver "sqlite"
	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"

	"shc/modules/bundle"
	"shc/modules/wire"
)

// Reply is an HTTP reply. Status 0 means that none came, and Body says why.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

func (s *Server) send(method, url string, body []byte, prepare func(*http.Request)) Reply {
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return Reply{Body: err.Error()}
	}
	prepare(request)
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: s.From}}
	reply, err := (&http.Transport{DisableKeepAlives: true, DialContext: dialer.DialContext}).RoundTrip(request)
	if err != nil {
		return Reply{Body: err.Error()}
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		return Reply{Body: err.Error()}
	}
	return Reply{reply.StatusCode, reply.Header, string(text)}
}

func (s *Server) healthy() bool {
	return s.Call(http.MethodGet, "/healthz", nil).Status == http.StatusOK
}

// Call calls the API with Token. A body that is not []byte is sent as JSON.
func (s *Server) Call(method, path string, body any) Reply {
	encoded, raw := body.([]byte)
	if body != nil && !raw {
		var err error
		if encoded, err = json.Marshal(body); err != nil {
			return Reply{Body: err.Error()}
		}
	}
	return s.send(method, s.URL+path, encoded, func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+s.Token) })
}

// Fetch asks the gateway for a page.
func (s *Server) Fetch(host, path string) Reply { return s.FetchAt("127.0.0.1", host, path) }

// FetchAt asks the gateway of the node at that address.
func (s *Server) FetchAt(address, host, path string) Reply {
	return s.send(http.MethodGet, fmt.Sprintf("http://%s:%d%s", address, s.HTTPPort, path), nil, func(r *http.Request) { r.Host = host })
}

// Decode reads a reply, which must have the status.
func Decode[V any](t T, reply Reply, status int) V {
	t.Helper()
	var value V
	if err := json.Unmarshal([]byte(reply.Body), &value); err != nil || reply.Status != status {
		t.Fatalf("got status %d, want %d (%v):\n%s", reply.Status, status, err, reply.Body)
	}
	return value
}

// Upload stores the files as a bundle, and returns a request for it.
func (s *Server) Upload(t T, stack string, files map[string]string) wire.StackRequest {
	t.Helper()
	read, err := bundle.FromFS(os.DirFS(Folder(t, "app", files)))
	var archive []byte
	if err == nil {
		archive, err = read.Pack()
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	stored := Decode[wire.Bundle](t, s.Call(http.MethodPost, s.Scope()+"/bundles", archive), http.StatusCreated)
	return wire.StackRequest{Name: stack, Bundle: stored.Digest, Folder: "app"}
}

// Submit starts an install, and returns its deployment's id.
func (s *Server) Submit(t T, req wire.StackRequest) string {
	t.Helper()
	return Decode[wire.Deployment](t, s.Call(http.MethodPost, s.Scope()+"/stacks", req), http.StatusAccepted).ID
}

// Deployment returns a deployment as it is now.
func (s *Server) Deployment(t T, id string) wire.Deployment {
	t.Helper()
	return Decode[wire.Deployment](t, s.Call(http.MethodGet, "/api/v1/deployments/"+id, nil), http.StatusOK)
}

// Ended waits for a deployment's end.
func (s *Server) Ended(t T, id string) wire.Deployment {
	t.Helper()
	s.Call(http.MethodGet, "/api/v1/deployments/"+id+"/events", nil)
	deployment := s.Deployment(t, id)
	if !deployment.Finished() {
		t.Fatalf("the events of deployment %s ended while it was %s", id, deployment.Status)
	}
	return deployment
}

// Install fails the test unless the install succeeds.
func (s *Server) Install(t T, req wire.StackRequest) wire.Deployment {
	t.Helper()
	return Decode[wire.Deployment](t, s.Call(http.MethodPost, s.Scope()+"/stacks?wait=true", req), http.StatusOK)
}

// Upgrade fails the test unless the upgrade succeeds.
func (s *Server) Upgrade(t T, stack string, req wire.UpgradeRequest) wire.Deployment {
	t.Helper()
	return Decode[wire.Deployment](t, s.Call(http.MethodPatch, s.Scope()+"/stacks/"+stack+"?wait=true", req), http.StatusOK)
}

// Uninstall fails the test unless the uninstall succeeds.
func (s *Server) Uninstall(t T, stack string, volumes bool) wire.Deployment {
	t.Helper()
	return Decode[wire.Deployment](t, s.Call(http.MethodDelete, fmt.Sprintf("%s/stacks/%s?wait=true&volumes=%t", s.Scope(), stack, volumes), nil), http.StatusOK)
}

// Query runs SQL on the server's database, behind its back, and returns the first column.
func (s *Server) Query(t T, query string) []string {
	t.Helper()
	values, err := s.query(query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return values
}

func (s *Server) query(query string) ([]string, error) {
	driver, source := "pgx", s.Postgres
	if source == "" {
		driver, source = "sqlite", filepath.Join(s.DataDir, "shc.db")+"?_pragma=busy_timeout(10000)"
	}
	database, err := sql.Open(driver, source)
	if err != nil {
		return nil, err
	}
	defer database.Close()
	rows, err := database.Query(query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	var values []string
	for rows.Next() {
		var value string
		if err := rows.Scan(append([]any{&value}, slices.Repeat([]any{new(any)}, len(columns)-1)...)...); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// Instance is the value of the label shc.instance on what this server makes.
func (s *Server) Instance(t T) string {
	t.Helper()
	return s.Query(t, "SELECT name FROM installation")[0]
}
