package runtime

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"shc/modules/platform/docker"
	"shc/modules/spec"
)

// The process limit of a container whose service sets none.
const defaultPids = 4096

func configOf(s spec.Service) docker.Config {
	config := docker.Config{
		Entrypoint: s.Entrypoint, Cmd: s.Command, Env: spec.Environ(s.Env), User: s.User, WorkingDir: s.WorkingDir,
		Tty: s.TTY, OpenStdin: s.StdinOpen, Hostname: s.Hostname, Domainname: s.Domainname,
		StopSignal: s.StopSignal, StopTimeout: new(int((stopGrace(s) + time.Second - 1) / time.Second)),
		ExposedPorts: docker.PortSet{}, AttachStdout: true, AttachStderr: true,
		MacAddress: s.MACAddress, //nolint:staticcheck // the only place that engines before 25 read
	}
	if s.Entrypoint != nil && len(s.Entrypoint) == 0 {
		config.Entrypoint = []string{""} // the engine's spelling of "none"
	}
	if _, borrowed := s.NetworkMode.Service(); !borrowed { // the engine refuses ports on a borrowed network
		for _, port := range s.Expose {
			config.ExposedPorts[portOf(port.Number, port.Protocol)] = struct{}{}
		}
		for _, port := range s.Ports {
			config.ExposedPorts[portOf(port.Target, port.Protocol)] = struct{}{}
		}
	}
	if h := s.Health; h != nil {
		config.Healthcheck = &docker.HealthConfig{
			Test: h.Test, Interval: time.Duration(h.Interval), Timeout: time.Duration(h.Timeout),
			StartPeriod: time.Duration(h.StartPeriod), StartInterval: time.Duration(h.StartInterval), Retries: h.Retries,
		}
	}
	return config
}

func portOf(number uint16, protocol string) docker.Port {
	return docker.Port(fmt.Sprintf("%d/%s", number, protocol))
}

func (t Target) hostConfigOf(s spec.Service) docker.HostConfig {
	i := s.Isolation
	host := docker.HostConfig{
		RestartPolicy: docker.RestartPolicy{Name: docker.RestartMode(cmp.Or(s.Restart.Policy, "no")), MaximumRetryCount: s.Restart.MaxAttempts},
		LogConfig:     docker.RotatedLog(s.Logging.Driver, s.Logging.Options),
		NetworkMode:   docker.NetworkMode(t.namespace(s.NetworkMode)), PortBindings: docker.PortMap{},
		DNS: s.DNS, DNSOptions: s.DNSOptions, DNSSearch: s.DNSSearch, ExtraHosts: s.ExtraHosts,
		GroupAdd: s.Groups, Init: s.Init, ReadonlyRootfs: s.ReadOnly, Tmpfs: s.Tmpfs,
		ShmSize: s.Resources.ShmSize, OomScoreAdj: s.Resources.OOMScoreAdj, StorageOpt: s.Resources.StorageOptions,
		Resources:  t.resourcesOf(s),
		Privileged: i.Privileged, CapAdd: i.CapAdd, CapDrop: i.CapDrop, SecurityOpt: i.SecurityOpt, Sysctls: i.Sysctls, Runtime: i.Runtime,
		PidMode: docker.PIDMode(t.namespace(i.PID)), IpcMode: docker.IPCMode(t.namespace(i.IPC)),
		UTSMode: docker.UTSMode(i.UTS), UsernsMode: docker.UserNSMode(i.UserNS),
		CgroupnsMode: docker.CgroupMode(cmp.Or(i.Cgroup, "private")), // cgroup v1 would default to the host's
	}
	// Raw sockets allow forged ARP on a shared bridge.
	if !slices.Contains(i.CapAdd, "NET_RAW") && !slices.Contains(i.CapAdd, "ALL") && !slices.Contains(i.CapDrop, "NET_RAW") {
		host.CapDrop = append(slices.Clone(i.CapDrop), "NET_RAW")
	}
	for _, port := range s.Ports {
		if key := portOf(port.Target, port.Protocol); s.NetworkMode != spec.HostNamespace {
			host.PortBindings[key] = append(host.PortBindings[key], docker.PortBinding{HostIP: port.HostIP, HostPort: strconv.Itoa(int(port.Host))})
		}
	}
	return host
}

func (t Target) namespace(mode spec.Namespace) string {
	if service, ok := mode.Service(); ok {
		return "container:" + t.containerName(service, 1)
	}
	return string(mode)
}

func (t Target) resourcesOf(s spec.Service) docker.Resources {
	r := s.Resources
	if r.CPULimit == t.Current.Terms.Caps.CPU { // the quota may allow more than this node has, which its engine would refuse
		r.CPULimit = min(r.CPULimit, t.Host.Facts.CPU)
	}
	resources := docker.Resources{
		NanoCPUs: r.CPULimit * 1e6, CPUShares: r.CPUShares, CpusetCpus: r.CPUSet,
		Memory: r.MemoryLimit, MemoryReservation: r.MemoryReservation, MemorySwappiness: r.Swappiness,
		MemorySwap: cmp.Or(r.MemorySwap, r.MemoryLimit), // unset would double the limit
		PidsLimit:  new(cmp.Or(r.Pids, defaultPids)), DeviceCgroupRules: s.Isolation.DeviceRules,
	}
	for _, u := range r.Ulimits {
		resources.Ulimits = append(resources.Ulimits, &docker.Ulimit{Name: u.Name, Soft: u.Soft, Hard: u.Hard})
	}
	for _, d := range s.Isolation.Devices {
		resources.Devices = append(resources.Devices,
			docker.DeviceMapping{PathOnHost: d.Source, PathInContainer: d.Target, CgroupPermissions: d.Permissions})
	}
	for _, g := range s.Isolation.GPUs {
		resources.DeviceRequests = append(resources.DeviceRequests, docker.DeviceRequest{
			Driver: g.Driver, Count: g.Count, DeviceIDs: g.IDs, Capabilities: [][]string{g.Capabilities}, Options: g.Options,
		})
	}
	return resources
}
