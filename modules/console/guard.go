package console

import "net/http"

// The script parses the server's HTML through the one Trusted Types policy named here.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types shc"

// A form may hold a compose file and certificates, each tripled by its encoding.
const maxForm = 8 << 20

// guard keeps other origins out. Tenants' apps are on sibling host names, which SameSite alone would trust.
func guard(next http.Handler) http.Handler {
	changes := http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(next, maxForm))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		if embedded(r) {
			http.Error(w, "another site may link to the console, and do nothing else with it", http.StatusForbidden)
			return
		}
		changes.ServeHTTP(w, r)
	})
}

// embedded reports whether another origin's page asks for this, as anything but a link.
func embedded(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return (site == "same-site" || site == "cross-site") && r.Header.Get("Sec-Fetch-Dest") != "document"
}
