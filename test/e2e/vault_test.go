package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

// The hooks print every secret, and post_install fails on request.
var secretive = files{
	"app.yaml": `
name: safe
vars:
  password: {secret: true, generate: 24}
  given: {secret: true, default: none}
  shared: {secret: true, default: none}
  code: {type: int, default: 0}
hooks:
  pre_install: {service: web, run: 'echo "$password $given $shared"'}
  post_install: {exec: web, run: 'echo "$password $given $shared $FILE_TOKEN"; exit $code'}
`,
	"compose.yaml": `
services:
  web:
    image: IMAGE
    command: [sh, -c, "echo ${password}; exec testapp"]
    expose: [8080]
    env_file: web.env
    environment: [password, given, shared]
    volumes: [data:/data]
`,
	"web.env": "FILE_TOKEN=" + markerInFile + "\n",
}

const markerGiven, markerShared, markerInFile = "marker-given-7f3a9c", "marker-shared-51be02", "marker-in-a-file-c4d8e6"

// allowServer stores the policy that the manual gives, under the name shc.
func allowServer(t *testing.T, vault *world.Vault) {
	t.Helper()
	manual, err := os.ReadFile("../../docs/secrets.md")
	policy := regexp.MustCompile("(?s)```hcl\n(.*?)```").FindSubmatch(manual)
	if err != nil || policy == nil {
		t.Fatalf("the manual has no policy: %v", err)
	}
	vault.Write(t, "sys/policies/acl/shc", map[string]any{"policy": string(policy[1])})
}

func useVault(t *testing.T, server *world.Server, vault *world.Vault, life string) *world.Server {
	t.Helper()
	allowServer(t, vault)
	token := vault.Write(t, "auth/token/create", map[string]any{"policies": []string{"shc"}, "period": life}).Auth.ClientToken
	server.Flags, server.Env = []string{world.SharedImages, "--vault", vault.URL, "--log-level", "debug"}, []string{"VAULT_TOKEN=" + token}
	return server
}

func requireVault(t *testing.T, vault *world.Vault, when string, want []string) {
	t.Helper()
	if got := vault.Contents(t, ""); !slices.Equal(got, want) {
		t.Errorf("%s Vault holds:\n%s\nwant:\n%s", when, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestSecretsLiveInVaultAndNowhereElse(t *testing.T) {
	vault := world.StartVault(t)
	for name, database := range map[string]string{"sqlite": "", "postgres": world.Postgres(t)} {
		t.Run(name, func(t *testing.T) {
			server := useVault(t, &world.Server{Postgres: database}, vault, "1h").Start(t)
			empty, member := vault.Contents(t, ""), server.Tenant(t, "acme")
			member.Must(t, "secret", "set", "api-key", markerShared)
			onlyShared, req := vault.Contents(t, ""), upload(t, member, "s", secretive)
			req.Secrets, req.Vars = map[string]string{"shared": "api-key"}, map[string]string{"given": markerGiven, "code": "3"}

			shown := fmt.Sprint(failure(t, member, req, errs.HookFailed))
			requireVault(t, vault, "after a rollback", onlyShared)
			req.Vars["code"] = "0"
			shown += member.Call(http.MethodPost, member.Scope()+"/stacks?dry_run=true", req).Body
			member.Install(t, req)
			password := strings.TrimSpace(member.Must(t, "secret", "show", "s", "password"))
			requireEqual(t, "what the container has", inside(t, member, "s", "web", "echo $password $given $shared $FILE_TOKEN"),
				strings.Join([]string{password, markerGiven, markerShared, markerInFile}, " "))
			installed := vault.Contents(t, "")
			requireWords(t, strings.Join(installed, "\n"), password, markerGiven, markerShared)
			shown += everythingShown(t, server, member)
			requireWords(t, shown, string(errs.SecretShown), string(errs.HookFailed), "********")
			for where, text := range map[string]string{
				"the database": databaseText(t, server), "vars.yaml": filesText(t, server.DataDir, "vars.yaml"),
				"the data directory": filesText(t, server.DataDir, "*"), "the server's log": server.Log(), "a reply": shown,
			} {
				requireAbsent(t, where, text, password, markerGiven, markerShared, markerInFile)
			}

			member.Uninstall(t, "s", false)
			req.Vars = map[string]string{"given": "a replacement", "code": "3"}
			failure(t, member, req, errs.HookFailed)
			requireVault(t, vault, "after the rollback of a reinstall", installed)
			req.Vars = nil
			member.Install(t, req)
			requireEqual(t, "what a reinstall has", inside(t, member, "s", "web", "echo $password $given"), password+" "+markerGiven)
			member.Uninstall(t, "s", true)
			requireVault(t, vault, "after --volumes", onlyShared)
			server.Must(t, "tenant", "remove", "acme", "--yes")
			requireVault(t, vault, "with the tenant gone", empty)
			server.RequireInventory(t, nil)
		})
	}
}

// everythingShown is what can be read of stack s, but for its containers' own logs.
func everythingShown(t *testing.T, server, member *world.Server) string {
	t.Helper()
	shown := server.Must(t, "audit", "--format", "json") + member.Must(t, "secret", "list") + member.Must(t, "uninstall", "s", "--dry-run") +
		member.Must(t, "stack", "show", "s", "--format", "json")
	for _, id := range server.Query(t, "SELECT id FROM deployments") {
		shown += member.Call(http.MethodGet, "/api/v1/deployments/"+id, nil).Body + logsOf(t, member, id)
	}
	return shown
}

func TestAVaultThatIsAwayChangesNothing(t *testing.T) {
	vault := world.StartVault(t)
	server := useVault(t, &world.Server{}, vault, "1h").Start(t)
	kept, running, fresh := upload(t, server, "kept", secretive), upload(t, server, "running", secretive), upload(t, server, "fresh", secretive)
	server.Install(t, kept)
	server.Install(t, running)
	password := inside(t, server, "kept", "web", "echo $password")
	server.Uninstall(t, "kept", false)
	containers := func() string {
		return world.Docker(t, "inspect", "--format", "{{.Id}} {{.State.Status}} {{.State.StartedAt}}", containerOf(t, server, "running", "web"))
	}
	stored, before, containersBefore := vault.Contents(t, ""), server.Inventory(t), containers()

	requireRefusals := func(cause string) {
		t.Helper()
		for _, req := range []wire.StackRequest{kept, fresh, {App: "hello"}} {
			requireEqual(t, "the deployment of a refused install", failure(t, server, req, errs.SecretsAway, cause).Deployment, "")
		}
		problemOf(t, server.Call(http.MethodDelete, server.Scope()+"/stacks/running?volumes=true", nil), errs.SecretsAway)
		problemOf(t, server.Call(http.MethodDelete, server.Scope()+"/volumes/kept", nil), errs.SecretsAway)
		problemOf(t, server.Call(http.MethodGet, "/readyz", nil), errs.Unavailable)
		server.RequireInventory(t, before)
		requireEqual(t, "the running container", containers(), containersBefore)
	}
	vault.Seal(t)
	requireRefusals("Vault is sealed")
	vault.Stop()
	requireRefusals("Vault does not answer")
	vault.Restart(t)

	requireVault(t, vault, "when it is back", stored)
	server.Install(t, kept)
	requireEqual(t, "the kept password", inside(t, server, "kept", "web", "echo $password"), password)
}

func TestTheVaultTokenIsRenewed(t *testing.T) {
	vault := world.StartVault(t)
	server := useVault(t, &world.Server{}, vault, "6s").Start(t)
	twin := vault.Write(t, "auth/token/create", map[string]any{"policies": []string{"shc"}, "period": "6s"}).Auth.ClientToken
	world.Await(t, "a younger token that nobody renews to expire", func() bool { _, err := vault.Root.Auth().Token().Lookup(twin); return err != nil })
	server.Must(t, "secret", "set", "key", "value")
}

func TestAnAppRoleLogsInAgain(t *testing.T) {
	vault := world.StartVault(t)
	allowServer(t, vault)
	vault.Write(t, "sys/auth/approle", map[string]any{"type": "approle"})
	vault.Write(t, "auth/approle/role/shc", map[string]any{"role_id": "the-role", "token_policies": "shc", "secret_id_num_uses": 1})
	secretFile := filepath.Join(t.TempDir(), "secret-id")
	newSecretID := func() {
		if err := os.WriteFile(secretFile, fmt.Appendln(nil, vault.Write(t, "auth/approle/role/shc/secret-id", nil).Data["secret_id"]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	newSecretID()
	server := (&world.Server{Flags: []string{"--vault", vault.URL, "--vault-role-id", "the-role", "--vault-secret-id-file", secretFile}}).Start(t)
	server.Must(t, "secret", "set", "key", "value")

	vault.Write(t, "sys/leases/revoke-prefix/auth/approle", map[string]any{"sync": true})
	for range 6 { // five refused logins would lock the role out
		requireWords(t, server.Run("secret", "set", "key", "other").Stderr, string(errs.SecretsAway))
	}
	newSecretID()
	server.Must(t, "secret", "set", "key", "other")
}

func TestStoredSecretsMoveIntoVault(t *testing.T) {
	vault, server := world.StartVault(t), world.Serve(t)
	req := upload(t, server, "s", secretive)
	server.Install(t, req)
	password := inside(t, server, "s", "web", "echo $password")
	server.Signal(syscall.SIGTERM)

	useVault(t, server, vault, "1h").Start(t)
	requireEqual(t, "the secrets left in the database", len(server.Query(t, "SELECT name FROM secrets")), 0)
	server.Uninstall(t, "s", false)
	server.Install(t, req)
	requireEqual(t, "the kept password", inside(t, server, "s", "web", "echo $password"), password)

	server.Signal(syscall.SIGTERM)
	forgetful := server.Run("serve", "--data-dir", server.DataDir, "--listen", "127.0.0.1:0", "--http", fmt.Sprint(":", server.HTTPPort))
	requireWords(t, forgetful.Stderr, "does not hold this installation's key", "--vault")
}

func TestAVaultSealedAfterAdmissionFailsTheDeploymentEarly(t *testing.T) {
	vault := world.StartVault(t)
	server := useVault(t, &world.Server{}, vault, "1h")
	server.Flags = append(server.Flags, "--tenant-deployments", "1")
	ahead := server.Start(t).Submit(t, upload(t, server, "ahead", endless))
	stored, id := vault.Contents(t, ""), server.Submit(t, upload(t, server, "s", secretive))
	vault.Seal(t)
	cancel(t, server, ahead)

	failed := server.Ended(t, id)
	requireEqual(t, "the error", failed.Error.Code, errs.SecretsAway)
	requireEqual(t, "the flags", strings.Join(failed.Flags, " "), "stackRowCommitted")
	requireEqual(t, "the containers", len(server.Inventory(t).With("container ")), 0)
	vault.Unseal(t)
	world.Await(t, "the rollback", func() bool { return server.Deployment(t, id).Rollback == "done" })
	server.RequireInventory(t, nil)
	requireVault(t, vault, "after the rollback", stored)
}
