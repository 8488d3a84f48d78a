package runtime

import (
	"slices"

	"shc/modules/platform/steps"
	"shc/modules/spec"
)

// Prepare gets the images and makes the networks and volumes, beside whatever else is given.
func (r *Runtime) Prepare(stack *spec.Stack, beside ...steps.Node) steps.Node {
	var nodes []steps.Node
	if images := r.images(stack); !images.IsZero() {
		nodes = append(nodes, images.Named("images"), r.createVolumes("create volumes", steps.None{}).Named("volumes", "images"),
			r.WriteFiles("write files", stack).Named("files", "volumes"))
	}
	return steps.Graph("prepare", slices.Concat(nodes, r.privateNetworks(stack), beside)...)
}

// Order returns the services that have replicas, each after those it depends on.
func Order(stack *spec.Stack) []string {
	var names []string
	for _, service := range stack.Services {
		names = append(names, service.Name)
	}
	return withDependencies(stack, names)
}

// NeededBy returns the services that must run before the action, in order.
func NeededBy(stack *spec.Stack, action spec.Action) []string {
	var names []string
	for _, command := range action.Commands() {
		names = append(names, command.Exec)
		lender, _ := stack.Service(command.Service)
		for _, dependency := range lender.DependsOn {
			names = append(names, dependency.Service)
		}
	}
	return withDependencies(stack, names)
}

func withDependencies(stack *spec.Stack, names []string) []string {
	var order []string
	seen := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		service, _ := stack.Service(name)
		if seen[name] || service.Replicas == 0 {
			return
		}
		seen[name] = true
		for _, dependency := range service.DependsOn {
			visit(dependency.Service)
		}
		order = append(order, name)
	}
	for _, name := range names {
		visit(name)
	}
	return order
}

// Up creates the services, which are in order, and starts each as soon as its conditions hold.
// What they depend on outside names is already ready.
func (r *Runtime) Up(label string, stack *spec.Stack, names []string) steps.Node {
	var nodes []steps.Node
	lastUser := map[string]string{}
	for _, name := range names {
		service, _ := stack.Service(name)
		// The first container to mount an empty volume fills it from its image, so those keep Compose's order.
		var after []string
		for _, mount := range service.Mounts {
			if user := lastUser[mount.Volume]; mount.Volume != "" && mount.File == "" && !mount.NoCopy && user != name {
				if lastUser[mount.Volume] = name; user != "" {
					after = append(after, "create "+user)
				}
			}
		}
		nodes = append(nodes, r.create("create "+name, serviceOptions{name}).Named("create "+name, after...))
		nodes = append(nodes, r.startAndAwait(r.start, stack, service, names, "create "+name)...)
	}
	return steps.Graph(label, nodes...)
}

// Resume starts services whose containers exist, like Up. It is never undone.
func (r *Runtime) Resume(label string, stack *spec.Stack, names []string) steps.Node {
	return r.startAll(r.resume, label, stack, names)
}

// Wake is like Resume, but its undo stops the services again.
func (r *Runtime) Wake(label string, stack *spec.Stack, names []string) steps.Node {
	return r.startAll(r.wake, label, stack, names)
}

func (r *Runtime) startAll(start steps.Maker[serviceOptions], label string, stack *spec.Stack, names []string) steps.Node {
	var nodes []steps.Node
	for _, name := range names {
		service, _ := stack.Service(name)
		nodes = append(nodes, r.startAndAwait(start, stack, service, names)...)
	}
	return steps.Graph(label, nodes...)
}

func (r *Runtime) startAndAwait(start steps.Maker[serviceOptions], stack *spec.Stack, service spec.Service, among []string, needs ...string) []steps.Node {
	for _, dependency := range service.DependsOn {
		switch {
		case !slices.Contains(among, dependency.Service):
		case dependency.Condition == spec.Started:
			needs = append(needs, "start "+dependency.Service)
		default:
			needs = append(needs, "await "+dependency.Service)
		}
	}
	name := service.Name
	return []steps.Node{
		start("start "+name, serviceOptions{name}).Named("start "+name, needs...),
		r.await("wait for "+name, awaitOptions{name, mustComplete(stack, name)}).Named("await "+name, "start "+name),
	}
}

func mustComplete(stack *spec.Stack, name string) bool {
	return slices.ContainsFunc(stack.Services, func(service spec.Service) bool {
		return slices.Contains(service.DependsOn, spec.Dependency{Service: name, Condition: spec.Completed})
	})
}

// Check looks at every service once more, since an early one may have crashed while a later one started.
func (r *Runtime) Check(stack *spec.Stack) steps.Node {
	if len(Order(stack)) < 2 {
		return steps.Node{}
	}
	return r.check("check services", steps.None{})
}

// Stop stops each service after those that depend on it.
func (r *Runtime) Stop(stack *spec.Stack) steps.Node {
	names := Order(stack)
	dependants := map[string][]string{}
	for _, name := range names {
		service, _ := stack.Service(name)
		for _, dependency := range service.DependsOn {
			dependants[dependency.Service] = append(dependants[dependency.Service], name)
		}
	}
	var nodes []steps.Node
	for _, name := range slices.Backward(names) {
		nodes = append(nodes, r.stop("stop "+name, serviceOptions{name}).Named(name, dependants[name]...))
	}
	return steps.Graph("stop services", nodes...)
}

// RemoveServices removes the stopped containers.
func (r *Runtime) RemoveServices(stack *spec.Stack) steps.Node {
	var nodes []steps.Node
	for _, name := range slices.Backward(Order(stack)) {
		nodes = append(nodes, r.remove("remove "+name, serviceOptions{name}))
	}
	return steps.Graph("remove services", nodes...)
}

// RemoveRest removes what Prepare and hooks left on the node. Kept volumes stay unless purge is set.
func (r *Runtime) RemoveRest(purge bool) steps.Node {
	volumes := "remove configs and secrets"
	if purge {
		volumes = "delete volumes"
	}
	return steps.Sequence("clear the node",
		r.removeLeft("remove hook containers", steps.None{}),
		r.removeNetworks("remove networks", steps.None{}),
		r.removeVolumes(volumes, volumeRemoval{purge}),
		r.removeDirectory("remove the stack's directory", steps.None{}),
	)
}
