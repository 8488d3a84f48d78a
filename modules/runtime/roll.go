package runtime

import (
	"slices"
	"strings"

	"shc/modules/plan"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Routing makes the steps that move the gateway's requests from replica to replica.
type Routing interface {
	Admit(label string, installed *stack.Installed, service string, replicas []int) steps.Node
	// Drain takes containers out of their routes, and waits for their requests. With hold, no other replica is left to serve.
	Drain(label string, installed *stack.Installed, containers []spec.Container, hold bool) steps.Node
}

// While one undo of a rollout fails, the later ones are held: they would stop the only replica that
// serves, or start an old one beside a new one on the same volume.
func (r *Runtime) defineReplicas(engine *steps.Engine) {
	type kind = steps.Kind[serviceOptions]
	r.add = steps.Define(engine, kind{Name: "replica.create", Do: on(r, r.doCreate), Undo: on(r, r.doRemove), Salvage: on(r, r.saveLogs), Releases: true})
	r.launch = steps.Define(engine, kind{Name: "replica.start", Do: on(r, r.applying(Running)), Undo: on(r, r.applying(Stopped)), Releases: true})
	r.name = steps.Define(engine, kind{Name: "replica.name", Do: on(r, r.doConnect)})
	// Its undo only finishes it, since it may have been cut between leaving a network and joining it.
	r.anchor = steps.Define(engine, kind{Name: "replica.anchor", Do: on(r, r.doConnect), Undo: on(r, r.doConnect), Irreversible: true})
	r.useVolumes = steps.Define(engine, steps.Kind[steps.None]{Name: "volume.use", Irreversible: true})
}

// Roller turns a rollout into steps.
type Roller struct {
	*Runtime
	installed *stack.Installed
	rollout   plan.Rollout
	routing   Routing
}

// Roller makes one. An install has no Previous, and publishes its routes only at its end.
func (r *Runtime) Roller(installed *stack.Installed, rollout plan.Rollout, routing Routing) Roller {
	return Roller{r, installed, rollout, routing}
}

// Restoring stands for the containers that run before an upgrade. Its undo sees that they run again.
func (r Roller) Restoring(seen []plan.Seen) steps.Node {
	var running []spec.Container
	before := r.installed.Previous
	for _, name := range before.Spec.Order() {
		for _, s := range seen {
			if s.Service == name && s.Running && before.Layout.Has(before.Spec, s.Container) {
				running = append(running, s.Container)
			}
		}
	}
	if running == nil {
		return steps.Node{}
	}
	return r.restore("keep the old containers", containerOptions{running})
}

// MakeWay stops what holds a port, a volume or a namespace that another service is to take.
func (r Roller) MakeWay() steps.Node {
	var nodes []steps.Node
	for _, move := range r.rollout.Moves {
		if move.Anchor != nil {
			nodes = append(nodes, r.anchor("fix the address of "+move.Service, serviceOptions{Service: move.Service, Only: move.Anchor}))
		}
	}
	return steps.Sequence("make way", append(nodes, r.retiring(func(m plan.Move) bool { return m.Early })...)...)
}

// RetireRest stops the replicas and services that have no successor.
func (r Roller) RetireRest() steps.Node {
	return steps.Sequence("stop the rest", r.retiring(func(m plan.Move) bool { return !m.Early && (m.Method == plan.Keep || m.Create == nil) })...)
}

// retiring takes each service before those that it depends on, and others side by side: Swarm takes seconds over each.
func (r Roller) retiring(chosen func(plan.Move) bool) []steps.Node {
	moves := slices.DeleteFunc(slices.Clone(r.rollout.Moves), func(m plan.Move) bool { return !chosen(m) || len(m.Retire) == 0 })
	dependants := map[string][]string{}
	for _, move := range moves {
		for _, name := range r.installed.Previous.Spec.WithDependencies(move.Service) {
			if name != move.Service {
				dependants[name] = append(dependants[name], move.Service)
			}
		}
	}
	var nodes []steps.Node
	for _, move := range slices.Backward(moves) {
		stopping := r.giveUp("old "+move.Service, move.Retire, move.Early)
		if len(moves) == 1 {
			return stopping
		}
		nodes = append(nodes, inOrder("retire "+move.Service, stopping...).Named(move.Service, dependants[move.Service]...))
	}
	return []steps.Node{steps.Graph("old services", nodes...)}
}

func (r Roller) giveUp(what string, containers []spec.Container, hold bool) []steps.Node {
	if len(containers) == 0 {
		return nil
	}
	return []steps.Node{r.routing.Drain("drain "+what, r.installed, containers, hold), r.retire("stop "+what, containerOptions{containers})}
}

// Services brings up the chosen services, each as soon as its conditions hold.
func (r Roller) Services(label string, chosen func(plan.Move) bool) steps.Node {
	moves := slices.DeleteFunc(slices.Clone(r.rollout.Moves), func(m plan.Move) bool { return !chosen(m) || m.Create == nil && m.Start == nil && !m.Await })
	var names []string
	for _, move := range moves {
		names = append(names, move.Service)
	}
	var nodes []steps.Node
	var lastRolled string
	lastUser, created := map[string]string{}, map[string]bool{}
	for _, move := range moves {
		service, _ := r.installed.Spec().Service(move.Service)
		needs := conditionsOf(r.installed.Spec(), service, names)
		if move.Method == plan.Keep || move.Method == plan.StopFirst {
			creators := slices.Concat(earlierUsers(service, move, lastUser), newLenders(service, created))
			nodes, created[service.Name] = append(nodes, r.together(service, move, creators, needs)...), move.Create != nil
			continue
		}
		if move.Rolls() && r.rollout.OneAtATime {
			if lastRolled != "" {
				needs = append(needs, "start "+lastRolled)
			}
			lastRolled = move.Service
		}
		nodes = append(nodes, r.oneByOne(service, move).Named("start "+move.Service, needs...))
	}
	return steps.Graph(label, withAwaitAliases(nodes)...)
}

// withAwaitAliases lets a service that is one node be awaited like one that is several.
func withAwaitAliases(nodes []steps.Node) []steps.Node {
	keys := map[string]bool{}
	for _, node := range nodes {
		keys[node.Key] = !node.IsZero()
	}
	for _, node := range nodes {
		for i, need := range node.Needs {
			if name, awaited := strings.CutPrefix(need, "await "); awaited && !keys[need] {
				node.Needs[i] = "start " + name
			}
		}
	}
	return nodes
}

// The first container to mount an empty volume fills it from its image, so those keep Compose's order.
func earlierUsers(service spec.Service, move plan.Move, lastUser map[string]string) (needs []string) {
	for _, mount := range service.Mounts {
		if user := lastUser[mount.Volume]; move.Create != nil && mount.Volume != "" && mount.File == "" && !mount.NoCopy && user != service.Name {
			if lastUser[mount.Volume] = service.Name; user != "" {
				needs = append(needs, "create "+user)
			}
		}
	}
	return needs
}

// The engine will not create a container before the one whose processes it shares.
func newLenders(service spec.Service, created map[string]bool) (needs []string) {
	if lender, borrowed := service.Isolation.PID.Service(); borrowed && created[lender] {
		needs = append(needs, "create "+lender)
	}
	return needs
}

// together takes all of a service's replicas at once. Their containers are made before their conditions hold.
func (r Roller) together(service spec.Service, move plan.Move, creators, conditions []string) []steps.Node {
	name, complete := service.Name, r.installed.Spec().MustComplete(service.Name)
	if move.Create != nil {
		conditions = append(conditions, "create "+name)
	}
	if r.installed.Previous == nil {
		return []steps.Node{
			r.create("create "+name, serviceOptions{Service: name}).Named("create "+name, creators...),
			r.start("start "+name, serviceOptions{Service: name}).Named("start "+name, conditions...),
			r.await("wait for "+name, awaitOptions{Service: name, Complete: complete}).Named("await "+name, "start "+name),
		}
	}
	fresh := slices.Concat(move.Start, move.Create)
	if fresh == nil {
		return []steps.Node{r.await("wait for "+name, awaitOptions{Service: name}).Named("start "+name, conditions...)}
	}
	var create, naming, watch steps.Node
	var stopping []steps.Node
	unnamed := move.Method == plan.Keep && len(fresh) < service.Replicas // others answer to its names meanwhile
	if move.Create != nil {
		create = r.add("create "+name, serviceOptions{name, move.Create, unnamed}).Named("create "+name, creators...)
	}
	if move.Method == plan.Keep {
		naming = r.naming(name, name, fresh)
	} else if move.Retire != nil {
		watch = r.await("watch "+name, awaitOptions{Service: name, Complete: complete, Steady: true}).Named("watch "+name, "await "+name)
	}
	if move.Method == plan.StopFirst && !move.Early {
		stopping = r.giveUp("old "+name, move.Retire, true)
	}
	awaited := fresh
	if move.Await {
		awaited = nil
	}
	start := r.launch("start "+name, serviceOptions{Service: name, Only: fresh})
	await := r.await("wait for "+name, awaitOptions{Service: name, Complete: complete, Only: awaited})
	return []steps.Node{
		create,
		inOrder("switch "+name, append(stopping, r.using(move), start)...).Named("start "+name, conditions...),
		inOrder("ready "+name, await, naming, r.routing.Admit("route to "+name, r.installed, name, fresh)).Named("await "+name, "start "+name),
		watch,
	}
}

// naming gives replicas that are ready their aliases. Swarm does that by itself, once a task is running.
func (r Roller) naming(what, service string, replicas []int) steps.Node {
	if r.installed.OnSwarm() {
		return steps.Node{}
	}
	return r.name("give "+what+" its names", serviceOptions{Service: service, Only: replicas})
}

// inOrder is a sequence, unless there is only one node.
func inOrder(label string, nodes ...steps.Node) steps.Node {
	if nodes = slices.DeleteFunc(nodes, steps.Node.IsZero); len(nodes) == 1 {
		return nodes[0]
	}
	return steps.Sequence(label, nodes...)
}

// using has a failed deployment list the volumes as not reversed.
func (r Roller) using(move plan.Move) steps.Node {
	if len(move.Writes) == 0 {
		return steps.Node{}
	}
	return r.useVolumes("let "+move.Service+" write to "+r.installed.Masker().Text(strings.Join(move.Writes, ", ")), steps.None{})
}

// oneByOne replaces a service replica by replica.
func (r Roller) oneByOne(service spec.Service, move plan.Move) steps.Node {
	standIn := service.Replicas + 1
	var nodes []steps.Node
	if move.Method == plan.StandIn {
		nodes = append(nodes, steps.Sequence("stand in for "+service.Name, r.bringUp(service, standIn, nil, true)...))
	}
	for _, replica := range move.Create {
		what := nameReplica(service, replica)
		olds := slices.DeleteFunc(slices.Clone(move.Retire), func(c spec.Container) bool { return c.Replica != replica })
		alone := move.Method == plan.InPlace && move.Interrupts && replica == 1
		stopping := r.giveUp("old "+what, olds, alone)
		if move.Method == plan.StartFirst {
			nodes = append(nodes, steps.Sequence("replace "+what, append(r.bringUp(service, replica, nil, true), stopping...)...))
		} else {
			nodes = append(nodes, steps.Sequence("replace "+what, r.bringUp(service, replica, stopping, !alone)...))
		}
	}
	surplus := slices.DeleteFunc(slices.Clone(move.Retire), func(c spec.Container) bool { return c.Replica <= service.Replicas })
	nodes = append(nodes, r.giveUp("the rest of old "+service.Name, surplus, false)...)
	if move.Method == plan.StandIn {
		nodes = append(nodes, r.giveUp(nameReplica(service, standIn), []spec.Container{r.rollout.Layout.Container(service.Name, standIn)}, false)...)
	}
	roll := inOrder("replace "+service.Name, nodes...)
	if move.Rolls() && r.rollout.OverQuota {
		return roll.Taking(r.installed.ExtraTurn())
	}
	return roll
}

// bringUp makes one replica, does what comes before its start, and has it serve. covered says that others serve until then.
func (r Roller) bringUp(service spec.Service, replica int, beforeStart []steps.Node, covered bool) []steps.Node {
	name, what, only := service.Name, nameReplica(service, replica), []int{replica}
	complete := r.installed.Spec().MustComplete(name)
	var naming, watch steps.Node
	if covered {
		naming = r.naming(what, name, only)
	} else {
		watch = r.await("watch "+what, awaitOptions{name, complete, only, true})
	}
	return slices.Concat([]steps.Node{r.add("create "+what, serviceOptions{name, only, covered})}, beforeStart, []steps.Node{
		r.launch("start "+what, serviceOptions{Service: name, Only: only}),
		r.await("wait for "+what, awaitOptions{name, complete, only, covered}),
		naming,
		r.routing.Admit("route to "+what, r.installed, name, only),
		watch,
	})
}
