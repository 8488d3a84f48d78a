package packages

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/miekg/dns"

	"shc/test/world"
)

func mountMemory(t *testing.T, dir, options string) {
	t.Helper()
	check(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, options))
	t.Cleanup(func() { check(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
}

// overlay keeps what the test writes under /etc, /usr and /var in memory, and gives it the only name server.
// records has an address for each name or wildcard.
func overlay(t *testing.T, records map[string]string) (nameServer *dns.Server) {
	t.Helper()
	layers := world.Folder(t, "layers", nil)
	mountMemory(t, layers, "")
	for _, dir := range []string{"/etc", "/usr", "/var"} {
		upper, work := layers+dir, layers+dir+"-work"
		check(t, os.Mkdir(upper, 0o755))
		check(t, os.Mkdir(work, 0o755))
		check(t, syscall.Mount("overlay", dir, "overlay", 0, "lowerdir="+dir+",upperdir="+upper+",workdir="+work))
		t.Cleanup(func() { check(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	}
	for _, machinesOwn := range []string{"/etc/resolv.conf", "/etc/shc", "/var/lib/shc", "/var/lib/shc-agent"} {
		check(t, os.RemoveAll(machinesOwn))
	}
	check(t, os.WriteFile("/etc/resolv.conf", []byte("nameserver 127.0.0.1\n"), 0o644))
	check(t, os.WriteFile("/etc/hosts", []byte("127.0.0.1 localhost\n"), 0o644))
	return serveDNS(t, records)
}

func serveDNS(t *testing.T, records map[string]string) *dns.Server {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:53")
	check(t, err)
	started := make(chan struct{})
	server := &dns.Server{PacketConn: conn, NotifyStartedFunc: func() { close(started) }}
	server.Handler = dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		reply, question := new(dns.Msg).SetReply(query), query.Question[0]
		name := strings.TrimSuffix(question.Name, ".")
		_, parent, _ := strings.Cut(name, ".")
		address := net.ParseIP(records[name] + records["*."+parent])
		if reply.Authoritative = true; address == nil {
			reply.Rcode = dns.RcodeNameError
		} else if question.Qtype == dns.TypeA {
			reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: address}}
		}
		_ = w.WriteMsg(reply) // the caller may be gone
	})
	go func() { _ = server.ActivateAndServe() }()
	<-started
	t.Cleanup(func() { _ = server.Shutdown() }) // the test may have stopped it
	return server
}

// machine is a real systemd, as process 1 of namespaces of its own inside the world. It shares the world's network, engine and overlays.
type machine struct {
	t    *testing.T
	init *exec.Cmd
}

// The script hides the real machine's units and devices, and lets systemd change none of the kernel's settings.
const bootScript = `
for dir in /run /etc/systemd/system /usr/lib/systemd/system /dev; do mount -t tmpfs -o mode=755 tmpfs $dir; done
mknod -m 666 /dev/null c 1 3; mknod -m 666 /dev/urandom c 1 9
mount --bind -o ro /proc/sys /proc/sys
mount -t sysfs -o ro sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
for target in sysinit basic multi-user; do printf '[Unit]\nAllowIsolate=yes\n' >/usr/lib/systemd/system/$target.target; done
mkdir /etc/systemd/system/service.d /run/no-generators
printf '[Service]\nStandardOutput=append:%s\n' "$0" >/etc/systemd/system/service.d/log.conf
exec env -i container=shc-test SYSTEMD_GENERATOR_PATH=/run/no-generators /usr/lib/systemd/systemd --unit=multi-user.target --log-target=null
`

// boot needs overlay to have been called.
func boot(t *testing.T) machine {
	t.Helper()
	log := filepath.Join(world.Folder(t, "systemd", map[string]string{"log": ""}), "log")
	group := controlGroup(t)
	defer group.Close()
	m := machine{t, exec.Command("unshare", "--pid", "--mount", "--cgroup", "--ipc", "--uts", "--fork", "--kill-child", "--mount-proc", "sh", "-ec", bootScript, log)}
	m.init.Stderr, m.init.SysProcAttr = os.Stderr, &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(group.Fd())}
	check(t, m.init.Start())
	t.Cleanup(func() {
		_ = m.init.Process.Kill() // it may have failed to boot
		_ = m.init.Wait()
		world.Await(t, "systemd to end", func() bool { return strings.Contains(read(t, group.Name()+"/cgroup.events"), "populated 0") })
		if t.Failed() {
			t.Logf("the units' log:\n%s", read(t, log))
		}
	})
	world.Await(t, "systemd to boot", func() bool {
		procs, _ := os.ReadFile(group.Name() + "/init.scope/cgroup.procs") // until then, the namespaces may be the world's
		return len(procs) > 0 && world.Run(m.command("systemctl is-active multi-user.target")).Code == 0
	})
	return m
}

// controlGroup makes one under the world's own, which goes with the world.
func controlGroup(t *testing.T) *os.File {
	t.Helper()
	unified, _, _ := strings.Cut(output(t, exec.Command("findmnt", "--noheadings", "--list", "--types", "cgroup2", "--output", "TARGET")), "\n")
	dir := filepath.Join(unified, filepath.Base(os.Getenv("SHC_TEST_WORLD")), "systemd-"+strconv.Itoa(world.Port()))
	check(t, os.MkdirAll(dir, 0o755))
	group, err := os.Open(dir)
	check(t, err)
	return group
}

// command runs a script as root does after logging in: in another folder than the checkout, and with no variables.
func (m machine) command(script string) *exec.Cmd {
	namespaces := "/proc/" + strconv.Itoa(m.init.Process.Pid) + "/ns/"
	cmd := exec.Command("nsenter", "--mount="+namespaces+"mnt", "--pid="+namespaces+"pid_for_children", "sh", "-ec", "cd /\n"+script)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/run"}
	return cmd
}

func (m machine) must(script string) string {
	m.t.Helper()
	return output(m.t, m.command(script))
}

// install leaves out the triggers, of which man-db's indexes every page of the machine.
func (m machine) install(deb string) string {
	m.t.Helper()
	return m.must("dpkg --no-triggers --install " + deb)
}

// states gives those of the server's unit and the agent's.
func (m machine) states() string {
	return strings.Join(strings.Fields(world.Run(m.command("systemctl is-active shc shc-agent")).Stdout), " ")
}

// server describes the package's server to the world's helpers. The test's end removes what it has made on the engine.
func (m machine) server() *world.Server {
	m.t.Cleanup(func() {
		_ = m.command("systemctl stop shc").Run() // it may have been purged
		for id := range strings.FieldsSeq(world.Docker(m.t, "ps", "--all", "--quiet", "--filter", "label=shc.instance")) {
			world.Docker(m.t, "rm", "--force", id)
		}
	})
	return &world.Server{HTTPPort: 80}
}
