package packages

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

// diagnosis is what `shc doctor --format json` printed.
type diagnosis struct {
	t      *testing.T
	checks []wire.Check
}

// examine also requires a fix for each finding, and an exit code that says whether any check failed.
func examine(t *testing.T, doctor *exec.Cmd) diagnosis {
	t.Helper()
	d, result, code := diagnosis{t: t}, world.Run(doctor), 0
	if json.Unmarshal([]byte(result.Stdout), &d.checks) != nil {
		t.Fatalf("%s: %s", doctor, result)
	}
	for _, c := range d.checks {
		if c.Status == wire.CheckFailed {
			code = 1
		}
		if (c.Status == wire.CheckFailed || c.Status == wire.CheckWarned) == (c.Fix == "") {
			t.Errorf("a fix is missing or needless: %+v", c)
		}
	}
	expect.Equal(t, "doctor's exit code", result.Code, code)
	return d
}

// finds requires a check whose line, "STATUS NAME: MESSAGE; FIX", has all the words.
func (d diagnosis) finds(words ...string) diagnosis {
	d.t.Helper()
	var lines []string
	for _, c := range d.checks {
		line := fmt.Sprintf("%s %s: %s; %s", c.Status, c.Name, c.Message, c.Fix)
		if lines = append(lines, line); !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) }) {
			return d
		}
	}
	d.t.Errorf("no check says %q:\n%s", words, strings.Join(lines, "\n"))
	return d
}

func (d diagnosis) healthy() diagnosis {
	d.t.Helper()
	for _, c := range d.checks {
		if c.Status != wire.CheckPassed {
			d.t.Errorf("want only passed checks, got %+v", c)
		}
	}
	return d
}

func doctorOf(server *world.Server, flags ...string) *exec.Cmd {
	return server.Command(append([]string{
		"doctor", "--format", "json", "--listen", strings.TrimPrefix(server.Listen, "http://"), "--http", fmt.Sprint("127.0.0.1:", server.HTTPPort), "--acme", "off",
	}, flags...)...)
}

func TestDoctorFindsEachFaultOfTheMachine(t *testing.T) {
	nameServer := overlay(t, map[string]string{"*.here.test": "127.0.0.1", "*.elsewhere.test": "192.0.2.9"})
	server := &world.Server{DataDir: world.Folder(t, "parent", nil) + "/data", Listen: fmt.Sprint("http://127.0.0.1:", world.Port()), HTTPPort: world.Port()}
	doctor := func(flags ...string) diagnosis { t.Helper(); return examine(t, doctorOf(server, flags...)) }
	doctor("--domain", "here.test").healthy().finds("ok engine", "Docker Engine").finds("ok dns", "*.here.test leads to 127.0.0.1")
	if _, err := os.Stat(server.DataDir); err == nil {
		t.Error("doctor made the data directory")
	}

	settings := world.Folder(t, "settings", map[string]string{"env": "SHC_DOMAIN=nowhere.test\nDOCKER_HOST=unix://" + server.DataDir + "/absent.sock\n"}) + "/env"
	examine(t, doctorOf(server, "--env-file", settings)).finds("ok engine").finds("failed dns", "*.nowhere.test does not resolve", "A record")
	noEngine := doctorOf(server, "--env-file", settings, "--domain", "elsewhere.test")
	noEngine.Env = append(noEngine.Env, "DOCKER_HOST=")
	examine(t, noEngine).finds("failed engine", "absent.sock", "DOCKER_HOST").finds("skipped disk").finds("warning dns", "192.0.2.9")
	apart := doctorOf(server)
	apart.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	examine(t, apart).finds("failed engine", "not on this machine", "rootless")
	stranger := doctorOf(server)
	stranger.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	examine(t, stranger).finds("failed engine", "group docker").finds("failed disk", "cannot write")

	taken, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", world.Port()))
	check(t, err)
	defer taken.Close()
	doctor("--listen", taken.Addr().String(), "--https", taken.Addr().String(), "--http", "192.0.2.9:80").
		finds("failed ports", "--listen", "another program", "ss -ltnp").finds("failed ports", "--https", "another program").finds("failed ports", "--http 192.0.2.9:80 cannot be used")

	small := world.Folder(t, "small", nil)
	mountMemory(t, small, "size=3m,nr_inodes=2")
	doctor("--data-dir", small+"/data").finds("failed disk", "3MiB free", "docker system df")
	doctor("--data-dir", small, "--min-free-disk", "2MiB").finds("warning disk", "near the 2MiB")
	write(t, small+"/last", "")
	doctor("--data-dir", small, "--min-free-disk", "1MiB").finds("failed disk", "no inode")

	output(t, exec.Command("ip", "route", "add", "10.99.0.0/21", "dev", "lo"))
	doctor("--subnet-pool", "10.99.0.0/21").finds("failed subnets", "no subnet free", "--subnet-pool")
	output(t, exec.Command("ip", "route", "add", "10.99.8.0/22", "dev", "lo"))
	doctor("--subnet-pool", "10.99.0.0/20").finds("warning subnets", "only 8 more")

	doctor("--domain", "here.test", "--advertise", "https://api.nowhere.test", "--acme", "https://acme.nowhere.test/directory").
		finds("failed dns", "api.nowhere.test").finds("failed dns", "acme.nowhere.test", "--acme off")
	check(t, nameServer.Shutdown())
	doctor("--domain", "here.test").finds("failed dns", "resolv.conf")

	expect.Words(t, world.Run(doctorOf(server, "--format", "table", "--subnet-pool", "10.99.0.0/21")).Stdout, "\nfailed   subnets   this", "  Fix: add a range")
	expect.Refusal(t, server, "doctor --env-file "+settings+".absent", 2, "no such file")
}

func TestDoctorReadsAnInstallationAndLeavesItAlone(t *testing.T) {
	overlay(t, nil)
	server := world.Serve(t)
	doctor := func(flags ...string) diagnosis { t.Helper(); return examine(t, doctorOf(server, flags...)) }
	doctor().healthy().finds("ok ports", "held by the running server").finds("ok ports", "held by the gateway").finds("ok secrets", "opens the embedded store")
	doctor("--data-dir", world.Folder(t, "second", nil)).finds("failed ports", "--listen").finds("failed ports", "the gateway of an installation", "--data-dir")

	server.Signal(syscall.SIGTERM)
	server.Query(t, "DELETE FROM goose_db_version WHERE version_id = (SELECT MAX(version_id) FROM goose_db_version)")
	files := func() string {
		return output(t, exec.Command("find", server.DataDir, "-maxdepth", "1", "-printf", "%p %s %T@\n"))
	}
	before := files()
	doctor().finds("warning database", "the next start migrates").finds("ok ports", "--listen", "is free").finds("ok ports", "held by the gateway")
	expect.Equal(t, "the data directory", files(), before)

	key := server.DataDir + "/secret.key"
	check(t, os.Remove(key))
	server.Query(t, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)")
	doctor().finds("failed database", "schema 999", "newer shc").finds("failed secrets", "secret.key is missing", "restore")
	if _, err := os.Stat(key); err == nil {
		t.Error("doctor made a key")
	}
	content := read(t, server.DataDir+"/shc.db")
	doctor("--data-dir", world.Folder(t, "cut", map[string]string{"shc.db": content[:len(content)/2]})).finds("failed database", "from a backup").finds("skipped secrets")
}
