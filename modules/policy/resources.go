package policy

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/spec"
)

const (
	// The engine's smallest memory limit.
	leastMemory = 6 << 20
	// Far above any machine, and far below where sums overflow.
	mostMemory = 1 << 50
	mostCPUs   = 1 << 16
	mostPids   = 1 << 20
	mostShares = 1024
)

// bounded refuses a negative number, which the engine would take for "no limit".
func (t *translation) bounded(key string, value, least, most int64) int64 {
	if value != 0 && (value < least || value > most) {
		t.refuse(t.at(strings.Fields(key)...), "must be from %d to %d", least, most)
	}
	return value
}

// limitKey names a setting that has a flat key and one under deploy, by the one that is used.
func limitKey(flat, deployed string, isDeployed bool) string {
	if isDeployed {
		return "deploy resources " + deployed
	}
	return flat
}

func (t *translation) millicores(key string, cpus, least float32) int64 {
	if !(cpus == 0 || cpus >= least && cpus <= mostCPUs) {
		t.refuse(t.at(strings.Fields(key)...), "must be from %g to %d", least, mostCPUs)
		return 0
	}
	return int64(math.Round(float64(cpus) * 1000))
}

func (t *translation) resources() {
	from := t.from
	deployed := cmp.Or(from.Deploy, &types.DeployConfig{}).Resources
	limits, reserved := cmp.Or(deployed.Limits, &types.Resource{}), cmp.Or(deployed.Reservations, &types.Resource{})
	quota := float32(max(from.CPUQuota, 0)) / float32(cmp.Or(from.CPUPeriod, 100_000))
	reservation := limitKey("mem_reservation", "reservations memory", reserved.MemoryBytes != 0)
	r := spec.Resources{
		CPULimit:       t.millicores(limitKey("cpus", "limits cpus", limits.NanoCPUs != 0), cmp.Or(float32(limits.NanoCPUs), from.CPUS, quota), 0.01),
		CPUReservation: t.millicores("deploy resources reservations cpus", float32(reserved.NanoCPUs), 0),
		CPUShares:      t.bounded("cpu_shares", min(from.CPUShares, mostShares), 2, mostShares), CPUSet: from.CPUSet,
		MemoryLimit:       t.bounded(limitKey("mem_limit", "limits memory", limits.MemoryBytes != 0), int64(cmp.Or(limits.MemoryBytes, from.MemLimit)), leastMemory, mostMemory),
		MemoryReservation: t.bounded(reservation, int64(cmp.Or(reserved.MemoryBytes, from.MemReservation)), leastMemory, mostMemory),
		MemorySwap:        t.bounded("memswap_limit", int64(from.MemSwapLimit), leastMemory, mostMemory),
		ShmSize:           t.bounded("shm_size", int64(from.ShmSize), 1, mostMemory),
		Pids:              t.bounded(limitKey("pids_limit", "limits pids", limits.Pids != 0), cmp.Or(limits.Pids, from.PidsLimit), 1, mostPids),
		OOMScoreAdj:       int(t.bounded("oom_score_adj", from.OomScoreAdj, 0, 1000)), StorageOptions: from.StorageOpt,
	}
	if from.CPUShares > mostShares {
		t.note(t.at("cpu_shares"), "is lowered to %d, which every other container has", mostShares)
	}
	if from.MemSwappiness != 0 {
		r.Swappiness = new(t.bounded("mem_swappiness", int64(from.MemSwappiness), 0, 100))
	}
	if r.MemoryLimit > 0 && r.MemoryReservation > r.MemoryLimit {
		t.refuse(t.at(strings.Fields(reservation)...), "is more than the memory limit")
	}
	if len(r.StorageOptions) > 0 && (len(r.StorageOptions) > 1 || r.StorageOptions["size"] == "") {
		t.refuse(t.at("storage_opt"), "takes only size")
	}
	for _, name := range slices.Sorted(maps.Keys(from.Ulimits)) {
		u := cmp.Or(from.Ulimits[name], &types.UlimitsConfig{})
		r.Ulimits = append(r.Ulimits, spec.Ulimit{Name: name, Soft: int64(cmp.Or(u.Single, u.Soft)), Hard: int64(cmp.Or(u.Single, u.Hard))})
	}
	t.to.Resources = r
	for _, gpu := range slices.Concat(from.Gpus, reserved.Devices) {
		request := spec.DeviceRequest{Driver: gpu.Driver, Count: int(gpu.Count), IDs: gpu.IDs, Capabilities: gpu.Capabilities, Options: gpu.Options}
		if len(request.Capabilities) == 0 {
			request.Capabilities = []string{"gpu"}
		}
		t.to.Isolation.GPUs = append(t.to.Isolation.GPUs, request)
	}
}

func capability(name string) string { return strings.TrimPrefix(strings.ToUpper(name), "CAP_") }

func capabilities(names []string) (spelled []string) {
	for _, name := range names {
		spelled = append(spelled, capability(name))
	}
	return spelled
}

func (t *translation) isolation() {
	from, i := t.from, &t.to.Isolation
	i.Privileged, i.CapAdd, i.CapDrop = from.Privileged, capabilities(from.CapAdd), capabilities(from.CapDrop)
	i.SecurityOpt, i.Sysctls, i.Runtime, i.DeviceRules = from.SecurityOpt, from.Sysctls, from.Runtime, from.DeviceCgroupRules
	i.PID, i.IPC = t.namespace("pid", from.Pid, "host"), t.namespace("ipc", from.Ipc, "host private none shareable")
	i.UTS, i.UserNS = t.namespace("uts", from.Uts, "host"), t.namespace("userns_mode", from.UserNSMode, "host")
	i.Cgroup = t.namespace("cgroup", from.Cgroup, "host private")
	t.namespace("isolation", from.Isolation, "default")
	for _, option := range from.SecurityOpt {
		// The engine wants the profile itself, which Compose reads from its own disk.
		if profile, found := strings.CutPrefix(strings.Replace(option, ":", "=", 1), "seccomp="); found && profile != "unconfined" {
			t.refuse(t.at("security_opt"), "a seccomp profile is not supported; only seccomp=unconfined is")
		}
	}
	for _, device := range from.Devices {
		if !path.IsAbs(device.Source) {
			t.refuse(t.at("devices"), "%.100q is not a device's absolute path", device.Source)
		}
		i.Devices = append(i.Devices, spec.Device{Source: path.Clean(device.Source), Target: cmp.Or(device.Target, device.Source), Permissions: cmp.Or(device.Permissions, "rwm")})
	}
}
