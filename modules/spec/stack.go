// Package spec describes an admitted stack: what policy allowed, free of compose and Docker types.
// Revisions store it as JSON, so its field tags are a stored format.
package spec

import (
	"slices"
)

// Stack is everything needed to run an app. It holds secrets, so it is only ever stored sealed.
type Stack struct {
	App      string    `json:"app"`
	Version  string    `json:"version,omitempty"`
	Platform Platform  `json:"platform,omitzero"`
	Storage  Storage   `json:"storage,omitzero"`
	Vars     []Var     `json:"vars,omitempty"`     // sorted by name; includes shc_stack, shc_host and shc_url
	Services []Service `json:"services,omitempty"` // sorted by name
	Networks []Network `json:"networks,omitempty"` // sorted by name; only those in use
	Volumes  []Volume  `json:"volumes,omitempty"`  // sorted by name; only those in use
	Routes   []Route   `json:"routes,omitempty"`   // the first one's host is shc_host
	Hooks    Hooks     `json:"hooks,omitempty"`
	Grants   []Grant   `json:"grants,omitempty"` // those that the stack uses

	Sockets   []Socket   `json:"sockets,omitempty"`
	Links     []Link     `json:"links,omitempty"` // sorted by plug
	Schedules []Schedule `json:"schedules,omitempty"`
	Exporters []Exporter `json:"exporters,omitempty"`
	VApps     []VApp     `json:"vapps,omitempty"` // sorted by name

	Backup Backup `json:"backup,omitzero"`
	// NoRevert keeps a failed upgrade from starting old code on data that the new may have migrated.
	NoRevert bool `json:"no_revert,omitempty"`
	// Rendered holds the .tmpl files rendered with masks for secrets, for the stack's directory.
	Rendered []File `json:"rendered,omitempty"`
	// Secrets are values to mask besides those of secret vars: compose secrets and env_file values.
	Secrets []string `json:"secrets,omitempty"`
	Notes   []Note   `json:"notes,omitempty"`
}

// Platform is what an app needs of a node. Empty fields allow anything.
type Platform struct {
	OS       string   `json:"os,omitempty"`
	Arch     []string `json:"arch,omitempty"`
	Features []string `json:"features,omitempty"`
}

// Storage is the provider and size that the app hints at or the caller chose.
type Storage struct {
	Provider string `json:"provider,omitempty"`
	Disk     int64  `json:"disk,omitempty"`
	// Location is where a provider other than local keeps the volumes.
	Location string `json:"location,omitempty"`
}

// Caps are what quotas make of each container. Zero is no cap.
type Caps struct {
	CPU           int64 `json:"cpu_millis,omitempty"`
	Memory        int64 `json:"memory,omitempty"`
	DefaultMemory int64 `json:"default_memory,omitempty"`
	// Logs keeps logs at their default size, since they are not measured.
	Logs bool `json:"logs,omitempty"`
}

// VApp is an app that has been laid over the stack's own.
type VApp struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
}

// Exporter is a service's page of metrics.
type Exporter struct {
	Name    string            `json:"name"`
	Service string            `json:"service"`
	Port    uint16            `json:"port"`
	Path    string            `json:"path"`
	Labels  map[string]string `json:"labels,omitempty"`
}

// Note tells the user of a rewrite, or of something that has no effect.
type Note struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

// Network is private to one stack.
type Network struct {
	Name     string            `json:"name"`
	Internal bool              `json:"internal,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`

	// The rest needs the driver-options grant.
	Driver  string            `json:"driver,omitempty"`
	Options map[string]string `json:"options,omitempty"`
	Pools   []AddressPool     `json:"pools,omitempty"`
	IPv6    bool              `json:"ipv6,omitempty"`
}

// AddressPool is a subnet that the compose file chose itself.
type AddressPool struct {
	Subnet   string            `json:"subnet"`
	Gateway  string            `json:"gateway,omitempty"`
	Range    string            `json:"range,omitempty"`
	Reserved map[string]string `json:"reserved,omitempty"`
}

// Route sends a host's requests under a path prefix to a service's port.
type Route struct {
	Host    string `json:"host"`
	Path    string `json:"path,omitempty"` // empty, or starts and does not end with a slash
	Service string `json:"service"`
	Port    uint16 `json:"port"`
	Health  string `json:"health,omitempty"` // a path that must answer before the service is ready
	Plain   bool   `json:"plain,omitempty"`  // its host gets no certificate
	// Optional says that the service is ready without the port, unless it or its image declares that port.
	Optional bool `json:"optional,omitempty"`
}

// Service returns the named service.
func (s *Stack) Service(name string) (Service, bool) {
	for i := range s.Services { // by index, since a Service is large to copy
		if s.Services[i].Name == name {
			return s.Services[i], true
		}
	}
	return Service{}, false
}

// Volume returns the named volume.
func (s *Stack) Volume(name string) (Volume, bool) {
	return first(s.Volumes, func(volume Volume) bool { return volume.Name == name })
}

func first[T any](items []T, wanted func(T) bool) (item T, found bool) {
	if at := slices.IndexFunc(items, wanted); at >= 0 {
		return items[at], true
	}
	return item, false
}

// WithDependencies returns the named services and all that they depend on, each after its dependencies.
// It leaves out those with no replicas.
func (s *Stack) WithDependencies(names ...string) []string {
	var order []string
	seen := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if seen[name] {
			return
		}
		seen[name] = true
		if service, _ := s.Service(name); service.Replicas > 0 {
			for _, dependency := range service.DependsOn {
				visit(dependency.Service)
			}
			order = append(order, name)
		}
	}
	for _, name := range names {
		visit(name)
	}
	return order
}

// Order returns the services that have replicas, each after those it depends on.
func (s *Stack) Order() []string {
	var names []string
	for _, service := range s.Services {
		names = append(names, service.Name)
	}
	return s.WithDependencies(names...)
}

// NeededBy returns the services that must run before the hook, in order.
func (s *Stack) NeededBy(hook Hook) []string {
	var names []string
	for _, command := range s.Hooks[hook].Commands() {
		names = append(names, command.Exec)
		lender, _ := s.Service(command.Service)
		for _, dependency := range lender.DependsOn {
			names = append(names, dependency.Service)
		}
	}
	return s.WithDependencies(names...)
}

// HeldPorts returns the node's ports that the stack takes.
func (s *Stack) HeldPorts() (ports []Port) {
	for _, service := range s.Services {
		ports = append(ports, service.HeldPorts()...)
	}
	return ports
}

// RoutesTo returns the routes that end at the service.
func (s *Stack) RoutesTo(service string) []Route {
	return slices.DeleteFunc(slices.Clone(s.Routes), func(route Route) bool { return route.Service != service })
}

// Hosts returns each routed host name once, in order.
func (s *Stack) Hosts() []string {
	var hosts []string
	for _, route := range s.Routes {
		if !slices.Contains(hosts, route.Host) {
			hosts = append(hosts, route.Host)
		}
	}
	return hosts
}

// NetworkOwner returns the service whose network stack the named one uses: itself, unless it
// has network_mode: service:NAME.
func (s *Stack) NetworkOwner(name string) string {
	service, _ := s.Service(name)
	if other, ok := service.NetworkMode.Service(); ok {
		return s.NetworkOwner(other)
	}
	return name
}

// Routed reports whether the gateway must reach the service's network stack.
func (s *Stack) Routed(name string) bool {
	return slices.ContainsFunc(s.Routes, func(route Route) bool { return s.NetworkOwner(route.Service) == name })
}

// JoinsShared reports whether the service's network stack is in the environment's shared network.
func (s *Stack) JoinsShared(name string) bool {
	return s.Routed(name) || s.Plugged(name) || slices.ContainsFunc(s.Exporters, func(exporter Exporter) bool { return s.NetworkOwner(exporter.Service) == name })
}

// Plugged reports whether the service's network stack is at either end of an integration.
func (s *Stack) Plugged(name string) bool {
	owned := func(service string) bool { return s.NetworkOwner(service) == name }
	return slices.ContainsFunc(s.Sockets, func(socket Socket) bool { return owned(socket.Service) }) ||
		slices.ContainsFunc(s.Links, func(link Link) bool { return slices.ContainsFunc(link.Services, owned) })
}

// UsesShared reports whether any of the stack's containers may be in the shared network.
func (s *Stack) UsesShared() bool {
	return len(s.Routes)+len(s.Sockets)+len(s.Exporters)+len(s.Links) > 0
}

// MayFinish reports whether exit 0 makes the service a finished one-shot.
func (s *Stack) MayFinish(service Service) bool {
	return service.Restart.MayFinish() && len(s.RoutesTo(service.Name))+len(s.SocketsOf(service.Name)) == 0
}

// MustComplete reports whether another service waits for this one to finish.
func (s *Stack) MustComplete(name string) bool {
	return slices.ContainsFunc(s.Services, func(service Service) bool { return slices.Contains(service.DependsOn, Dependency{name, Completed}) })
}
