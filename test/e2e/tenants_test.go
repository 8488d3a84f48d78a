package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

func serveTenants(t *testing.T, flags ...string) *world.Server {
	t.Helper()
	return (&world.Server{Flags: append(flags, world.SharedImages)}).Start(t)
}

func requireAdmitted(t *testing.T, member *world.Server, req wire.StackRequest) {
	t.Helper()
	world.Decode[wire.Plan](t, member.Call(http.MethodPost, member.Scope()+"/stacks?dry_run=true", req), http.StatusOK)
}

func TestATenantUsesOnlyItsOwnNamesAndPorts(t *testing.T) {
	server := serveTenants(t, "--domain", "apps.example.com")
	member, port := server.Tenant(t, "acme"), world.Port()
	server.Must(t, "tenant", "allow", "acme", "--domain", "Example.COM", "--ports", fmt.Sprint(port, "-", port))
	req := upload(t, member, "s", compose(webService))
	for host, own := range map[string]bool{
		"example.com": true, "www.example.com": true, "s.production.acme.apps.example.com": true,
		"notexample.com": false, "example.com.example.net": false, "s.apps.example.com": false, "s.production.rival.apps.example.com": false,
	} {
		if req.Hosts = []string{host}; own {
			requireAdmitted(t, member, req)
		} else {
			failure(t, member, req, errs.NotAllowed, host, "tenant allow")
		}
	}
	req.Hosts, req.Ports = nil, []string{fmt.Sprint(port, "/tcp")}
	requireAdmitted(t, member, req)
	failure(t, member, upload(t, member, "s", compose(`services: {web: {image: IMAGE, ports: ["22:22"]}}`)), errs.NotAllowed, "services.web.ports", fmt.Sprint(port))
	server.Must(t, "tenant", "disallow", "acme", "--ports", fmt.Sprint(port))
	failure(t, member, req, errs.NotAllowed, "which has none")

	server.Must(t, "tenant", "allow", "acme", "--domain", "shop.apps.example.com")
	neighbour := server.Member(t, "default", "production", "deployer")
	requireAdmitted(t, neighbour, wire.StackRequest{App: "hello"})
	failure(t, neighbour, wire.StackRequest{App: "hello", Name: "shop"}, errs.NotAllowed, "shop.apps.example.com")
}

func TestAGrantStaysWithWhatTheOperatorApproved(t *testing.T) {
	server, dir := serveTenants(t), world.Folder(t, "srv", nil)
	member, operator := server.Tenant(t, "acme"), server.In("acme", "production")
	mounting := func(path string) files {
		return compose(`services: {web: {image: IMAGE, command: [testapp], expose: [8080], volumes: ["` + path + `:/srv:ro"]}}`)
	}
	req := upload(t, member, "s", mounting(dir))
	approved := req
	approved.Allow = []string{"host-path:" + dir}
	operator.Install(t, approved)
	requireWords(t, member.Run("stack", "exec", "s", "web", "--", "true").Stderr, string(errs.Forbidden), "host-path:")
	change(t, member, "s", "restart")
	member.Uninstall(t, "s", false)
	failure(t, member, req, errs.GrantNeeded)

	server.Must(t, "tenant", "allow", "acme", "--grant", "host-path:"+dir)
	member.Install(t, req)
	member.Must(t, "stack", "exec", "s", "web", "--", "true")
	failure(t, member, upload(t, member, "beside", mounting(dir+"-private")), errs.GrantNeeded)
	rival := server.Tenant(t, "rival")
	failure(t, rival, upload(t, rival, "s", mounting(dir)), errs.GrantNeeded)

	bound := upload(t, operator, "bound", compose(webService+"volumes: {data: {driver_opts: {type: none, o: bind, device: "+dir+"}}}"))
	bound.Allow = []string{"driver-options"}
	operator.Install(t, bound)
	member.Uninstall(t, "bound", false)
	failure(t, member, upload(t, member, "bound", compose(webService)), errs.GrantNeeded, "only an operator may install over it", "driver-options")
	failure(t, operator, upload(t, operator, "bound", compose(webService)), errs.GrantNeeded, "kept volume data")
}

func TestATenantRunsOnlyImagesThatItCanPull(t *testing.T) {
	server, registry := world.Serve(t), world.PrivateRegistry(t)
	owner, rival, ref := server.Tenant(t, "owner"), server.Tenant(t, "rival"), registry+"/owner/app:1"
	world.Derive(t, ref, "echo from the registry > /origin")
	world.Docker(t, "login", "--username", world.RegistryUser, "--password", world.RegistryPassword, registry)
	world.Docker(t, "push", ref)
	world.Docker(t, "logout", registry)
	world.Docker(t, "rmi", ref)
	world.Derive(t, ref, "echo planted on the node > /origin")
	running := func(member *world.Server, image string) wire.StackRequest {
		return upload(t, member, "s", compose(`services: {web: {image: "`+image+`", command: [testapp], expose: [8080]}}`))
	}
	logIn := func(member *world.Server, password string) {
		login := member.Command("registry", "login", registry, "--user", world.RegistryUser)
		login.Stdin = strings.NewReader(password + "\n")
		requireEqual(t, "the login's exit code", world.Run(login).Code, 0)
	}

	failure(t, owner, running(owner, ref), errs.NotAllowed, "--registry "+registry)
	server.Must(t, "tenant", "allow", "owner", "--registry", registry)
	server.Must(t, "tenant", "allow", "rival", "--registry", registry)
	failure(t, owner, running(owner, ref), errs.ImageRefused, "PUT /api/v1/tenants/owner/registries/"+registry)
	logIn(owner, world.RegistryPassword)
	owner.Install(t, running(owner, ref))
	requireEqual(t, "the image that runs", inside(t, owner, "s", "web", "cat /origin"), "from the registry")

	byDigest := world.Docker(t, "inspect", "--format", "{{.Config.Image}}", containerOf(t, owner, "s", "web"))
	logIn(rival, "a guess")
	for _, image := range []string{ref, byDigest} {
		failure(t, rival, running(rival, image), errs.ImageRefused)
	}
	failure(t, rival, upload(t, rival, "s", files{"app.yaml": "name: s\nhooks: {pre_install: {image: '" + ref + "', run: id}}"}), errs.ImageRefused)
	id := world.Docker(t, "inspect", "--format", "{{.Id}}", ref)
	failure(t, rival, running(rival, id), errs.InvalidCompose, "not its id")
	requireAbsent(t, "the database and the log", databaseText(t, server)+server.Log(), world.RegistryPassword)

	server.Install(t, running(server, ref))
	requireEqual(t, "the operator's local image", inside(t, server, "s", "web", "cat /origin"), "planted on the node")
}

func TestOnlyAnEmptyTenantIsRemovedAndNothingOfItStays(t *testing.T) {
	for name, database := range map[string]string{"sqlite": "", "postgres": world.Postgres(t)} {
		t.Run(name, func(t *testing.T) {
			server := (&world.Server{Postgres: database, Flags: []string{world.SharedImages}}).Start(t)
			member := server.Tenant(t, "acme")
			member.Must(t, "env", "create", "staging")
			staging, stagingOnly := member.In("acme", "staging"), server.Member(t, "acme", "staging", "viewer")
			server.Must(t, "quota", "set", "acme", "--stacks", "9")
			member.Must(t, "secret", "set", "key", "value")
			member.Install(t, wire.StackRequest{App: "hello"})
			old := staging.Install(t, upload(t, staging, "s", compose(webService)))
			staging.Uninstall(t, "s", false)

			requireWords(t, member.Run("env", "remove", "staging", "--yes").Stderr, "still has stacks or kept data: s")
			staging.Must(t, "volume", "remove", "s", "--yes")
			member.Must(t, "env", "remove", "staging", "--yes")
			problemOf(t, stagingOnly.Call(http.MethodGet, "/api/v1/whoami", nil), errs.Unauthenticated)
			requireWords(t, server.Run("tenant", "remove", "acme", "--yes").Stderr, "still has stacks or kept data: hello")
			requireEqual(t, "hello's page after the refusal", server.Fetch("hello.production.acme.localhost", "/").Status, http.StatusOK)
			member.Uninstall(t, "hello", true)
			server.Must(t, "tenant", "remove", "acme", "--yes")
			server.RequireInventory(t, nil)
			requireEqual(t, "its networks", world.Docker(t, "network", "ls", "--quiet", "--filter", "label=shc.tenant=acme"), "")

			successor := server.Tenant(t, "acme")
			problemOf(t, member.Call(http.MethodGet, "/api/v1/whoami", nil), errs.Unauthenticated)
			problemOf(t, successor.Call(http.MethodGet, "/api/v1/deployments/"+old.ID, nil), errs.NotFound)
			requireAbsent(t, "what a new tenant of that name sees", successor.Must(t, "audit")+successor.Must(t, "secret", "list")+successor.Must(t, "deployments"), "hello", "SECSET", "staging")
			requireEqual(t, "its quota", successor.Quota(t, "acme").Limit.Stacks, nil)
			requireWords(t, server.Must(t, "audit", "--tenant", "acme"), "hello", string(errs.TenantRemoved))
		})
	}
}
