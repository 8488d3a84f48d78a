package client

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"strings"
	"syscall"

	"shc/modules/platform/errs"
)

// unreachable says what to do about each way in which a connection fails.
func unreachable(address string, cause error) *errs.Error {
	failure := errs.Unavailable.Newf("cannot reach the server at %s: %v", address, cause)
	switch {
	case has[x509.UnknownAuthorityError](cause):
		return failure.Hint("if its certificate is from an authority of your own, name a PEM file of that one's in SSL_CERT_FILE")
	case has[x509.HostnameError](cause):
		return failure.Hint("call the server by a name that its certificate has")
	case has[*tls.CertificateVerificationError](cause):
		return failure.Hint("check this machine's clock, and have the operator renew the server's certificate")
	case has[tls.RecordHeaderError](cause):
		return failure.Hint("that port speaks no TLS: use http://, or have the operator give the API a certificate")
	case has[*net.DNSError](cause):
		return failure.Hint("check the name's spelling, and that this machine can resolve it")
	case errors.Is(cause, syscall.ECONNREFUSED):
		return failure.Hint("check the port, and that the server runs: `systemctl start shc` or `shc serve` starts it, and only on loopback unless it has --listen")
	}
	return failure.Hint("check the address, and that no firewall or proxy is in the way; then try again")
}

// notShc explains a refusal that is no problem of the API's.
func notShc(address string, response *http.Response) *errs.Error {
	failure := errs.Unavailable.Newf("%s answered %s, and not as shc does", address, response.Status)
	switch status := response.StatusCode; {
	case status < http.StatusBadRequest:
		return failure.Hint("no redirect is followed, since the token would go with it; use the API's own address, which may be https://")
	case status == http.StatusBadRequest && strings.HasPrefix(address, "http://"):
		return failure.Hint("if that port speaks TLS, use https://")
	case status >= http.StatusInternalServerError:
		return failure.Hint("a proxy may have answered: check that the server behind it runs, and try again")
	}
	return failure.Hint("use the address of shc's API, whose port is 7420 by default; ports 80 and 443 serve the apps")
}

func has[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
