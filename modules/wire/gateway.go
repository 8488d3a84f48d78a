package wire

import (
	"net/netip"
	"strings"
	"time"
)

// The calls that a gateway takes beside its RouteTable.
const (
	DrainCall = "/drain"
	TLSCall   = "/tls"
	ProbeCall = "/probe"
)

// RouteTable is everything that one node's gateway serves. The gateway stores it as JSON.
type RouteTable struct {
	Routes []Route `json:"routes"`
	// Unhealthy are the addresses of containers that fail their health checks.
	Unhealthy []netip.Addr `json:"unhealthy,omitempty"`
	// Trusted are the proxies whose forwarding headers are believed.
	Trusted []netip.Prefix `json:"trusted,omitempty"`
	// Loopback is the address from which the engine passes on connections to the node's loopback.
	Loopback netip.Addr `json:"loopback,omitzero"`
}

// Route sends a host's requests under a path prefix to one of the endpoints.
type Route struct {
	Host      string   `json:"host"`
	Path      string   `json:"path,omitempty"`
	Endpoints []string `json:"endpoints"` // ADDRESS:PORT, or NAME:PORT on Swarm; none while the stack is not running
	// Health is a path that an endpoint must answer before it is used again after a failure.
	Health string `json:"health,omitempty"`
	// Hold has requests wait while there is no endpoint, since one is on its way.
	Hold bool `json:"hold,omitempty"`
	// Plain keeps the host from getting a certificate.
	Plain bool `json:"plain,omitempty"`
}

// Drain waits for what is in flight to endpoints that have left the table.
type Drain struct {
	// Addresses are the endpoints without their ports.
	Addresses []string `json:"addresses"`
	// Requests is the longest wait. Streams is the shorter one for WebSockets and their like, which may never end.
	Requests time.Duration `json:"requests"`
	Streams  time.Duration `json:"streams"`
}

// Probe asks whether an endpoint accepts a connection, and answers Health if there is one.
type Probe struct {
	Endpoint string `json:"endpoint"`
	Host     string `json:"host"`
	Health   string `json:"health,omitempty"`
}

// AddressOf returns an endpoint without its port.
func AddressOf(endpoint string) string { return endpoint[:max(0, strings.LastIndex(endpoint, ":"))] }

// Drained says how many requests and streams were still open.
type Drained struct {
	Left int `json:"left"`
}

// TLSTable is what the gateway needs for HTTPS. It stores it as JSON.
type TLSTable struct {
	// Port is where visitors are redirected to.
	Port         uint16              `json:"port"`
	Certificates []ServedCertificate `json:"certificates"`
	// Challenges has the answers to ACME's HTTP-01 challenges, by host and path.
	Challenges map[string]string `json:"challenges"`
}

// ServedCertificate is a chain and its key, and the hosts that get it.
type ServedCertificate struct {
	PEM   string   `json:"pem"`
	Hosts []string `json:"hosts"`
}
