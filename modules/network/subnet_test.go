package network

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
)

func TestFirstFreeAgreesWithTryingEverySubnet(t *testing.T) {
	pools := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/21"), netip.MustParsePrefix("255.255.248.0/21")}
	random := rand.New(rand.NewPCG(1, 2))
	full := 0
	for range 2000 {
		var taken []netip.Prefix
		for range random.IntN(12) {
			address := At(pools[random.IntN(2)], random.IntN(2048))
			taken = append(taken, netip.PrefixFrom(address, 20+random.IntN(13)).Masked())
		}
		bits := 22 + random.IntN(5)
		var want netip.Prefix
		for _, pool := range slices.Backward(pools) {
			for place := 2048 - 1<<(32-bits); place >= 0; place -= 1 << (32 - bits) {
				if candidate := netip.PrefixFrom(At(pool, place), bits); !slices.ContainsFunc(taken, candidate.Overlaps) {
					want = candidate
				}
			}
		}
		got, ok := firstFree(pools, taken, bits)
		if got != want || ok != want.IsValid() {
			t.Fatalf("a /%d beside %v: got %v, want %v", bits, taken, got, want)
		}
		if !ok {
			full++
		}
	}
	if full == 0 {
		t.Error("no case used the pools up")
	}
}
