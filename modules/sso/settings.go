package sso

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
)

// Settings are the operator's.
type Settings struct {
	Name, Issuer string
	// ClientSecret is empty for a public client.
	ClientID, ClientSecret string
	Scopes                 []string
	GroupsClaim            string
	Rules                  Rules
}

// IsSecure reports whether what is sent to the URL is safe from the network: it is https, or on loopback.
func IsSecure(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		return false
	}
	ip, _ := netip.ParseAddr(parsed.Hostname())
	return parsed.Scheme == "https" || parsed.Scheme == "http" && (ip.IsLoopback() || parsed.Hostname() == "localhost")
}

const maxReply = 1 << 20

// guarded holds every endpoint and redirect to the issuer's rule, and bounds replies, which the library reads whole.
type guarded struct{}

func (guarded) RoundTrip(request *http.Request) (*http.Response, error) {
	if !IsSecure(request.URL.String()) {
		return nil, fmt.Errorf("%s is not https", request.URL.Redacted())
	}
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		reply.Body = http.MaxBytesReader(nil, reply.Body, maxReply)
	}
	return reply, err
}
