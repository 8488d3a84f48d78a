package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"os"
	"strings"
	"sync/atomic"

	"shc/modules/certificate"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// readTLS checks the flags on certificates, the stacks' and the API's own.
func (s *server) readTLS() error {
	s.issuing = certificate.Settings{Port: s.site.TLS.Port(), Email: s.acmeEmail, Domain: s.site.Domain}
	if directory, err := url.Parse(s.acme); err == nil && directory.Scheme == "https" && directory.Host != "" {
		s.issuing.Directory = s.acme
	} else if s.acme != "off" {
		return errs.BadRequest.Newf("--acme %q is not off, or the https:// address of an ACME directory", s.acme)
	}
	if s.acmeRoots != "" {
		roots, err := os.ReadFile(s.acmeRoots)
		if s.issuing.Roots = x509.NewCertPool(); err != nil || !s.issuing.Roots.AppendCertsFromPEM(roots) {
			return errs.BadRequest.Newf("--acme-ca-cert %q is not a file of PEM certificates that can be read", s.acmeRoots)
		}
	}
	if s.tlsCert+s.tlsKey != "" {
		s.ownKey = &keyFiles{chain: s.tlsCert, key: cmp.Or(s.tlsKey, s.tlsCert)}
		if _, err := s.ownKey.certificate(nil); err != nil {
			return errs.InvalidCertificate.Newf("cannot use --tls-cert and --tls-key: %v", err).Hint("give both, as PEM files that the server's user can read")
		}
	}
	public, err := url.Parse(s.advertise)
	if s.advertise != "" && (err != nil || public.Scheme != "http" && public.Scheme != "https" || public.Host == "") {
		return errs.BadRequest.Newf("--advertise %q is not an address such as https://shc.example.com:7420", s.advertise)
	}
	if s.site.APIHost = strings.ToLower(strings.TrimSuffix(public.Hostname(), ".")); public.Scheme == "https" && s.ownKey == nil {
		if s.issuing.APIHost = s.site.APIHost; !spec.IsHostName(s.issuing.APIHost) || net.ParseIP(s.issuing.APIHost) != nil {
			return errs.BadRequest.Newf("--advertise needs a host name to get a certificate for").Hint("or give one with --tls-cert and --tls-key")
		}
	}
	return nil
}

// listeners returns the API's. The first is for this machine's CLI: where --listen has TLS, that is a plain
// port of loopback, since the CLI must work before there is a certificate and under no public name.
func (s *server) listeners(ctx context.Context, certificates *certificate.Service) ([]net.Listener, error) {
	config := &tls.Config{GetCertificate: certificates.ForAPI, MinVersion: tls.VersionTLS12}
	if s.ownKey != nil {
		config.GetCertificate = s.ownKey.certificate
	} else if s.issuing.APIHost == "" {
		return []net.Listener{s.listener}, nil
	}
	local, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	return []net.Listener{local, tls.NewListener(s.listener, config)}, err
}

// keyFiles are read at each handshake, so that a renewal needs no restart.
type keyFiles struct {
	chain, key string
	last       atomic.Pointer[tls.Certificate]
}

func (k *keyFiles) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	loaded, err := tls.LoadX509KeyPair(k.chain, k.key)
	if err == nil {
		k.last.Store(&loaded)
	} else if k.last.Load() == nil { // else one file is new, and the other is about to be
		return nil, err
	}
	return k.last.Load(), nil
}
