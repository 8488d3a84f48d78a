package backup

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/test/expect"
	"shc/test/world"
)

func containers(t *testing.T, server *world.Server) string {
	t.Helper()
	ids := strings.Fields(world.Docker(t, "ps", "-q", "--filter", "label=shc.role=service", "--filter", "label=shc.instance="+server.Instance(t)))
	slices.Sort(ids)
	return world.Docker(t, append([]string{"inspect", "--format", "{{.Name}} {{.State.StartedAt}}"}, ids...)...)
}

// exportServer returns the flags that restore a new backup of it.
func exportServer(t *testing.T, server *world.Server) (file, flags string) {
	t.Helper()
	file = scratch(t, "server.shcbackup")
	do(t, server, "backup download --server "+do(t, server, "backup create --server"), file)
	return file, " --key-file " + write(t, scratch(t, "key"), []byte(server.Must(t, "backup", "key", "--server")))
}

// loseFiles kills the server, and leaves its data directory with only what the running gateway and firewall have mounted.
func loseFiles(t *testing.T, server *world.Server) {
	t.Helper()
	server.Signal(syscall.SIGKILL)
	names, _ := filepath.Glob(filepath.Join(server.DataDir, "*"))
	for _, name := range names {
		if base := filepath.Base(name); base != "gateway" && base != "firewall" {
			if err := os.RemoveAll(name); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestAnInstallationIsRestoredUnderItsRunningStacks(t *testing.T) {
	server := (&world.Server{Flags: []string{world.SharedImages}}).Start(t)
	member := server.Tenant(t, "acme")
	server.Install(t, expect.Upload(t, server, "diary", diary))
	member.Install(t, expect.Upload(t, member, "shop", diary))
	do(t, member, "secret set token", "a value")
	expect.Inside(t, server, "diary", "web", "echo old > /data/entry")
	stackBackup, password := do(t, server, "backup create diary"), page(server, "diary", "/env/password")
	// An uninstall that is waiting in its hook when the backup is made, and is then cancelled.
	server.Install(t, expect.Upload(t, server, "spared", expect.Files{
		"app.yaml":     "hooks: {pre_uninstall: {service: web, run: 'while test ! -e /data/go; do sleep 0.1; done'}}",
		"compose.yaml": "services: {web: {image: IMAGE, command: [testapp], expose: [8080], volumes: ['data:/data']}}",
	}))
	uninstall := do(t, server, "uninstall spared --volumes --yes --wait=false")
	file, key := exportServer(t, server)
	do(t, server, "deployments cancel "+uninstall)
	server.Ended(t, uninstall)
	expect.Inside(t, server, "spared", "web", "touch /data/go")
	expect.Equal(t, "a member's view of the server's backups", member.Call(http.MethodGet, "/api/v1/tenants/system/environments/system/backups", nil).Status, http.StatusNotFound)
	expect.Refusal(t, server, "backup restore "+file+key, 2, "shc restore-server")
	running, archives := containers(t, server), scratch(t, "backups")

	expect.Refusal(t, server, "restore-server "+file+key, 1, "another shc server")
	server.Signal(syscall.SIGTERM)
	expect.Refusal(t, server, "restore-server "+file+key, 4, "already holds an installation")
	if err := os.Rename(filepath.Join(server.DataDir, "backups"), archives); err != nil {
		t.Fatal(err)
	}
	loseFiles(t, server)
	cut := write(t, scratch(t, "cut.shcbackup"), read(t, file)[:len(read(t, file))-1])
	expect.Refusal(t, server, "restore-server "+cut+key, 2, string(errs.InvalidBackup), "cut short")
	left, _ := filepath.Glob(filepath.Join(server.DataDir, "s*"))
	expect.Equal(t, "the files that the refusal made", len(left), 0)

	// From SQLite to PostgreSQL, and back.
	for _, database := range []string{world.Postgres(t), ""} {
		server.Postgres = database
		do(t, server, "restore-server "+file+key+" --db="+database)
		server.Start(t)
		expect.Equal(t, "the uninstall that was under way", server.Ended(t, uninstall).Status, "cancelled")
		expect.Equal(t, "the containers", containers(t, server), running)
		expect.Equal(t, "the stacks", do(t, server, "stack list --transform", `map(.name + " " + .status) | join(", ")`), "diary running, spared running")
		expect.Equal(t, "the password", do(t, server, "secret show diary password")+page(server, "diary", "/env/password"), password+password)
		expect.Words(t, do(t, member, "secret list")+do(t, member, "stack list"), "token", "shop")
		if database != "" {
			file, key = exportServer(t, server)
			loseFiles(t, server)
		}
	}
	if err := os.Rename(archives, filepath.Join(server.DataDir, "backups")); err != nil {
		t.Fatal(err)
	}
	do(t, member, "upgrade shop --secret title=token")
	expect.Equal(t, "the tenant's secret", expect.Inside(t, member, "shop", "web", "echo $title"), "a value")
	do(t, member, "backup restore --stack retitled --var title=typed "+do(t, member, "backup create shop"))
	expect.Equal(t, "a secret's var with a value of its own", expect.Stack(t, member, "retitled").Vars["title"], spec.Masked)
	do(t, server, "backup restore --stack copy "+stackBackup)
	expect.Equal(t, "a backup from before the loss", page(server, "copy", "/file/data/entry"), "old\n")
}

func TestAnInstallationOutlivesItsVault(t *testing.T) {
	world.OneIn(t, 2)
	use := func(server *world.Server, vault *world.Vault) {
		server.Flags = []string{"--vault", vault.URL, "--vault-token-file", write(t, scratch(t, "token"), []byte(vault.Root.Token()))}
	}
	server, first := new(world.Server), world.StartVault(t)
	use(server, first)
	server.Start(t).Install(t, expect.Upload(t, server, "diary", diary))
	do(t, server, "secret set token value")
	password := page(server, "diary", "/env/password")
	do(t, server, "uninstall diary")
	file, key := exportServer(t, server)
	contents := first.Contents(t, "")
	loseFiles(t, server)
	first.Stop()

	second := world.StartVault(t)
	use(server, second)
	do(t, server, "restore-server "+file+key, server.Flags...)
	expect.Equal(t, "the new Vault's content", strings.Join(second.Contents(t, ""), "\n"), strings.Join(contents, "\n"))
	server.Start(t).Install(t, expect.Upload(t, server, "diary", diary))
	expect.Equal(t, "the kept password", page(server, "diary", "/env/password"), password)
}
