package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Service is a set of identical containers.
type Service struct {
	Name string `json:"name"`
	// Replicas is 0 for a service that only lends its shape to hooks, or is scaled to nothing.
	Replicas  int          `json:"replicas"`
	DependsOn []Dependency `json:"depends_on,omitempty"` // sorted, acyclic, and only on services with replicas

	Image    string     `json:"image"`
	Pull     PullPolicy `json:"pull,omitempty"`
	Platform string     `json:"platform,omitempty"`

	// Nil takes the image's, and empty clears it.
	Entrypoint []string          `json:"entrypoint,omitzero"`
	Command    []string          `json:"command,omitzero"`
	Env        map[string]string `json:"environment,omitempty"`
	Labels     map[string]string `json:"labels,omitempty"`
	User       string            `json:"user,omitempty"`
	Groups     []string          `json:"group_add,omitempty"`
	WorkingDir string            `json:"working_dir,omitempty"`
	Init       *bool             `json:"init,omitempty"`
	TTY        bool              `json:"tty,omitempty"`
	StdinOpen  bool              `json:"stdin_open,omitempty"`
	ReadOnly   bool              `json:"read_only,omitempty"`

	Restart Restart      `json:"restart,omitzero"`
	Health  *HealthCheck `json:"healthcheck,omitempty"`
	// Order is StartFirst, StopFirst, or empty to leave the choice to shc.
	Order      string    `json:"order,omitempty"`
	StopSignal string    `json:"stop_signal,omitempty"`
	StopGrace  *Duration `json:"stop_grace_period,omitempty"`

	NetworkMode Namespace    `json:"network_mode,omitempty"` // "", none, host or service:NAME
	Networks    []Attachment `json:"networks,omitempty"`     // highest priority first; empty with a NetworkMode
	Hostname    string       `json:"hostname,omitempty"`
	Domainname  string       `json:"domainname,omitempty"`
	MACAddress  string       `json:"mac_address,omitempty"`
	DNS         []string     `json:"dns,omitempty"`
	DNSOptions  []string     `json:"dns_opt,omitempty"`
	DNSSearch   []string     `json:"dns_search,omitempty"`
	ExtraHosts  []string     `json:"extra_hosts,omitempty"` // NAME:ADDRESS
	// SharedAliases are its generated names in the environment's shared network.
	SharedAliases []string `json:"shared_aliases,omitempty"`
	// Segments are those of virtual networks that it joins, each as NETWORK/SEGMENT.
	Segments []string `json:"segments,omitempty"`
	// Ports are published, or with network_mode: host only reserved.
	Ports []Port `json:"ports,omitempty"`
	// Expose lists every port that the compose file or a route declares, published or not.
	Expose []ContainerPort `json:"expose,omitempty"`

	Mounts []Mount           `json:"mounts,omitempty"`
	Tmpfs  map[string]string `json:"tmpfs,omitempty"` // target to mount options

	Resources Resources `json:"resources,omitzero"`
	Spread    Spread    `json:"spread,omitzero"`
	Logging   Logging   `json:"logging,omitzero"`
	Isolation Isolation `json:"isolation,omitzero"`
}

// The orders in which a service can ask to be replaced.
const (
	StartFirst = "start-first"
	StopFirst  = "stop-first"
)

// Lenders returns the services whose namespaces this one uses.
func (s Service) Lenders() (names []string) {
	for _, mode := range []Namespace{s.NetworkMode, s.Isolation.PID, s.Isolation.IPC} {
		if name, borrowed := mode.Service(); borrowed {
			names = append(names, name)
		}
	}
	return names
}

// Joins reports whether the service is in the stack's network of that name.
func (s Service) Joins(network string) bool {
	return slices.ContainsFunc(s.Networks, func(a Attachment) bool { return a.Network == network })
}

// Environ lists variables as NAME=VALUE, in order.
func Environ(values map[string]string) []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env
}

// Duration is a time.Duration that is stored and shown as text.
type Duration time.Duration

// MarshalText writes the duration as "1m30s".
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// Condition is what a dependant waits for.
type Condition string

// The conditions of depends_on.
const (
	Started   Condition = "service_started"
	Healthy   Condition = "service_healthy"
	Completed Condition = "service_completed_successfully"
)

// Dependency is one edge of depends_on.
type Dependency struct {
	Service   string    `json:"service"`
	Condition Condition `json:"condition"`
}

// PullPolicy says when to ask the registry.
type PullPolicy string

// The pull policies.
const (
	PullMissing PullPolicy = ""
	PullAlways  PullPolicy = "always"
	PullNever   PullPolicy = "never"
)

// Restart is the engine's restart policy.
type Restart struct {
	Policy      string `json:"policy,omitempty"` // "", always, unless-stopped or on-failure
	MaxAttempts int    `json:"max_attempts,omitempty"`
}

// MayFinish reports whether the engine leaves the container alone after exit 0.
func (r Restart) MayFinish() bool { return r.Policy == "" || r.Policy == "on-failure" }

// ShortestCheck is the least of a health check's times, since each probe is work for the engine itself.
const ShortestCheck = 100 * time.Millisecond

// HealthCheck overrides the image's. Zero fields take the image's values, and the test ["NONE"] turns it off.
type HealthCheck struct {
	Test          []string `json:"test,omitempty"`
	Interval      Duration `json:"interval,omitempty"`
	Timeout       Duration `json:"timeout,omitempty"`
	StartPeriod   Duration `json:"start_period,omitempty"`
	StartInterval Duration `json:"start_interval,omitempty"`
	Retries       int      `json:"retries,omitempty"`
}

// Namespace is a network, process or IPC mode.
type Namespace string

// HostNamespace shares the node's own.
const HostNamespace Namespace = "host"

// Service returns the service whose namespace is shared, if that is the mode.
func (n Namespace) Service() (string, bool) { return strings.CutPrefix(string(n), "service:") }

// Attachment joins a service to one of the stack's networks.
type Attachment struct {
	Network string   `json:"network"`
	Aliases []string `json:"aliases,omitempty"` // complete: the service's name is among them

	// The rest needs the driver-options grant.
	IPv4    string            `json:"ipv4_address,omitempty"`
	IPv6    string            `json:"ipv6_address,omitempty"`
	Options map[string]string `json:"driver_opts,omitempty"`
}

// Mount puts a volume, one file of a volume, or a host path into a container.
type Mount struct {
	Target   string `json:"target"`
	ReadOnly bool   `json:"read_only,omitempty"`

	Volume string `json:"volume,omitempty"`
	File   string `json:"file,omitempty"` // a path in BoundFiles or ConfigFiles
	// Subpath is a folder of an ordinary volume, which only Engine 26 and later can mount safely.
	Subpath string `json:"subpath,omitempty"`
	NoCopy  bool   `json:"nocopy,omitempty"`

	HostPath    string `json:"host_path,omitempty"` // clean and absolute
	Create      bool   `json:"create_host_path,omitempty"`
	Propagation string `json:"propagation,omitempty"`
}

// Source names the path, volume or host path that is mounted.
func (m Mount) Source() string { return cmp.Or(m.File, m.Volume, m.HostPath) }

// IsClock reports whether the mount only tells the container the node's time zone.
func (m Mount) IsClock() bool { return m.HostPath == "/etc/localtime" || m.HostPath == "/etc/timezone" }

// Resources are one container's limits and reservations. Zero is unset.
type Resources struct {
	CPULimit          int64             `json:"cpu_limit_millis,omitempty"`
	CPUReservation    int64             `json:"cpu_reservation_millis,omitempty"`
	CPUShares         int64             `json:"cpu_shares,omitempty"`
	CPUSet            string            `json:"cpuset,omitempty"`
	MemoryLimit       int64             `json:"memory_limit,omitempty"`
	MemoryReservation int64             `json:"memory_reservation,omitempty"`
	MemorySwap        int64             `json:"memswap_limit,omitempty"`
	Swappiness        *int64            `json:"mem_swappiness,omitempty"`
	ShmSize           int64             `json:"shm_size,omitempty"`
	Pids              int64             `json:"pids_limit,omitempty"`
	OOMScoreAdj       int               `json:"oom_score_adj,omitempty"`
	Ulimits           []Ulimit          `json:"ulimits,omitempty"`
	StorageOptions    map[string]string `json:"storage_opt,omitempty"`
}

// Ulimit is one process limit.
type Ulimit struct {
	Name string `json:"name"`
	Soft int64  `json:"soft"`
	Hard int64  `json:"hard"`
}

// Logging is the engine's log driver and its options.
type Logging struct {
	Driver  string            `json:"driver,omitempty"`
	Options map[string]string `json:"options,omitempty"`
}

// Isolation is what separates a container from its node.
type Isolation struct {
	Privileged  bool              `json:"privileged,omitempty"`
	CapAdd      []string          `json:"cap_add,omitempty"` // upper case, without CAP_
	CapDrop     []string          `json:"cap_drop,omitempty"`
	SecurityOpt []string          `json:"security_opt,omitempty"`
	Sysctls     map[string]string `json:"sysctls,omitempty"`
	PID         Namespace         `json:"pid,omitempty"`
	IPC         Namespace         `json:"ipc,omitempty"`
	UTS         Namespace         `json:"uts,omitempty"`
	UserNS      Namespace         `json:"userns_mode,omitempty"`
	Cgroup      Namespace         `json:"cgroup,omitempty"`
	Runtime     string            `json:"runtime,omitempty"`
	Devices     []Device          `json:"devices,omitempty"`
	DeviceRules []string          `json:"device_cgroup_rules,omitempty"`
	GPUs        []DeviceRequest   `json:"gpus,omitempty"`
}

// Device is a node's device inside a container.
type Device struct {
	Source      string `json:"source"`
	Target      string `json:"target"`
	Permissions string `json:"permissions"`
}

// DeviceRequest asks a device driver for devices.
type DeviceRequest struct {
	Driver       string            `json:"driver,omitempty"`
	Count        int               `json:"count,omitempty"`
	IDs          []string          `json:"device_ids,omitempty"`
	Capabilities []string          `json:"capabilities,omitempty"`
	Options      map[string]string `json:"options,omitempty"`
}
