package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"shc/modules/app"
	"shc/modules/auth"
	"shc/modules/backup"
	"shc/modules/certificate"
	"shc/modules/client"
	"shc/modules/gitpush"
	"shc/modules/heal"
	"shc/modules/ingress"
	"shc/modules/manifest"
	"shc/modules/node"
	"shc/modules/platform/db"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/idle"
	"shc/modules/platform/steps"
	"shc/modules/secret"
	"shc/modules/spec"
)

// Housekeeping comes at every so many sweeps.
const sweepsPerExpiry = 10

// server is what has been opened.
type server struct {
	options
	log       *slog.Logger
	intercept steps.Interceptor
	site      ingress.Site
	pools     []netip.Prefix
	fence     ingress.FirewallSettings
	issuing   certificate.Settings
	// ownKey is that of --tls-cert, or nil.
	ownKey *keyFiles

	dir      *dataDir
	listener net.Listener
	database *db.DB
	engine   *docker.Client
}

// readOptions checks the flags, and opens nothing.
func (s *server) readOptions() error {
	var badSite, badPools, badFence error
	o := s.options
	s.site, badSite = o.site()
	s.pools, badPools = o.pools()
	s.fence, badFence = o.firewallSettings()
	return cmp.Or(badSite, badPools, badFence, o.checkLimits(), o.upkeep.check(), o.providers.Check(), o.backups.Check(), s.readTLS(), s.oidc.read())
}

func run(ctx context.Context, o options, log *slog.Logger, intercept steps.Interceptor) (err error) {
	s := &server{options: o, log: log, intercept: intercept}
	if err := s.readOptions(); err != nil {
		return err
	}
	if s.dir, err = openDataDir(o.dataDir); err != nil {
		return err
	}
	defer s.dir.Close()
	if s.database, err = s.openDatabase(ctx); err != nil {
		return err
	}
	defer s.database.Close()
	s.backups.Folder, s.backups.ImportLimit = s.dir.file("backups"), o.uploadLimit
	if s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", o.listen); err != nil {
		return errs.CannotStart.Newf("the API cannot listen: %v", err).Hint("choose another --listen, such as 127.0.0.1:7421")
	}
	defer s.listener.Close()
	s.issuing.Listening, _ = netip.ParseAddrPort(s.listener.Addr().String()) // a TCP listener's always parses
	if s.engine, err = docker.Connect(ctx); err != nil {
		return errs.CannotStart.Newf("cannot reach Docker: %v", err).
			Hint("start Docker Engine on this machine, and run shc as a user who may use its socket; DOCKER_HOST says where that is")
	}
	defer s.engine.Close()
	return s.whileLocked(ctx, s.serve)
}

func (s *server) serve(ctx context.Context) error {
	instance, err := node.Instance(ctx, s.database)
	if err != nil {
		return err
	}
	service, err := s.wire(ctx, instance)
	if err != nil {
		return err
	}
	follows, backups := gitpush.New(service), backup.New(service, s.backups, s.log)
	service.Healer = heal.New(service, s.upkeep.healing(), s.log)
	// These outlive ctx, so that deployments and their watchers can finish.
	background, end := context.WithCancelCause(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	defer running.Wait()
	defer end(nil)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	running.Go(manifest.Warm)
	running.Go(func() { idle.Release(background) })
	running.Go(func() { s.engine.FollowEvents(background, docker.Labels{spec.LabelInstance: instance}) })
	if vault, ok := service.Secrets.(*secret.Vault); ok {
		running.Go(func() { vault.KeepLoggedIn(background) })
	}

	machine := &machineToken{path: s.dir.file(client.TokenFile), database: s.database, accounts: auth.New(s.database)}
	if err := cmp.Or(machine.ensure(ctx), service.ChargeStacks(ctx)); err != nil {
		return err
	}
	listeners, err := s.listeners(ctx, service.Certificates)
	if err != nil {
		return err
	}
	if err := s.start(ctx, service, listeners[0]); err != nil {
		return err
	}
	s.tend(ctx, background, &running, service, backups, machine.accounts)
	service.ExpectDeployments()
	web := &http.Server{
		Handler: s.router(service, follows, backups, machine), BaseContext: func(net.Listener) context.Context { return background },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, len(listeners))
	for _, listener := range listeners {
		go func() { failed <- web.Serve(listener) }()
	}
	s.tellSystemd(ctx)
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	return errors.Join(err, s.stop(background, service.Steps, web, end))
}

// tend starts the work that goes on beside the API. What runs under background outlives ctx.
func (s *server) tend(ctx, background context.Context, running *sync.WaitGroup, service *app.Service, backups *backup.Service, accounts *auth.Accounts) {
	running.Go(func() { service.Certificates.Run(background) })
	running.Go(func() { service.Healer.Tend(background, node.LocalName) })
	running.Go(func() { service.Firewall.Follow(background) })
	running.Go(func() { s.sweep(background, service, accounts) })
	running.Go(func() { service.RunSchedules(ctx, s.log) })
	running.Go(func() { backups.RunSchedules(ctx) })
	running.Go(func() { service.SyncRepos(ctx, s.log) })
	running.Go(func() { service.Receivers.Run(background, s.log) })
	running.Go(func() { service.ReportLostNodes(ctx, s.log) })
}

func (s *server) start(ctx context.Context, service *app.Service, local net.Listener) error {
	if err := service.Ingress.StartGateway(ctx, node.LocalName); err != nil {
		return err
	}
	service.Firewall.Start(ctx, node.LocalName) // after the gateway, whose port it opens
	url, err := s.dir.publishURL(local)
	if err == nil {
		err = service.Steps.Resume(ctx)
	}
	if err == nil {
		s.log.Info("serving", "api", url, "apps", s.site.URL("*."+s.site.Domain, service.Certificates.Secure), "data_dir", s.dir.Path)
	}
	return err
}

// stop leaves the gateway and the stacks running.
func (s *server) stop(background context.Context, engine *steps.Engine, web *http.Server, endStreams context.CancelCauseFunc) error {
	s.log.Info("stopping", "drain", s.drain.String())
	draining, cancel := context.WithTimeout(background, s.drain)
	defer cancel()
	engine.Shutdown(draining)

	// Watchers get a moment to hear how their deployments ended. Streams with no end of their own are then cut.
	cut := time.AfterFunc(time.Second, func() { endStreams(errs.Unavailable.Newf("the server is stopping")) })
	defer cut.Stop()
	closing, cancel := context.WithTimeout(context.WithoutCancel(background), 5*time.Second)
	defer cancel()
	if web.Shutdown(closing) != nil {
		return web.Close()
	}
	return nil
}

func (s *server) sweep(ctx context.Context, service *app.Service, accounts *auth.Accounts) {
	for count := 1; ; count++ {
		err := errors.Join(service.Sweep(ctx), accounts.Sweep(ctx))
		if count%sweepsPerExpiry == 0 { // never at once, when the nodes have yet to be looked at
			err = errors.Join(err, service.Expire(ctx, s.upkeep.keep))
		}
		if err != nil && ctx.Err() == nil {
			s.log.Warn("cannot sweep up", "error", err)
		}
		select {
		case <-time.After(s.upkeep.sweep):
		case <-ctx.Done():
			return
		}
	}
}
