package dial_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"shc/modules/platform/dial"
	"shc/modules/spec"
)

func TestAGuardDecidesByTheAddress(t *testing.T) {
	guard := dial.Guard{Open: spec.IsPublic, Except: []string{"git.lan", "ci.lan:8443", "[fd00::1]"}}
	for server, addresses := range map[string]map[string]bool{
		"example.com:443": {"93.184.215.14": true, "127.0.0.1": false, "169.254.169.254": false, "::ffff:10.0.0.1": false, "0.0.0.0": false, "fd00::2": false},
		"Git.lan:22":      {"10.0.0.1": true}, "ci.lan:8443": {"10.0.0.1": true}, "ci.lan:22": {"10.0.0.1": false}, "[fd00::1]:443": {"fd00::1": true},
	} {
		for address, want := range addresses {
			if got := guard.Allows(server, netip.MustParseAddr(address)); got != want {
				t.Errorf("%s at %s: got %t", server, address, got)
			}
		}
	}
}

func TestARedirectDoesNotGetPastTheGuard(t *testing.T) {
	inner := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the inner server was reached") }))
	defer inner.Close()
	outer := httptest.NewServer(http.RedirectHandler(inner.URL, http.StatusFound))
	defer outer.Close()
	transport, _ := dial.Guard{Open: spec.IsPublic, Except: []string{strings.TrimPrefix(outer.URL, "http://")}}.Transport("")
	_, err := (&http.Client{Transport: transport}).Get(outer.URL) //nolint:bodyclose // there must be none
	if refused, _ := errors.AsType[dial.RefusedError](err); "http://"+refused.Server != inner.URL {
		t.Errorf("got %v", err)
	}
}
