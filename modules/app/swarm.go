package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gorm.io/gorm"

	"shc/modules/node"
	"shc/modules/placement"
	"shc/modules/plan"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/quota"
	"shc/modules/runtime"
	"shc/modules/spec"
)

// swarmSight is the swarm as its manager sees it, whoever's its tasks are.
type swarmSight struct {
	members []node.Member
	fenced  map[string]bool
	// tasks has what the running tasks hold, by node and then by stack. Those that are not shc's have no stack.
	tasks map[string]map[string]quota.Room
	// meshed are the ports that the routing mesh holds on every node.
	meshed []spec.Port
}

func (s *Service) seeSwarm(ctx context.Context, members []node.Member) (*swarmSight, error) {
	manager := s.Nodes.Local()
	tasks, err := manager.Engine().Tasks(ctx, nil)
	meshed, unread := manager.Engine().MeshedPorts(ctx)
	sight := &swarmSight{members: members, tasks: map[string]map[string]quota.Room{}}
	for _, port := range meshed {
		sight.meshed = append(sight.meshed, portOf(port))
	}
	for _, task := range tasks {
		if task.Ended() || task.NodeID == "" || task.Spec.ContainerSpec == nil {
			continue
		}
		var holds spec.Service
		if reserved := cmp.Or(task.Spec.Resources, &docker.TaskResources{}).Reservations; reserved != nil {
			holds.Resources = spec.Resources{CPUReservation: (reserved.NanoCPUs + 1e6 - 1) / 1e6, MemoryReservation: reserved.MemoryBytes}
		}
		owner, cost := "", placement.Resources{CPU: holds.Resources.CPUReservation, Memory: holds.Resources.MemoryReservation}
		if labels := task.Spec.ContainerSpec.Labels; labels[spec.LabelInstance] == manager.Instance() && labels[spec.LabelStackID] != "" {
			owner, cost = labels[spec.LabelStackID], placement.ReplicaCost(holds).Room()
		}
		if sight.tasks[task.NodeID] == nil {
			sight.tasks[task.NodeID] = map[string]quota.Room{}
		}
		room := sight.tasks[task.NodeID][owner]
		room.Resources = room.Plus(cost)
		for _, port := range task.Status.PortStatus.Ports {
			room.Ports = append(room.Ports, portOf(port))
		}
		sight.tasks[task.NodeID][owner] = room
	}
	return sight, cmp.Or(err, unread)
}

func portOf(p docker.ServicePort) spec.Port {
	return spec.Port{Host: uint16(p.PublishedPort), Protocol: string(p.Protocol)}
}

// nodes counts, for each stack, the more of what it has reserved and what it runs: the one has deployments in flight, and the other what Swarm has moved.
func (v *swarmSight) nodes(l ledger, stackID string) []placement.SwarmNode {
	nodes := make([]placement.SwarmNode, len(v.members))
	for i, m := range v.members {
		host, about := m.Host, m.Swarm
		host.SwarmID = about.ID
		n := placement.SwarmNode{
			Node: m.Describe(), ID: about.ID, Hostname: about.Description.Hostname, Role: string(about.Spec.Role), IP: about.Status.Addr,
			NodeLabels: about.Spec.Labels, EngineLabels: about.Description.Engine.Labels, Closed: m.Closed(),
			Agent: host.Present, Fenced: v.fenced[about.ID], Ports: slices.Concat(l.portsOn(host, stackID), v.meshed),
		}
		used, reserved := l.reservedOn(host), map[string]placement.Resources{}
		for _, room := range l.rooms[about.ID] {
			reserved[room.StackID] = reserved[room.StackID].Plus(room.Resources)
		}
		for owner, room := range v.tasks[about.ID] {
			if used = used.Plus(room.Less(reserved[owner])); owner != stackID {
				n.Ports = append(n.Ports, room.Ports...)
			}
		}
		n.Free = n.Size.Less(used)
		nodes[i] = n
	}
	return nodes
}

// swarmPlanner looks at the swarm, and scales the revision to it. What it returns also settles where the stack's volumes are.
func (s *Service) swarmPlanner(ctx context.Context, o *Order, a *admission, now *present, images *runtime.Pinner) (func(plan.Input) (plan.Rollout, error), error) {
	swarm, err := s.swarmFor(ctx, a, images)
	if err != nil {
		return nil, err
	}
	swarm.Scale(a.Spec(), *cmp.Or(a.Current.Request.HA, new(false)))
	if o.picked = true; now != nil {
		swarm.Displace(now.seen[node.LocalName])
	}
	return func(in plan.Input) (plan.Rollout, error) {
		rollout, err := plan.OnSwarm(in, swarm)
		a.Current.Nodes = []string{cmp.Or(s.Nodes.InSwarm(rollout.HomeNode).Name, node.LocalName)}
		return rollout, err
	}, nil
}

func (s *Service) swarmFor(ctx context.Context, a *admission, images *runtime.Pinner) (swarm plan.Swarm, _ error) {
	members, err := s.Nodes.Swarm(ctx)
	if err == nil {
		err = s.suitSwarm(a, members)
	}
	if err == nil {
		a.swarm, err = s.seeSwarm(ctx, members)
	}
	if err != nil {
		return swarm, err
	}
	manager := s.Nodes.Local().Facts
	swarm = plan.Swarm{
		Bound: map[string]bool{}, NeedsAgent: map[string]string{}, Only: a.Current.Request.Nodes,
		Fence: a.Current.ByMember && !s.Firewall.Waived, Platform: spec.Platform{OS: manager.OS, Arch: []string{manager.Arch}},
	}
	if swarm.Fence {
		a.swarm.fenced = s.Firewall.Fenced(ctx, members, false)
	}
	if len(a.Current.Nodes) > 0 {
		if swarm.Home = s.Nodes.Host(a.Current.Nodes[0]).SwarmID; !slices.ContainsFunc(members, func(m node.Member) bool { return m.Swarm.ID == swarm.Home }) {
			return swarm, errPinned(a.Stack, a.Current.Nodes, "that is not in the swarm")
		}
	}
	allHaveAgents := !slices.ContainsFunc(members, func(m node.Member) bool { return !m.HasAgent() && m.Closed() == "" })
	for _, service := range a.Spec().Services {
		swarm.Bound[service.Name] = images.Bound(a.Spec(), service)
		switch pin := a.Current.Terms.Images[service.Image]; {
		case swarm.Bound[service.Name]:
			swarm.NeedsAgent[service.Name] = "its volumes"
		case slices.ContainsFunc(a.Spec().Hooks.Commands(), func(c spec.Action) bool { return c.Exec == service.Name }):
			swarm.NeedsAgent[service.Name] = "the app's exec actions"
		case service.Image == spec.SelfImage || pin != "" && !strings.Contains(pin, "@") && (allHaveAgents || swarm.Fence):
			swarm.NeedsAgent[service.Name] = "an image that no registry has"
		}
	}
	ledger, err := readLedger(s.DB.Read(ctx))
	swarm.Nodes = a.swarm.nodes(ledger, a.ID)
	return swarm, err
}

// suitSwarm refuses what this swarm cannot do, although a compose file for Swarm may say it.
func (s *Service) suitSwarm(a *admission, members []node.Member) error {
	for _, name := range a.Current.Request.Nodes {
		if !slices.ContainsFunc(members, func(m node.Member) bool { return m.Name == name }) && a.Previous == nil {
			return errs.NotFound.Newf("the swarm has no node %.60q", name).Hint("an operator lists them with: shc node list")
		}
	}
	if slices.Contains(a.Spec().Grants, spec.HostAccess) && !s.Firewall.Waived {
		return errs.Unsupported.Newf("the grant %s cannot be expressed on Swarm, whose tasks all leave a node by one bridge", spec.HostAccess).Hint("use --runtime %s", spec.Compose)
	}
	old := slices.IndexFunc(members, func(m node.Member) bool { return m.EngineBefore(25) })
	for _, service := range a.Spec().Services {
		if len(service.Isolation.SecurityOpt) > 0 && old >= 0 {
			return errs.Unsupported.Newf("services.%s.security_opt cannot be expressed on Swarm before Engine 25, and node %s would ignore it", service.Name, members[old].Name).
				Hint("drop it, keep the stack to newer nodes with --node, or use --runtime compose")
		}
	}
	return nil
}

// reserveOnSwarm sees that the plan still fits, now that nothing else can be reserved.
func (s *Service) reserveOnSwarm(tx *gorm.DB, l ledger, a *admission) error {
	rooms, takes := quota.RoomOf(a.ID, a.Revision, a.Spec(), a.Current.Layout), a.copies[0].rollout.Takes
	taken := map[string]quota.Room{}
	for _, n := range a.swarm.nodes(l, a.ID) {
		need, placed := takes[n.ID]
		if !placed {
			continue
		}
		clash := slices.ContainsFunc(rooms[n.ID].Ports, func(p spec.Port) bool { return slices.ContainsFunc(n.Ports, p.Clashes) })
		if host := s.Nodes.InSwarm(n.ID); clash || !n.Free.Covers(need) || host.Name != "" && host.State != node.Active && host.State != node.Removed {
			return errs.NoSwarmRoom.Newf("another deployment has just taken the room on node %s", n.Name).Hint("try again")
		}
		taken[n.ID] = quota.Room{StackID: a.ID, SwarmID: n.ID, Revision: a.Revision, Resources: need, Ports: rooms[n.ID].Ports}
	}
	return quota.TakeRoom(tx, taken)
}
