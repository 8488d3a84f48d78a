package policy

import (
	"maps"
	"reflect"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/spec"
)

// disabledNeeds judges the services whose profiles are off, so that no var can later switch on what
// nobody has seen. Nothing of them is kept, and only how they reach beyond the stack is looked at.
func (a *admission) disabledNeeds() needs {
	if len(a.Project.DisabledServices) == 0 {
		return nil
	}
	in, project := a.Input, *a.Project
	in.Project, project.Services = &project, maps.Clone(project.Services)
	for name, service := range project.DisabledServices {
		service.Scale, service.Deploy = nil, withoutReplicas(service.Deploy)
		project.Services[name] = service
	}
	aside := newAdmission(&spec.Stack{}, in)
	for _, name := range slices.Sorted(maps.Keys(project.DisabledServices)) {
		t := &translation{admission: aside, from: project.Services[name], to: spec.Service{Name: name}}
		aside.classify(reflect.ValueOf(t.from), t.at())
		aside.labels(t.at(), t.from.Labels)
		for _, part := range []func(){t.network, t.mounts, t.resources, t.isolation, t.logging} {
			part()
		}
		aside.stack.Services = append(aside.stack.Services, t.to)
	}
	aside.gather()
	a.faults = append(a.faults, aside.faults...)
	return aside.needs()
}

func withoutReplicas(deploy *types.DeployConfig) *types.DeployConfig {
	if deploy != nil {
		deploy = new(*deploy)
		deploy.Replicas = nil
	}
	return deploy
}
