package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"shc/apps"
	"shc/modules/api"
	"shc/modules/app"
	"shc/modules/auth"
	"shc/modules/backup"
	"shc/modules/build"
	"shc/modules/certificate"
	"shc/modules/client"
	"shc/modules/console"
	"shc/modules/gitpush"
	"shc/modules/heal"
	"shc/modules/ingress"
	"shc/modules/manifest"
	"shc/modules/mcp"
	"shc/modules/metrics"
	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/notify"
	"shc/modules/platform/db"
	"shc/modules/platform/disk"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/idle"
	"shc/modules/platform/steps"
	"shc/modules/repo"
	"shc/modules/runtime"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/tenant"
	"shc/modules/wire"
	"shc/modules/zone"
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
		return fmt.Errorf("the API cannot listen; choose another address with --listen: %w", err)
	}
	defer s.listener.Close()
	s.issuing.Listening, _ = netip.ParseAddrPort(s.listener.Addr().String()) // a TCP listener's always parses
	if s.engine, err = docker.Connect(ctx); err != nil {
		return fmt.Errorf("reach Docker, which must run on this machine (DOCKER_HOST says where): %w", err)
	}
	defer s.engine.Close()
	return s.whileLocked(ctx, s.serve)
}

func (s *server) wire(ctx context.Context, instance string) (*app.Service, error) {
	secrets, err := s.openSecrets(ctx, instance)
	if err != nil {
		return nil, err
	}
	sealer, err := secret.OpenSealer(ctx, s.database, secrets)
	if err != nil {
		return nil, err
	}
	local, err := node.OpenLocal(s.engine, s.dir.Path)
	if err != nil {
		return nil, err
	}
	nodes, err := node.Open(ctx, s.database, local, instance, sealer.Derive("the key that agents know"))
	if err != nil {
		return nil, err
	}
	p := app.Parts{
		DB: s.database, Secrets: secrets, Nodes: nodes, Providers: s.providers, Advertise: s.advertised(), NodePatience: s.nodePatience,
		Catalogue: repo.New(s.database, sealer, apps.FS(), s.allowed(func(a wire.Allowances) []string { return a.RepoHosts })),
		Stacks:    stack.NewStore(s.database, sealer), Data: storage.NewStore(s.database, sealer),
		Shelf: secret.NewShelf(s.database, secrets), Sealer: sealer, LocalImages: s.localImages,
		Uploads: storage.NewUploads(s.dir.file("uploads"), s.uploadLimit), Floor: disk.Floor(s.minFreeDisk),
	}
	p.Metrics = metrics.New()
	p.Receivers = &notify.Service{DB: s.database, Sealer: sealer, PrivateHosts: s.allowed(func(a wire.Allowances) []string { return a.NotifyHosts })}
	networks := network.New(s.database, s.pools)
	p.Networks, p.Builder = networks, build.New(s.builds, nodes, networks)
	p.Firewall = ingress.NewFirewall(p.Nodes, networks, s.fence, s.log)
	p.Steps = steps.New(s.database, s.log, s.deploymentsAtOnce, p.Stacks.Mask, s.intercept)
	p.Steps.UsePlaces(nodes)
	p.Runtime = runtime.New(p.Steps, p.Stacks, p.Nodes, networks, p.Data, p.Uploads, p.Shelf, p.Firewall, s.allowed(func(a wire.Allowances) []string { return a.Registries }))
	p.Zones = zone.New(p.Steps, s.database, p.Stacks, p.Shelf)
	if p.Certificates, err = certificate.Open(ctx, s.issuing, s.database, sealer, p.Nodes, p.Zones, s.log); err != nil {
		return nil, err
	}
	p.Ingress = ingress.New(p.Steps, s.database, p.Stacks, p.Nodes, networks, s.site, p.Runtime.Endpoints, p.Certificates.SetHosts)
	return app.New(p), nil
}

// advertised falls back on the API's own address, if that is one that another machine could use.
func (s *server) advertised() string {
	at, scheme := s.issuing.Listening, "http://"
	if s.advertise != "" || at.Addr().IsLoopback() || at.Addr().IsUnspecified() {
		return s.advertise
	} else if s.ownKey != nil {
		scheme = "https://"
	}
	return scheme + at.String()
}

func (s *server) allowed(list func(wire.Allowances) []string) func(context.Context, string) ([]string, error) {
	return func(ctx context.Context, name string) ([]string, error) {
		allowed, err := tenant.Allowed(s.database.Read(ctx), name)
		return list(allowed), err
	}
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
	running.Go(func() { service.Certificates.Run(background) })
	running.Go(func() { service.Healer.Tend(background, node.LocalName) })
	running.Go(func() { service.Firewall.Follow(background) })
	running.Go(func() { s.sweep(background, service, machine.accounts) })
	running.Go(func() { service.RunSchedules(ctx, s.log) })
	running.Go(func() { backups.RunSchedules(ctx) })
	running.Go(func() { service.SyncRepos(ctx, s.log) })
	running.Go(func() { service.Receivers.Run(background, s.log) })
	running.Go(func() { service.ReportLostNodes(ctx, s.log) })
	service.ExpectDeployments()
	access := api.Access{Accounts: machine.accounts, Authenticate: machine.authenticate, CallsPerSecond: s.callsPerSecond, Provider: s.provider()}
	router := api.New(service, follows, backups, access, s.log)
	router.Handle("/mcp", mcp.Handler(router, s.log))
	pages := console.New(router, service.Sealer, s.log)
	for _, path := range console.Paths() {
		router.Handle(path, pages)
	}
	web := &http.Server{
		Handler: router, BaseContext: func(net.Listener) context.Context { return background },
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
