package network

import (
	"net/netip"
	"slices"
)

// usualBits is the length of a stack's usual network, with its fixed addresses.
const usualBits = 25

// Room counts the usual networks that the pools could still give, and says whether a shared one would fit.
func Room(pools, taken []netip.Prefix) (usual int, shared bool) {
	_, shared = firstFree(pools, taken, sharedBits)
	for i, pool := range pools {
		unusable := slices.Concat(taken, pools[:i]) // pools may overlap
		for first, end := span(pool); first < end; first += 1 << (32 - usualBits) {
			if !slices.ContainsFunc(unusable, netip.PrefixFrom(toAddress(first), usualBits).Overlaps) {
				usual++
			}
		}
	}
	return usual, shared
}
