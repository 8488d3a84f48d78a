package operate

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"shc/modules/wire"
	"shc/test/world"
)

// In a URL, where chat services keep their credentials.
const hookPath = "/hooks/a-credential-in-the-path"

// receiver checks what it gets with Standard Webhooks' own library.
type receiver struct {
	*httptest.Server
	// status is what it answers. With 0 it never does.
	status atomic.Int32

	mu       sync.Mutex
	secret   string
	attempts []attempt
}

type attempt struct {
	wire.Notification
	id, body string
	taken    bool
}

func newReceiver(t *testing.T, status int32) *receiver {
	t.Helper()
	r := &receiver{}
	r.status.Store(status)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		status := int(r.status.Load())
		if err := r.note(request, status); err != nil {
			t.Errorf("a notification is not as it should be: %v", err)
		}
		if status == 0 {
			<-request.Context().Done()
			return
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	t.Cleanup(func() { r.CloseClientConnections(); r.Close() })
	return r
}

func (r *receiver) note(request *http.Request, status int) error {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil // the server was killed
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	got := attempt{id: request.Header.Get("Webhook-Id"), body: string(body), taken: status == http.StatusNoContent}
	verifier, err := standardwebhooks.NewWebhook(r.secret)
	if err != nil {
		return err
	}
	err = errors.Join(verifier.Verify(body, request.Header), json.Unmarshal(body, &got.Notification))
	r.attempts = append(r.attempts, got)
	return err
}

func (r *receiver) host() string { return r.Listener.Addr().String() }

func (r *receiver) add(t *testing.T, owner *world.Server, name string) {
	t.Helper()
	secret := strings.TrimSpace(owner.Must(t, "notify", "add", name, r.URL+hookPath))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.secret = secret
}

func (r *receiver) got() []attempt {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.attempts)
}

// await returns the first notification that it has taken whose text has those words.
func (r *receiver) await(t *testing.T, words string) attempt {
	t.Helper()
	wanted := func(a attempt) bool { return a.taken && strings.Contains(a.Text, words) }
	world.Await(t, "a notification of "+words, func() bool { return slices.ContainsFunc(r.got(), wanted) })
	return r.got()[slices.IndexFunc(r.got(), wanted)]
}

// texts lists what it has taken, each once.
func (r *receiver) texts() string {
	var texts []string
	seen := map[string]bool{}
	for _, a := range r.got() {
		if a.taken && !seen[a.id] {
			texts, seen[a.id] = append(texts, a.Text), true
		}
	}
	slices.Sort(texts)
	return strings.Join(texts, "\n")
}

func listed(t *testing.T, owner *world.Server, name string) wire.Receiver {
	t.Helper()
	var all []wire.Receiver
	if err := json.Unmarshal([]byte(owner.Must(t, "notify", "list", "--format", "json")), &all); err != nil {
		t.Fatal(err)
	}
	for _, r := range all {
		if r.Name == name {
			return r
		}
	}
	return wire.Receiver{}
}
