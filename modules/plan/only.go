package plan

import (
	"maps"
	"slices"
	"strings"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// Only returns the stack as it is, with one service as next has it: its settings, routes, volumes and networks. The vars are next's.
func Only(name string, now, next *spec.Stack) (*spec.Stack, error) {
	service, found := next.Service(name)
	if !found {
		return nil, errs.BadRequest.Newf("the files have no service %.100q", name).Hint("their services are: %s", list(next.Order()))
	}
	mixed := *now
	mixed.Vars, mixed.Notes = next.Vars, next.Notes
	mixed.Secrets = sorted(slices.Concat(now.Secrets, next.Secrets, replacedSecrets(now, next)), func(s string) string { return s })
	mixed.Grants = sorted(slices.Concat(now.Grants, next.Grants), func(g spec.Grant) string { return string(g) })
	mixed.Services = sorted(append([]spec.Service{service}, now.Services...), func(s spec.Service) string { return s.Name })
	mixed.Networks = sorted(slices.Concat(now.Networks, slices.DeleteFunc(slices.Clone(next.Networks), func(n spec.Network) bool { return !service.Joins(n.Name) })),
		func(n spec.Network) string { return n.Name })
	mixed.Volumes = sorted(append(volumesFor(service, now, next), now.Volumes...), func(v spec.Volume) string { return v.Name })
	mixed.Routes = slices.Clone(now.Routes)
	for _, route := range next.RoutesTo(name) {
		if at := slices.IndexFunc(mixed.Routes, func(r spec.Route) bool { return r.Host == route.Host && r.Path == route.Path }); at >= 0 {
			mixed.Routes[at] = route
		} else {
			mixed.Routes = append(mixed.Routes, route)
		}
	}
	mixed.Links = slices.Clone(next.Links)
	for i, link := range mixed.Links {
		old, _ := spec.LinkOf(now.Links, link.Plug)
		own := slices.DeleteFunc(slices.Clone(link.Services), func(s string) bool { return s != name })
		mixed.Links[i].Services = sorted(append(own, old.Services...), func(s string) string { return s })
	}
	return &mixed, checkAlone(service, &mixed)
}

// sorted keeps the first of those with one name.
func sorted[T any](items []T, name func(T) string) []T {
	slices.SortStableFunc(items, func(a, b T) int { return strings.Compare(name(a), name(b)) })
	return slices.CompactFunc(items, func(a, b T) bool { return name(a) == name(b) })
}

// replacedSecrets are those that the other services may still hold.
func replacedSecrets(now, next *spec.Stack) []string {
	old, values := now.SecretVars(), next.SecretVars()
	maps.DeleteFunc(old, func(name, value string) bool { return values[name] == value })
	return slices.Collect(maps.Values(old))
}

// volumesFor takes, of a volume whose files are mounted one by one, only the service's own.
func volumesFor(service spec.Service, now, next *spec.Stack) (volumes []spec.Volume) {
	for _, volume := range next.Volumes {
		mounts := slices.DeleteFunc(slices.Clone(service.Mounts), func(m spec.Mount) bool { return m.Volume != volume.Name })
		if old, had := now.Volume(volume.Name); had && len(mounts) > 0 && mounts[0].File != "" {
			own := slices.DeleteFunc(slices.Clone(volume.Files), func(f spec.File) bool {
				return !f.Dir && !slices.ContainsFunc(mounts, func(m spec.Mount) bool { return m.File == f.Path })
			})
			volume.Files = sorted(append(own, old.Files...), func(f spec.File) string { return f.Path })
		}
		if len(mounts) > 0 {
			volumes = append(volumes, volume)
		}
	}
	return volumes
}

// checkAlone refuses a change that is whole only with the other services' changes.
func checkAlone(service spec.Service, mixed *spec.Stack) error {
	refuse := func(why string, args ...any) error {
		return errs.Conflict.Newf("service %s cannot be deployed alone: "+why, append([]any{service.Name}, args...)...).Hint("leave out --service")
	}
	needs := map[string][]string{}
	for _, s := range mixed.Services {
		needs[s.Name] = s.Lenders()
		for _, dependency := range s.DependsOn {
			needs[s.Name] = append(needs[s.Name], dependency.Service)
		}
		for _, name := range needs[s.Name] {
			if other, _ := mixed.Service(name); s.Replicas > 0 && (other.Replicas == 0 || other.Replicas > 1 && slices.Contains(s.Lenders(), name)) {
				return refuse("%s needs %s, which would not run as it must", s.Name, name)
			}
		}
		for _, port := range s.HeldPorts() {
			if s.Name != service.Name && slices.ContainsFunc(service.HeldPorts(), port.Clashes) {
				return refuse("%s has its port %s", s.Name, port)
			}
		}
	}
	if _, cycle := spec.Sorted(needs); cycle != nil {
		return refuse("depends_on would go in a circle: %s", strings.Join(cycle, " → "))
	} else if mixed.JoinsShared(service.Name) && (service.NetworkMode != "" || service.Hostname != "") {
		return refuse("it would stay behind a host or a socket, which its network_mode or hostname does not suit")
	}
	return nil
}
