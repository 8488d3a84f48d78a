package console

import (
	"encoding/base64"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A browser lets no other host name set a cookie with the prefix __Host-, and sends it to none.
var (
	sessionCookie = cookie{"__Host-shc", 7 * 24 * time.Hour}
	flowCookie    = cookie{"__Host-shc-oidc", 15 * time.Minute}
)

type cookie struct {
	name string
	life time.Duration
}

// kept is what a cookie holds.
type kept struct {
	Until time.Time `json:"until"`
	// Tokens has one for each tenant or environment that the person has a role in.
	Tokens []string `json:"tokens,omitempty"`
	// These are of a login with the provider that has begun.
	State    string `json:"state,omitempty"`
	Verifier string `json:"verifier,omitempty"`
	Next     string `json:"next,omitempty"`
}

type cookies struct{ sealer Sealer }

func (c cookies) set(v *visit, which cookie, content kept) {
	content.Until = time.Now().Add(which.life)
	plain, _ := json.Marshal(content) // plain data always encodes
	which.send(v.w, base64.RawURLEncoding.EncodeToString(c.sealer.Seal(which.owner(v.r), plain)), int(which.life.Seconds()))
}

// read gives nothing for a cookie that is missing, altered, expired or another address's.
func (c cookies) read(v *visit, which cookie) (content kept) {
	sent, err := v.r.Cookie(which.name)
	if err != nil {
		return kept{}
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(sent.Value) // what is left of a bad one does not open
	plain, err := c.sealer.Open(which.owner(v.r), sealed)
	if err != nil || json.Unmarshal(plain, &content) != nil || time.Now().After(content.Until) {
		return kept{}
	}
	return content
}

func (c cookie) clear(w http.ResponseWriter) { c.send(w, "", -1) }

func (c cookie) send(w http.ResponseWriter, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{Name: c.name, Value: value, Path: "/", MaxAge: seconds, Secure: true, HttpOnly: true, SameSite: http.SameSiteLaxMode})
}

// owner binds a cookie to the console's address. A browser sends a loopback name's cookies to its every port, and tenants
// publish ports, so those cookies are also bound to the caller's address.
func (c cookie) owner(r *http.Request) string {
	owner := c.name + " " + r.Host
	if host := (&url.URL{Host: r.Host}).Hostname(); net.ParseIP(host).IsLoopback() || strings.HasSuffix("."+host, ".localhost") {
		peer, _, _ := net.SplitHostPort(r.RemoteAddr)
		owner += " " + peer
	}
	return owner
}
