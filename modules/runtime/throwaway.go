package runtime

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"shc/modules/placement"
	"shc/modules/platform/docker"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// The name is the same after a restart, so that the container is found again.
func (t Target) throwawayName(s *steps.Step) string {
	return t.Name + "-step-" + strconv.Itoa(s.Number()) + "-" + s.Run().ID
}

// ThrowawayOf returns the name and owner's labels of a step's throwaway container.
func (r *Runtime) ThrowawayOf(s *steps.Step, installed *stack.Installed) (string, docker.Labels) {
	t := r.target(installed)
	return t.throwawayName(s), t.owner(spec.LabelRole, spec.RoleThrowaway)
}

// Throwaway describes a container that runs one command, like a service or of an image.
func (r *Runtime) Throwaway(ctx context.Context, s *steps.Step, installed *stack.Installed, command spec.Action, env map[string]string) (docker.ContainerRequest, error) {
	t := r.target(installed)
	service := t.lender(command)
	need := needOf(service)
	if need.pull == spec.PullAlways { // the install has just pulled it
		need.pull = spec.PullMissing
	}
	if err := r.ensureImage(ctx, s, t, need); err != nil {
		return docker.ContainerRequest{}, err
	}
	service.Env = maps.Clone(service.Env)
	if service.Env == nil {
		service.Env = map[string]string{}
	}
	maps.Copy(service.Env, env)
	// An entry point may start the service's own server whatever it is given, so the command replaces it.
	service.Entrypoint, service.Command = command.Run, []string{}
	shape, err := t.shapeOf(ctx, alongside(service))
	if err != nil {
		return docker.ContainerRequest{}, err
	}
	req, err := t.request(shape, t.throwawayName(s), 1, spec.LabelRole, spec.RoleThrowaway, spec.LabelDeployment, s.Run().ID)
	segments, unread := r.onSegments(ctx, t, service)
	for _, endpoint := range segments {
		req.Endpoints = append(req.Endpoints, docker.Endpoint{Network: endpoint.Network})
	}
	// It has every var, and may be the one to migrate a provider's database. The engine chooses its address.
	if err = cmp.Or(err, unread); err != nil || len(t.Spec().Links) == 0 || service.NetworkMode != "" {
		return req, err
	}
	shared, err := r.sharedWithLinks(ctx, t)
	for _, name := range shared {
		req.Endpoints = append(req.Endpoints, docker.Endpoint{Network: name})
	}
	return req, err
}

func (t Target) lender(command spec.Action) spec.Service {
	if command.Service != "" {
		return t.service(command.Service)
	}
	service := placement.Cap(spec.Service{Image: command.Image}, t.Current.Terms.Caps)
	for _, private := range t.Spec().Networks {
		service.Networks = append(service.Networks, spec.Attachment{Network: private.Name})
	}
	if len(service.Networks) == 0 {
		service.NetworkMode = "none"
	}
	return service
}

// alongside drops whatever would clash with the service's own replicas, or take their traffic.
func alongside(service spec.Service) spec.Service {
	service.Ports, service.Hostname, service.MACAddress = nil, "", ""
	service.Restart, service.Health = spec.Restart{}, &spec.HealthCheck{Test: []string{"NONE"}}
	service.TTY, service.StdinOpen, service.Logging = false, false, spec.Logging{}
	service.ReadOnly = false // the output file lies in the container's own layer
	service.Networks = slices.Clone(service.Networks)
	for i, attachment := range service.Networks {
		service.Networks[i] = spec.Attachment{Network: attachment.Network}
	}
	return service
}
