package policy

import (
	"cmp"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"
	"unicode"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

const (
	plainGrants = "privileged docker-socket host-network host-namespaces host-access unconfined driver-options host-command"
	// The engine's own set, without NET_RAW and MKNOD.
	safeCapabilities = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT"
	// Each of these belongs to the container's own network namespace.
	safeSysctls = `net.core.somaxconn net.ipv4.ip_unprivileged_port_start net.ipv4.ip_local_port_range net.ipv4.tcp_syncookies
		net.ipv4.tcp_keepalive_time net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_fin_timeout
		net.ipv4.ping_group_range net.ipv6.conf.all.disable_ipv6 net.ipv6.conf.default.disable_ipv6`
)

// need is one way in which a field reaches the host.
type need struct {
	keys  []string
	grant spec.Grant
}

type needs []need

func (n *needs) add(needed bool, grant string, keys ...string) {
	if needed {
		*n = append(*n, need{keys, spec.Grant(grant)})
	}
}

func isEngineSocket(name string) bool {
	return name == "/var/run/docker.sock" || name == "/run/docker.sock"
}

// needsOf is the table of grants. Both the admitted service and the final engine request go through it.
func needsOf(s spec.Service) needs {
	var n needs
	add := func(needed bool, grant, key string) { n.add(needed, grant, "services", s.Name, key) }
	i := s.Isolation
	add(i.Privileged, "privileged", "privileged")
	add(s.NetworkMode == spec.HostNamespace, "host-network", "network_mode")
	modes := map[string]spec.Namespace{"pid": i.PID, "ipc": i.IPC, "uts": i.UTS, "userns_mode": i.UserNS, "cgroup": i.Cgroup}
	for _, key := range slices.Sorted(maps.Keys(modes)) {
		add(modes[key] == spec.HostNamespace, "host-namespaces", key)
	}
	for _, name := range i.CapAdd {
		add(!among(safeCapabilities, name), "capability:"+name, "cap_add")
	}
	for _, device := range i.Devices {
		add(true, "device:"+device.Source, "devices")
	}
	add(len(i.GPUs) > 0, "device:gpu", "gpus")
	add(len(i.DeviceRules) > 0, "privileged", "device_cgroup_rules")
	add(slices.ContainsFunc(i.SecurityOpt, func(o string) bool {
		return !among("no-new-privileges no-new-privileges:true no-new-privileges=true", o)
	}), "unconfined", "security_opt")
	add(slices.ContainsFunc(slices.Collect(maps.Keys(i.Sysctls)), func(key string) bool { return !among(safeSysctls, key) }), "unconfined", "sysctls")
	add(slices.ContainsFunc(s.Resources.Ulimits, func(u spec.Ulimit) bool { return among("rtprio nice", u.Name) }), "unconfined", "ulimits")
	add(i.Runtime != "", "unconfined", "runtime")
	add(s.Resources.CPUSet != "", "driver-options", "cpuset")
	add(s.MACAddress != "", "driver-options", "mac_address")
	add(!localLog(s.Logging.Driver), "driver-options", "logging")
	add(slices.ContainsFunc(s.Networks, func(a spec.Attachment) bool { return a.IPv4+a.IPv6 != "" || len(a.Options) > 0 }), "driver-options", "networks")
	add(slices.ContainsFunc(s.ExtraHosts, func(entry string) bool { return strings.HasSuffix(entry, ":host-gateway") }), "host-access", "extra_hosts")
	add(slices.ContainsFunc(s.DNS, isLocalResolver), "host-access", "dns")
	for _, m := range s.Mounts {
		switch {
		case m.HostPath == "" || m.IsClock() && m.ReadOnly:
		case isEngineSocket(m.HostPath):
			add(true, "docker-socket", "volumes")
		default:
			add(true, "host-path:"+m.HostPath, "volumes")
		}
		add(strings.HasSuffix(m.Propagation, "shared"), "driver-options", "volumes") // it would mount things on the host
	}
	return n
}

// The engine asks a loopback resolver from the host's own network.
func isLocalResolver(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && (address.IsLoopback() || address.IsLinkLocalUnicast() || address.IsUnspecified())
}

func (a *admission) needs() needs {
	var n needs
	for _, service := range a.stack.Services {
		for _, needed := range needsOf(service) {
			if needed.keys[2] == "gpus" && len(a.Project.Services[service.Name].Gpus) == 0 { // their other spelling
				needed.keys = append(needed.keys[:2], "deploy", "resources", "reservations", "devices")
			}
			n = append(n, needed)
		}
	}
	for _, network := range a.stack.Networks {
		n.add(network.Driver != "" || len(network.Options)+len(network.Pools) > 0 || network.IPv6, "driver-options", "networks", network.Name)
	}
	for _, volume := range a.stack.Volumes {
		n.add(volume.Driver != "" || len(volume.Options) > 0, "driver-options", "volumes", volume.Name)
	}
	for _, hook := range slices.Sorted(maps.Keys(a.stack.Hooks)) {
		n.add(slices.ContainsFunc(a.stack.Hooks[hook].Commands(), func(c spec.Action) bool { return c.Host }), "host-command", hook.Keys()...)
	}
	return n
}

// ParseGrant returns a grant in its one spelling.
func ParseGrant(text string) (spec.Grant, error) {
	switch kind, value, _ := strings.Cut(text, ":"); {
	case strings.ContainsFunc(text, unicode.IsControl):
	case among(plainGrants, text) || text == "device:gpu":
		return spec.Grant(text), nil
	case kind == "capability" && value != "":
		return spec.Grant(kind + ":" + capability(value)), nil
	case among("host-path device", kind) && path.IsAbs(value):
		return spec.Grant(kind + ":" + path.Clean(value)), nil
	}
	return "", errs.BadRequest.Newf("there is no grant %.100q", text).
		Hint("the grants are host-path:/PREFIX, device:/PATH, device:gpu, capability:NAME, %s", strings.ReplaceAll(plainGrants, " ", ", "))
}

func parseGrants(texts []string) (grants []spec.Grant, err error) {
	grants = make([]spec.Grant, len(texts))
	for i, text := range texts {
		if grants[i], err = ParseGrant(text); err != nil {
			return nil, err
		}
	}
	return grants, nil
}

// Beyond returns the grants that the standing ones do not cover.
func Beyond(grants []spec.Grant, standing []string) []spec.Grant {
	return slices.DeleteFunc(slices.Clone(grants), func(grant spec.Grant) bool {
		return slices.ContainsFunc(standing, func(held string) bool { return need{grant: grant}.coveredBy(spec.Grant(held)) })
	})
}

func (n need) coveredBy(grant spec.Grant) bool {
	kind, value, _ := strings.Cut(string(n.grant), ":")
	prefix, sameKind := strings.CutPrefix(string(grant), kind+":")
	return grant == n.grant || sameKind && (kind == "capability" && prefix == "ALL" || path.IsAbs(prefix) && spec.Under(value, prefix))
}

// check returns the grants that are used, or refuses with every one that is missing.
func (n needs) check(allowed []spec.Grant, locate spec.Locator) ([]spec.Grant, error) {
	var used []spec.Grant
	var missing []errs.Finding
	var flags []string
	for _, needed := range n {
		if at := slices.IndexFunc(allowed, needed.coveredBy); at >= 0 {
			used = append(used, allowed[at])
			continue
		}
		finding := locate(needed.keys...)
		finding.Message, finding.Grant = "needs the grant "+string(needed.grant), string(needed.grant)
		missing, flags = append(missing, finding), append(flags, "--allow "+finding.Grant)
	}
	if err := errs.GrantNeeded.Faults("the app reaches the host", slices.Compact(missing)); err != nil {
		return nil, errs.From(err, errs.GrantNeeded).Hint("if the app is to be trusted with that, an operator adds: %.2000s", strings.Join(distinct(flags), " "))
	}
	return distinct(used), nil
}

func distinct[V cmp.Ordered](values []V) []V {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// Recheck refuses what a final engine request would reach of the host without a grant.
func Recheck(reach spec.Service, grants []spec.Grant) error {
	_, err := needsOf(reach).check(grants, func(keys ...string) errs.Finding { return errs.Finding{Field: strings.Join(keys, ".")} })
	return err
}
