package server

import (
	"net"
	"net/netip"
	"testing"
)

func TestDefaultDomain(t *testing.T) {
	for _, test := range []struct {
		bound string
		own   []string
		want  string
	}{
		{"", []string{"127.0.0.1/8", "10.0.0.5/24", "100.64.1.1/10", "169.254.1.1/16", "2001:db8::1/64"}, "localhost"},
		{"", []string{"10.0.0.5/24", "203.0.113.7/24"}, "203-0-113-7.sslip.io"},
		{"127.0.0.1", []string{"203.0.113.7/24"}, "localhost"},
		{"203.0.113.8", []string{"203.0.113.7/24", "203.0.113.8/24"}, "203-0-113-8.sslip.io"},
	} {
		var own []net.Addr
		for _, text := range test.own {
			address, network, _ := net.ParseCIDR(text)
			own = append(own, &net.IPNet{IP: address, Mask: network.Mask})
		}
		bound, _ := netip.ParseAddr(test.bound)
		if got := defaultDomain(bound, own); got != test.want {
			t.Errorf("bound to %q with %v: got %s, want %s", test.bound, test.own, got, test.want)
		}
	}
}
