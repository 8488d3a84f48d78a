package firewall

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"

	"shc/modules/wire"
)

// rule is the kernel's form of matches, and once it is complete, of a verdict.
type rule []expr.Any

func (r rule) then(verdict expr.Any) rule { return append(slices.Clip(r), verdict) }

var (
	accept = &expr.Verdict{Kind: expr.VerdictAccept}
	drop   = &expr.Verdict{Kind: expr.VerdictDrop}
	// A caller that is told at once does not hang until its timeout.
	reject = &expr.Reject{Type: unix.NFT_REJECT_ICMPX_UNREACH, Code: unix.NFT_REJECT_ICMPX_PORT_UNREACH}
)

var protocols = map[string]byte{"tcp": unix.IPPROTO_TCP, "udp": unix.IPPROTO_UDP, "sctp": unix.IPPROTO_SCTP}

// Every match loads into this register. A key of several parts goes on in the 32-bit ones that follow its start.
const (
	register   = unix.NFT_REG_1
	secondPart = unix.NFT_REG32_01
	thirdPart  = unix.NFT_REG32_02
)

func equals(data ...byte) expr.Any {
	return &expr.Cmp{Op: expr.CmpOpEq, Register: register, Data: data}
}

func meta(key expr.MetaKey) expr.Any { return &expr.Meta{Key: key, Register: register} }

func masked(mask []byte) expr.Any {
	return &expr.Bitwise{SourceRegister: register, DestRegister: register, Len: uint32(len(mask)), Mask: mask, Xor: make([]byte, len(mask))}
}

func notZero() expr.Any {
	return &expr.Cmp{Op: expr.CmpOpNeq, Register: register, Data: make([]byte, 4)}
}

func named(pattern string) expr.Any {
	if prefix, wild := strings.CutSuffix(pattern, "*"); wild {
		return equals([]byte(prefix)...)
	}
	return equals([]byte(pattern + "\x00")...)
}

func onInterface(side expr.MetaKey, pattern string) rule { return rule{meta(side), named(pattern)} }

func tracked(key expr.CtKey, bits uint32) rule {
	return rule{&expr.Ct{Key: key, Register: register}, masked(binary.NativeEndian.AppendUint32(nil, bits)), notZero()}
}

func established() rule {
	return tracked(expr.CtKeySTATE, expr.CtStateBitESTABLISHED|expr.CtStateBitRELATED)
}

// translated matches what the engine has redirected from a published port.
func translated() rule {
	const destinationNAT = 1 << 5 // IPS_DST_NAT
	return tracked(expr.CtKeySTATUS, destinationNAT)
}

// routedBack matches a destination on the bridge that the packet came from.
func routedBack() rule {
	return rule{&expr.Fib{Register: register, FlagDADDR: true, FlagIIF: true, ResultOIF: true}, notZero()}
}

func routedTo(pattern string) rule {
	return rule{&expr.Fib{Register: register, FlagDADDR: true, ResultOIFNAME: true}, named(pattern)}
}

func destinationPort(into uint32) expr.Any {
	return &expr.Payload{DestRegister: into, Base: expr.PayloadBaseTransportHeader, Offset: 2, Len: 2}
}

func toPort(protocol string, number uint16) rule {
	return rule{meta(expr.MetaKeyL4PROTO), equals(protocols[protocol]), destinationPort(register), equals(binary.BigEndian.AppendUint16(nil, number)...)}
}

// destination matches one version of IP, and gives the expression that loads its address.
func destination(v4 bool, into uint32) (version rule, address expr.Any) {
	family, offset, length := byte(unix.NFPROTO_IPV6), uint32(24), uint32(net.IPv6len)
	if v4 {
		family, offset, length = unix.NFPROTO_IPV4, 16, net.IPv4len
	}
	return rule{meta(expr.MetaKeyNFPROTO), equals(family)}, &expr.Payload{DestRegister: into, Base: expr.PayloadBaseNetworkHeader, Offset: offset, Len: length}
}

func to(prefix netip.Prefix) rule {
	version, address := destination(prefix.Addr().Is4(), register)
	return append(version, address, masked(net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())), equals(prefix.Masked().Addr().AsSlice()...))
}

// IPv6 finds its router with these, as IPv4 does with ARP.
func neighbourDiscovery() rule {
	const solicitation, advertisement = 135, 136
	return rule{
		meta(expr.MetaKeyL4PROTO), equals(unix.IPPROTO_ICMPV6),
		&expr.Payload{DestRegister: register, Base: expr.PayloadBaseTransportHeader, Len: 1},
		&expr.Range{Op: expr.CmpOpEq, Register: register, FromData: []byte{solicitation}, ToData: []byte{advertisement}},
	}
}

func lookUp(set *nftables.Set) expr.Any {
	return &expr.Lookup{SourceRegister: register, SetName: set.Name, SetID: set.ID}
}

func portIn(set *nftables.Set) rule {
	return rule{meta(expr.MetaKeyL4PROTO), destinationPort(secondPart), lookUp(set)}
}

func portAndAddressIn(set *nftables.Set) rule {
	version, address := destination(true, thirdPart)
	return append(version, meta(expr.MetaKeyL4PROTO), destinationPort(secondPart), address, lookUp(set))
}

// portKey pads each part to 32 bits, as the registers do.
func portKey(port wire.OpenPort) []byte {
	return append(binary.BigEndian.AppendUint16([]byte{protocols[port.Protocol], 0, 0, 0}, port.Number), 0, 0)
}
