package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/spec"
)

// The options of a tmpfs that a Swarm mount has, or that are the engine's defaults.
const tmpfsOnSwarm = "size mode rw ro noexec nosuid nodev"

// spread reads deploy's placement, which only Swarm has.
func (t *translation) spread() {
	deploy := cmp.Or(t.from.Deploy, &types.DeployConfig{})
	wanted, global := deploy.Placement, deploy.Mode == "global"
	if deploy.Mode != "" && deploy.Mode != "replicated" && (!global || !t.Swarm) {
		t.note(t.at("deploy", "mode"), "has no effect")
	}
	if deploy.EndpointMode != "" && (!t.Swarm || deploy.EndpointMode != "dnsrr") {
		t.note(t.at("deploy", "endpoint_mode"), "has no effect")
	}
	if !t.Swarm {
		if len(wanted.Constraints) > 0 || wanted.MaxReplicas > 0 {
			t.note(t.at("deploy", "placement"), "has no effect")
		}
		return
	}
	t.to.Spread = spec.Spread{MaxPerNode: int(min(wanted.MaxReplicas, maxContainers)), Global: global}
	for _, text := range wanted.Constraints {
		constraint, valid := spec.ParseConstraint(text)
		if t.to.Spread.Constraints = append(t.to.Spread.Constraints, constraint); !valid {
			t.refuse(t.at("deploy", "placement", "constraints"), "%.100q is not a constraint such as node.labels.zone==a or node.role!=manager", text)
		}
	}
}

// suitSwarm refuses, by name, what a Swarm service has no field for.
func (t *translation) suitSwarm() {
	if !t.Swarm {
		return
	}
	s, i, r := &t.to, t.to.Isolation, t.to.Resources
	lacking := map[string]bool{
		"privileged": i.Privileged, "devices": len(i.Devices) > 0, "device_cgroup_rules": len(i.DeviceRules) > 0, "gpus": len(i.GPUs) > 0,
		"pid": i.PID != "", "ipc": i.IPC != "" && i.IPC != "private", "uts": i.UTS != "", "userns_mode": i.UserNS != "", "cgroup": i.Cgroup != "",
		"runtime": i.Runtime != "", "security_opt": slices.ContainsFunc(i.SecurityOpt, func(o string) bool { return !spec.IsNoNewPrivileges(o) }),
		"network_mode": s.NetworkMode != "" && s.NetworkMode != "none", "domainname": s.Domainname != "", "mac_address": s.MACAddress != "",
		"cpuset": r.CPUSet != "", "cpu_shares": r.CPUShares != 0, "memswap_limit": r.MemorySwap != 0, "mem_swappiness": r.Swappiness != nil,
		"oom_score_adj": r.OOMScoreAdj != 0, "storage_opt": len(r.StorageOptions) > 0,
	}
	for _, key := range slices.Sorted(maps.Keys(lacking)) {
		if lacking[key] {
			t.notOnSwarm(t.at(key), "")
		}
	}
	if slices.ContainsFunc(s.Ports, func(p spec.Port) bool { return p.HostIP != "" }) {
		t.notOnSwarm(t.at("ports"), "a port's address ")
	}
	if slices.ContainsFunc(s.Networks, func(a spec.Attachment) bool { return a.IPv4+a.IPv6 != "" }) {
		t.notOnSwarm(t.at("networks"), "a fixed address ")
	}
	if slices.ContainsFunc(s.Mounts, func(m spec.Mount) bool { return m.Subpath != "" }) { // an older worker would mount the whole volume
		t.notOnSwarm(t.at("volumes"), "subpath ")
	}
	for _, target := range slices.Sorted(maps.Keys(s.Tmpfs)) {
		for option := range strings.SplitSeq(s.Tmpfs[target], ",") {
			if key, _, _ := strings.Cut(option, "="); key != "" && !among(tmpfsOnSwarm, key) {
				t.notOnSwarm(t.at("tmpfs"), fmt.Sprintf("the option %.40q ", key))
			}
		}
	}
}

func (a *admission) notOnSwarm(at []string, what string) {
	a.refuse(at, "%scannot be expressed on Swarm; leave it out, or use --runtime compose", what)
}

// isolateOnSwarm gives each service with network_mode: none a network to itself. Without any, Swarm would take the engine's own bridge.
func (a *admission) isolateOnSwarm() {
	for i, service := range a.stack.Services {
		if a.Swarm && service.NetworkMode == "none" {
			name := "none." + service.Name + "."
			a.stack.Networks = append(a.stack.Networks, spec.Network{Name: name, Internal: true})
			a.stack.Services[i].NetworkMode, a.stack.Services[i].Networks = "", []spec.Attachment{{Network: name}}
		}
	}
	slices.SortFunc(a.stack.Networks, func(a, b spec.Network) int { return strings.Compare(a.Name, b.Name) })
}
