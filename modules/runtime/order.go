package runtime

import (
	"slices"

	"shc/modules/node"
	"shc/modules/plan"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Prepare gets the images and makes the networks and volumes, beside whatever else is given.
func (r *Runtime) Prepare(installed *stack.Installed, rollout plan.Rollout, beside ...steps.Node) steps.Node {
	var files steps.Node
	if installed.Current.Backup == "" { // a restore writes them over the backup's
		files = r.WriteFiles("write files", installed)
	}
	return r.prepare(installed, rollout, stock{images: r.Images(installed), volumes: r.createVolumes("create volumes", steps.None{}), files: files}, beside...)
}

// stock has the steps that get what containers are made of. Without images, there are none to make.
type stock struct {
	images, volumes, files steps.Node
	only                   mendOptions
}

func (r *Runtime) prepare(installed *stack.Installed, rollout plan.Rollout, s stock, beside ...steps.Node) steps.Node {
	var nodes []steps.Node
	if !s.images.IsZero() {
		nodes = append(nodes, s.images.Named("images"), s.volumes.Named("volumes", "images"), s.files.Named("files", "volumes"))
	}
	networks := r.privateNetworks(rollout)
	if installed.OnSwarm() {
		networks = []steps.Node{
			steps.Sequence("overlays", together("create networks", networks), r.readySwarm("extend the firewalls to them", steps.None{})).At(node.LocalName),
		}
		if len(nodes) > 0 {
			nodes = append(nodes, r.spreadImages("copy local images to the agents", s.only).At(node.LocalName).Named("spread", "images"))
		}
	}
	return steps.Graph("prepare", slices.Concat(nodes, networks, []steps.Node{r.ensuringSegments(installed)}, beside)...)
}

// Resume starts services whose containers exist, each as soon as its conditions hold. It is never undone.
func (r *Runtime) Resume(label string, stack *spec.Stack, names []string) steps.Node {
	return r.startAll(r.resume, label, stack, names)
}

// Wake is like Resume, but its undo stops the services again.
func (r *Runtime) Wake(label string, stack *spec.Stack, names []string) steps.Node {
	return r.startAll(r.wake, label, stack, names)
}

func (r *Runtime) startAll(start steps.Maker[serviceOptions], label string, stack *spec.Stack, names []string) steps.Node {
	return r.startSome(start, label, stack, names, everyReplica)
}

func everyReplica(string) []int { return nil }

// startSome takes the replicas that only chooses, or all if it chooses none.
func (r *Runtime) startSome(start steps.Maker[serviceOptions], label string, stack *spec.Stack, names []string, only func(service string) []int) steps.Node {
	var nodes []steps.Node
	for _, name := range names {
		service, _ := stack.Service(name)
		nodes = append(nodes,
			start("start "+name, serviceOptions{Service: name, Only: only(name)}).Named("start "+name, conditionsOf(stack, service, names)...),
			r.await("wait for "+name, awaitOptions{Service: name, Complete: stack.MustComplete(name), Only: only(name)}).Named("await "+name, "start "+name))
	}
	return steps.Graph(label, nodes...)
}

// conditionsOf returns the nodes that a service's start waits for. What it depends on outside among is already ready.
func conditionsOf(stack *spec.Stack, service spec.Service, among []string) (needs []string) {
	for _, dependency := range dependenciesOf(stack, service, among) {
		if dependency.Condition == spec.Started {
			needs = append(needs, "start "+dependency.Service)
		} else {
			needs = append(needs, "await "+dependency.Service)
		}
	}
	return needs
}

// dependenciesOf returns a service's dependencies on those among. A one-shot outside them passes its own on,
// since files often reach the database only through its migration.
func dependenciesOf(stack *spec.Stack, service spec.Service, among []string) (found []spec.Dependency) {
	passed := map[string]bool{}
	for open := slices.Clone(service.DependsOn); len(open) > 0; open = open[1:] {
		switch name := open[0].Service; {
		case slices.Contains(among, name):
			found = append(found, open[0])
		case open[0].Condition == spec.Completed && !passed[name]:
			oneShot, _ := stack.Service(name)
			open, passed[name] = append(open, oneShot.DependsOn...), true
		}
	}
	return found
}

// Check looks at every service once more, since an early one may have crashed while a later one started.
func (r *Runtime) Check(installed *stack.Installed, except ...string) steps.Node {
	stack := installed.Spec()
	if len(stack.Order()) == 0 || len(stack.Order()) == 1 && installed.Node == node.LocalName { // another node's engine may have restarted
		return steps.Node{}
	}
	return r.check("check services", checkOptions{except})
}

// Stop stops each service after those that depend on it.
func (r *Runtime) Stop(stack *spec.Stack) steps.Node {
	return stopAll(r.stop, stack)
}

func stopAll(stop steps.Maker[serviceOptions], stack *spec.Stack) steps.Node {
	names, dependants := stack.Order(), map[string][]string{}
	for _, name := range names {
		service, _ := stack.Service(name)
		for _, dependency := range dependenciesOf(stack, service, names) {
			dependants[dependency.Service] = append(dependants[dependency.Service], name)
		}
	}
	var nodes []steps.Node
	for _, name := range slices.Backward(names) {
		nodes = append(nodes, stop("stop "+name, serviceOptions{Service: name}).Named(name, dependants[name]...))
	}
	return steps.Graph("stop services", nodes...)
}

// RemoveServices removes the stopped containers.
func (r *Runtime) RemoveServices(stack *spec.Stack) steps.Node {
	var nodes []steps.Node
	for _, name := range slices.Backward(stack.Order()) {
		nodes = append(nodes, r.remove("remove "+name, serviceOptions{Service: name}))
	}
	return steps.Graph("remove services", nodes...)
}

// RemoveOthers removes the containers that RemoveServices leaves: those of hooks, and of a split stack's other revision.
func (r *Runtime) RemoveOthers() steps.Node {
	return r.removeLeft("remove other containers", steps.None{})
}

// RemoveNetworks removes the stack's networks, after whatever is left in them.
func (r *Runtime) RemoveNetworks() steps.Node {
	return steps.Sequence("disband", r.RemoveOthers(), r.removeNetworks("remove networks", steps.None{}))
}

// RemoveRest removes what Prepare and hooks left on a node, which on Swarm has no networks of its own. Kept volumes stay unless purge is set.
func (r *Runtime) RemoveRest(installed *stack.Installed, purge bool) steps.Node {
	volumes := "remove configs and secrets"
	if purge {
		volumes = "delete volumes"
	}
	var containers steps.Node
	if !installed.OnSwarm() {
		containers = r.RemoveNetworks()
	}
	return steps.Sequence("clear the node",
		containers,
		r.removeVolumes(volumes, volumeRemoval{purge}),
		r.removeDirectory("remove the stack's directory", steps.None{}),
	)
}

// Tidy removes what a revision that has succeeded has no more use for. strays says that a failed one may have left more.
func (r *Runtime) Tidy(installed *stack.Installed, rollout plan.Rollout, strays bool) []steps.Node {
	var containers, networks, configs steps.Node
	before, after := installed.Previous.Spec, installed.Spec()
	if !slices.Contains(installed.Current.Nodes, installed.Node) {
		return []steps.Node{r.RemoveRest(installed, false)}
	}
	if slices.ContainsFunc(rollout.Moves, func(m plan.Move) bool { return len(m.Retire) > 0 }) {
		containers = r.removeReplaced("remove replaced containers", steps.None{})
	}
	if strays || len(rollout.NewNetworks) > 0 || len(before.Networks) != len(after.Networks) {
		networks = r.removeOldNetworks("remove old networks", steps.None{})
	}
	_, had := before.Volume(spec.ConfigFiles)
	if _, has := after.Volume(spec.ConfigFiles); !has && (had || strays) {
		configs = r.removeVolumes("remove configs and secrets", volumeRemoval{})
	}
	return []steps.Node{
		containers.At(installed.Gateway()), networks.At(installed.Gateway()), configs, r.refreshDirectory("render "+composeFile, steps.None{}),
	}
}
