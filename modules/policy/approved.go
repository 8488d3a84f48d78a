package policy

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"shc/modules/spec"
)

// OnlySettingsDiffer reports whether after runs the same code as approved, with the same reach and the same
// ports open. Vars can reach any field of a compose file, so the same files do not show that.
func OnlySettingsDiffer(approved, after *spec.Stack) bool {
	for _, route := range after.Routes { // an inner port may be a way to the host
		if !slices.ContainsFunc(approved.Routes, func(r spec.Route) bool {
			return r.Service == route.Service && r.Port == route.Port && (r.Path == "" || r.Path == route.Path)
		}) {
			return false
		}
	}
	return bytes.Equal(code(approved), code(after))
}

func code(st *spec.Stack) []byte {
	part := spec.Stack{Networks: st.Networks, Volumes: st.Volumes, Hooks: st.Hooks, Grants: st.Grants}
	for _, v := range st.Vars {
		if len(st.Hooks) > 0 { // actions get every var, and with no app.yaml one may be called LD_PRELOAD
			part.Vars = append(part.Vars, spec.Var{Name: v.Name})
		}
	}
	// Each of these opens a service to the environment's other stacks.
	part.Sockets, part.Exporters = st.Sockets, st.Exporters
	for _, link := range st.Links {
		part.Links = append(part.Links, spec.Link{ID: link.ID, Services: link.Services})
	}
	for _, service := range st.Services {
		service.Env = maps.Clone(service.Env)
		for name := range service.Env {
			service.Env[name] = ""
		}
		service.Replicas, service.Expose = min(service.Replicas, 1), nil
		service.Resources, service.Logging = spec.Resources{CPUSet: service.Resources.CPUSet}, spec.Logging{Driver: service.Logging.Driver} // a quota changes the rest
		part.Services = append(part.Services, service)
	}
	encoded, _ := json.Marshal(part) // plain data always encodes
	return encoded
}
