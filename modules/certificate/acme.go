package certificate

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/caddyserver/certmagic"
	"github.com/mholt/acmez/v3/acme"
	"go.uber.org/zap"

	"shc/modules/notify"
	"shc/modules/platform/db"
	"shc/modules/spec"
	"shc/modules/zone"
)

const (
	orderTimeout = 5 * time.Minute
	// Let's Encrypt allows a host five failures an hour, and an account 300 orders in three hours.
	firstRetry, slowestRetry = 2 * time.Minute, 6 * time.Hour
	firstOrdersPerSecond     = 1.0 / 180
	firstOrdersAtOnce        = 60
	// It also issues only 50 certificates a week under one domain, which no tenant may use up.
	sharedNamesPerSecond, sharedNamesAtOnce = 1.0 / (24 * 3600), 20
	// How long before an upload ends, at most, its hosts are ordered a certificate.
	aheadOfUpload = 7 * 24 * time.Hour
	// The longest that Run sleeps.
	lookInterval = time.Minute
)

func (failure) TableName() string { return "acme_failures" }

func (s *Service) issuerKey() string { return (&certmagic.ACMEIssuer{CA: s.Directory}).IssuerKey() }

// readIssued also reads what an earlier authority issued, which serves until it is due.
func (s *Service) readIssued(ctx context.Context) error {
	var failures []failure
	names, err := s.files.List(ctx, "certificates", true)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err = cmp.Or(err, s.db.Read(ctx).Find(&failures).Error); err != nil {
		return err
	}
	for _, failed := range failures {
		s.failures[failed.Host] = failed
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return path.Ext(name) != ".crt" }) {
		site := path.Dir(name)
		host := path.Base(site)
		// A renewal that was cut short leaves a key without its certificate, and is made again.
		found, err := s.loadIssued(ctx, path.Base(path.Dir(site)), host)
		if other, has := s.issued[host]; err == nil && found.expired() {
			_ = s.files.Delete(ctx, site) // the next start tries again
		} else if err == nil && (!has || found.Leaf.NotAfter.After(other.Leaf.NotAfter)) {
			s.issued[host] = found
		}
	}
	return nil
}

func (s *Service) loadIssued(ctx context.Context, issuer, host string) (pair, error) {
	chain, noChain := s.files.Load(ctx, certmagic.StorageKeys.SiteCert(issuer, host))
	key, noKey := s.files.Load(ctx, certmagic.StorageKeys.SitePrivateKey(issuer, host))
	if err := cmp.Or(noChain, noKey); err != nil {
		return pair{}, err
	}
	return parsePair(slices.Concat(chain, []byte("\n"), key))
}

// Run orders and renews certificates until ctx ends. A failure is kept for Status, and fails nothing else.
func (s *Service) Run(ctx context.Context) {
	var orders sync.WaitGroup
	defer orders.Wait()
	if err := s.sweepProofs(ctx); err != nil && ctx.Err() == nil {
		s.log.Warn("cannot delete the DNS records of earlier orders", "error", err)
	}
	for {
		due, next := s.due()
		for host, scope := range due {
			orders.Go(func() { s.order(ctx, scope, host) })
		}
		s.forgetFailures(ctx)
		// An upload may have expired, or an earlier send have failed.
		if err := s.send(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn("cannot bring the gateway's certificates up to date", "error", err)
		}
		select {
		case <-s.wake:
		case <-time.After(next):
		case <-ctx.Done():
			return
		}
	}
}

// wanted returns the hosts that should have a certificate. The caller holds mu.
func (s *Service) wanted() map[string]spec.Scope {
	hosts := map[string]spec.Scope{}
	if s.Port != 0 {
		maps.Copy(hosts, s.hosts)
	}
	if s.APIHost != "" {
		hosts[s.APIHost] = spec.SystemScope()
	}
	return hosts
}

// due marks the hosts to order for now, and says how long it is until the next.
func (s *Service) due() (due map[string]spec.Scope, next time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	due, next = map[string]spec.Scope{}, lookInterval
	for host, scope := range s.wanted() {
		if s.ordering[host] || !s.orderable(host) {
			continue
		}
		at := s.failures[host].RetryAt
		if found, source := s.choose(scope, host); source == fromUpload {
			at = later(at, later(found.lastThird(), found.Leaf.NotAfter.Add(-aheadOfUpload)))
		}
		if issued, has := s.issued[host]; has {
			at = later(at, issued.lastThird())
		}
		if wait := time.Until(at); wait > 0 {
			next = min(next, wait)
		} else {
			due[host], s.ordering[host] = scope, true
		}
	}
	return due, next
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (s *Service) order(ctx context.Context, scope spec.Scope, host string) {
	defer func() {
		s.mu.Lock()
		delete(s.ordering, host)
		s.mu.Unlock()
		_ = s.changed(ctx) // Run sends again, and logs
	}()
	leave, err := s.turns.Enter(ctx, scope.Tenant)
	if err != nil {
		return
	}
	defer leave()
	s.mu.Lock()
	_, wanted := s.wanted()[host]
	_, renewing := s.issued[host]
	failed := s.failures[host]
	s.mu.Unlock()
	if !wanted {
		return
	}
	var wait time.Duration
	shared := !renewing && s.letsEncrypt() && spec.InDomain(host, s.Domain) && scope.Tenant != spec.DefaultScope().Tenant && scope != spec.SystemScope()
	if shared {
		wait = s.shared.Take(scope.Tenant, 0)
	}
	if wait == 0 && (!renewing || failed.Failures > 0) {
		wait = s.orders.Take(scope.Tenant, 1)
	}
	if wait > 0 {
		s.setFailure(ctx, failure{host, "the tenant has ordered many certificates, and this one waits its turn", failed.Failures, db.Now().Add(wait)})
		return
	}
	found, err := s.obtain(ctx, host, failed.Failures)
	if shared && err == nil {
		s.shared.Charge(scope.Tenant, 1)
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		s.log.Warn("cannot get a certificate", "host", host, "error", err)
		retry := db.Now().Add(min(firstRetry<<min(failed.Failures, 10), slowestRetry))
		event := notify.Event{Type: notify.CertificateFailed, Scope: scope, Subject: host, Message: causeOf(err)}
		s.setFailure(ctx, failure{host, event.Message, failed.Failures + 1, retry}, event)
	default:
		s.log.Info("got a certificate", "host", host, "expires", found.Leaf.NotAfter)
		s.mu.Lock()
		s.issued[host] = found
		s.mu.Unlock()
		s.setFailure(ctx, failure{Host: host})
	}
}

// obtain makes one order. certmagic's calls that do not retry would prompt on the server's terminal, so this
// takes those that do, and ends them at their first failure.
func (s *Service) obtain(ctx context.Context, host string, failures int) (pair, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	ordering, cancel := context.WithTimeout(ctx, orderTimeout)
	defer cancel()
	var config *certmagic.Config
	cache := certmagic.NewCache(certmagic.CacheOptions{Logger: zap.NewNop(), GetConfigForCert: func(certmagic.Certificate) (*certmagic.Config, error) { return config, nil }})
	defer cache.Stop()
	config = certmagic.New(cache, certmagic.Config{
		Storage: s.files, Logger: zap.NewNop(), DisableStorageCheck: true,
		DisableARI: true, // a renewal would name what it replaces, which is refused once the account has changed
		OnEvent: func(_ context.Context, event string, data map[string]any) error {
			if err, has := data["error"].(error); has && event == "cert_failed" {
				fail(err)
			}
			return nil
		},
	})
	issuer, err := s.issuer(ctx, host, failures)
	if err != nil {
		return pair{}, err
	}
	config.Issuers = []certmagic.Issuer{certmagic.NewACMEIssuer(config, issuer)}
	if err := config.RenewCertAsync(ordering, host, true); err != nil { // it obtains one where there is none
		return pair{}, cmp.Or(context.Cause(ctx), err)
	}
	return s.loadIssued(ctx, s.issuerKey(), host)
}

// issuer proves a host by DNS-01 if shc can write in its zone, and else by HTTP-01.
func (s *Service) issuer(ctx context.Context, host string, failures int) (certmagic.ACMEIssuer, error) {
	issuer := certmagic.ACMEIssuer{
		CA: s.Directory, Email: s.Email, Agreed: true, TrustedRoots: s.Roots, Logger: zap.NewNop(),
		DisableTLSALPNChallenge: true, ListenHost: s.Listening.Addr().String(), AltHTTPPort: int(s.Listening.Port()),
	}
	zones, err := s.zones.List(ctx)
	holder, held := zone.Holding(zones, host)
	if err != nil || !held {
		return issuer, err
	}
	// Only the primary is seen to have the record, so each failure gives the secondaries longer.
	solver := &certmagic.DNS01Solver{TTL: time.Minute, PropagationDelay: time.Duration(min(failures, 4)) * 30 * time.Second}
	if server := holder.Settings.Server; server != "" {
		solver.Resolvers = []string{server}
	}
	provider, err := s.zones.Open(ctx, holder)
	issuer.DNS01Solver, solver.DNSProvider = solver, notingProvider{provider, s.files}
	return issuer, err
}

func (s *Service) setChallenge(ctx context.Context, challenge acme.Challenge, open bool) error {
	at := challenge.Identifier.Value + challenge.HTTP01ResourcePath()
	s.mu.Lock()
	if s.challenges[at] = challenge.KeyAuthorization; !open {
		delete(s.challenges, at)
	}
	s.mu.Unlock()
	return s.send(ctx)
}
