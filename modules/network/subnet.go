package network

import (
	"encoding/binary"
	"net/netip"
	"slices"
)

// DefaultPools lie outside the ranges that Docker, Swarm and Kubernetes take first.
func DefaultPools() []string { return []string{"10.208.0.0/12", "172.28.0.0/14", "192.168.128.0/17"} }

func toNumber(address netip.Addr) uint64 { return uint64(binary.BigEndian.Uint32(address.AsSlice())) }

func toAddress(number uint64) netip.Addr {
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(number))))
}

func span(prefix netip.Prefix) (first, end uint64) {
	first = toNumber(prefix.Masked().Addr())
	return first, first + 1<<(32-prefix.Bits())
}

// firstFree returns the lowest subnet of that length that overlaps nothing taken.
func firstFree(pools, taken []netip.Prefix, bits int) (netip.Prefix, bool) {
	taken = slices.SortedFunc(slices.Values(taken), func(a, b netip.Prefix) int { return a.Masked().Addr().Compare(b.Masked().Addr()) })
	size := uint64(1) << (32 - bits)
	for _, pool := range pools {
		candidate, poolEnd := span(pool)
		for _, prefix := range taken {
			if first, end := span(prefix); first < candidate+size && candidate < end {
				candidate = (end + size - 1) / size * size
			}
		}
		if candidate+size <= poolEnd {
			return netip.PrefixFrom(toAddress(candidate), bits), true
		}
	}
	return netip.Prefix{}, false
}

// At returns the address that far into a subnet.
func At(prefix netip.Prefix, offset int) netip.Addr {
	return toAddress(toNumber(prefix.Addr()) + uint64(offset))
}

// Offset is the reverse of At, or 0 for an address outside the subnet.
func Offset(prefix netip.Prefix, address netip.Addr) int {
	if !prefix.Contains(address) {
		return 0
	}
	return int(toNumber(address) - toNumber(prefix.Addr()))
}
