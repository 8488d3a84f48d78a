// Package policy decides what of a compose model may run. It does no I/O.
package policy

import (
	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Admit copies the allowed fields of the model into the stack.
func Admit(stack *spec.Stack, project *types.Project, _ wire.StackRequest) error {
	stack.Networks = []spec.Network{{Name: "default"}}
	for _, name := range project.ServiceNames() {
		s := project.Services[name]
		service := spec.Service{
			Name: name, Replicas: s.GetScale(), Image: s.Image, Command: s.Command, User: s.User, ReadOnly: s.ReadOnly,
			Restart: spec.Restart{Policy: s.Restart}, Env: s.Environment.ToMapping(),
			Networks: []spec.Attachment{{Network: "default", Aliases: []string{name}}},
		}
		for _, route := range stack.RoutesTo(name) {
			service.Expose = append(service.Expose, spec.ContainerPort{Number: route.Port, Protocol: "tcp"})
		}
		stack.Services = append(stack.Services, service)
	}
	return nil
}

// Recheck refuses what a final engine request would reach of the host without a grant.
func Recheck(reach spec.Service, _ []spec.Grant) error {
	if reach.Isolation.Privileged || len(reach.Mounts) > 0 {
		return errs.GrantNeeded.Newf("service %s reaches the host", reach.Name)
	}
	return nil
}
