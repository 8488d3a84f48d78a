package plan

import (
	"cmp"
	"slices"

	"shc/modules/placement"
	"shc/modules/spec"
)

// Side is a revision, as far as planning needs it.
type Side struct {
	*spec.Stack
	Layout spec.Layout
	// Images has the digest of each image reference that has been resolved.
	Images map[string]string
}

// Seen is a container that the stack has on its node.
type Seen struct {
	spec.Container
	Running, Finished, Unhealthy bool
	// Exclusive says that it writes to a volume, or holds something of the node's.
	Exclusive bool
	Seats     map[spec.NetworkKey]int
	// Adrift says that the engine chooses one of its addresses at each start, as 0.2.0 left it to.
	Adrift bool
	// Node is the id of its node in the swarm, and Displaced why it cannot stay there.
	Node, Displaced string
}

// Room is what is free for extra replicas, beyond the new revision's own needs.
type Room struct {
	Node, Quota placement.Cost
	// OneOver lets one container go over the quota.
	OneOver bool
}

// Input is all that a rollout is planned from. For an install, Before is an empty stack.
type Input struct {
	// Before is the last good revision. After has no layout yet.
	Before, After Side
	// Generation is that of the containers and networks to be made.
	Generation int
	Seen       []Seen
	// Lost names the networks that are gone, as after a prune or an uninstall that failed.
	Lost []string
	// Split says that a failed revision was left in place, and Stopped that the stack was stopped on request.
	Split, Stopped bool
	// Restoring has every old container stop before any new one is made.
	Restoring bool
	// Writes has the volumes and host paths that each service can write to, those of its image too.
	Writes map[string][]string
	Room   Room

	onSwarm bool
}

// Method is how a service gets from its old containers to its new.
type Method int

// The methods.
const (
	// Keep leaves the containers, though it may start them, add to them or retire some.
	Keep Method = iota
	// StopFirst stops every old replica before any new one starts. It also makes and removes services.
	StopFirst
	// InPlace stops each old replica just before its successor starts, at its address.
	InPlace
	// StandIn is InPlace, with an extra replica serving meanwhile.
	StandIn
	// StartFirst has each new replica serve before the old one stops.
	StartFirst
)

// Move is what becomes of one service.
type Move struct {
	Service string
	Method  Method
	// Op and Cause are for people.
	Op, Cause  string
	Interrupts bool
	// Create and Start list replicas of the new layout: those to make, and those that exist and are to be started.
	Create, Start []int
	// Writes is that of the Input, for a service that gets new containers.
	Writes []string
	// Holds says that the old or the new ones have a writable volume or a port of the node.
	Holds bool
	// Retire lists the containers that go.
	Retire []spec.Container
	// Early has them stop before any service is replaced, since another needs what they hold.
	Early bool
	// Await has a service that is otherwise left alone prove that its new routes answer.
	Await bool
	// Anchor lists the replicas that are Adrift, and are to be given their seats.
	Anchor []int
}

// Idle reports whether the move leaves the service alone.
func (m Move) Idle() bool {
	return len(m.Create)+len(m.Start)+len(m.Retire)+len(m.Anchor) == 0 && !m.Await
}

// Rolls reports whether the move runs an extra replica.
func (m Move) Rolls() bool { return m.Method == StandIn || m.Method == StartFirst }

// Rollout is the way from one revision to the next.
type Rollout struct {
	Layout spec.Layout
	// Moves has the new revision's services, each after its dependencies, and then those that go.
	Moves []Move
	// NewNetworks has the cause for each network that is to be made.
	NewNetworks map[string]string
	// Extra is what the extra replicas take. OneAtATime says that there is room for only one, and
	// OverQuota that it is the tenant's one container over its quota.
	Extra                 placement.Cost
	OneAtATime, OverQuota bool
	// Takes is the room that the new replicas need on each node of a swarm, and HomeNode the one for the stack's volumes.
	Takes    map[string]placement.Resources
	HomeNode string
}

type planner struct {
	Input
	Rollout
	seen map[string][]Seen
	// causes says why each service's containers cannot stay.
	causes map[string]string
}

// Plan works out which containers stay, which go, and in what way.
func Plan(in Input) Rollout {
	full := map[string]bool{}
	for {
		p := &planner{Input: in, seen: map[string][]Seen{}, causes: map[string]string{}}
		for _, seen := range in.Seen {
			p.seen[seen.Service] = append(p.seen[seen.Service], seen)
		}
		p.planNetworks(full)
		p.findCauses()
		p.planServices()
		p.fitExtras()
		network := p.seatAll()
		if network == "" {
			return p.Rollout
		}
		full[network] = true
	}
}

func (p *planner) planServices() {
	order := p.After.Order()
	for _, name := range order {
		service, _ := p.After.Service(name)
		if p.causes[name] == "" {
			p.Moves = append(p.Moves, p.keep(service))
		} else {
			p.Moves = append(p.Moves, p.replace(service))
		}
	}
	// Dependants come first, and then whatever only a failed revision had.
	leaving := p.Before.Order()
	slices.Reverse(leaving)
	for _, seen := range p.Seen {
		leaving = append(leaving, seen.Service)
	}
	for _, name := range leaving {
		if len(p.seen[name]) > 0 && !slices.Contains(order, name) {
			order, p.Moves = append(order, name), append(p.Moves, p.remove(name))
		}
	}
}

func containersOf(seen []Seen) []spec.Container {
	containers := make([]spec.Container, len(seen))
	for i, s := range seen {
		containers[i] = s.Container
	}
	return containers
}

func (p *planner) find(c spec.Container) (Seen, bool) {
	at := slices.IndexFunc(p.seen[c.Service], func(s Seen) bool { return s.Container == c })
	if at < 0 {
		return Seen{}, false
	}
	return p.seen[c.Service][at], true
}

func (p *planner) running(service string) int {
	return len(slices.DeleteFunc(slices.Clone(p.seen[service]), func(s Seen) bool { return !s.Running }))
}

func (p *planner) keep(service spec.Service) Move {
	name := service.Name
	old, _ := p.Before.Service(name)
	move := Move{Service: name, Op: "keep", Cause: "unchanged"}
	for replica := 1; replica <= service.Replicas; replica++ {
		switch seen, found := p.find(p.Before.Layout.Container(name, replica)); {
		case !found:
			move.Create = append(move.Create, replica)
		case replica > old.Replicas || p.Stopped || !seen.Running && (!seen.Finished || !p.After.MayFinish(service)):
			move.Start = append(move.Start, replica)
		}
	}
	move.Retire = slices.DeleteFunc(containersOf(p.seen[name]), func(c spec.Container) bool { return p.Before.Layout.Has(p.After.Stack, c) })
	move.Await = slices.ContainsFunc(p.After.RoutesTo(name), func(route spec.Route) bool {
		return !slices.ContainsFunc(p.Before.RoutesTo(name), func(r spec.Route) bool { return r.Port == route.Port && r.Health == route.Health })
	})
	switch {
	case old.Replicas != service.Replicas:
		move.Op, move.Cause = "scale", arrow("replicas", old.Replicas, service.Replicas)
	case len(move.Start) > 0:
		move.Op, move.Cause = "start", "it is not running"
	case len(move.Retire) > 0:
		move.Cause = "unchanged; what a failed upgrade left of it goes"
	}
	return move
}

func (p *planner) replace(service spec.Service) Move {
	name := service.Name
	move := Move{Service: name, Method: StopFirst, Op: "replace", Cause: p.causes[name], Create: spec.UpTo(service.Replicas), Retire: containersOf(p.seen[name])}
	move.Writes = p.Writes[name]
	move.Holds = len(move.Writes)+len(service.Ports) > 0 || slices.ContainsFunc(p.seen[name], func(s Seen) bool { return s.Exclusive })
	if len(move.Retire) == 0 {
		move.Op, move.Cause = "create", describeService(service)
	}
	if p.running(name) == 0 {
		return move
	}
	move.Early = p.inTheWay(name)
	why := p.exclusive(service)
	switch wanted := cmp.Or(service.Order, p.usualOrder(name)); {
	case why != "" || move.Early:
		move.Interrupts = true
		move.Cause += "; stops first, as " + cmp.Or(why, "another service takes its port")
	case wanted == spec.StopFirst:
		move.Method, move.Interrupts = InPlace, p.running(name) == 1 || service.Replicas == 1
		move.Cause += "; stops first"
	case !p.onSwarm && p.mayBeRemembered(service): // Swarm chooses each task's address
		move.Method = StandIn
		move.Cause += "; rolls, back to its old addresses"
	default:
		move.Method = StartFirst
		move.Cause += "; rolls"
	}
	// An old replica cannot reach a new one across networks.
	move.Interrupts = move.Interrupts || len(p.After.Order()) > 1 && p.changesNetwork(service) != ""
	return move
}

func (p *planner) usualOrder(service string) string {
	if len(p.After.RoutesTo(service)) > 0 {
		return spec.StartFirst
	}
	return spec.StopFirst
}

func (p *planner) remove(name string) Move {
	exclusive := slices.ContainsFunc(p.seen[name], func(s Seen) bool { return s.Exclusive && s.Running })
	return Move{
		Service: name, Method: StopFirst, Op: "delete", Cause: "the new revision does not run it",
		Retire: containersOf(p.seen[name]), Early: exclusive || p.inTheWay(name), Interrupts: p.running(name) > 0,
	}
}

// exclusive says why an old and a new replica must never run at once.
func (p *planner) exclusive(service spec.Service) string {
	lends := slices.ContainsFunc(p.After.Services, func(other spec.Service) bool { return slices.Contains(other.Lenders(), service.Name) })
	switch {
	case p.Restoring:
		return "its data is replaced"
	case len(p.Writes[service.Name]) > 0:
		return "it has a writable volume"
	case len(service.Ports) > 0 || service.NetworkMode == spec.HostNamespace || len(service.Isolation.Devices) > 0:
		return "it holds a port or device of the node"
	case lends || len(service.Lenders()) > 0:
		return "it shares a namespace"
	case service.MACAddress != "" || slices.ContainsFunc(service.Networks, func(a spec.Attachment) bool { return a.IPv4+a.IPv6 != "" }):
		return "it has a fixed address"
	case slices.ContainsFunc(p.seen[service.Name], func(s Seen) bool { return s.Exclusive && s.Running }):
		return "it had a writable volume or a port of the node"
	}
	return ""
}

// inTheWay reports whether the old containers hold a port or a volume that another service takes, or a namespace that is going.
func (p *planner) inTheWay(name string) bool {
	old, _ := p.Before.Service(name)
	if p.Restoring || slices.ContainsFunc(old.Lenders(), func(lender string) bool { return p.causes[lender] != "" }) {
		return true
	}
	// What a failed revision's containers hold is not known.
	if slices.ContainsFunc(p.seen[name], func(s Seen) bool {
		return s.Exclusive && s.Running && !p.Before.Layout.Has(p.Before.Stack, s.Container)
	}) {
		return true
	}
	if slices.ContainsFunc(old.Mounts, func(m spec.Mount) bool { return !m.ReadOnly && p.handsOver(name, m.Source()) }) {
		return true
	}
	return slices.ContainsFunc(old.HeldPorts(), func(port spec.Port) bool {
		return slices.ContainsFunc(p.After.Services, func(other spec.Service) bool {
			return other.Name != name && slices.ContainsFunc(other.HeldPorts(), port.Clashes)
		})
	})
}

// handsOver reports whether another service is to write to what this one gives up.
func (p *planner) handsOver(name, source string) bool {
	return !slices.Contains(p.Writes[name], source) && slices.ContainsFunc(p.After.Services, func(other spec.Service) bool {
		return p.causes[other.Name] != "" && slices.Contains(p.Writes[other.Name], source)
	})
}

// mayBeRemembered reports whether a sibling may hold on to the service's addresses, as nginx does with
// those that it resolves at its start. What the service depends on does not call it, and what depends on
// it and is replaced starts after it.
func (p *planner) mayBeRemembered(service spec.Service) bool {
	needs := p.After.WithDependencies(service.Name)
	return slices.ContainsFunc(p.After.Services, func(sibling spec.Service) bool {
		owner, _ := p.After.Service(p.After.NetworkOwner(sibling.Name))
		near := slices.ContainsFunc(service.Networks, func(a spec.Attachment) bool { return owner.Joins(a.Network) && p.NewNetworks[a.Network] == "" })
		follows := p.causes[sibling.Name] != "" && slices.ContainsFunc(sibling.DependsOn, func(d spec.Dependency) bool { return d.Service == service.Name })
		return near && sibling.Replicas > 0 && !follows && !slices.Contains(needs, sibling.Name)
	})
}

// fitExtras has a service stop first if there is no room for its extra replica.
func (p *planner) fitExtras() {
	onNode := func(c placement.Cost) bool { return c.CPU <= p.Room.Node.CPU && c.Memory <= p.Room.Node.Memory }
	inQuota := func(c placement.Cost) bool { return c.CPU <= p.Room.Quota.CPU && c.Charged <= p.Room.Quota.Charged }
	var largest placement.Cost
	for i, move := range p.Moves {
		service, _ := p.After.Service(move.Service)
		lacking, cost := "the quota", placement.ReplicaCost(service)
		switch {
		case !move.Rolls():
			continue
		case !onNode(cost):
			lacking = "the node"
		case inQuota(cost) || p.Room.OneOver:
			p.Extra, largest = p.Extra.Plus(cost), largest.Max(cost)
			continue
		}
		p.Moves[i].Method, p.Moves[i].Interrupts = InPlace, move.Interrupts || p.running(move.Service) == 1 || service.Replicas == 1
		p.Moves[i].Cause = p.causes[move.Service] + "; stops first, as " + lacking + " has no room for an extra replica"
	}
	if largest != (placement.Cost{}) && (!onNode(p.Extra) || !inQuota(p.Extra)) {
		p.Extra, p.OneAtATime, p.OverQuota = largest, true, !inQuota(largest)
	}
}
