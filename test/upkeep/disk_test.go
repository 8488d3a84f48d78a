package upkeep

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

// An upgrade waits in its hook until the volume has a file that is named after the new word.
var diary = expect.Files{
	"app.yaml": "name: diary\nvars: {word: {default: one}}\nweb: {service: web, port: 8080}\n" +
		"hooks: {pre_upgrade: {exec: web, run: 'touch /data/waiting-$word; until test -e /data/$word; do sleep 0.05; done'}}\n",
	"compose.yaml": "services: {web: {image: IMAGE, command: [testapp], environment: [word], volumes: [data:/data]}}\nvolumes: {data: {}}\n",
}

func TestAFullDiskLosesNothing(t *testing.T) {
	engineDisk := world.MountDisk(t, world.ContainersFolder(), "4m")
	dataDisk := world.MountDisk(t, world.Folder(t, "data", nil), "32m")
	server := (&world.Server{Flags: []string{noSweeps, "--min-free-disk=8MiB"}}).Settle(t)
	server.DataDir = dataDisk.Path
	server.Start(t)
	server.Install(t, expect.Upload(t, server, "diary", diary))
	expect.Inside(t, server, "diary", "web", "echo dear diary >/data/page")
	volume := world.VolumePath(world.Docker(t, of(t, server, "diary", "volume", "ls", "-q")...))
	requireDiary := func(word string) {
		t.Helper()
		world.Await(t, "the diary to serve "+word, func() bool {
			return server.Fetch("diary.localhost", "/env/word").Body == word && expect.Stack(t, server, "diary").Status == "running"
		})
		expect.Equal(t, "the data", server.Fetch("diary.localhost", "/file/data/page").Body, "dear diary\n")
	}
	fillDuringUpgrade := func(disk world.Disk, word string) (id string, free func()) {
		t.Helper()
		id = strings.TrimSpace(server.Must(t, "upgrade", "diary", "--var", "word="+word, "--wait=false"))
		world.Await(t, "the hook", func() bool {
			return server.Fetch("diary.localhost", "/file/data/waiting-"+word).Status == http.StatusOK
		})
		server.Query(t, "PRAGMA wal_checkpoint(TRUNCATE)") // or the journal has room that it took earlier
		free = disk.Fill(t, 0)
		if err := os.WriteFile(volume+"/"+word, nil, 0o644); err != nil {
			t.Fatal(err)
		}
		return id, free
	}

	id, free := fillDuringUpgrade(dataDisk, "two")
	world.Await(t, "the database to be full", func() bool { return strings.Contains(server.Log(), "cannot write the step journal") })
	expect.Equal(t, "the page meanwhile", server.Fetch("diary.localhost", "/env/word").Body, "one")
	free()
	expect.Equal(t, "the upgrade that had to wait", server.Ended(t, id).Status, "succeeded")
	requireDiary("two")

	id, free = fillDuringUpgrade(engineDisk, "three")
	expect.Words(t, server.Ended(t, id).Error.Message, "no space left")
	free()
	world.Await(t, "the undo", func() bool { return server.Deployment(t, id).Rollback == "done" })
	requireDiary("two")

	free = dataDisk.Fill(t, 7<<20)
	expect.Refusal(t, server, "install hello", 3, string(errs.DiskLow), dataDisk.Path, "--min-free-disk")
	expect.Refusal(t, server, "upgrade diary --var word=four", 3, string(errs.DiskLow))
	expect.Problem(t, server.Call(http.MethodPost, server.Scope()+"/uploads", []byte("data")), errs.DiskLow)
	server.Must(t, "rollback", "diary", "--skip-hooks")
	requireHeal(t, server, "diary", func() { removeAll(t, server, "diary") })
	requireDiary("one")
	server.Must(t, "stack", "stop", "diary")
	server.Uninstall(t, "diary", true)
	free()
	server.Install(t, wire.StackRequest{App: "hello"})
}

func TestTheFloorHoldsForTheEnginesDisk(t *testing.T) {
	vast := world.MountDisk(t, world.Folder(t, "data", nil), "2p")
	server := (&world.Server{Flags: []string{"--min-free-disk=1PiB"}}).Settle(t)
	server.DataDir = vast.Path
	expect.Refusal(t, server.Start(t), "install hello", 3, string(errs.DiskLow), "node local", "/engine")
}
