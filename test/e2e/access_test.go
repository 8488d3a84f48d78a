package e2e

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

// ladder has each kind of caller of one tenant, with more rights than the one before.
var ladder = []string{"nobody", "viewer", "deployer", "environment admin", "tenant admin", "operator"}

// leastCaller is written apart from the server's own rules. A new call fails the test until it is here.
var leastCaller = map[string]string{
	"nobody": "log-in webhook " + onOIDC,
	"viewer": `whoami list-allowed-calls log-out change-password list-tenants get-tenant list-environments get-tenant-quota get-environment-quota list-secrets list-registries
		list-stacks get-stack stack-logs stack-usage list-deployments get-deployment deployment-logs watch-deployment list-volumes list-repos list-apps get-app list-certificates
		list-jobs list-runs list-exporters list-integrations list-networks get-network list-follows list-backups get-backup list-backup-schedules`,
	"deployer": `upload-bundle upload-data install upgrade rollback uninstall stop start restart exec cancel-deployment delete-deployment remove-volumes
		set-secret remove-secret reveal-secrets upload-certificate remove-certificate retry-certificate run sync-repo deploy get-bundle sync-follow export-app back-up restore import-backup`,
	"environment admin": `create-token list-tokens revoke-token create-user list-users remove-user set-password list-audit-events add-repo upload-repo remove-repo
		set-network remove-network set-follow remove-follow delete-backup download-backup set-backup-schedule remove-backup-schedule`,
	"tenant admin": "create-environment remove-environment set-registry remove-registry get-backup-key list-tenant-receivers add-tenant-receiver remove-tenant-receiver test-tenant-receiver",
	"operator":     "back-up-server create-tenant remove-tenant allow disallow set-tenant-quota set-environment-quota list-zones set-zone remove-zone " + onNodes + " " + onMonitoring,
}

// These are about the caller or the whole installation, whichever tenant that is.
const aboutTheCaller = "back-up-server log-in webhook whoami list-allowed-calls log-out change-password list-tenants create-tenant list-zones set-zone remove-zone " + onNodes + " " + onOIDC + " " + onMonitoring

const onOIDC = "get-oidc-provider begin-oidc-login finish-oidc-login"

const onMonitoring = "metrics list-receivers add-receiver remove-receiver test-receiver"

const onNodes = "list-nodes list-leftovers list-node-stacks create-join-token change-node activate-node drain-node remove-node"

type apiCall struct {
	id, method, path string
	least            int
}

func documentedCalls(t *testing.T, server *world.Server) (calls []apiCall) {
	t.Helper()
	document := world.Decode[struct {
		OpenAPI string
		Paths   map[string]map[string]struct{ OperationID string }
	}](t, server.As("").Call(http.MethodGet, "/openapi.json", nil), http.StatusOK)
	if !strings.HasPrefix(document.OpenAPI, "3.1") {
		t.Fatalf("the document is version %q", document.OpenAPI)
	}
	for _, path := range slices.Sorted(maps.Keys(document.Paths)) {
		for method, op := range document.Paths[path] {
			least := slices.IndexFunc(ladder, func(caller string) bool { return slices.Contains(strings.Fields(leastCaller[caller]), op.OperationID) })
			if least < 0 {
				t.Fatalf("nothing says who may call %s", op.OperationID)
			}
			calls = append(calls, apiCall{op.OperationID, strings.ToUpper(method), path, least})
		}
	}
	requireEqual(t, "the number of calls", len(calls), len(strings.Fields(strings.Join(slices.Collect(maps.Values(leastCaller)), " "))))
	return calls
}

// target is what the calls are aimed at. Every object of its tenant is named hello.
type target struct{ tenant, deployment, token, bundle string }

func (c apiCall) make(caller *world.Server, at target) world.Reply {
	id := map[bool]string{true: at.token, false: at.deployment}[c.id == "revoke-token"]
	path, body := strings.NewReplacer("{tenant}", at.tenant, "{environment}", "production", "{name}", "hello", "{job}", "hello", "{id}", id).Replace(c.path), "{}"
	switch c.id {
	case "list-tokens", "list-audit-events":
		path += "?environment=production&tenant=" + at.tenant
	case "get-bundle":
		path = strings.TrimSuffix(path, "hello") + at.bundle
	case "create-token":
		body = `{"role": "viewer", "environment": "production", "tenant": "` + at.tenant + `"}`
	}
	return caller.Call(c.method, path, []byte(body))
}

func TestEveryCallKeepsToItsRule(t *testing.T) {
	server := (&world.Server{Flags: []string{"--rate-limit", "0"}}).Start(t)
	owner, rival := server.Tenant(t, "acme"), server.Tenant(t, "rival")
	owner.Must(t, "env", "create", "staging")
	owner.Must(t, "secret", "set", "hello", "a value")
	token := world.Decode[wire.Token](t, owner.Call(http.MethodPost, "/api/v1/tokens", wire.TokenRequest{Role: "viewer", Environment: "production"}), http.StatusCreated)
	hello := compose("services: {web: {image: shc.invalid/self, command: [hello]}}")
	hello["hello.job.yaml"] = "exec: web\nrun: [/shc, version]"
	req := upload(t, owner, "hello", hello)
	owner.Install(t, req)
	// A backup has its deployment's id.
	victim := target{"acme", strings.TrimSpace(owner.Must(t, "backup", "create", "hello")), token.ID, req.Bundle}
	owner.Must(t, "network", "grant", "hello/hello", "hello")
	absent := target{"none", strings.Repeat("a", len(victim.deployment)), strings.Repeat("b", len(victim.token)), req.Bundle}
	members := []*world.Server{
		server.As(""), server.As(token.Token), server.Member(t, "acme", "", "deployer"), server.Member(t, "acme", "production", "admin"), owner,
	}
	elsewhere, before, refusals := server.Member(t, "acme", "staging", "admin"), server.Inventory(t), 0
	changes := func() int {
		return len(server.Query(t, "SELECT id FROM audit_events WHERE code LIKE 'A%' AND code NOT LIKE '%BAKGET' AND code NOT LIKE '%BAKKEY'"))
	}
	changesBefore := changes()

	for i, call := range documentedCalls(t, server) {
		refused := func(name string, caller *world.Server, status int) world.Reply {
			t.Helper()
			refusals++
			caller.From = net.IPv4(127, 0, 1, byte(i)) // strangers are rate limited by address
			reply := call.make(caller, victim)
			requireEqual(t, call.id+" as "+name, fmt.Sprint(reply.Status, " ", reply.Header.Get("Content-Type")), fmt.Sprint(status, " application/problem+json"))
			return reply
		}
		for rank, caller := range members {
			switch {
			case rank == 0 && call.least > 0:
				refused("nobody", caller, http.StatusUnauthorized)
				refused("a guesser", server.As(strings.ToUpper(token.Token)), http.StatusUnauthorized)
			case rank < call.least:
				refused(ladder[rank], caller, http.StatusForbidden)
			case call.method == http.MethodGet: // so the refusals are not for a mistake in the path
				requireEqual(t, call.id+" as "+ladder[rank], call.make(caller, victim).Status, http.StatusOK)
			}
		}
		if slices.Contains(strings.Fields(aboutTheCaller), call.id) {
			if call.method == http.MethodGet && strings.Contains(call.make(rival, victim).Body, "acme") {
				t.Errorf("%s tells another tenant of acme", call.id)
			}
			continue
		}
		alike := strings.NewReplacer(absent.tenant, victim.tenant, absent.deployment, victim.deployment, absent.token, victim.token)
		requireEqual(t, call.id+" on another tenant", refused("another tenant", rival, http.StatusNotFound).Body, alike.Replace(call.make(rival, absent).Body))
		if !strings.Contains(call.path, "{tenant}") || strings.Contains(call.path, "{environment}") {
			refused("another environment", elsewhere, http.StatusNotFound)
		}
	}
	server.RequireInventory(t, before)
	requireEqual(t, "the number of changes", changes(), changesBefore)
	if recorded := len(server.Query(t, "SELECT id FROM audit_events WHERE code LIKE 'X%'")); recorded < refusals {
		t.Errorf("%d of %d refusals were audited", recorded, refusals)
	}
}

func TestNobodyIssuesMoreThanTheyHold(t *testing.T) {
	server := world.Serve(t)
	owner := server.Tenant(t, "acme")
	owner.Must(t, "env", "create", "staging")
	narrow := server.Member(t, "acme", "staging", "admin")
	issue := func(by *world.Server, req wire.TokenRequest) world.Reply {
		return by.Call(http.MethodPost, "/api/v1/tokens", req)
	}

	problemOf(t, issue(owner, wire.TokenRequest{Role: "operator"}), errs.Forbidden)
	problemOf(t, issue(owner, wire.TokenRequest{Role: "admin", Tenant: "system"}), errs.NotFound)
	problemOf(t, issue(narrow, wire.TokenRequest{Role: "viewer", Environment: "production"}), errs.NotFound)
	problemOf(t, owner.Call(http.MethodPost, "/api/v1/tenants/acme/users", wire.UserRequest{Name: "boss", Role: "operator", Password: "a long password"}), errs.Forbidden)
	requireEqual(t, "the environment of a narrow admin's token", world.Decode[wire.Token](t, issue(narrow, wire.TokenRequest{Role: "admin"}), http.StatusCreated).Environment, "staging")

	wide := world.Decode[wire.User](t, owner.Call(http.MethodPost, "/api/v1/tenants/acme/users", wire.UserRequest{Name: "wide", Role: "admin", Password: "a long password"}), http.StatusCreated)
	problemOf(t, narrow.Call(http.MethodPut, "/api/v1/tenants/acme/users/"+wide.Name+"/password", wire.PasswordRequest{Password: "another password"}), errs.NotFound)

	brief := world.Decode[wire.Token](t, issue(owner, wire.TokenRequest{Role: "admin", Expires: "1h"}), http.StatusCreated)
	child := world.Decode[wire.Token](t, issue(owner.As(brief.Token), wire.TokenRequest{Role: "viewer"}), http.StatusCreated)
	if child.ExpiresAt == nil || child.ExpiresAt.After(*brief.ExpiresAt) {
		t.Errorf("a token that ends at %v made one that ends at %v", brief.ExpiresAt, child.ExpiresAt)
	}
	problemOf(t, issue(owner.As(brief.Token), wire.TokenRequest{Role: "viewer", Expires: "2h"}), errs.Forbidden)
	requireAbsent(t, "the database", databaseText(t, server), brief.Token, "a long password")
}

func TestATokenEndsWithItsStreams(t *testing.T) {
	server := world.Serve(t)
	owner := server.Tenant(t, "acme")
	owner.Install(t, wire.StackRequest{App: "hello"})
	expiring := owner.As(strings.TrimSpace(owner.Must(t, "token", "create", "--role", "viewer", "--expires", "1s")))
	world.Await(t, "the token to expire", func() bool {
		return expiring.Call(http.MethodGet, "/api/v1/whoami", nil).Status == http.StatusUnauthorized
	})

	token := world.Decode[wire.Token](t, owner.Call(http.MethodPost, "/api/v1/tokens", wire.TokenRequest{Role: "viewer"}), http.StatusCreated)
	following := owner.As(token.Token).Command("stack", "logs", "hello", "-f")
	lines, err := following.StdoutPipe()
	var complaint strings.Builder
	if following.Stderr = &complaint; err != nil || following.Start() != nil {
		t.Fatal("cannot follow the logs")
	}
	if _, err := lines.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	owner.Must(t, "token", "revoke", token.ID)
	if following.Wait() == nil {
		t.Error("the stream ended as if nothing had happened")
	}
	requireWords(t, complaint.String(), string(errs.Unauthenticated))
}

// untilLimited repeats a call that gives the status, and returns the number that were let through.
func untilLimited(t *testing.T, status int, call func() world.Reply) int {
	t.Helper()
	for passed := range 1000 {
		if reply := call(); reply.Status != status {
			if problemOf(t, reply, errs.RateLimited); reply.Header.Get("Retry-After") == "" {
				t.Error("there is no Retry-After")
			}
			return passed
		}
	}
	t.Fatal("nothing was limited")
	return 0
}

func TestFloodsAndGuessesAreLimited(t *testing.T) {
	server := (&world.Server{Flags: []string{"--rate-limit", "2"}}).Start(t)
	noisy, quiet := server.Tenant(t, "noisy"), server.Tenant(t, "quiet")
	whoami := func(caller *world.Server) func() world.Reply {
		return func() world.Reply { return caller.Call(http.MethodGet, "/api/v1/whoami", nil) }
	}
	if passed := untilLimited(t, http.StatusOK, whoami(noisy)); passed < 40 {
		t.Errorf("a burst of only %d calls was served", passed)
	}
	untilLimited(t, http.StatusUnauthorized, whoami(server.As("wrong")))
	requireEqual(t, "another tenant's call, from the same address", whoami(quiet)().Status, http.StatusOK)

	logIn := func(user, password string) func() world.Reply {
		return func() world.Reply {
			return server.As("").Call(http.MethodPost, "/api/v1/login", wire.LoginRequest{Tenant: "quiet", User: user, Password: password})
		}
	}
	for _, name := range []string{"guessed", "other"} {
		world.Decode[wire.User](t, server.Call(http.MethodPost, "/api/v1/tenants/quiet/users", wire.UserRequest{Name: name, Role: "viewer", Password: "a long password"}), http.StatusCreated)
	}
	requireEqual(t, "the answer for a user that does not exist", logIn("absent", "a guess")().Body, logIn("other", "a guess")().Body)
	requireEqual(t, "the number of guesses", untilLimited(t, http.StatusUnauthorized, logIn("guessed", "a guess")), 10)
	requireEqual(t, "the right password after them", logIn("guessed", "a long password")().Status, http.StatusTooManyRequests)
	requireEqual(t, "another user's login", logIn("other", "a long password")().Status, http.StatusCreated)
	requireWords(t, quiet.Must(t, "audit", "--actor", "127.0.0.1"), "POST /login as guessed@quiet")
}
