package node

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// Marks are the labels that shc puts on a swarm's nodes, so that Swarm itself moves a task only to where it may run.
const (
	markPrefix = "shc-"
	agentMark  = "agent"
	fencedMark = "fenced"
)

const (
	proofPatience = 30 * time.Second
	proofRest     = time.Minute
)

func (n *Nodes) mark(name string) string { return markPrefix + n.instance + "." + name }

// WithAgent is the constraint that keeps a task on nodes with an agent.
func (n *Nodes) WithAgent() string { return "node.labels." + n.mark(agentMark) + "==true" }

// Fenced is the constraint that keeps a task on nodes whose firewall covers it.
func (n *Nodes) Fenced() string { return "node.labels." + n.mark(fencedMark) + "==true" }

// MarkFenced records in the swarm whether the node's firewall covers its tasks.
func (n *Nodes) MarkFenced(ctx context.Context, m Member, fenced bool) error {
	labels := docker.Labels{n.mark(fencedMark): strconv.FormatBool(fenced)}
	if labels.On(m.Swarm.Spec.Labels) {
		return nil
	}
	return n.local.engine.ChangeSwarmNode(ctx, m.Swarm.ID, func(s *docker.SwarmNode) bool { return setLabels(s, labels) })
}

func setLabels(s *docker.SwarmNode, labels map[string]string) (changed bool) {
	changed = !docker.Labels(labels).On(s.Spec.Labels)
	maps.Copy(s.Spec.Labels, labels)
	return changed
}

// Swarm returns the members of the swarm that the server's engine manages.
func (n *Nodes) Swarm(ctx context.Context) ([]Member, error) {
	members, err := n.Members(ctx)
	if members = slices.DeleteFunc(members, func(m Member) bool { return !m.InSwarm() }); err == nil && len(members) == 0 {
		return nil, errs.Unsupported.Newf("the server's engine manages no swarm").Hint("an operator starts one with `docker swarm init`; or use --runtime compose")
	}
	return members, err
}

// swarmNodes lists the swarm, after finding out which of its nodes are shc's own.
func (n *Nodes) swarmNodes(ctx context.Context) ([]docker.SwarmNode, error) {
	nodes, err := n.local.engine.SwarmNodes(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(nodes, func(a, b docker.SwarmNode) int {
		return cmp.Or(strings.Compare(a.Description.Hostname, b.Description.Hostname), strings.Compare(a.ID, b.ID))
	})
	hosts := n.All()
	isOwn := func(s docker.SwarmNode) bool {
		return slices.ContainsFunc(hosts, func(h Host) bool { return h.SwarmID == s.ID })
	}
	if slices.ContainsFunc(nodes, func(s docker.SwarmNode) bool { return !isOwn(s) }) {
		for _, host := range hosts {
			if host.Present && !slices.ContainsFunc(nodes, func(s docker.SwarmNode) bool { return s.ID == host.SwarmID }) {
				n.match(ctx, host.Name, nodes)
			}
		}
	}
	for _, host := range n.All() {
		if at := slices.IndexFunc(nodes, func(s docker.SwarmNode) bool { return s.ID == host.SwarmID }); at >= 0 {
			err = cmp.Or(err, n.markAgent(ctx, host, &nodes[at]))
		}
	}
	return nodes, err
}

func (n *Nodes) markAgent(ctx context.Context, host Host, s *docker.SwarmNode) error {
	labels := map[string]string{n.mark(agentMark): "true"}
	if maps.Copy(labels, host.Record.Labels); docker.Labels(labels).On(s.Spec.Labels) {
		return nil
	}
	return n.local.engine.ChangeSwarmNode(ctx, s.ID, func(stored *docker.SwarmNode) bool {
		defer func() { *s = *stored }()
		return setLabels(stored, labels)
	})
}

// match records which of the swarm's nodes a host is. One that cannot prove it counts as outside the swarm.
func (n *Nodes) match(ctx context.Context, name string, nodes []docker.SwarmNode) {
	n.proving.Lock()
	defer n.proving.Unlock()
	ctx, cancel := context.WithTimeout(ctx, proofPatience)
	defer cancel()
	host := n.Host(name)
	if time.Since(n.unproved[name]) < proofRest {
		return
	}
	info, err := host.Engine().Info(ctx)
	if err == nil && (info.SwarmID == host.SwarmID || !slices.ContainsFunc(nodes, func(s docker.SwarmNode) bool {
		return s.ID == info.SwarmID && s.Status.State == "ready" && s.Spec.Availability == "active" || s.ID == info.SwarmID && name == LocalName
	})) {
		return
	}
	if err == nil && name != LocalName {
		err = n.prove(ctx, host, info.SwarmID)
	}
	if err == nil {
		err = n.change(ctx, name, func(_ *gorm.DB, r *Record) error {
			r.SwarmID = info.SwarmID
			return nil
		})
	}
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		n.unproved[name] = time.Now()
	}
}

// prove does not take an agent's word for its id, which would get it another node's volumes and secrets. It has the
// swarm make a container on that node, which never starts, and asks the agent for a random label of it.
func (n *Nodes) prove(ctx context.Context, host Host, swarmID string) error {
	ref, err := host.SelfImage(ctx)
	if err != nil {
		return err
	}
	image, err := host.Engine().Image(ctx, ref)
	if err != nil || !imageID.MatchString(image.ID) { // the node would pull any other name
		return cmp.Or(err, errors.New("the agent named no image"))
	}
	owner, nonce := docker.Labels{spec.LabelInstance: n.instance, spec.LabelRole: spec.RoleProof}, spec.NewID()+spec.NewID()
	labels := maps.Clone(owner)
	labels[spec.LabelHash] = nonce
	defer n.removeProofs(context.WithoutCancel(ctx), owner)
	_, err = n.local.engine.EnsureService(ctx, docker.ServiceSpec{
		Name: "shc-proof-" + spec.NewID(), Labels: owner,
		TaskTemplate: docker.TaskSpec{
			ContainerSpec: &docker.TaskContainer{Image: image.ID, Command: []string{"/" + nonce}, Labels: labels},
			Placement:     &docker.TaskPlacement{Constraints: []string{"node.id==" + swarmID}}, RestartPolicy: &docker.TaskRestart{Condition: "none"},
		},
	}, owner, docker.Login{})
	for ; err == nil; time.Sleep(50 * time.Millisecond) {
		var found []docker.ContainerSummary
		if found, err = host.Engine().Containers(ctx, owner); slices.ContainsFunc(found, func(c docker.ContainerSummary) bool { return labels.On(c.Labels) }) {
			return nil
		}
	}
	return err
}

var imageID = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// removeProofs also takes those that a killed server left. What it cannot remove, the next proof does.
func (n *Nodes) removeProofs(ctx context.Context, owner docker.Labels) {
	services, _ := n.local.engine.Services(ctx, owner)
	for _, service := range services {
		_ = n.local.engine.RemoveService(ctx, service.ID)
	}
}
