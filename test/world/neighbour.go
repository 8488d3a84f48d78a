package world

import (
	"os/exec"
	"strings"
)

// NodeAddress is the node's own while it has a neighbour.
const NodeAddress = "192.0.2.1"

// Neighbour gives the node a cable to one other machine, until the test ends. That machine has the
// addresses, serves port 8080 on each, and has no other cable.
func Neighbour(t T, addresses ...string) {
	t.Helper()
	ip := func(args string) {
		t.Helper()
		_, err := output(exec.Command("ip", strings.Fields(args)...))
		must(t, err)
	}
	ip("netns add neighbour")
	ip("link add lan type veth peer name lan netns neighbour")
	t.Cleanup(func() {
		ip("link delete lan")
		ip("netns delete neighbour")
	})
	for _, args := range []string{"address add " + NodeAddress + "/24 dev lan", "link set lan up", "-n neighbour address add 192.0.2.2/24 dev lan", "-n neighbour link set lan up"} {
		ip(args)
	}
	for _, address := range addresses {
		ip("-n neighbour address add " + address + " dev lan")
		ip("route add " + address + " via 192.0.2.2")
	}
	serving := exec.Command("ip", "netns", "exec", "neighbour", Program("testapp"))
	must(t, startDaemon(serving, func() bool { return Accepts("192.0.2.2:8080") }))
	t.Cleanup(func() { _ = serving.Process.Kill() })
}
