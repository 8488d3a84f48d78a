package gateway

import (
	"encoding/json"
	"net/http"
	"net/netip"
	"path"
	"strings"
	"testing"

	"shc/modules/wire"
)

// FuzzRouting looks a request up in a table, and sends nothing on.
func FuzzRouting(f *testing.F) {
	const routes = `{"routes":[{"host":"a.test"},{"host":"a.test","path":"/api","endpoints":["192.0.2.9:80"]}],"trusted":["192.0.2.0/28"],"loopback":"192.0.2.20"}`
	f.Add(routes, "A.test.:80", "/api/../admin", "198.51.100.1, [::ffff:192.0.2.2]:1")
	f.Add(routes, "a.test", "/api//b", "unknown,fe80::1%a")
	f.Fuzz(func(t *testing.T, stored, host, asked, claims string) {
		var given wire.RouteTable
		if json.Unmarshal([]byte(stored), &given) != nil {
			return
		}
		var rt router
		rt.replace(given)
		r := &http.Request{Host: host, RemoteAddr: "192.0.2.1:1", Header: http.Header{"X-Forwarded-For": {claims}, "X-Forwarded-Proto": {claims}}}
		if found, err := rt.table.Load().find(hostOf(r), asked); err == nil {
			if found.Host != hostOf(r) || found.Path != "" && !strings.HasPrefix(path.Clean(asked)+"/", found.Path+"/") {
				t.Fatalf("%q %q went to %+v", host, asked, found.Route)
			}
		}
		o := rt.table.Load().originOf(r)
		if _, err := netip.ParseAddr(o.visitor); err != nil || !o.trusted && o.chain != "192.0.2.1" || o.scheme != "http" && o.scheme != "https" {
			t.Fatalf("%q gave %+v", claims, o)
		}
	})
}
