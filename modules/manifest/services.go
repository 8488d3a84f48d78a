package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
)

// profiles are those in COMPOSE_PROFILES, and one for each bool var that is true.
func (a *App) profiles(env map[string]string) []string {
	profiles := strings.FieldsFunc(env["COMPOSE_PROFILES"], func(c rune) bool { return c == ',' || c == ' ' })
	for _, v := range a.vars {
		if v.kind == "bool" && env[v.name] == "true" {
			profiles = append(profiles, v.name)
		}
	}
	return profiles
}

// choose drops the services that are switched off. One that a hook runs like stays, with no replicas.
func (a *App) choose(c *composing, project *types.Project, env map[string]string) {
	profiles := a.profiles(env)
	for _, name := range project.ServiceNames() {
		service := project.Services[name]
		if service.HasProfile(profiles) {
			continue
		}
		service.SetScale(0)
		project.Services[name] = service
		if !slices.ContainsFunc(a.places, func(p place) bool { return p.Service == name && p.hook != "" }) {
			delete(project.Services, name)
			project.DisabledServices[name] = service
			c.requireInside(service)
			c.note("services."+name, "is left out: it is only in the profiles "+strings.Join(service.Profiles, ", "))
		}
	}
}

func scale(project *types.Project, replicas map[string]int) error {
	for _, name := range slices.Sorted(maps.Keys(replicas)) {
		service, found := project.Services[name]
		if !found || replicas[name] < 0 {
			return errs.BadRequest.Newf("--scale %.60s=%d needs one of the services %s, and 0 or more replicas", name, replicas[name], cmp.Or(listed(project.Services), "(none)"))
		}
		service.SetScale(replicas[name])
		project.Services[name] = service
	}
	return nil
}

func runs(project *types.Project, name string) bool {
	service, found := project.Services[name]
	return found && service.GetScale() > 0
}

// checkUses makes sure of each service that app.yaml names.
func (a *App) checkUses(project *types.Project) error {
	var r reader
	declared := func(at *input.Node, name string) bool {
		_, enabled := project.Services[name]
		_, disabled := project.DisabledServices[name]
		if !enabled && !disabled {
			r.fault(at, "the compose file has no service %q", name)
		}
		return enabled || disabled
	}
	for _, p := range a.places {
		if name := p.Service + p.Exec; name != "" && declared(p.at, name) && p.Exec != "" && p.hook != "" && !runs(project, name) {
			r.fault(p.at, "service %s has no container to exec in; use service instead", name)
		}
	}
	for _, w := range a.webs {
		declared(w.at, w.Service)
	}
	return errs.InvalidApp.Faults("app.yaml does not suit the compose file", slices.Compact(r.faults))
}
