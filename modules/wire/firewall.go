package wire

import "net/netip"

// FirewallRules are everything that one node's firewall enforces. The firewall stores them as JSON.
type FirewallRules struct {
	// Bridges are the interfaces whose containers are fenced in. A name that ends in * is a prefix.
	// With none, the firewall is off.
	Bridges []string `json:"bridges"`
	// Open are the node's ports that those containers may reach.
	Open []OpenPort `json:"open"`
	// Beyond are the ports of other nodes that they may reach, although those are Blocked. Each has an IPv4 address.
	Beyond []OpenPort `json:"beyond,omitempty"`
	// Discard is a UDP port that nothing may reach in the containers of the last of Bridges, or 0.
	Discard uint16 `json:"discard,omitempty"`
	// Blocked are the addresses beyond the node that they may not reach.
	Blocked []netip.Prefix `json:"blocked"`
}

// OpenPort is a port of the node.
type OpenPort struct {
	// Address is invalid for every address.
	Address  netip.Addr `json:"address,omitzero"`
	Number   uint16     `json:"number"`
	Protocol string     `json:"protocol"`
}
