package server

import (
	"context"
	"net/http"

	"shc/apps"
	"shc/modules/api"
	"shc/modules/app"
	"shc/modules/backup"
	"shc/modules/build"
	"shc/modules/certificate"
	"shc/modules/console"
	"shc/modules/gitpush"
	"shc/modules/ingress"
	"shc/modules/mcp"
	"shc/modules/metrics"
	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/notify"
	"shc/modules/platform/disk"
	"shc/modules/platform/steps"
	"shc/modules/repo"
	"shc/modules/runtime"
	"shc/modules/secret"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/tenant"
	"shc/modules/wire"
	"shc/modules/zone"
)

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

func (s *server) router(service *app.Service, follows *gitpush.Service, backups *backup.Service, machine *machineToken) http.Handler {
	access := api.Access{Accounts: machine.accounts, Authenticate: machine.authenticate, CallsPerSecond: s.callsPerSecond, Provider: s.provider()}
	router := api.New(service, follows, backups, access, s.log)
	router.Handle("/mcp", mcp.Handler(router, s.log))
	pages := console.New(router, service.Sealer, s.log)
	for _, path := range console.Paths() {
		router.Handle(path, pages)
	}
	return router
}
