package world

import (
	"cmp"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

const clientID, clientSecret = "shc", "the-secret-of-the-client"

// Provider is an OpenID Connect provider on loopback. It has no login page: whoever is next in its queue is sent straight back.
type Provider struct {
	URL string
	// Down makes it drop every connection.
	Down atomic.Bool

	secretFile string
	key        ed25519.PrivateKey

	mu    sync.Mutex
	queue []Person
	// codes are good once. bearers are the access tokens that they were traded for.
	codes, bearers map[string]consent
}

// Person is someone who logs in at a Provider.
type Person struct {
	// Email counts as verified. The subject is "id-" and its local part.
	Email  string
	Groups []string
	// Claims replace those of the ID token, and UserInfo adds to what that endpoint says.
	Claims, UserInfo map[string]any
	// Forged has the ID token signed with a key that is not the provider's.
	Forged bool
}

func (p Person) subject() string {
	local, _, _ := strings.Cut(p.Email, "@")
	return "id-" + local
}

type consent struct {
	Person
	asked url.Values
}

// NewProvider starts a Provider, which ends with the test.
func NewProvider(t T) *Provider {
	t.Helper()
	p := &Provider{codes: map[string]consent{}, bearers: map[string]consent{}, key: newSigningKey()}
	p.secretFile = filepath.Join(Folder(t, "provider", map[string]string{"secret": clientSecret + "\n"}), "secret")
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", p.describe)
	mux.Handle("GET /keys", &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "key", Algorithm: oidc.EdDSA}}})
	mux.HandleFunc("GET /authorize", p.authorize)
	mux.HandleFunc("POST /token", p.token)
	mux.HandleFunc("GET /userinfo", p.userInfo)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.Down.Load() {
			panic(http.ErrAbortHandler)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

func newSigningKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil) // the system's randomness does not fail
	return key
}

// Flags has `shc serve` trust the provider, with each of roles as an --oidc-role.
func (p *Provider) Flags(roles ...string) []string {
	flags := []string{"--oidc-issuer", p.URL, "--oidc-client-id", clientID, "--oidc-client-secret-file", p.secretFile}
	for _, role := range roles {
		flags = append(flags, "--oidc-role", role)
	}
	return flags
}

// Next queues who logs in. With nobody queued, the provider sends back error=access_denied.
func (p *Provider) Next(person Person) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = append(p.queue, person)
}

// Visit goes to a flow's URL as a browser would, and returns where it is sent back to.
func (p *Provider) Visit(t T, address string) *url.URL {
	t.Helper()
	reply := new(Server).send(http.MethodGet, address, nil, func(*http.Request) {})
	back, err := url.Parse(reply.Header.Get("Location"))
	if err != nil || reply.Status != http.StatusFound {
		t.Fatalf("the provider answered %d: %s", reply.Status, reply.Body)
	}
	return back
}

func sendJSON(w http.ResponseWriter, status int, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller has hung up
}

func (p *Provider) describe(w http.ResponseWriter, _ *http.Request) {
	sendJSON(w, http.StatusOK, map[string]any{
		"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token", "userinfo_endpoint": p.URL + "/userinfo",
		"jwks_uri": p.URL + "/keys", "id_token_signing_alg_values_supported": []string{oidc.EdDSA}, "scopes_supported": []string{"openid", "profile", "email", "groups"},
	})
}

func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	asked := r.URL.Query()
	if asked.Get("client_id") != clientID || asked.Get("response_type") != "code" || asked.Get("code_challenge_method") != "S256" {
		http.Error(w, "this is not the client's code flow with PKCE", http.StatusBadRequest)
		return
	}
	back := url.Values{"state": {asked.Get("state")}}
	if len(p.queue) == 0 {
		back.Set("error", "access_denied")
	} else {
		code := strings.Repeat(rand.Text(), 200) // as long as the longest providers'
		p.codes[code], p.queue = consent{p.queue[0], asked}, p.queue[1:]
		back.Set("code", code)
	}
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound) //nolint:gosec // it starts before the server, whose address it cannot know
}

func (p *Provider) token(w http.ResponseWriter, r *http.Request) {
	id, secret, _ := r.BasicAuth()
	if cmp.Or(id, r.FormValue("client_id")) != clientID || cmp.Or(secret, r.FormValue("client_secret")) != clientSecret {
		sendJSON(w, http.StatusUnauthorized, map[string]any{"error": "invalid_client"})
		return
	}
	given, found := p.codes[r.FormValue("code")]
	delete(p.codes, r.FormValue("code"))
	challenge := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	if !found || given.asked.Get("code_challenge") != base64.RawURLEncoding.EncodeToString(challenge[:]) || given.asked.Get("redirect_uri") != r.FormValue("redirect_uri") {
		sendJSON(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant"})
		return
	}
	bearer := rand.Text()
	p.bearers["Bearer "+bearer] = given
	sendJSON(w, http.StatusOK, map[string]any{"access_token": bearer, "token_type": "Bearer", "id_token": p.idToken(given)})
}

func (p *Provider) idToken(given consent) string {
	claims := map[string]any{
		"iss": p.URL, "aud": clientID, "sub": given.subject(), "exp": time.Now().Add(time.Minute).Unix(), "nonce": given.asked.Get("nonce"),
		"email": given.Email, "email_verified": true,
	}
	if given.Groups != nil && strings.Contains(given.asked.Get("scope"), "groups") {
		claims["groups"] = given.Groups
	}
	maps.Copy(claims, given.Claims)
	text, _ := json.Marshal(claims) // tests give only what JSON can hold
	var key crypto.PrivateKey = p.key
	if given.Forged {
		key = newSigningKey()
	}
	return oidctest.SignIDToken(key, "key", oidc.EdDSA, string(text))
}

func (p *Provider) userInfo(w http.ResponseWriter, r *http.Request) {
	given, found := p.bearers[r.Header.Get("Authorization")]
	if !found {
		sendJSON(w, http.StatusUnauthorized, map[string]any{"error": "invalid_token"})
		return
	}
	info := map[string]any{"sub": given.subject()}
	maps.Copy(info, given.UserInfo)
	sendJSON(w, http.StatusOK, info)
}
