package packages

import (
	"bufio"
	"debug/elf"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

var builtDeb string

// deb is what `make dist` gives for this machine.
func deb(t *testing.T) string {
	t.Helper()
	if builtDeb == "" {
		dist := build(t, `TRIMPATH=false DPKG_DEB_COMPRESSOR_TYPE=none "$1/scripts/dist.sh" "$2" "linux/$(go env GOHOSTARCH)"; sha256sum --check SHA256SUMS`)
		found, _ := filepath.Glob(dist + "/*.deb")
		builtDeb = found[0]
	}
	return builtDeb
}

// newerDeb has another build, under a higher version.
func newerDeb(t *testing.T) string {
	t.Helper()
	root := filepath.Join(world.Folder(t, "newer", nil), "root")
	output(t, exec.Command("dpkg-deb", "--raw-extract", deb(t), root))
	world.Rebuild(t, root+"/usr/bin/shc", root+"/usr/bin/shc")
	write(t, root+"/DEBIAN/control", strings.Replace(read(t, root+"/DEBIAN/control"), "Version: ", "Version: 1:", 1))
	output(t, exec.Command("dpkg-deb", "-Znone", "--build", root, root+".deb"))
	return root + ".deb"
}

func shopFolder(t *testing.T) string {
	return world.Folder(t, "shop", map[string]string{"compose.yaml": "services: {web: {image: " + world.Image + ", command: [testapp], expose: [8080]}}"})
}

// starts lists the containers of that role, each with its last start.
func starts(t *testing.T, docker func(world.T, ...string) string, role string) string {
	t.Helper()
	ids := strings.Fields(docker(t, "ps", "--all", "--quiet", "--filter", "label=shc.role="+role))
	return docker(t, append([]string{"inspect", "--format", "{{.Id}} {{.State.StartedAt}} {{.State.Running}}"}, ids...)...)
}

func isStatic(t *testing.T, program string) bool {
	t.Helper()
	binary, err := elf.Open(program)
	check(t, err)
	defer binary.Close()
	return binary.Section(".interp") == nil
}

// ownEngine keeps the package's server to the world.
func ownEngine() string { return "DOCKER_HOST=" + os.Getenv("DOCKER_HOST") + "\nSHC_ACME=off\n" }

func TestThePackageIsInstalledUpgradedAndPurged(t *testing.T) {
	first := deb(t)
	overlay(t, nil)
	m := boot(t)
	expect.Words(t, m.install(first), "systemctl enable --now shc")
	expect.Equal(t, "the units after the install", m.states(), "inactive inactive")
	requireContents(t, m)

	settings := read(t, "/etc/shc/server.env") + ownEngine() + "SHC_DOMAIN=localhost\n"
	write(t, "/etc/shc/server.env", settings)
	server := m.server()
	expect.Words(t, m.must("shc doctor"), "read /etc/shc/server.env", "/var/lib/shc/shc.db is new")
	m.must("systemctl enable --now shc; shc install hello --var greeting=Packaged; shc install " + shopFolder(t) + " --host shop.localhost")
	expect.Words(t, server.Fetch("hello.localhost", "/").Body, "Packaged")

	tenants, gateway, began := starts(t, world.Docker, "service"), starts(t, world.Docker, "gateway"), time.Now()
	finishOrder := beginOrder(t, server)
	m.install(newerDeb(t))
	expect.Words(t, <-finishOrder, "served by", "one order")
	expect.Equal(t, "the units after the upgrade", m.states(), "active inactive")
	expect.Equal(t, "the settings", read(t, "/etc/shc/server.env"), settings)
	expect.Words(t, server.Fetch("hello.localhost", "/").Body, "Packaged")
	if now := starts(t, world.Docker, "gateway"); now == gateway || strings.Contains(now, "\n") {
		t.Errorf("the gateway was\n%s\nand is\n%s", gateway, now)
	}
	expect.Equal(t, "the order of the gateways' events", strings.Join(strings.Fields(world.Docker(t, "events", "--format", "{{.Action}}",
		"--since", began.Format(time.RFC3339Nano), "--until", time.Now().Format(time.RFC3339Nano), "--filter", "label=shc.role=gateway",
		"--filter", "event=create", "--filter", "event=die", "--filter", "event=start", "--filter", "event=destroy")), " "), "create die destroy start")
	m.must("shc upgrade hello; shc doctor")
	expect.Equal(t, "the tenants' containers", starts(t, world.Docker, "service"), tenants)

	m.must("dpkg --no-triggers --remove shc; test -f /etc/shc/server.env; test ! -e /usr/bin/shc")
	expect.Equal(t, "whether the API listens after the removal", world.Accepts("127.0.0.1:7420"), false)
	expect.Words(t, m.must("dpkg --no-triggers --purge shc; test ! -e /etc/shc; test ! -L /etc/systemd/system/multi-user.target.wants/shc.service"), "Kept /var/lib/shc")
	m.install(first)
	write(t, "/etc/shc/server.env", settings)
	expect.Words(t, m.must("systemctl start shc; shc stack list"), "hello", "shop")
	expect.Equal(t, "the tenants' containers after a purge", starts(t, world.Docker, "service"), tenants)
}

func requireContents(t *testing.T, m machine) {
	t.Helper()
	expect.Equal(t, "whether the binary is static", isStatic(t, "/usr/bin/shc"), true)
	version := m.must("dpkg-query --show --showformat '${Version}' shc")
	expect.Equal(t, "shc's version", m.must("shc version"), "shc version "+version)
	expect.Words(t, version, wire.Release)
	expect.Equal(t, "what systemd says of the units", m.must("systemd-analyze verify --man=no shc.service shc-agent.service 2>&1"), "")
	expect.Equal(t, "the settings' modes", m.must("stat -c %a /etc/shc/server.env /etc/shc/agent.env"), "600\n600")
	m.must("bash -n /usr/share/bash-completion/completions/shc; test -s /usr/share/zsh/vendor-completions/_shc; test -s /usr/share/fish/vendor_completions.d/shc.fish")

	// A slim system has dpkg leave manuals out.
	unpacked := world.Folder(t, "unpacked", nil)
	m.must("dpkg-deb --extract " + deb(t) + " " + unpacked)
	for _, command := range regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) `).FindAllStringSubmatch(m.must("shc --help | sed -n '/^Stacks:/,/^Flags:/p' | grep -v '^  help '"), -1) {
		_, err := os.Stat(unpacked + "/usr/share/man/man1/shc-" + command[1] + ".1.gz")
		check(t, err)
	}
	expect.Words(t, m.must("zcat "+unpacked+"/usr/share/man/man1/shc-serve.1.gz"), "DOCKER_HOST", "SHC_<FLAG>", "/var/lib/shc", "* stands for any text")
}

// beginOrder returns once a request is in flight. The rest of its body follows when the gateway takes no new ones, and then its answer.
func beginOrder(t *testing.T, server *world.Server) <-chan string {
	t.Helper()
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", server.HTTPPort))
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	fmt.Fprint(conn, "POST /slow/0s HTTP/1.1\r\nHost: shop.localhost\r\nContent-Length: 9\r\nExpect: 100-continue\r\nConnection: close\r\n\r\n")
	replies, answer := bufio.NewReader(conn), make(chan string, 1)
	status, err := replies.ReadString('\n')
	check(t, err)
	expect.Words(t, status, "100 Continue")
	go func() {
		for tick := time.Tick(20 * time.Millisecond); t.Context().Err() == nil && server.Fetch("shop.localhost", "/").Status == http.StatusOK; {
			<-tick
		}
		fmt.Fprint(conn, "one order")
		rest, err := io.ReadAll(replies)
		answer <- fmt.Sprint(string(rest), err)
	}()
	return answer
}

func TestThePackagesAgentIsUpgradedUnderItsStacks(t *testing.T) {
	world.OneIn(t, 6)
	first, server := deb(t), new(world.Server).OnLAN(t)
	worker := world.Workers(t)[0]
	overlay(t, nil)
	// The unit runs on the worker's network, and has its data where that engine sees it.
	dir := world.Folder(t, "agent", map[string]string{"network": ""})
	output(t, exec.Command("mount", "--bind", "/run/netns/"+worker.Name, dir+"/network"))
	t.Cleanup(func() { output(t, exec.Command("umount", dir+"/network")) })
	m := boot(t)
	m.install(first)
	m.must("mkdir /etc/systemd/system/shc-agent.service.d; printf '[Service]\\nNetworkNamespacePath=" + dir + "/network\\n' >/etc/systemd/system/shc-agent.service.d/worker.conf")
	engine := worker.On().Env
	write(t, "/etc/shc/agent.env", fmt.Sprintf("%s\nSHC_JOIN=%s\nSHC_AGENT_FLAGS=--name far --data-dir %s/data\n", engine[len(engine)-1], strings.TrimSpace(server.Must(t, "node", "token")), dir))
	m.must("systemctl daemon-reload; systemctl enable --now shc-agent")
	world.Await(t, "the agent to join", func() bool { return server.Node(t, "far").Status == "ready" })
	server.Must(t, "install", "hello", "--node", "far")

	tenants, gateway := starts(t, worker.Docker, "service"), starts(t, worker.Docker, "gateway")
	m.install(newerDeb(t))
	expect.Equal(t, "the units after the upgrade", m.states(), "inactive active")
	world.Await(t, "the new gateway to serve", func() bool {
		running := worker.Docker(t, "ps", "--all", "--quiet", "--no-trunc", "--filter", "label=shc.role=gateway")
		return !strings.Contains(running, strings.Fields(gateway)[0]) && server.FetchAt(worker.Address, "hello.localhost", "/").Status == http.StatusOK
	})
	server.Must(t, "upgrade", "hello")
	expect.Equal(t, "the tenant's containers", starts(t, worker.Docker, "service"), tenants)
}

// Here the gateway is also in an overlay, which the old one still holds while the new one joins.
func TestANewBuildLeavesSwarmTasksAlone(t *testing.T) {
	world.OneIn(t, 6)
	program := world.Folder(t, "bin", nil) + "/shc"
	world.Rebuild(t, world.Program("shc"), program)
	server := (&world.Server{Program: program}).OnLAN(t)
	server.Must(t, "install", shopFolder(t), "--runtime", "swarm", "--host", "shop.localhost")
	before, gateway := server.Fetch("shop.localhost", "/").Body, starts(t, world.Docker, "gateway")
	expect.Words(t, before, "served by") // and the task's own name

	world.Rebuild(t, program, program)
	server.Signal(syscall.SIGTERM)
	server.Start(t)
	expect.Equal(t, "whether the gateway is the same", starts(t, world.Docker, "gateway") == gateway, false)
	world.Await(t, "the same task to answer", func() bool { return server.Fetch("shop.localhost", "/").Body == before })
}
