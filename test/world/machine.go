package world

import (
	"os/exec"
	"strings"
)

// OnLAN is the node's address on the network of its Machines.
const OnLAN = "198.51.100.1"

// Machine is another host, with one cable to the node's network and no route beyond it.
type Machine struct {
	name    string
	Address string
}

func ip(t T, args string) {
	t.Helper()
	_, err := output(exec.Command("ip", strings.Fields(args)...))
	must(t, err)
}

// NewMachine makes one that lasts until the test ends. number ends its address.
func NewMachine(t T, name, number string) Machine {
	t.Helper()
	if exec.Command("ip", "link", "show", "switch").Run() != nil {
		ip(t, "link add switch type bridge")
		ip(t, "address add "+OnLAN+"/24 dev switch")
		ip(t, "link set switch up")
		// The engine's firewall also sees what crosses a bridge, and drops it by default.
		_, err := output(exec.Command("iptables", "-I", "FORWARD", "-i", "switch", "-o", "switch", "-j", "ACCEPT"))
		must(t, err)
	}
	m := Machine{name, strings.TrimSuffix(OnLAN, "1") + number}
	ip(t, "netns add "+name)
	ip(t, "link add "+name+" type veth peer name lan netns "+name)
	t.Cleanup(func() {
		ip(t, "link delete "+name)
		ip(t, "netns delete "+name)
	})
	ip(t, "link set "+name+" master switch up")
	for _, args := range []string{"address add " + m.Address + "/24 dev lan", "link set lan up", "link set lo up"} {
		ip(t, "-n "+name+" "+args)
	}
	return m
}

// Command returns a program that will run on the machine.
func (m Machine) Command(args ...string) *exec.Cmd {
	return exec.Command("ip", append([]string{"netns", "exec", m.name}, args...)...)
}

// Daemon runs a program until the test ends, and waits until it accepts connections at the address.
func Daemon(t T, cmd *exec.Cmd, address string) {
	t.Helper()
	must(t, startDaemon(cmd, func() bool { return Accepts(address) }))
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended
		Await(t, address+" to close", func() bool { return !Accepts(address) })
	})
}
