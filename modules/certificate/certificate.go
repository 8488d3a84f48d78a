// Package certificate gets each host a certificate, by upload or ACME, and gives it to the gateway.
package certificate

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/caddyserver/certmagic"
	"golang.org/x/sync/errgroup"

	"shc/modules/node"
	"shc/modules/platform/db"
	"shc/modules/platform/limit"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/wire"
	"shc/modules/zone"
)

// Settings are the operator's choices.
type Settings struct {
	// Port is the gateway's for HTTPS. With 0, no stack gets a certificate.
	Port uint16
	// Directory is the ACME server's, or empty for none. Roots may be nil for the system's.
	Directory, Email string
	Roots            *x509.CertPool
	// Domain ends every tenant's default host names.
	Domain string
	// APIHost is a name at which the API wants a certificate.
	APIHost string
	// Listening is an address that the server holds. certmagic wants one for challenges, though the gateway answers them.
	Listening netip.AddrPort
}

// pair is a chain with its key.
type pair struct {
	*tls.Certificate
	pem string
}

func parsePair(pem []byte) (pair, error) {
	parsed, err := tls.X509KeyPair(pem, pem)
	return pair{&parsed, string(pem)}, err
}

func (p pair) expired() bool { return time.Now().After(p.Leaf.NotAfter) }

func (p pair) lastThird() time.Time {
	return p.Leaf.NotAfter.Add(-p.Leaf.NotAfter.Sub(p.Leaf.NotBefore) / 3)
}

// Service reads and writes the uploaded_certificates, acme_files and acme_failures tables.
type Service struct {
	Settings
	db     *db.DB
	sealer *secret.Sealer
	nodes  *node.Nodes
	zones  *zone.Service
	log    *slog.Logger
	files  *files
	wake   chan struct{}
	// Orders are made one at a time for each tenant, and at a rate that leaves the account's limits to the others.
	turns  *limit.Gate
	orders *limit.Rate
	// shared is charged for each first certificate under Domain.
	shared *limit.Rate

	// sending orders what is said to each gateway. sent has the last wire.TLSTable that each took.
	sending *limit.Gate
	sent    sync.Map

	mu sync.Mutex
	// hosts has those of every node of byNode.
	hosts    map[string]spec.Scope
	byNode   map[string]map[string]spec.Scope
	uploaded map[spec.Scope][]uploaded
	// serving has, for each name in an environment's uploads, the one that expires last.
	serving    map[spec.Scope]map[string]pair
	issued     map[string]pair
	failures   map[string]failure
	ordering   map[string]bool
	challenges map[string]string
}

// Open reads the stored certificates.
func Open(ctx context.Context, settings Settings, database *db.DB, sealer *secret.Sealer, nodes *node.Nodes, zones *zone.Service, log *slog.Logger) (*Service, error) {
	s := &Service{
		Settings: settings, db: database, sealer: sealer, nodes: nodes, zones: zones, log: log, wake: make(chan struct{}, 1),
		sending: limit.NewGate(1), byNode: map[string]map[string]spec.Scope{}, turns: limit.NewGate(1), orders: limit.NewRate(firstOrdersPerSecond, firstOrdersAtOnce),
		shared: limit.NewRate(sharedNamesPerSecond, sharedNamesAtOnce-1), uploaded: map[spec.Scope][]uploaded{}, serving: map[spec.Scope]map[string]pair{},
		issued: map[string]pair{}, failures: map[string]failure{}, ordering: map[string]bool{}, challenges: map[string]string{},
	}
	s.files = &files{db: database, sealer: sealer, locks: limit.NewGate(1), onChallenge: s.setChallenge}
	return s, cmp.Or(s.readUploaded(ctx), s.readIssued(ctx))
}

// SetHosts is told a node's routed hosts. Its gateway has the certificates that there are for them when it returns.
func (s *Service) SetHosts(ctx context.Context, nodeName string, hosts map[string]spec.Scope) error {
	s.mu.Lock()
	earlier, known := s.byNode[nodeName]
	_, sent := s.sent.Load(nodeName)
	same := known && maps.Equal(earlier, hosts)
	if !same {
		s.setHostsLocked(nodeName, hosts)
	}
	s.mu.Unlock()
	if same && sent {
		return nil
	}
	return s.sendTo(ctx, nodeName)
}

// Relink says that a node's gateway may have missed something.
func (s *Service) Relink(nodeName string) { s.sent.Delete(nodeName) }

// ForgetNode stops the renewals for a node that has been removed.
func (s *Service) ForgetNode(nodeName string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setHostsLocked(nodeName, nil)
}

func (s *Service) setHostsLocked(nodeName string, hosts map[string]spec.Scope) {
	s.byNode[nodeName], s.hosts = hosts, map[string]spec.Scope{}
	for _, each := range s.byNode {
		maps.Copy(s.hosts, each)
	}
	s.wakeUp()
}

func (s *Service) wakeUp() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Service) changed(ctx context.Context) error {
	s.wakeUp()
	return s.send(ctx)
}

// send tells the gateways that answer.
func (s *Service) send(ctx context.Context) error {
	var group errgroup.Group
	for _, host := range s.nodes.Present() {
		group.Go(func() error { return s.sendTo(ctx, host.Name) })
	}
	return group.Wait()
}

func (s *Service) sendTo(ctx context.Context, nodeName string) error {
	leave, err := s.sending.Enter(ctx, nodeName)
	if err != nil {
		return err
	}
	defer leave()
	table, known := s.table(nodeName)
	if sent, _ := s.sent.Load(nodeName); !known || reflect.DeepEqual(sent, table) {
		return nil
	}
	s.sent.Delete(nodeName)
	if err = s.nodes.Host(nodeName).SendTLS(ctx, table); err == nil {
		s.sent.Store(nodeName, table)
	}
	return err
}

// table has only the keys of the node's own hosts. A gateway whose hosts are not known yet keeps what it has.
func (s *Service) table(nodeName string) (_ wire.TLSTable, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hosts, known := s.byNode[nodeName]
	table, listedAt := wire.TLSTable{Port: s.Port, Challenges: maps.Clone(s.challenges)}, map[*tls.Certificate]int{}
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		found, source := s.choose(s.hosts[host], host)
		if source == "" || s.Port == 0 {
			continue
		}
		if _, listed := listedAt[found.Certificate]; !listed {
			listedAt[found.Certificate], table.Certificates = len(table.Certificates), append(table.Certificates, wire.ServedCertificate{PEM: found.pem})
		}
		served := &table.Certificates[listedAt[found.Certificate]]
		served.Hosts = append(served.Hosts, host)
	}
	maps.DeleteFunc(table.Challenges, func(at, _ string) bool {
		host, _, _ := strings.Cut(at, "/")
		_, served := hosts[host]
		return !served && nodeName != node.LocalName
	})
	return table, known
}

const fromUpload, fromACME = "uploaded", "issued"

// choose takes an upload of the host's environment, else one of the operator's, else what was issued. An expired
// one is the last choice, and still better than letting the host fall back to plain HTTP. The caller holds mu.
func (s *Service) choose(scope spec.Scope, host string) (best pair, source string) {
	remote := false
	for name, hosts := range s.byNode {
		_, served := hosts[host]
		remote = remote || served && name != node.LocalName
	}
	return s.chooseFor(scope, host, remote)
}

// chooseFor keeps the operator's uploads from an agent's node, since they are valid for other nodes' hosts too.
func (s *Service) chooseFor(scope spec.Scope, host string, remote bool) (best pair, source string) {
	consider := func(candidate pair, itsSource string) {
		if source == "" || best.expired() && !candidate.expired() {
			best, source = candidate, itsSource
		}
	}
	_, parent, _ := strings.Cut(host, ".")
	for _, owner := range []spec.Scope{scope, spec.SystemScope()} {
		for _, name := range []string{host, "*." + parent} {
			if found, has := s.serving[owner][name]; has && (owner == scope || !remote) {
				consider(found, fromUpload)
			}
		}
	}
	if issued, found := s.issued[host]; found {
		consider(issued, fromACME)
	}
	return best, source
}

// orderable reports whether an authority could vouch for the host. Only a private one can for a private name.
func (s *Service) orderable(host string) bool {
	switch {
	case s.Directory == "" || spec.InDomain(host, "localhost") || certmagic.SubjectIsIP(host):
		return false
	case s.letsEncrypt():
		return certmagic.SubjectQualifiesForPublicCert(host)
	}
	return true
}

func (s *Service) letsEncrypt() bool {
	return s.Directory == certmagic.LetsEncryptProductionCA || s.Directory == certmagic.LetsEncryptStagingCA
}

// Secure reports whether the gateway has a certificate for the host.
func (s *Service) Secure(host string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	scope, routed := s.hosts[host]
	_, source := s.choose(scope, host)
	return s.Port != 0 && routed && source != ""
}

// Expects reports whether a stack of that environment would have a certificate for the host on that node, or be ordered one.
func (s *Service) Expects(scope spec.Scope, host, nodeName string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, source := s.chooseFor(scope, host, nodeName != node.LocalName)
	return s.Port != 0 && (source != "" || s.orderable(host))
}

// Status says what a host of that environment has.
func (s *Service) Status(scope spec.Scope, host string) wire.HostTLS {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := wire.HostTLS{Host: host, Status: "none"}
	found, source := s.choose(scope, host)
	failed, hasFailed := s.failures[host]
	if hasFailed = hasFailed && (source != fromUpload || found.expired()); hasFailed {
		status.Error, status.RetryAt = failed.Cause, new(failed.RetryAt.UTC())
	}
	switch {
	case source != "":
		if status.Status, status.ExpiresAt = source, &found.Leaf.NotAfter; found.expired() {
			status.Status = "expired"
		}
	case hasFailed:
		status.Status = "failed"
	case s.orderable(host):
		status.Status = "pending"
	}
	return status
}

// ForAPI returns the certificate of APIHost, or nil while there is none.
func (s *Service) ForAPI(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, _ := s.choose(spec.SystemScope(), s.APIHost)
	return found.Certificate, nil
}
