package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"shc/test/world"
)

// fillVolume takes the bytes of each half, the number of files and the size of one. The image's busybox has no split.
const fillVolume = `cd /data; { head -c %[1]d /dev/urandom; seq 999999999 | head -c %[1]d; } |
	for i in $(seq %[2]d); do dd of=$i bs=%[3]d count=1 iflag=fullblock status=none; done
	test $(cat * | wc -c) = $((%[2]d * %[3]d))`

// backupRace has the times for one volume, by shc and by the commands that Docker's manual gives.
type backupRace struct {
	title                              string
	backUp, restore, tarUp, tarRestore sample
}

// raceBackups fills each volume with as much noise as text.
func raceBackups(o options, server *world.Server) {
	fmt.Print("\n| Volume | `shc backup create` | `tar czf`, paused | `shc backup restore` | `tar xzf`, and a start |\n|---|---|---|---|---|\n")
	for _, size := range [][2]int{{10, 10}, {100, 20_000}, {1000, 10}} {
		mebibytes, files := size[0], size[1]
		race := backupRace{title: fmt.Sprintf("%d MiB in %d files", mebibytes, files)}
		app := world.Folder(console{}, "saved", map[string]string{
			"compose.yaml": "services: {web: {image: " + world.Image + ", command: [testapp], expose: [8080], volumes: ['data:/data']}}",
		})
		server.Must(console{}, "install", app)
		half, each := mebibytes<<19, mebibytes<<20/files
		server.Must(console{}, "stack", "exec", "saved", "web", "--", "sh", "-c",
			fmt.Sprintf(fillVolume, half, files, each))
		for range o.runs {
			race.runShc(server)
			race.runTar(server)
		}
		server.Must(console{}, "uninstall", "saved", "--volumes", "--yes")
		fmt.Printf("| %s | %s | %s | %s | %s |\n", race.title, race.backUp, race.tarUp, race.restore, race.tarRestore)
	}
}

func (r *backupRace) runShc(server *world.Server) {
	var id string
	r.backUp = append(r.backUp, clock(func() { id = strings.TrimSpace(server.Must(console{}, "backup", "create", "saved")) }))
	r.restore = append(r.restore, clock(func() { server.Must(console{}, "backup", "restore", id, "--stack", "copy") }))
	server.Must(console{}, "uninstall", "copy", "--volumes", "--yes")
	server.Must(console{}, "backup", "delete", id, "--yes")
}

func (r *backupRace) runTar(server *world.Server) {
	docker := func(command string) { world.Docker(console{}, strings.Fields(command)...) }
	container := strings.TrimSpace(server.Must(console{}, "stack", "show", "saved", "--transform", ".services[0].containers[0].id"))
	folder := world.Folder(console{}, "tar", nil)
	tar := "run --rm --network none -v " + folder + ":/backup "
	r.tarUp = append(r.tarUp, clock(func() {
		docker("pause " + container)
		docker(tar + "--volumes-from " + container + " " + world.Image + " tar czf /backup/data.tgz -C /data .")
		docker("unpause " + container)
	}))
	r.tarRestore = append(r.tarRestore, clock(func() {
		docker(tar + "-v untarred:/data " + world.Image + " tar xzf /backup/data.tgz -C /data")
		docker("run --detach --name untarred -v untarred:/data " + world.Image + " testapp")
	}))
	docker("rm --force untarred")
	docker("volume rm untarred")
	must(os.Remove(filepath.Join(folder, "data.tgz")))
}
