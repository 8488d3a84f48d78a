package gateway

import (
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"shc/modules/wire"
)

const challengePath = "/.well-known/acme-challenge/"

// secured is a wire.TLSTable, ready for use. It never changes.
type secured struct {
	// port is empty for the usual one, and else starts with a colon.
	port          string
	byHost, byPEM map[string]*tls.Certificate
	challenges    map[string]string
}

type certificates struct{ secured atomic.Pointer[secured] }

func (c *certificates) secure(table wire.TLSTable) error {
	next := &secured{byHost: map[string]*tls.Certificate{}, byPEM: map[string]*tls.Certificate{}, challenges: table.Challenges}
	if table.Port != 443 {
		next.port = ":" + strconv.Itoa(int(table.Port))
	}
	var failures []error
	for _, served := range table.Certificates {
		certificate := c.secured.Load().byPEM[served.PEM]
		if certificate == nil {
			parsed, err := tls.X509KeyPair([]byte(served.PEM), []byte(served.PEM))
			if certificate, failures = &parsed, append(failures, err); err != nil {
				continue
			}
		}
		next.byPEM[served.PEM] = certificate
		for _, host := range served.Hosts {
			next.byHost[host] = certificate
		}
	}
	c.secured.Store(next)
	return errors.Join(failures...)
}

// With none, the handshake fails as "unrecognized name".
func (c *certificates) certificateFor(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	return c.secured.Load().byHost[strings.ToLower(hello.ServerName)], nil
}

// answer deals with the requests that never reach an app: shc's own challenges, and plain HTTP to a host that has a certificate.
func (s *secured) answer(x *exchange, r *http.Request) (answered bool) {
	if strings.HasPrefix(r.URL.Path, challengePath) {
		if proof, ours := s.challenges[x.host+r.URL.Path]; ours {
			_, _ = io.WriteString(x, proof) // the authority tries again
			return true
		}
	}
	if x.origin.scheme == "https" || s.byHost[x.host] == nil {
		return false
	}
	port := s.port
	if x.origin.trusted { // the proxy has ports of its own
		port = ""
	}
	closeAfter(x, r)
	// Browsers keep a permanent redirect, and this one ends if the certificate is removed.
	x.Header().Set("Cache-Control", "no-store")
	http.Redirect(x, r, "https://"+x.host+port+r.URL.RequestURI(), http.StatusPermanentRedirect)
	return true
}
