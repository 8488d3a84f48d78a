package backup

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestSchedulesKeepTheNewestAndShowWhatTheyMissed(t *testing.T) {
	server := world.Serve(t)
	do(t, server, "install hello")
	var heard sync.Map
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var event wire.Notification
		_ = json.NewDecoder(r.Body).Decode(&event) // one that is not JSON has no type
		heard.Store(event.Type, true)
	}))
	defer receiver.Close()
	do(t, server, "notify add ops "+receiver.URL)
	manual := do(t, server, "backup create hello")
	expect.Refusal(t, server, "backup schedule set hello --cron often", 2, "is not a schedule")
	expect.Refusal(t, server, "backup schedule set hello --timezone Mars", 2, "no time zone")
	expect.Refusal(t, server, "backup schedule set absent", 2, string(errs.StackNotFound))
	do(t, server, "backup schedule set hello --keep 2 --cron", "@every 1s")
	world.Await(t, "four scheduled backups", func() bool {
		return len(server.Query(t, "SELECT id FROM deployments WHERE actor = 'schedule' AND status = 'succeeded'")) >= 4
	})
	do(t, server, "backup schedule set hello --keep 2")
	world.Await(t, "the last to end", func() bool { return len(server.Query(t, "SELECT id FROM deployments WHERE finished_at IS NULL")) == 0 })
	made := slices.DeleteFunc(backups(t, server, "hello"), func(b wire.Backup) bool { return b.Status != "succeeded" })
	files, _ := filepath.Glob(filepath.Join(server.DataDir, "backups", "default", "production", "hello", "*"))
	expect.Equal(t, "the rows, the files and the oldest", fmt.Sprint(len(made), len(files), " ", made[len(made)-1].ID), "3 3 "+manual)

	server.Signal(syscall.SIGTERM)
	server.Query(t, "UPDATE backup_schedules SET due_at = datetime(due_at, '-4 days') || '+00:00'")
	server.Start(t)
	world.Await(t, "the backup that was due last", func() bool { return backups(t, server, "hello")[0].CreatedAt.After(made[0].CreatedAt) })
	expect.Words(t, do(t, server, "backup list hello"), "missed 3", "the server was not running")

	blocked := filepath.Join(server.DataDir, "backups", "default", "production", "hello")
	if err := os.Rename(blocked, blocked+".moved"); err != nil {
		t.Fatal(err)
	}
	write(t, blocked, nil)
	do(t, server, "backup schedule set hello --cron", "@every 1s")
	world.Await(t, "a failed backup", func() bool { return backups(t, server, "hello")[0].Status == "failed" })
	expect.Words(t, backups(t, server, "hello")[0].Error, "not a directory")
	expect.Words(t, server.Call(http.MethodGet, "/metrics", nil).Body, `shc_backup_schedules{status="failed"} 1`)
	world.Await(t, "a receiver to hear of both", func() bool {
		_, missed := heard.Load("backup.missed")
		_, failed := heard.Load("backup.failed")
		return missed && failed
	})
	do(t, server, "backup schedule remove hello")
	expect.Words(t, do(t, server, "audit"), string(errs.BackupScheduled), string(errs.BackupUnscheduled))
	do(t, server, "backup schedule set hello")
	do(t, server, "uninstall hello")
	expect.Equal(t, "the schedules after an uninstall", do(t, server, "backup schedule list --format json"), "[]")
}

// peakMemory is the most that the server's process has had resident, in MiB.
func peakMemory(t *testing.T, server *world.Server) (mebibytes int) {
	t.Helper()
	_, rest, _ := strings.Cut(string(read(t, fmt.Sprint("/proc/", server.PID(), "/status"))), "VmHWM:")
	if _, err := fmt.Sscan(rest, &mebibytes); err != nil {
		t.Fatal(err)
	}
	return mebibytes >> 10
}

func TestBackupsStreamToS3(t *testing.T) {
	world.OneIn(t, 2)
	address, store := fmt.Sprint("127.0.0.1:", world.Port()), world.Folder(t, "s3", map[string]string{"archives/.keep": ""})
	minio := exec.Command(os.Getenv("SHC_TEST_MINIO"), "server", "--quiet", "--address", address, store)
	minio.Env = []string{"MINIO_ROOT_USER=backups", "MINIO_ROOT_PASSWORD=a-long-password", "MINIO_UPDATE=off", "MINIO_BROWSER=off", "HOME=" + store}
	world.Daemon(t, minio, address)
	to := "--backup-to=s3://archives/shc?endpoint=http://" + address
	server := (&world.Server{Flags: []string{to}, Env: []string{"AWS_ACCESS_KEY_ID=backups", "AWS_SECRET_ACCESS_KEY=a-long-password"}}).Start(t)
	expect.Refusal(t, server, "serve "+to, 2, "AWS_ACCESS_KEY_ID")
	server.Install(t, expect.Upload(t, server, "diary", diary))
	const mebibytes = 400
	sum := expect.Inside(t, server, "diary", "web", fmt.Sprintf("head -c %d /dev/urandom | tee /data/large | md5sum", mebibytes<<20))
	id := do(t, server, "backup create diary")
	do(t, server, "backup restore --stack copy "+id)
	expect.Equal(t, "the large file", expect.Inside(t, server, "copy", "web", "md5sum < /data/large"), sum)
	if peak := peakMemory(t, server); peak > mebibytes*3/4 {
		t.Errorf("the server took %d MiB for an archive of %d", peak, mebibytes)
	}

	objects := func() int {
		found, _ := filepath.Glob(filepath.Join(store, "archives", "shc", "default", "production", "diary", "*"))
		return len(found)
	}
	expect.Equal(t, "the objects", objects(), 1)
	server.Signal(syscall.SIGTERM)
	server.Flags = nil
	do(t, server.Start(t), "backup delete --yes "+id)
	expect.Equal(t, "the objects after a change of --backup-to and a delete", objects(), 0)

	server.Signal(syscall.SIGTERM)
	server.Flags, server.Env[1] = []string{to}, "AWS_SECRET_ACCESS_KEY=another"
	expect.Refusal(t, server.Start(t), "backup create diary", 5, string(errs.BackupsAway), "signature")
	expect.Equal(t, "the stack after that", page(server, "diary", "/env/title"), "first")
}
