package policy

import (
	"bytes"
	"slices"
	"strings"

	"shc/modules/spec"
)

// connectShared readies the services behind a host, socket, plug or exporter for the environment's shared network.
func (a *admission) connectShared() {
	for i, link := range a.stack.Links {
		if link.Services == nil {
			a.stack.Links[i].Services = a.mentioning(link.Host)
		}
	}
	for i := range a.stack.Services {
		service := &a.stack.Services[i]
		for _, socket := range a.stack.Sockets {
			if socket.Service == service.Name && socket.Port != 0 {
				exposeFirst(service, socket.Port)
			}
			if a.stack.NetworkOwner(socket.Service) == service.Name {
				service.SharedAliases = append(service.SharedAliases, socket.Host)
			}
		}
		for _, route := range slices.Backward(a.stack.RoutesTo(service.Name)) {
			if !route.Optional {
				exposeFirst(service, route.Port)
			}
		}
		if a.stack.JoinsShared(service.Name) {
			a.join(service)
		}
	}
}

func exposeFirst(service *spec.Service, number uint16) {
	port := spec.ContainerPort{Number: number, Protocol: "tcp"}
	service.Expose = append([]spec.ContainerPort{port}, slices.DeleteFunc(service.Expose, func(p spec.ContainerPort) bool { return p == port })...)
}

func (a *admission) join(service *spec.Service) {
	if service.NetworkMode != "" {
		a.refuse([]string{"services", service.Name, "network_mode"}, "the gateway and other stacks cannot reach a service with network_mode: %s", service.NetworkMode)
	}
	if service.Hostname != "" { // it would be a name on the shared network too
		a.note([]string{"services", service.Name, "hostname"}, "becomes an alias inside the stack")
		for n := range service.Networks {
			service.Networks[n].Aliases = append(service.Networks[n].Aliases, service.Hostname)
		}
		service.Hostname = ""
	}
}

// mentioning returns the services whose settings or files hold a provider's generated name. No other could call it.
func (a *admission) mentioning(host string) (names []string) {
	files := map[string][]string{}
	for _, volume := range a.stack.Volumes {
		for _, file := range volume.Files {
			if bytes.Contains(file.Content, []byte(host)) {
				files[volume.Name] = append(files[volume.Name], file.Path)
			}
		}
	}
	for _, service := range a.stack.Services {
		settings := slices.Concat(spec.Environ(service.Env), service.Command, service.Entrypoint)
		mentions := slices.ContainsFunc(settings, func(setting string) bool { return strings.Contains(setting, host) }) ||
			slices.ContainsFunc(service.Mounts, func(m spec.Mount) bool {
				return m.File == "" && len(files[m.Volume]) > 0 || slices.Contains(files[m.Volume], m.File)
			})
		if mentions && service.Replicas > 0 && service.NetworkMode != "none" {
			names = append(names, service.Name)
		}
	}
	return names
}
