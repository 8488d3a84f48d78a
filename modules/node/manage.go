package node

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gorm.io/gorm"

	"shc/modules/placement"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

var labelPattern = spec.MustForm(`^[a-zA-Z0-9][a-zA-Z0-9_.-]*$`, 63)

// Member is a node by the name that an operator knows it by: one of shc's, one of the swarm's, or both.
type Member struct {
	Name string
	// Host has no Name for a worker without an agent, and Swarm no ID for a node outside the swarm.
	Host  Host
	Swarm docker.SwarmNode
}

// Members returns shc's nodes, and then the swarm's others.
func (n *Nodes) Members(ctx context.Context) (members []Member, _ error) {
	inSwarm, err := n.swarmNodes(ctx)
	if docker.IsNoManager(err) {
		err = nil
	}
	taken := map[string]bool{}
	for _, host := range n.All() {
		member := Member{Name: host.Name, Host: host}
		if at := slices.IndexFunc(inSwarm, func(s docker.SwarmNode) bool { return s.ID == host.SwarmID }); at >= 0 {
			member.Swarm = inSwarm[at]
			inSwarm = slices.Delete(inSwarm, at, at+1)
		}
		members, taken[host.Name] = append(members, member), true
	}
	for _, worker := range inSwarm {
		name := worker.Description.Hostname
		if taken[name] || name == "" {
			name = worker.ID
		}
		members, taken[name] = append(members, Member{Name: name, Swarm: worker}), true
		n.workers.Store(worker.ID, name)
	}
	return members, err
}

// WorkerName is that of a node of the swarm that has no agent, or else its id.
func (n *Nodes) WorkerName(id string) string {
	stored, _ := n.workers.Load(id)
	name, _ := stored.(string)
	return cmp.Or(name, id)
}

// Member finds one by its name.
func (n *Nodes) Member(ctx context.Context, name string) (Member, error) {
	members, err := n.Members(ctx)
	if at := slices.IndexFunc(members, func(m Member) bool { return m.Name == name }); at >= 0 || err != nil {
		return members[max(at, 0)], err
	}
	return Member{}, errs.NotFound.Newf("there is no node %.60q", name).Hint("list them with: shc node list")
}

// HasAgent reports whether shc itself runs on the node.
func (m Member) HasAgent() bool { return m.Host.Name != "" }

// InSwarm reports whether the node is in the server's swarm.
func (m Member) InSwarm() bool { return m.Swarm.ID != "" }

// Drained reports whether the node takes no new work.
func (m Member) Drained() bool {
	return m.HasAgent() && m.Host.State != Active || m.InSwarm() && m.Swarm.Spec.Availability != "active"
}

// Down reports whether the swarm has lost the node.
func (m Member) Down() bool { return m.InSwarm() && m.Swarm.Status.State != "ready" }

// Closed says why the swarm's node takes no new replica, or is empty.
func (m Member) Closed() string {
	switch {
	case m.Drained():
		return "it is drained"
	case m.Down():
		return "it is down"
	}
	return ""
}

// EngineBefore reports whether the swarm's node has an engine older than that major version.
func (m Member) EngineBefore(major int) bool {
	first, _, _ := strings.Cut(m.Swarm.Description.Engine.EngineVersion, ".")
	has, _ := strconv.Atoi(first) // what cannot be read counts as old
	return has < major
}

// View describes the node to its operator.
func (m Member) View(free placement.Resources) wire.Node {
	about, room := m.Describe(), func(r placement.Resources) wire.Room { return wire.Room{CPU: float64(r.CPU) / 1000, Memory: r.Memory} }
	view := wire.Node{
		Name: m.Name, Status: "ready", Agent: m.HasAgent(), Swarm: string(m.Swarm.Spec.Role), Address: m.Host.Address,
		OS: about.OS, Arch: about.Arch, Labels: map[string]string{}, Size: room(about.Size), Free: room(free),
	}
	for _, label := range about.Labels {
		key, value, _ := strings.Cut(label, "=")
		view.Labels[key] = value
	}
	if m.Drained() {
		view.Status = "drained"
	} else if m.Down() || m.HasAgent() && !m.Host.Present {
		view.Status = "silent"
	}
	return view
}

// Describe returns what placement knows of the node.
func (m Member) Describe() placement.Node {
	if !m.InSwarm() {
		return m.Host.Describe()
	}
	about := m.Swarm.Description
	labels := slices.DeleteFunc(spec.Environ(m.Swarm.Spec.Labels), func(label string) bool { return strings.HasPrefix(label, markPrefix) })
	return placement.Node{
		Name: m.Name, OS: about.Platform.OS, Arch: placement.Architecture(about.Platform.Architecture),
		Labels: slices.Concat(spec.Environ(about.Engine.Labels), spec.Environ(m.Host.Record.Labels), labels),
		Size:   placement.Resources{CPU: about.Resources.NanoCPUs / 1e6, Memory: about.Resources.MemoryBytes},
	}
}

// Change sets a node's labels and address. Labels go to the swarm too, where constraints read them.
func (n *Nodes) Change(ctx context.Context, m Member, change wire.NodeChange, record func(*gorm.DB) error) error {
	for key, value := range change.Labels {
		if !labelPattern.MatchString(key) || strings.HasPrefix(key, markPrefix) || len(value) > 255 || strings.ContainsFunc(value, unicode.IsControl) {
			return errs.BadRequest.Newf("%.70q is not a label such as gpu=true or zone=a", key+"="+value)
		}
	}
	if change.Address != nil && !m.HasAgent() {
		return errs.NeedsAgent.Newf("node %s has no agent, so it serves no hosts and needs no address", m.Name).
			Hint("to serve hosts there, an operator starts `shc agent` on it")
	} else if err := checkAddress(*cmp.Or(change.Address, new(string))); err != nil {
		return err
	}
	relabel := func(labels map[string]string) {
		maps.DeleteFunc(labels, func(key, _ string) bool { return slices.Contains(change.Unlabel, key) })
		maps.Copy(labels, change.Labels)
	}
	return n.changeBoth(ctx, m, record, func(s *docker.SwarmNode) { relabel(s.Spec.Labels) }, func(r *Record) {
		relabel(r.Labels)
		r.Address = *cmp.Or(change.Address, &r.Address)
	})
}

// SetState drains, activates or removes a node. One that is removed loses its link, and needs a new join token.
func (n *Nodes) SetState(ctx context.Context, m Member, state State, record func(*gorm.DB) error) error {
	if state == Removed && m.Name == LocalName {
		return errs.BadRequest.Newf("the server's own node cannot be removed").Hint("keep stacks off it with: shc node drain %s", LocalName)
	}
	if state == Drained && m.Name != LocalName && !n.Answers(ctx, m.Name) {
		state = Halted
	}
	err := n.changeBoth(ctx, m, record, func(s *docker.SwarmNode) {
		switch {
		case state == Active:
			s.Spec.Availability = "active"
		case s.Spec.Availability == "active" && (state == Removed || !m.HasAgent()):
			s.Spec.Availability = "pause"
		}
		if state == Removed {
			delete(s.Spec.Labels, n.mark(agentMark))
			delete(s.Spec.Labels, n.mark(fencedMark))
		}
	}, func(r *Record) { r.State = state })
	if n.Host(m.Name).State == Removed {
		n.update(func() { n.unlinkLocked(m.Name) })
	}
	if err != nil || !m.InSwarm() {
		return err
	}
	return n.PauseDrained(ctx)
}

// Answers reports whether the node's agent and engine both do, at this moment.
func (n *Nodes) Answers(ctx context.Context, name string) bool {
	visit, _ := n.Visit(name)
	return visit != nil && visit.Lasts(ctx)
}

// PauseDrained keeps Swarm from moving tasks to drained nodes. Swarm's own drain would cut requests. A node is
// not paused while a replica is pinned there, which could then never start again.
func (n *Nodes) PauseDrained(ctx context.Context) error {
	for _, host := range n.All() {
		if host.State == Active || host.SwarmID == "" {
			continue
		}
		services, err := n.local.engine.Services(ctx, docker.Labels{spec.LabelInstance: n.instance})
		pinned := slices.ContainsFunc(services, func(s docker.Service) bool {
			return slices.Contains(cmp.Or(s.Spec.TaskTemplate.Placement, &docker.TaskPlacement{}).Constraints, "node.id=="+host.SwarmID)
		})
		if err == nil && !pinned {
			err = n.local.engine.ChangeSwarmNode(ctx, host.SwarmID, func(s *docker.SwarmNode) (changed bool) {
				if changed = s.Spec.Availability == "active" && n.Host(host.Name).State != Active; changed {
					s.Spec.Availability = "pause"
				}
				return changed
			})
		}
		if err != nil && !docker.IsNotFound(err) && !docker.IsNoManager(err) {
			return err
		}
	}
	return nil
}

func (n *Nodes) changeBoth(ctx context.Context, m Member, record func(*gorm.DB) error, inSwarm func(*docker.SwarmNode), own func(*Record)) (err error) {
	if m.HasAgent() {
		err = n.change(ctx, m.Name, func(tx *gorm.DB, r *Record) error {
			if r.State == Removed {
				return errs.NotFound.Newf("node %s has been removed", m.Name).Hint("choose another node; the machine can join again with a new token")
			}
			own(r)
			return record(tx)
		})
	} else {
		err = n.db.Write(ctx, record)
	}
	if err != nil || !m.InSwarm() {
		return err
	}
	return n.local.engine.ChangeSwarmNode(ctx, m.Swarm.ID, func(s *docker.SwarmNode) bool {
		inSwarm(s)
		return true
	})
}
