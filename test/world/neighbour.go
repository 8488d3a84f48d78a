package world

// NodeAddress is the node's own while it has a neighbour.
const NodeAddress = "192.0.2.1"

// Neighbour gives the node a cable to one other machine, until the test ends. That machine has the
// addresses, serves port 8080 on each, and has no other cable.
func Neighbour(t T, addresses ...string) {
	t.Helper()
	ip(t, "netns add neighbour")
	ip(t, "link add lan type veth peer name lan netns neighbour")
	t.Cleanup(func() {
		ip(t, "link delete lan")
		ip(t, "netns delete neighbour")
	})
	for _, args := range []string{"address add " + NodeAddress + "/24 dev lan", "link set lan up", "-n neighbour address add 192.0.2.2/24 dev lan", "-n neighbour link set lan up"} {
		ip(t, args)
	}
	for _, address := range addresses {
		ip(t, "-n neighbour address add "+address+" dev lan")
		ip(t, "route add "+address+" via 192.0.2.2")
	}
	Daemon(t, Machine{name: "neighbour"}.Command(Program("testapp")), "192.0.2.2:8080")
}
