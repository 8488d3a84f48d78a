package certificate

import (
	"shc/modules/spec"
	"shc/modules/wire"
)

// Wanted is a host that should have a certificate, with what it has.
type Wanted struct {
	spec.Scope
	wire.HostTLS
}

// Census returns them all, in no order.
func (s *Service) Census() []Wanted {
	s.mu.Lock()
	hosts := s.wanted()
	s.mu.Unlock()
	all := make([]Wanted, 0, len(hosts))
	for host, scope := range hosts {
		all = append(all, Wanted{scope, s.Status(scope, host)})
	}
	return all
}
