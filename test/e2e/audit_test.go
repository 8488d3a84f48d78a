package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

// A new kind of event fails this test until a change here makes it.
func TestEveryChangeIsAuditedAndStaysSo(t *testing.T) {
	server, password := world.Serve(t), wire.PasswordRequest{Password: "a long password"}
	events := func() []wire.AuditEvent {
		return world.Decode[[]wire.AuditEvent](t, server.Call(http.MethodGet, "/api/v1/audit", nil), http.StatusOK)
	}
	operator := server.In("acme", "production")
	run := func(commands ...string) {
		for _, command := range commands {
			operator.Must(t, strings.Fields(command)...)
		}
	}
	call := func(method, path string, body any) {
		if reply := server.Call(method, "/api/v1"+path, body); reply.Status/100 != 2 {
			t.Fatalf("%s %s gave %d %s", method, path, reply.Status, reply.Body)
		}
	}
	run("tenant create acme", "tenant allow acme --ports 30000", "tenant disallow acme --ports 30000", "quota set acme --stacks 9",
		"secret set key value", "secret remove key", "repo add ours "+world.Folder(t, "repo", map[string]string{"a/app.yaml": "name: a"}), "repo remove ours", "env create staging",
		"node token --advertise http://192.0.2.1:7420", "node label local tier=a")
	call(http.MethodPost, "/tenants/acme/users", wire.UserRequest{Name: "dev", Role: "viewer", Password: password.Password})
	call(http.MethodPut, "/tenants/acme/users/dev/password", password)
	call(http.MethodPut, "/tenants/acme/registries/registry.example.com", wire.RegistryRequest{User: "a", Password: password.Password})
	call(http.MethodPost, "/login", wire.LoginRequest{Tenant: "acme", User: "dev", Password: password.Password})
	token := strings.TrimSpace(operator.Must(t, "token", "create", "--role", "viewer", "--transform", ".id"))
	granted := upload(t, operator, "s", files{"compose.yaml": webService, "j.job.yaml": "{exec: web, run: date}"})
	granted.Allow = []string{"host-access"}
	operator.Install(t, granted)
	git := world.NewGit(t)
	git.Push(t, nil)
	run("run s j", "repo add fetched "+git.Daemon(t))
	git.Push(t, nil)
	run("repo sync fetched")
	cancel(t, operator, operator.Submit(t, upload(t, operator, "endless", endless)))
	chain, key := world.NewPair(t, time.Now().Add(time.Hour), "example.com").Files(t)
	server.SetZone(world.StartDNS(t, map[string]string{"example.com": ""}), "example.com", world.Key, "192.0.2.7")
	run("certificate upload ours "+chain+" "+key, "certificate remove ours", "dns remove example.com", "upgrade s --var a=b", "rollback s")
	for _, deployment := range historyOf(t, operator)[:2] {
		run("deployments delete --confirm s " + deployment.ID)
	}
	server.Must(t, "notify", "add", "ops", "http://127.0.0.1:1")
	server.Must(t, "notify", "remove", "ops")
	run("network grant a/b s", "network remove a", "follow set s", "follow remove s")
	run("upgrade s", "stack stop s", "stack start s", "stack exec s web -- true", "secret show s", "uninstall s", "volume remove s --yes",
		"token revoke "+token, "user remove dev", "registry logout registry.example.com")

	before := events()
	run("env remove staging --yes", "tenant remove acme --yes")
	after := events()
	if len(after) < len(before) || !slices.Equal(after[len(after)-len(before):], before) {
		t.Errorf("removing the tenant changed its events from\n%v\nto\n%v", before, after)
	}
	// These are nobody's change, or need an authority, a second machine, an import or a backup.
	elsewhere := []errs.Code{errs.DiskExceeded, errs.CertificateRetried, errs.NodeJoined, errs.NodeRemoved, errs.DataUploaded, errs.ImportAccepted,
		errs.StackHealed, errs.BackupMade, errs.StackRestored, errs.BackupDeleted, errs.BackupDownloaded, errs.BackupImported, errs.BackupKeyRead, errs.BackupScheduled, errs.BackupUnscheduled}
	for _, entry := range errs.Catalogue() {
		actor := map[bool]string{true: "dev@acme", false: "admin"}[entry.Code == errs.LoggedIn]
		recorded := slices.ContainsFunc(after, func(e wire.AuditEvent) bool { return e.Code == string(entry.Code) && e.Actor == actor })
		if !recorded && strings.HasPrefix(string(entry.Code), "A") && !slices.Contains(elsewhere, entry.Code) {
			t.Errorf("there is no %s by %s", entry.Code, actor)
		}
	}
}
