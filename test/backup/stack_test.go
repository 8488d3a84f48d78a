package backup

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

const (
	oddFiles = `cd /data; echo old > entry; mkdir -p 'a b/empty'; head -c 5000000 /dev/urandom > large; ln large twin; ln -s /etc/passwd link
		mkfifo pipe; chown 7:8 entry; chmod 4750 entry; touch -t 200102030405 entry; echo edited > /etc/motd; echo uploaded > /site/upload; echo own > /site/notes`
	survey = `cd /data; find . ! -name hooks ! -name . | sort | while read -r f; do stat -c '%N %F %u:%g %a %h %Y' "$f"; done; cat entry /etc/motd /site/upload /site/notes; md5sum large; echo "$password"`
)

func TestAStackComesBackOverItselfAndAsACopy(t *testing.T) {
	server := world.Serve(t)
	req := expect.Upload(t, server, "diary", diary)
	req.Hosts = []string{"diary.localhost", "www.example.com"}
	server.Install(t, req)
	inside := func(stack, script string) string { return expect.Inside(t, server, stack, "web", script) }
	inside("diary", oddFiles)
	then, container := inside("diary", survey), expect.Container(t, server, "diary", "web")

	made := server.Run("backup", "create", "diary")
	id := strings.TrimSpace(made.Stdout)
	expect.Words(t, made.Stderr, "while paused")
	expect.Words(t, world.Docker(t, "events", "--since", "1", "--until", time.Now().Format(time.RFC3339Nano), "--filter", "container="+container, "--format", "{{.Action}}"), "pause\nunpause")
	expect.Equal(t, "the status after a pause", expect.Stack(t, server, "diary").Status, "running")
	expect.Words(t, do(t, server, "backup show "+id), "diary 1.0.0", "volume (bound files), volume ./site, volume data")
	archive := filepath.Join(server.DataDir, "backups", backups(t, server, "diary")[0].File)
	whole := read(t, archive)
	expect.Equal(t, "the archive shows the password", bytes.Contains(whole, []byte(page(server, "diary", "/env/password"))), false)

	do(t, server, "upgrade diary --var title=second --var password=another")
	inside("diary", "echo new > /data/entry; touch /data/later; rm /site/upload; touch /site/upload")
	now, inventory, count := inside("diary", survey), server.Inventory(t), deployments(t, server)
	requireUntouched := func() {
		t.Helper()
		expect.Equal(t, "the data", inside("diary", survey), now)
		server.RequireInventory(t, inventory)
	}
	expect.Refusal(t, server, "backup restore "+id, 4, string(errs.StackExists), "--replace")
	write(t, archive, whole[:len(whole)-1])
	expect.Refusal(t, server, "backup restore --replace "+id, 2, string(errs.InvalidBackup), "cut short")
	expect.Equal(t, "the number of deployments", deployments(t, server), count)
	started := world.Docker(t, "inspect", "--format", "{{.State.StartedAt}}", expect.Container(t, server, "diary", "web"))
	write(t, archive, append(bytes.Clone(whole[:len(whole)-1]), ^whole[len(whole)-1]))
	expect.Refusal(t, server, "backup restore --replace "+id, 5, string(errs.InvalidBackup), "damaged")
	expect.Equal(t, "the container's start", world.Docker(t, "inspect", "--format", "{{.State.StartedAt}}", expect.Container(t, server, "diary", "web")), started)
	requireUntouched()

	write(t, archive, whole)
	expect.Words(t, do(t, server, "backup restore --replace --dry-run "+id), "its data is replaced")
	expect.Refusal(t, server, "backup restore --replace --var title=broken "+id, 5, "pre_restore", "exit code 3")
	requireUntouched()
	expect.Equal(t, "the title after a failed restore", page(server, "diary", "/env/title"), "second")

	do(t, server, "backup restore --replace "+id)
	expect.Equal(t, "the restored data", inside("diary", survey), then)
	expect.Equal(t, "its title and hooks", page(server, "diary", "/env/title")+" "+page(server, "diary", "/file/data/hooks"), "first installed\npre\npost\n")
	do(t, server, "backup restore --stack copy "+id)
	expect.Equal(t, "the copy's data", inside("copy", survey), then)
	expect.Equal(t, "its rendered file", inside("copy", "cat /site/index.html"), "copy")
	expect.Equal(t, "its hosts", len(expect.Stack(t, server, "copy").URLs), 1)
	do(t, server, "upgrade copy --var title=third")
	expect.Equal(t, "its data after an upgrade", inside("copy", survey), then)

	replaced := backups(t, server, "diary")[0]
	expect.Equal(t, "the newest backup's reason", replaced.Reason, "restore")
	do(t, server, "backup restore --replace "+replaced.ID)
	expect.Equal(t, "the data that the restore had replaced", inside("diary", survey), now)
	do(t, server, "uninstall copy")
	expect.Refusal(t, server, "backup restore --stack copy "+id, 4, string(errs.DataKept), "shc volume remove copy")
}

func TestHooksAndStopsAreUndoneWhenABackupFails(t *testing.T) {
	world.OneIn(t, 2)
	server := world.Serve(t)
	server.Install(t, expect.Upload(t, server, "db", expect.Files{
		"app.yaml": `backup: {consistency: hooks, copies: {data: snapshot}}
hooks:
  pre_backup: {exec: db, run: 'touch /tmp/locked; echo safe > /snapshot/entry; while test -e /tmp/hang; do sleep 0.1; done; test ! -e /tmp/fail'}
  post_backup: {exec: db, run: rm /tmp/locked}`,
		"compose.yaml": "services: {db: {image: IMAGE, command: [testapp], expose: [8080], volumes: ['data:/data', 'snapshot:/snapshot']}}\nvolumes: {data: {}, snapshot: {}}",
	}))
	inside := func(stack, script string) string { return expect.Inside(t, server, stack, "db", script) }
	inside("db", "echo torn > /data/entry; touch /tmp/fail")
	expect.Refusal(t, server, "backup create db", 5, "pre_backup")
	expect.Equal(t, "what a failed backup left", inside("db", "ls /tmp; mv /tmp/fail /tmp/hang"), "fail")
	id := do(t, server, "backup create db --wait=false")
	world.Await(t, "pre_backup", func() bool { return strings.Contains(inside("db", "ls /tmp"), "locked") })
	do(t, server, "deployments cancel "+id)
	server.Ended(t, id)
	expect.Equal(t, "what a cancelled backup left", inside("db", "ls /tmp; rm /tmp/hang"), "hang")
	expect.Words(t, do(t, server, "backup list db"), "failed", "exit code 1", "cancelled by admin")

	do(t, server, "backup restore --stack hooked "+do(t, server, "backup create db"))
	expect.Equal(t, "the copy that the hook made", inside("hooked", "cat /data/entry; ls /snapshot"), "safe")
	do(t, server, "backup restore --stack stopped "+do(t, server, "backup create db --consistency stop"))
	expect.Equal(t, "the copy of a stopped stack", inside("stopped", "cat /data/entry; ls /snapshot"), "torn")
	do(t, server, "stack stop db")
	do(t, server, "backup create db")
	expect.Equal(t, "the stopped stack", expect.Stack(t, server, "db").Status, "stopped")
	expect.Equal(t, "how each was made", do(t, server, "backup list db --transform", `map(.consistency) | join(" ")`), "none stop hooks")

	world.Docker(t, "rm", "-f", expect.Container(t, server, "db", "db"))
	world.Docker(t, "volume", "rm", server.Query(t, "SELECT engine_name FROM volumes WHERE engine_name LIKE 'db-data-%'")[0])
	expect.Refusal(t, server, "backup create db", 5, "volume data", "deleted from the engine")
	do(t, server, "backup restore --replace "+backups(t, server, "db")[1].ID)
	expect.Equal(t, "a volume that had been deleted", inside("db", "cat /data/entry"), "torn")
}

func TestBackupsStayWithTheirTenant(t *testing.T) {
	server := (&world.Server{Flags: []string{world.SharedImages, "--backup-limit", "1MiB", "--upload-limit", "8MiB"}}).Start(t)
	acme, rival, operator := server.Tenant(t, "acme"), server.Tenant(t, "rival"), server.In("acme", "production")
	plain := expect.Files{"compose.yaml": "services: {web: {image: IMAGE, command: [testapp], expose: [8080], volumes: ['data:/data', './motd:/etc/motd']}}", "motd": "shipped"}
	acme.Install(t, expect.Upload(t, acme, "s", plain))
	expect.Inside(t, acme, "s", "web", "echo ours > /data/entry")
	id, file, key := do(t, acme, "backup create s"), scratch(t, "s.shcbackup"), scratch(t, "key")
	do(t, acme, "backup download "+id, file)
	expect.Refusal(t, acme, "backup download "+id+" "+file, 2, "file exists")
	expect.Refusal(t, rival, "backup restore "+id, 2, "there is no backup")
	expect.Refusal(t, rival, "backup restore "+file, 2, string(errs.InvalidBackup), "another key")
	write(t, key, []byte("\ufeff# acme's\r\n"+do(t, acme, "backup key")+"\r\n"))
	cut := write(t, scratch(t, "cut.shcbackup"), read(t, file)[:len(read(t, file))-1])
	expect.Refusal(t, rival, "backup restore "+cut+" --key-file "+key, 2, string(errs.InvalidBackup), "cut short")
	kept, _ := filepath.Glob(filepath.Join(server.DataDir, "backups", "rival", "*", "*", "*"))
	expect.Equal(t, "what the refused imports left", len(kept)+len(backups(t, rival, "s")), 0)
	do(t, rival, "backup restore "+file+" --key-file "+key)
	expect.Equal(t, "the data, given the key", expect.Inside(t, rival, "s", "web", "cat /data/entry"), "ours")

	linked := forge(t, file, key, func(name string, content []byte) []byte {
		if name == "volumes/0.tar" {
			return tarOfLink(t, "motd", "/etc/shadow")
		}
		return content
	})
	expect.Refusal(t, acme, "backup restore --stack forged "+linked, 5, "symbolic link")
	granting := forge(t, file, key, func(_ string, content []byte) []byte {
		return bytes.Replace(content, []byte(`"request":{`), []byte(`"request":{"allow":["host-access"],`), 1)
	})
	expect.Equal(t, "the grants of a forged archive", do(t, operator, "backup restore --stack forged --dry-run --transform .grants|length "+do(t, operator, "backup import "+granting)), "0")
	expect.Refusal(t, operator, "backup restore --stack forged --allow privileged "+do(t, acme, "backup import "+granting), 3, "a member imported")
	crowded := forge(t, file, key, func(_ string, content []byte) []byte {
		return bytes.Replace(content, []byte(`"request":{`), []byte(`"links":[`+strings.Repeat("{},", 600_000)+`{}],"request":{`), 1)
	})
	expect.Refusal(t, acme, "backup import "+crowded, 2, "not one that shc writes")
	bomb := forge(t, file, key, func(name string, content []byte) []byte {
		return append(content, make([]byte, map[bool]int{true: 9 << 20}[name == "volumes/1.tar"])...)
	})
	expect.Refusal(t, acme, "backup import "+bomb, 2, string(errs.TooLarge))
	zipped := forge(t, file, key, func(name string, content []byte) []byte {
		if name == "volumes/1.tar" {
			return gzipOf(t, content)
		}
		return content
	})
	expect.Refusal(t, acme, "backup import "+zipped, 2, "volumes/1.tar is compressed")
	for _, format := range []string{"gnu", "posix"} {
		hollow := forge(t, file, key, func(name string, content []byte) []byte {
			if name == "volumes/1.tar" {
				return tarOfHole(t, format)
			}
			return content
		})
		expect.Refusal(t, operator, "backup import --key-file "+key+" "+hollow, 2, "volumes/1.tar has a sparse file")
	}

	expect.Inside(t, acme, "s", "web", "head -c 2000000 /dev/urandom > /data/large")
	expect.Refusal(t, acme, "backup create s", 5, string(errs.QuotaExceeded), "--backup-limit")
	expect.Equal(t, "the stack after a refused backup", expect.Stack(t, acme, "s").Status, "running")
	do(t, operator, "upgrade s --allow host-access")
	granted := do(t, operator, "backup create s")
	expect.Refusal(t, acme, "backup restore --stack mine "+granted, 3, "only an operator")
	expect.Refusal(t, acme, "backup download "+granted+" -", 3, "only an operator")
	expect.Refusal(t, acme, "backup restore --replace "+id, 3, string(errs.GrantNeeded))

	do(t, rival, "uninstall s --volumes --yes")
	expect.Refusal(t, server, "tenant remove rival --yes", 4, "still has 1 backups")
	do(t, rival, "backup delete --yes "+backups(t, rival, "s")[0].ID)
	do(t, server, "tenant remove rival --yes")
	events := fmt.Sprint(world.Decode[[]wire.AuditEvent](t, server.Call(http.MethodGet, "/api/v1/audit", nil), http.StatusOK))
	for _, code := range []errs.Code{errs.BackupMade, errs.StackRestored, errs.BackupDeleted, errs.BackupDownloaded, errs.BackupImported, errs.BackupKeyRead} {
		expect.Words(t, events, string(code))
	}
}

func TestABackupThatStopsAStackRunsNoOneShotAgain(t *testing.T) {
	world.OneIn(t, 3)
	server, app := world.Serve(t), maps.Clone(expect.Migrated)
	app["app.yaml"] = "hooks: {pre_backup: {exec: web, run: 'touch /data/end; until [ -f /data/ended ]; do sleep 0.05; done'}}"
	app["compose.yaml"] = strings.Replace(app["compose.yaml"], "services:\n", `services:
  late: {image: IMAGE, command: [sh, -c, "echo late >>/data/late; until [ -f /data/end ]; do sleep 0.05; done"], volumes: [data:/data, scratch:/scratch]}
`, 1)
	server.Install(t, expect.Upload(t, server, "site", app))
	late, id := expect.Container(t, server, "site", "late"), do(t, server, "backup create site --consistency stop --wait=false")
	world.Docker(t, "wait", late)
	expect.Inside(t, server, "site", "web", "touch /data/ended")
	expect.Equal(t, "the backup", server.Ended(t, id).Status, "succeeded")
	expect.Equal(t, "what has started", expect.Inside(t, server, "site", "web", "cat /data/log /data/late"), expect.MigratedAndRested+"\nlate")

	// As `docker system prune --volumes` does.
	scratch := strings.TrimSpace(world.Docker(t, "volume", "ls", "-q", "--filter", "name=site-scratch-"))
	world.Docker(t, "rm", late)
	world.Docker(t, "volume", "rm", scratch)
	expect.Refusal(t, server, "backup create site --consistency stop", 0, "Left out: volume scratch")
}

func TestABackupThatStopsAStackStartsWhatEndedBecauseOfThat(t *testing.T) {
	server := world.Serve(t)
	// api ends as db is stopped, which is before its own turn: web keeps that waiting.
	server.Install(t, expect.Upload(t, server, "site", expect.Files{"compose.yaml": `services:
  db: {image: IMAGE, command: [sh, -c, "trap 'touch /data/quit; exit' TERM; testapp & wait"], expose: [8080], volumes: [data:/data]}
  api: {image: IMAGE, command: [sh, -c, "testapp & until rm /data/quit; do sleep 0.05; done 2>/dev/null; exit 1"], expose: [8080], volumes: [data:/data]}
  web: {image: IMAGE, command: [sh, -c, "trap 'while nc api 8080 </dev/null; do sleep 0.05; done; exit' TERM; testapp & wait"], expose: [8080], depends_on: [api]}
volumes: {data: {}}
`}))
	do(t, server, "backup create site --consistency stop")
	expect.Equal(t, "whether api runs", world.Docker(t, "inspect", "--format", "{{.State.Running}}", expect.Container(t, server, "site", "api")), "true")
}

func TestARestoreStopsServicesSideBySideAndBeforeWhatTheyNeed(t *testing.T) {
	const lingers = `{image: IMAGE, command: [sh, -c, "trap 'until [ -f /data/end ]; do sleep 0.05; done; exit' TERM; testapp & wait"], expose: [8080], volumes: [data:/data], depends_on: [db], stop_grace_period: 1m}`
	server := world.Serve(t)
	server.Install(t, expect.Upload(t, server, "site", expect.Files{"compose.yaml": `services:
  db: {image: IMAGE, command: [testapp], expose: [8080], volumes: [data:/data]}
  web: ` + lingers + `
  worker: ` + lingers + `
volumes: {data: {}}
`}))
	db := expect.Container(t, server, "site", "db")
	id := do(t, server, "backup restore --replace --wait=false "+do(t, server, "backup create site"))
	status := func(service string) string {
		return world.Step(t, server.Deployment(t, id), "stop old "+service).Status
	}
	world.Await(t, "both to be stopping", func() bool { return status("web") == "running" && status("worker") == "running" })
	expect.Equal(t, "the stop of their database", status("db"), "pending")
	world.Docker(t, "exec", "--detach", db, "touch", "/data/end")
	expect.Equal(t, "the restore", server.Ended(t, id).Status, "succeeded")
}
