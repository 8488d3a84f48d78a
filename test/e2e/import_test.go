package e2e

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

type imports = map[string]wire.Import

// awkwardFiles makes all that a careless copy would change.
const awkwardFiles = `mkdir -p deep/er shared empty; echo hello > deep/er/file; echo run > setuid; echo odd > "$(printf 'not\377utf8')"
ln deep/er/file twin; ln -s /etc/passwd absolute; ln -s ../../nowhere deep/dangling; mkfifo pipe; truncate -s 8M sparse; echo end >> sparse; truncate -s 9M sparse
chown -hR 70:71 .; chown 3000000:0 twin; chown -h 5:6 absolute; chmod 6755 setuid; chmod 1777 shared; chmod 2750 deep; chmod 0 empty; chmod 700 .
find . -exec touch -h -d '2020-02-03 04:05:06.789' {} +`

// The capability is net_bind_service. The ACL gives user 5 all rights to new files, and must not reach those that are there.
var awkwardAttributes = []struct{ file, name, value string }{
	{"twin", "user.note", "an attribute"},
	{"setuid", "security.capability", "\x01\x00\x00\x02\x00\x04" + strings.Repeat("\x00", 14)},
	{"deep", "system.posix_acl_default", "\x02\x00\x00\x00\x01\x00\x07\x00\xff\xff\xff\xff\x02\x00\x07\x00\x05\x00\x00\x00" +
		"\x04\x00\x05\x00\xff\xff\xff\xff\x10\x00\x07\x00\xff\xff\xff\xff\x20\x00\x00\x00\xff\xff\xff\xff"},
}

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	result := world.Run(cmd)
	if result.Code != 0 {
		t.Fatalf("%s: %s", script, result)
	}
	return result.Stdout
}

// listing leaves out sockets, which an import skips.
func listing(t *testing.T, dir string) string {
	t.Helper()
	text := shell(t, dir, `find . ! -type s -printf '%p %M %U:%G %n %T@ %l\n' | sort; find . -type f -exec cksum {} + | sort`)
	for _, name := range []string{"twin", "setuid", "deep", "deep/er", "deep/er/file"} {
		for _, attribute := range awkwardAttributes {
			value := make([]byte, 100)
			if n, err := unix.Getxattr(filepath.Join(dir, name), attribute.name, value); err == nil {
				text += fmt.Sprintf("%s %s %q\n", name, attribute.name, value[:n])
			}
		}
	}
	return text
}

func dockerVolume(t *testing.T, name string, options ...string) (path string) {
	t.Helper()
	world.Docker(t, append([]string{"volume", "create", name}, options...)...)
	t.Cleanup(func() { world.Docker(t, "volume", "rm", name) })
	return world.VolumePath(name)
}

func volumePaths(t *testing.T, server *world.Server) map[string]string {
	t.Helper()
	paths := map[string]string{}
	for _, v := range world.Decode[[]wire.Volume](t, server.Call(http.MethodGet, server.Scope()+"/volumes", nil), http.StatusOK) {
		paths[v.Name] = world.VolumePath(v.EngineName)
	}
	return paths
}

func uploadData(t *testing.T, server *world.Server, archive []byte) wire.Import {
	t.Helper()
	return wire.Import{Upload: world.Decode[wire.Upload](t, server.Call(http.MethodPost, server.Scope()+"/uploads", archive), http.StatusCreated).ID}
}

func uploadsOf(server *world.Server) string {
	names, _ := filepath.Glob(filepath.Join(server.DataDir, "uploads", "*", "*", "*"))
	return strings.Join(names, " ")
}

func TestAnImportKeepsEveryFileAsItWas(t *testing.T) {
	world.OneIn(t, 2)
	server := world.Serve(t)
	world.Derive(t, "shc-test/seeded:1", "mkdir /named /bound /packed /blank; for dir in named bound packed blank; do touch /$dir/from-image; done")
	old, work := dockerVolume(t, "old_data"), world.Folder(t, "work", map[string]string{"app/bound/.gitkeep": "", "app/app.yaml": `name: s
vars: {word: {default: one}}
hooks: {pre_install: {service: db, run: "grep hello /named/twin && grep hello /bound/twin && grep hello /packed/twin"}}
`, "app/compose.yaml": `services:
  db:
    image: shc-test/seeded:1
    command: [testapp]
    user: "70"
    expose: [8080]
    environment: {WORD: "${word}"}
    volumes: ["named:/named", "./bound:/bound", "packed:/packed", "blank:/blank"]
`})
	if err := unix.Mknod(filepath.Join(old, "socket"), unix.S_IFSOCK, 0); err != nil {
		t.Fatal(err)
	}
	shell(t, old, awkwardFiles)
	for _, a := range awkwardAttributes {
		if err := unix.Setxattr(filepath.Join(old, a.file), a.name, []byte(a.value), 0); err != nil {
			t.Fatal(a.name, err)
		}
	}
	shell(t, work, "cp -a "+old+" folder; tar --numeric-owner --xattrs --xattrs-include='*' --sparse --format=posix -czf data.tgz -C folder .; mkdir -m 711 nothing")
	want, blank := listing(t, old), listing(t, filepath.Join(work, "nothing"))
	requireWords(t, want, "./setuid -rwsr-sr-x 70:71", "an attribute")
	install := func(more ...string) world.Result {
		cmd := server.Command(append(strings.Fields("install ./app --import named=old_data --import ./bound=./folder --import packed=data.tgz --import blank=./nothing"), more...)...)
		cmd.Dir = work
		return world.Run(cmd)
	}

	requireWords(t, install("--dry-run").Stdout, "imported from Docker volume old_data", "imported from folder "+work+"/folder", "imported from upload ")
	server.RequireInventory(t, nil)
	if result := install(); result.Code != 0 {
		t.Fatal(result)
	}
	paths := volumePaths(t, server)
	for _, dir := range []string{old, filepath.Join(work, "folder"), paths["named"], paths["./bound"], paths["packed"]} {
		requireEqual(t, dir, listing(t, dir), want)
		requireEqual(t, "the room that a sparse file takes in "+dir, shell(t, dir, "echo $(($(du -k sparse | cut -f1) < 1024))"), "1\n")
	}
	requireEqual(t, "the uploads that are left", uploadsOf(server), "")
	requireWords(t, server.Must(t, "audit"), string(errs.DataUploaded), string(errs.ImportAccepted), "named from Docker volume old_data")

	shell(t, paths["named"], "echo written since > twin")
	server.Must(t, "upgrade", "s", "--var", "word=two")
	server.Must(t, "rollback", "s")
	requireEqual(t, "the file after an upgrade and a rollback", inside(t, server, "s", "db", "cat /named/twin"), "written since")
	requireEqual(t, "an empty import, where the image has files", listing(t, paths["blank"]), blank)
	requireEqual(t, "the bind, where the app's folder has a .gitkeep", listing(t, paths["./bound"]), want)

	again := wire.StackRequest{Imports: imports{"named": {Volume: "old_data"}}}
	requireWords(t, problemOf(t, server.Call(http.MethodPatch, server.Scope()+"/stacks/s", again), errs.BadRequest).Detail, "only an install imports")
	expect.Refusal(t, server, "upgrade s --import named=old_data", 2, "only an install imports")
	server.Uninstall(t, "s", false)
	kept := server.Inventory(t)
	expect.Refusal(t, server, "install "+work+"/app --import named=old_data", 4, string(errs.DataKept), "shc volume remove s named")
	server.RequireInventory(t, kept)
}

var importer = files{"conf/shipped": "", "compose.yaml": `services:
  db: {image: IMAGE, command: [testapp], expose: [8080], volumes: ["data:/data", "./conf:/conf", "./media:/media", "./media/cache:/cache", /anonymous]}
`}

func TestABadImportIsRefusedAtAdmission(t *testing.T) {
	server := world.Serve(t)
	top := world.Folder(t, "top", map[string]string{"busy/inner/file": "", "busy-not/file": "", "bound/file": ""})
	shell(t, top, "ln -s busy link")
	idle := wire.Import{Folder: top + "/busy-not"}
	dockerVolume(t, "busy_data")
	dockerVolume(t, "bound_data", "-o", "type=none", "-o", "o=bind", "-o", "device="+top+"/bound")
	world.Docker(t, "run", "-d", "--name", "old-app", "--network", "none", "-v", "busy_data:/a", "-v", top+"/link:/b:ro", "-v", "bound_data:/c", world.Image, "testapp")
	t.Cleanup(func() { world.Docker(t, "rm", "-f", "old-app") })
	req := upload(t, server, "s", importer)
	for _, bad := range []struct {
		imports imports
		code    errs.Code
		words   string
	}{
		{imports{"nope": idle}, errs.BadRequest, "it has ./conf, ./media, ./media/cache, data\n"},
		{imports{"./conf": idle}, errs.BadRequest, ".shcignore"},
		{imports{"./media": idle}, errs.BadRequest, "./media/cache is a volume of its own"},
		{imports{"data": {}}, errs.BadRequest, "one of volume, folder and upload"},
		{imports{"data": {Volume: "a", Folder: "/b"}}, errs.BadRequest, "one of volume, folder and upload"},
		{imports{"data": {Volume: "../a"}}, errs.BadRequest, "not the name of a Docker volume"},
		{imports{"data": {Folder: "a"}}, errs.BadRequest, "not the absolute path"},
		{imports{"data": {Volume: "absent"}}, errs.NotFound, "node local has no Docker volume absent"},
		{imports{"data": {Folder: top + "/absent"}}, errs.NotFound, "has no folder"},
		{imports{"data": {Folder: top + "/bound/file"}}, errs.NotFound, "has no folder"},
		{imports{"data": {Upload: strings.Repeat("0", 64)}}, errs.NotFound, "no upload"},
		{imports{"data": {Volume: "busy_data"}}, errs.SourceInUse, "container old-app"},
		{imports{"data": {Folder: world.VolumePath("busy_data")}}, errs.SourceInUse, "mounts busy_data"},
		{imports{"data": {Folder: top + "/bound"}}, errs.SourceInUse, "mounts bound_data"},
		{imports{"data": {Folder: top + "/busy"}}, errs.SourceInUse, "/link"},
		{imports{"data": {Folder: top + "/link/inner/"}}, errs.SourceInUse, "/link"},
		{imports{"data": {Folder: top}}, errs.SourceInUse, "/link"},
	} {
		req.Imports = bad.imports
		failure(t, server, req, bad.code, bad.words)
	}
	req.Imports = imports{"data": idle, "./media": idle, "./media/cache": idle}
	world.Decode[wire.Plan](t, server.Call(http.MethodPost, server.Scope()+"/stacks?dry_run=true", req), http.StatusOK)

	driven := upload(t, server, "s", compose(fmt.Sprintf("services: {db: {image: IMAGE, volumes: ['data:/data']}}\nvolumes: {data: {driver_opts: {type: none, o: bind, device: %s/bound}}}", top)))
	driven.Allow, driven.Imports = []string{"driver-options"}, imports{"data": idle}
	failure(t, server, driven, errs.BadRequest, "would erase")
	unpulled := upload(t, server, "s", compose("services: {db: {image: shc.invalid/absent, volumes: ['data:/data']}}"))
	unpulled.Hosts, unpulled.Imports = []string{"s.localhost"}, imports{"data": {Volume: "absent"}}
	failure(t, server, unpulled, errs.NotFound, "no Docker volume absent")
	expect.Refusal(t, server, "install hello --import data", 2, "VOLUME=SOURCE")
	expect.Refusal(t, server, "install hello --import data=a --import data=b", 2, "twice")
	expect.Refusal(t, server, "install hello --import data=absent.tar", 2, "cannot read the archive absent.tar")

	requireEqual(t, "the deployments", len(server.Query(t, "SELECT id FROM deployments")), 0)
	requireEqual(t, "the sources that were made", world.Docker(t, "volume", "ls", "-q", "--filter", "name=^absent$")+shell(t, top, "find . -name absent"), "")
	server.RequireInventory(t, nil)
}

func TestAMemberImportsOnlyItsOwnUploads(t *testing.T) {
	server := serveTenants(t, "--upload-limit", "1MiB")
	acme, rival := server.Tenant(t, "acme"), server.Tenant(t, "rival")
	archive := archiveOf(t, tar.Header{Name: "file", Size: 3, Uid: 70, Mode: 0o640})
	req := upload(t, acme, "s", importer)
	for _, from := range []wire.Import{{Volume: "any"}, {Folder: "/absent"}} {
		req.Imports = imports{"data": from}
		failure(t, acme, req, errs.Forbidden, "only an operator")
	}
	req.Imports = imports{"data": uploadData(t, rival, archive)}
	failure(t, acme, req, errs.NotFound, "no upload")
	server.Must(t, "tenant", "remove", "rival", "--yes")
	requireWords(t, problemOf(t, acme.Call(http.MethodPost, acme.Scope()+"/uploads", archive[:len(archive)/2]), errs.InvalidArchive).Detail, "cut short")
	large := filepath.Join(world.Folder(t, "large", nil), "large.tar")
	shell(t, filepath.Dir(large), "truncate -s 64M large.tar")
	expect.Refusal(t, acme, "install hello --import data="+large, 2, string(errs.TooLarge), "1MiB")
	requireEqual(t, "the uploads that are left", uploadsOf(server), "")

	// With a build, the install is planned only after it has been accepted.
	req = upload(t, acme, "s", files{"Dockerfile": "FROM IMAGE\nEXPOSE 8080", "compose.yaml": "services: {db: {build: ., command: [testapp], volumes: ['data:/data']}}"})
	curl := exec.Command("curl", "-s", "-H", "Authorization: Bearer "+acme.Token, "-X", "POST", "-T", "-", acme.URL+acme.Scope()+"/uploads")
	curl.Stdin = bytes.NewReader(archive)
	req.Imports = imports{"data": {Upload: world.Decode[wire.Upload](t, world.Reply{Body: world.Run(curl).Stdout}, 0).ID}}
	acme.Install(t, req)
	requireEqual(t, "the file", inside(t, acme, "s", "db", "stat -c '%s %u %a' /data/file"), "3 70 640")
	req.Name = "second"
	failure(t, acme, req, errs.NotFound, "upload it again")

	// shc's own volumes are sources like any other.
	own := filepath.Base(filepath.Dir(volumePaths(t, acme)["data"]))
	req.Imports = imports{"data": {Volume: own}}
	failure(t, acme, req, errs.Forbidden, "only an operator")
	failure(t, server.In("acme", "production"), req, errs.SourceInUse, "s-db-1")
	acme.Must(t, "stack", "stop", "s")
	server.In("acme", "production").Install(t, req)
	requireEqual(t, "the file from a stopped stack's volume", inside(t, acme, "second", "db", "stat -c '%s %u %a' /data/file"), "3 70 640")
}

func TestALargeImportTakesLittleMemory(t *testing.T) {
	if !world.All {
		t.Skip("make test-all runs it")
	}
	const mostMemory = 200 << 10
	server := world.Serve(t)
	for name, script := range map[string]string{
		"large": "head -c 1G /dev/urandom > file",
		"many":  "for dir in $(seq 100); do mkdir $dir; head -c 1000K /dev/urandom | split -b 1K -a 3 - $dir/; done",
	} {
		folder := world.Folder(t, name, nil)
		shell(t, folder, script+"; tar --format=posix -cf ../data.tar .; sync")
		for _, source := range []string{folder, filepath.Dir(folder) + "/data.tar"} {
			peak := watchPeak(t, "/shc\x00fill")
			began, cmd := time.Now(), server.Command("install", world.Folder(t, "app", importer.Filled()), "--stack", "s", "--import", "data="+source, "--format", "json")
			result := world.Run(cmd)
			took, step := time.Since(began), world.Step(t, world.Decode[wire.Deployment](t, world.Reply{Status: result.Code, Body: result.Stdout}, 0), "import data")
			peaks := []int{peak(), peakOf(fmt.Sprint("/proc/", server.PID())), int(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)}
			t.Logf("%s from %s: %s, of which the step took %s; KiB of the helper, the server and the CLI: %v", name, filepath.Base(source), took, step.FinishedAt.Sub(*step.StartedAt), peaks)
			if slices.Max(peaks) > mostMemory && !world.Race || slices.Min(peaks) == 0 { // the race detector multiplies memory
				t.Errorf("the peaks are %v KiB", peaks)
			}
			requireEqual(t, "whether the copy is the same", listing(t, volumePaths(t, server)["data"]) == listing(t, folder), true)
			server.Uninstall(t, "s", true)
		}
		shell(t, "/", "rm -r "+filepath.Dir(folder))
	}
}

// peakOf is in KiB, and 0 for a process that has gone.
func peakOf(process string) (peak int) {
	status, _ := os.ReadFile(process + "/status")
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(line, &peak)
	return peak
}

// watchPeak follows the processes whose command lines start so, until what it returns is called.
func watchPeak(t *testing.T, command string) func() int {
	ctx, stop := context.WithCancel(t.Context())
	found := make(chan int, 1)
	go func() {
		var peak int
		for tick := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-tick {
			processes, _ := filepath.Glob("/proc/[0-9]*")
			for _, process := range processes {
				if line, _ := os.ReadFile(process + "/cmdline"); strings.HasPrefix(string(line), command) {
					peak = max(peak, peakOf(process))
				}
			}
		}
		found <- peak
	}()
	return func() int { stop(); return <-found }
}
