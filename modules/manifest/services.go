package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/distribution/reference"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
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
		if !slices.ContainsFunc(a.places, func(p place) bool { return p.Service+p.Push == name }) {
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

// attaching gives a stack what app.yaml says of its services.
type attaching struct {
	reader
	project *types.Project
	vars    vars
}

// declared makes sure of a service that app.yaml names.
func (t *attaching) declared(at *input.Node, name string) bool {
	_, enabled := t.project.Services[name]
	_, disabled := t.project.DisabledServices[name]
	if !enabled && !disabled {
		t.fault(at, "the compose file has no service %q", name)
	}
	return enabled || disabled
}

func (t *attaching) runs(at *input.Node, name string) bool {
	return t.declared(at, name) && runs(t.project, name)
}

// expanded returns a value with its vars filled in. It is shown and stored in the clear, so none may be secret.
func (t *attaching) expanded(n *input.Node) string {
	if n == nil {
		return ""
	}
	value, secret, fault := t.vars.expand(n.Text)
	if secret {
		value, fault = "", "cannot take a secret var"
	}
	if fault != "" {
		t.fault(n, "%s", fault)
	}
	return value
}

// attach fills in the stack's actions, sockets, links, schedules and exporters, and returns the webs that are switched on.
func (a *App) attach(st *spec.Stack, project *types.Project, in Input, merged vars) ([]web, error) {
	t := &attaching{project: project, vars: merged}
	webs := t.webs(a)
	st.Hooks, st.Backup = t.hooks(a), t.backup(a)
	st.Sockets, st.Links = t.sockets(a, in), t.links(a, in.Links)
	st.Schedules, st.Exporters = t.schedules(a, in), t.exporters(a)
	return webs, errs.InvalidApp.Faults("app.yaml does not suit the compose file and the vars", distinct(t.faults))
}

func (t *attaching) hooks(a *App) spec.Hooks {
	targets := map[string]string{}
	for _, p := range a.places {
		name := p.Service + p.Exec + p.Push
		// A job may be for a service that is switched off, and then fails only if it is run.
		if name != "" && t.declared(p.at, name) && p.Exec != "" && p.hook.Section() == "hooks" && !runs(t.project, name) {
			t.fault(p.at, "service %s has no container to exec in; use service instead", name)
		}
		if p.Push != "" {
			targets[p.To] = t.expanded(p.at.Get("to"))
			if _, err := reference.ParseDockerRef(targets[p.To]); err != nil && !strings.Contains(p.To, "$") {
				t.fault(p.at.Get("to"), "is not an image's name: %v", err)
			}
		}
	}
	hooks := maps.Clone(a.hooks)
	for hook, action := range hooks {
		hooks[hook] = action.Map(func(command spec.Action) spec.Action {
			command.To = targets[command.To]
			return command
		})
	}
	return hooks
}
