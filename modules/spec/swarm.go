package spec

import (
	"regexp"
	"slices"
)

// The runtimes.
const (
	Compose = "compose"
	Swarm   = "swarm"
)

// Spread is where a service's replicas may go in a swarm.
type Spread struct {
	Constraints []Constraint `json:"constraints,omitempty"`
	MaxPerNode  int          `json:"max_per_node,omitempty"`
	// Global has a replica on each node that may take one when the stack is deployed.
	Global bool `json:"global,omitempty"`
	// Apart has the replicas on as many nodes as there are, and on two at least.
	Apart bool `json:"apart,omitempty"`
}

// Constraint is one of Swarm's placement constraints.
type Constraint struct {
	Key   string `json:"key"`
	Not   bool   `json:"not,omitempty"`
	Value string `json:"value"`
}

func (c Constraint) String() string {
	if c.Not {
		return c.Key + "!=" + c.Value
	}
	return c.Key + "==" + c.Value
}

var constraintPattern = regexp.MustCompile(`(?i)^\s*(node\.(?:id|hostname|ip|role|platform\.os|platform\.arch)|(?:node|engine)\.labels\.[a-z0-9_.-]+)\s*([=!])=\s*([a-z0-9:_./*()?+\[\]\\^$|-][a-z0-9:_./*()?+\[\]\\^$| -]*?)\s*$`)

// ParseConstraint takes what Swarm does.
func ParseConstraint(text string) (Constraint, bool) {
	parts := constraintPattern.FindStringSubmatch(text)
	if parts == nil {
		return Constraint{}, false
	}
	return Constraint{parts[1], parts[2] == "!", parts[3]}, true
}

// A Swarm secret holds less than this, and neither it nor a config may be empty.
const mostObjectBytes = 500 << 10

// SwarmObject returns the file of a mount that Swarm can carry to any node, as a secret or a config.
func (s *Stack) SwarmObject(m Mount) (File, bool) {
	if m.File == "" || s.writes(func(other Mount) bool { return other.Volume == m.Volume && other.File == m.File }) {
		return File{}, false
	}
	volume, _ := s.Volume(m.Volume)
	file, _ := first(volume.Files, func(f File) bool { return f.Path == m.File })
	return file, len(file.Content) > 0 && len(file.Content) < mostObjectBytes
}

func (s *Stack) writes(chosen func(Mount) bool) bool {
	return slices.ContainsFunc(s.Services, func(service Service) bool {
		return slices.ContainsFunc(service.Mounts, func(m Mount) bool { return !m.ReadOnly && chosen(m) })
	})
}

// HoldsData reports whether a volume may have what no deployment could write again.
func (s *Stack) HoldsData(volume string) bool {
	return volume != ConfigFiles && (volume != BoundFiles || s.writes(func(m Mount) bool { return m.Volume == BoundFiles }))
}

// Bound reports whether the service mounts anything that Swarm cannot carry to another node.
func (s *Stack) Bound(service Service) bool {
	return slices.ContainsFunc(service.Mounts, func(m Mount) bool {
		_, carried := s.SwarmObject(m)
		return !carried && !m.IsClock()
	})
}

// WritesToHost reports whether the stack may keep data in its node's own folders.
func (s *Stack) WritesToHost() bool {
	return s.writes(func(m Mount) bool { return m.HostPath != "" })
}

// Absent is the stack as it is on a node that it does not run on.
func (s *Stack) Absent() *Stack {
	return &Stack{App: s.App, Version: s.Version, Storage: s.Storage, Vars: s.Vars, Secrets: s.Secrets, Grants: s.Grants}
}

// IsNoNewPrivileges reports whether a security_opt is the one that a Swarm service can have.
func IsNoNewPrivileges(option string) bool {
	return slices.Contains([]string{"no-new-privileges", "no-new-privileges:true", "no-new-privileges=true"}, option)
}
