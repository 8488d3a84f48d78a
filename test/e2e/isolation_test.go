package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/nftables"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

// The neighbour's addresses stand for the internet, a link-local service and the operator's other machines.
const internet, linkLocal, operatorsOwn = "198.51.100.7", "169.254.7.7", "203.0.113.7"

var shop = compose(`
services:
  web: {image: IMAGE, command: [testapp], expose: [8080], hostname: db-lookalike, extra_hosts: ["${shc_host}:` + world.NodeAddress + `"]}
  db: {image: IMAGE, command: [testapp], expose: [8080], environment: [OWNER], container_name: the-database}
`)

func installShop(t *testing.T, member *world.Server, stack, host, owner string) {
	t.Helper()
	req := upload(t, member, stack, shop)
	req.Hosts, req.Vars = []string{host + "=web:8080"}, map[string]string{"OWNER": owner}
	member.Install(t, req)
}

// waysInto lists each address and engine name of a stack's containers.
func waysInto(t *testing.T, member *world.Server, stack string) (ways []string) {
	t.Helper()
	for _, service := range stackOf(t, member, stack).Services {
		const format = `{{slice .Name 1}} {{slice .Id 0 12}} {{range .NetworkSettings.Networks}}{{.IPAddress}} {{end}}`
		for name := range strings.FieldsSeq(world.Docker(t, "inspect", "--format", format, service.Containers[0].ID)) {
			ways = append(ways, name+":8080")
		}
	}
	return ways
}

func reached(t *testing.T, container string, addresses ...string) []string {
	t.Helper()
	found := strings.Fields(world.Docker(t, append([]string{"exec", container, "testapp", "-reach"}, addresses...)...))
	slices.Sort(found)
	return found
}

func requireReach(t *testing.T, who, container string, open, closed []string) {
	t.Helper()
	if got, want := reached(t, container, slices.Concat(open, closed)...), slices.Sorted(slices.Values(open)); !slices.Equal(got, want) {
		t.Errorf("%s reaches %v, want %v", who, got, want)
	}
}

// nodeService listens on all of the node's addresses, and returns its port.
func nodeService(t *testing.T) string {
	t.Helper()
	return nodeServiceAt(t, fmt.Sprint(world.Port()))
}

func nodeServiceAt(t *testing.T, port string) string {
	t.Helper()
	listener, err := net.Listen("tcp", ":"+port)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return port
}

// onEveryNodeAddress gives the port on each address of the node, its bridges' too.
func onEveryNodeAddress(t *testing.T, port string) (addresses []string) {
	t.Helper()
	own, err := net.InterfaceAddrs()
	if err != nil {
		t.Fatal(err)
	}
	for _, address := range own {
		if ip := address.(*net.IPNet).IP; ip.IsLinkLocalUnicast() {
			addresses = append(addresses, net.JoinHostPort(ip.String()+"%eth0", port), net.JoinHostPort(ip.String()+"%eth1", port))
		} else if !ip.IsLoopback() {
			addresses = append(addresses, net.JoinHostPort(ip.String(), port))
		}
	}
	return addresses
}

// bystander is a container that is not shc's.
func bystander(t *testing.T) string {
	t.Helper()
	id := world.Docker(t, "run", "--detach", world.Image, "testapp")
	t.Cleanup(func() { world.Docker(t, "rm", "--force", id) })
	return id
}

func dropEngineIsolation(t *testing.T) {
	t.Helper()
	runOnNode(t, "iptables", "-I", "FORWARD", "-j", "ACCEPT")
	t.Cleanup(func() { runOnNode(t, "iptables", "-D", "FORWARD", "-j", "ACCEPT") })
}

func TestTenantsAndEnvironmentsReachOnlyTheirOwn(t *testing.T) {
	world.Neighbour(t, internet, linkLocal, operatorsOwn)
	hidden, opened, published := nodeService(t), nodeService(t), fmt.Sprint(world.Port())
	server := &world.Server{Public: true, User: engineUser(t), Flags: []string{
		world.SharedImages, "--domain", "apps.test", "--firewall-open", opened + "/tcp", "--firewall-block", "203.0.113.0/24",
	}}
	a, b := server.Start(t).Tenant(t, "a"), server.Tenant(t, "b")
	a.Must(t, "env", "create", "staging")
	staging, other := a.In("a", "staging"), bystander(t)
	installShop(t, a, "shop", "shop.production.a.apps.test", "a's shop")
	installShop(t, a, "blog", "blog.production.a.apps.test", "a's blog")
	installShop(t, staging, "shop", "shop.staging.a.apps.test", "a's staging")
	installShop(t, b, "shop", "shop.production.b.apps.test", "b's shop")
	server.Must(t, "tenant", "allow", "b", "--ports", published)
	b.Install(t, upload(t, b, "open", compose(`services: {web: {image: IMAGE, command: [testapp], ports: ["`+published+`:8080"]}}`)))

	node := world.NodeAddress + ":"
	outside := []string{node + hidden, linkLocal + ":8080", operatorsOwn + ":8080"}
	open := []string{internet + ":8080", node + opened, node + published, fmt.Sprint(node, server.HTTPPort), "db:8080"}
	closed := slices.Concat(outside[1:], onEveryNodeAddress(t, hidden), waysInto(t, b, "shop"), waysInto(t, b, "open"), waysInto(t, staging, "shop"),
		[]string{world.Docker(t, "inspect", "--format", "{{.NetworkSettings.IPAddress}}", other) + ":8080"})
	web, db := containerOf(t, a, "shop", "web"), containerOf(t, a, "shop", "db")
	requireReach(t, "a's web", web, open, closed)
	requireReach(t, "a's db", db, open, slices.Concat(closed, waysInto(t, a, "blog")))
	requireReach(t, "b's own web", containerOf(t, b, "shop", "web"), waysInto(t, b, "shop"), waysInto(t, a, "shop"))
	requireReach(t, "a container that is not shc's", other, outside, nil)

	requireEqual(t, "its own public URL", inside(t, a, "shop", "web", "testapp -get "+stackOf(t, a, "shop").URLs[0]), "served by "+web[:12])
	for stack, owner := range map[string]string{"shop": "a's shop", "blog": "a's blog"} {
		const ask = "for name in db the-database db db db db; do testapp -get http://$name:8080/env/OWNER; echo; done | sort -u"
		requireEqual(t, "the db of "+stack, inside(t, a, stack, "web", ask), owner)
	}

	dropEngineIsolation(t)
	requireReach(t, "without the engine's own rules, a's web", web, open, closed)

	b.Uninstall(t, "open", true)
	requireReach(t, "once the node itself has a port that was published, a's web", web, []string{node + opened}, []string{node + nodeServiceAt(t, published)})
}

// engineUser is not root, and may use the engine.
func engineUser(t *testing.T) *syscall.Credential {
	t.Helper()
	socket, err := os.Stat(strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://"))
	if err != nil {
		t.Fatal(err)
	}
	return &syscall.Credential{Uid: 4321, Gid: 4321, Groups: []uint32{socket.Sys().(*syscall.Stat_t).Gid}}
}

func removeFirewallRules(t *testing.T, server *world.Server) {
	t.Helper()
	kernel := &nftables.Conn{}
	kernel.DelTable(&nftables.Table{Name: "shc-" + server.Instance(t), Family: nftables.TableFamilyINet})
	if err := kernel.Flush(); err != nil {
		t.Fatal(err)
	}
}

func TestTheFirewallHoldsWithoutTheServer(t *testing.T) {
	world.Neighbour(t)
	service := []string{world.NodeAddress + ":" + nodeService(t)}
	server := serveTenants(t, world.NoHealing)
	member, firewall := server.Tenant(t, "a"), "shc-firewall-"+server.Instance(t)
	probing := hooked("hooks:\n  pre_install: {image: IMAGE, run: 'echo hook reaches $(testapp -reach " + service[0] + ").'}\n")
	requireEqual(t, "the hook's log", logsOf(t, member, member.Install(t, upload(t, member, "s", probing)).ID), "hook reaches .\n")
	web := containerOf(t, member, "s", "web")
	closed := func() bool { return len(reached(t, web, service...)) == 0 }

	server.Signal(syscall.SIGKILL)
	removeFirewallRules(t, server)
	world.Await(t, "the rules to come back after a flush", closed)

	world.Docker(t, "stop", firewall)
	requireReach(t, "with the firewall's container stopped, web", web, nil, service)
	removeFirewallRules(t, server)
	requireReach(t, "with no rules, web", web, service, nil)
	world.Docker(t, "start", firewall)
	world.Await(t, "the rules to come back as after a reboot", closed)

	server.Start(t)
	world.Docker(t, "rm", "--force", firewall)
	removeFirewallRules(t, server)
	change(t, member, "s", "restart")
	requireReach(t, "after a start that found no firewall, web", web, nil, service)

	member.Install(t, upload(t, member, "no-mode", compose(`services: {web: {image: IMAGE, command: [testapp], expose: [8080], network_mode: "${UNSET:-}"}}`)))
	requireReach(t, "a service with an empty network_mode", containerOf(t, member, "no-mode", "web"), nil, service)

	granted := upload(t, server, "trusted", compose(webService))
	granted.Allow = []string{"host-access"}
	server.Install(t, granted)
	requireReach(t, "a stack with host-access", containerOf(t, server, "trusted", "web"), service, nil)

	server.Signal(syscall.SIGTERM)
	server.Flags = append(server.Flags, "--firewall", "off")
	server.Start(t)
	requireReach(t, "with the firewall waived, web", web, service, nil)
	member.Install(t, wire.StackRequest{App: "hello"})
}

func TestMembersDeployOnlyWhereTheFirewallRuns(t *testing.T) {
	server := serveTenants(t, world.NoHealing)
	member, firewall := server.Tenant(t, "a"), "shc-firewall-"+server.Instance(t)
	member.Install(t, upload(t, member, "s", files{"app.yaml": "name: s\nhooks: {pre_uninstall: {image: IMAGE, run: id}}"}))
	world.Docker(t, "rm", "--force", firewall)
	world.Docker(t, "create", "--name", firewall, world.Image, "true") // shc touches nothing that lacks its labels
	defer world.Docker(t, "rm", firewall)
	problemOf(t, member.Call(http.MethodPost, member.Scope()+"/stacks", wire.StackRequest{App: "hello"}), errs.NoFirewall)
	requireWords(t, member.Run("uninstall", "s").Stderr, string(errs.NoFirewall), "--skip-hooks")
	member.Must(t, "uninstall", "s", "--skip-hooks")
	server.RequireInventory(t, nil)
	server.Install(t, wire.StackRequest{App: "hello"})
}
