package spec

import (
	"net"
	"strconv"
)

// ContainerPort is a port inside a container.
type ContainerPort struct {
	Number   uint16 `json:"port"`
	Protocol string `json:"protocol"` // tcp, udp or sctp
}

// Port is a fixed port of the node.
type Port struct {
	HostIP   string `json:"host_ip,omitempty"` // empty for every address
	Host     uint16 `json:"published"`
	Target   uint16 `json:"target"`
	Protocol string `json:"protocol"`
}

// String is the node's side of the port, such as "5432/tcp" or "127.0.0.1:53/udp".
func (p Port) String() string {
	number := strconv.Itoa(int(p.Host))
	if p.HostIP != "" {
		number = net.JoinHostPort(p.HostIP, number)
	}
	return number + "/" + p.Protocol
}

// Clashes reports whether the two cannot both be published on one node.
func (p Port) Clashes(other Port) bool {
	return p.Host == other.Host && p.Protocol == other.Protocol && (p.HostIP == other.HostIP || p.HostIP == "" || other.HostIP == "")
}

// HeldPorts returns the node's ports that the service's replicas take.
func (s Service) HeldPorts() []Port {
	if s.Replicas == 0 {
		return nil
	}
	return s.Ports
}
