package client

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"shc/modules/platform/errs"
)

func TestTheOperatorsTokenGoesOnlyToItsOwnServer(t *testing.T) {
	const local, remote = "http://127.0.0.1:9", "https://shc.example.test"
	locked, readable := t.TempDir(), t.TempDir()
	write := func(dir, name, text string) error {
		return os.WriteFile(filepath.Join(dir, name), []byte(text+"\n"), 0o600)
	}
	if err := errors.Join(write(locked, URLFile, remote), write(readable, URLFile, local), write(readable, TokenFile, "admin")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ address, token, want string }{
		{"", "", local + " admin"},
		{local, "", local + " admin"},
		{local, "mine", local + " mine"},
		{remote, "mine", remote + " mine"},
		{remote, "", string(errs.Unauthenticated)},
		{local + "0", "", string(errs.Unauthenticated)},
		{"shc.example.test:7420", "mine", string(errs.BadRequest)},
	} {
		found, err := find(c.address, c.token, []string{locked, readable})
		if err != nil && !errs.Is(err, errs.Code(c.want)) || err == nil && found.URL+" "+found.Token != c.want {
			t.Errorf("%q and %q gave %+v (%v), want %s", c.address, c.token, found, err, c.want)
		}
	}
}

func TestEachFailureToConnectHasItsOwnHint(t *testing.T) {
	plain, secure, gone := httptest.NewServer(http.NotFoundHandler()), httptest.NewTLSServer(http.NotFoundHandler()), httptest.NewServer(nil)
	defer plain.Close()
	defer secure.Close()
	gone.Close()
	for address, want := range map[string]string{
		plain.URL: "7420", secure.URL: "SSL_CERT_FILE", gone.URL: "shc serve",
		"https://" + plain.Listener.Addr().String(): "use http://", "http://" + secure.Listener.Addr().String(): "use https://",
	} {
		if _, err := (&Client{URL: address}).Whoami(t.Context()); !strings.Contains(errs.From(err, "").Next, want) {
			t.Errorf("%v has the hint %q, want %q in it", err, errs.From(err, "").Next, want)
		}
	}
}

func TestAWatchGivesUpOnAServerThatStaysAway(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	server, lost := Client{URL: "http://" + listener.Addr().String()}, 0
	_, err = server.Watch(t.Context(), "abc", Watcher{Lost: func() { lost++ }, Patience: 100 * time.Millisecond})
	if !errs.Is(err, errs.Unavailable) || lost != 1 || !strings.Contains(errs.From(err, "").Next, "shc deployments watch abc") {
		t.Errorf("got %v after %d notices", err, lost)
	}
}
