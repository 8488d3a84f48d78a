package runtime

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// swarmDriver runs each replica as a Swarm service of one task. Swarm's own replicas cannot be placed, drained or
// replaced one by one; these can, and their shared alias makes them one service to their callers.
type swarmDriver struct{ *Runtime }

func (d swarmDriver) Observe(ctx context.Context, t Target, labels docker.Labels) ([]Replica, error) {
	labels = maps.Clone(labels)
	labels[spec.LabelRole] = spec.RoleService
	services, err := t.swarm().Services(ctx, labels)
	if err != nil || len(services) == 0 {
		return nil, err
	}
	tasks, err := t.swarm().Tasks(ctx, labels)
	byService := map[string][]docker.Task{}
	for _, task := range tasks {
		byService[task.ServiceID] = append(byService[task.ServiceID], task)
	}
	replicas := make([]Replica, len(services))
	for i, service := range services {
		replicas[i] = replicaOf(service, newestFirst(byService[service.ID]))
		replicas[i].Node, replicas[i].Worker = d.nodes.InSwarm(replicas[i].SwarmID).Name, d.nodes.WorkerName(replicas[i].SwarmID)
	}
	return sortReplicas(replicas), err
}

func newestFirst(tasks []docker.Task) []docker.Task {
	slices.SortFunc(tasks, func(a, b docker.Task) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return tasks
}

func replicaOf(service docker.Service, tasks []docker.Task) Replica {
	r := labelled(service.Spec.Labels)
	r.ID, r.Name, r.State, r.Status, r.service = service.ID, service.Spec.Name, "exited", "Stopped", &service
	if len(tasks) == 0 {
		return r
	}
	task := tasks[0]
	r.tasks, r.SwarmID, r.Status = tasks, task.NodeID, describeTask(task)
	if task.Status.ContainerStatus != nil {
		r.ID = cmp.Or(task.Status.ContainerStatus.ContainerID, r.ID)
	}
	switch {
	case task.Status.State == "running":
		r.State = "running"
	case task.Ended():
		r.Finished = task.Status.State == "complete"
	case len(tasks) > 1:
		r.State = "restarting"
	default:
		r.State, r.Starting = "starting", true
	}
	return r
}

func describeTask(task docker.Task) string {
	return strings.TrimSuffix(string(task.Status.State)+": "+task.Status.Err, ": ")
}

func (d swarmDriver) Apply(ctx context.Context, s *steps.Step, t Target, service spec.Service, want Want) error {
	switch want.State {
	case Created:
		return d.create(ctx, t, service, want)
	case Running:
		return d.start(ctx, t, service, want)
	default:
		replicas, err := chosen(ctx, d, t, service.Name, want.Only)
		return cmp.Or(err, each(ctx, replicas, func(replica Replica) error {
			err := d.Halt(ctx, s, t, replica.container())
			if err == nil {
				want.Report(replica.Name, "stopped")
			}
			return err
		}))
	}
}

func (d swarmDriver) create(ctx context.Context, t Target, service spec.Service, want Want) error {
	shape, err := d.shapeOf(ctx, t, service)
	if err != nil {
		return err
	}
	var login docker.Login
	if strings.Contains(shape.imageRef, "@") {
		if login, err = d.loginFor(ctx, t.Scope, shape.imageRef); err != nil {
			return err
		}
	}
	var files docker.TaskContainer
	for _, file := range t.swarmFiles(service) {
		if err := t.swarm().GiveFile(ctx, file, &files); err != nil {
			return errs.StackFailed.Newf("Swarm refused the file %s of service %s: %v", file.Target, service.Name, err)
		}
	}
	return each(ctx, want.replicas(service), func(replica int) error {
		request, err := t.serviceSpec(shape, replica)
		if err != nil {
			return err
		}
		request.TaskTemplate.ContainerSpec.Secrets, request.TaskTemplate.ContainerSpec.Configs = files.Secrets, files.Configs
		request.TaskTemplate.Placement = d.pinOf(t, service.Name, replica)
		created, err := t.swarm().EnsureService(ctx, request, t.owner(spec.LabelService, service.Name), login)
		if err != nil {
			return errs.StackFailed.Newf("Swarm refused service %s: %v", service.Name, err)
		}
		want.Report(request.Name, resultOf(created, "created"))
		return nil
	})
}

// start has each replica begin on the node that it was placed on, so that Swarm follows the packing.
func (d swarmDriver) start(ctx context.Context, t Target, service spec.Service, want Want) error {
	members, err := d.nodes.Swarm(ctx)
	if err != nil {
		return err
	}
	return each(ctx, want.replicas(service), func(replica int) error {
		c := t.Current.Layout.Container(service.Name, replica)
		pin, placed := d.pinOf(t, service.Name, replica), t.Current.Layout.Services[service.Name]
		if !placed.Roaming.Pinned && !slices.ContainsFunc(members, func(m node.Member) bool { return m.Swarm.ID == placed.Nodes[replica-1] && !m.Down() && !m.Drained() }) {
			pin = d.rangeOf(t, service, replica)
		}
		started, err := d.scaleUp(ctx, t, c, want.Since, pin)
		if err == nil {
			want.Report(t.nameOf(c), resultOf(started, "started"))
		}
		return err
	})
}

// scaleUp gives a replica a task, unless it has one, or has had one since then. A nil placement leaves the one that it has.
func (swarmDriver) scaleUp(ctx context.Context, t Target, c spec.Container, since time.Time, placement *docker.TaskPlacement) (started bool, _ error) {
	_, tasks, err := t.tasksOf(ctx, c)
	if err != nil {
		return false, err
	}
	spent := len(tasks) > 0 && tasks[0].Ended() && tasks[0].CreatedAt.Before(since)
	err = t.swarm().ChangeService(ctx, t.nameOf(c), t.owner(), func(s *docker.ServiceSpec) bool {
		if started = *s.Mode.Replicated.Replicas == 0 || spent; started {
			s.Mode.Replicated.Replicas, s.TaskTemplate.Placement = new(uint64(1)), cmp.Or(placement, s.TaskTemplate.Placement)
			s.TaskTemplate.ForceUpdate++
		}
		return started
	})
	return started, err
}

func (t Target) tasksOf(ctx context.Context, c spec.Container) (docker.Service, []docker.Task, error) {
	service, err := t.swarm().OwnedService(ctx, t.nameOf(c), t.owner())
	if docker.IsNotFound(err) {
		return service, nil, errRemoved(t, c)
	} else if err != nil {
		return service, nil, err
	}
	tasks, err := t.swarm().TasksOf(ctx, service.ID)
	return service, newestFirst(tasks), err
}

func (d swarmDriver) Retirees(ctx context.Context, t Target, containers []spec.Container) ([]retiree, error) {
	replicas, err := d.Observe(ctx, t, t.owner())
	running := []retiree{}
	for _, replica := range replicas {
		if replica.State != "exited" && slices.Contains(containers, replica.container()) {
			running = append(running, retiree{Container: replica.container()})
		}
	}
	return running, err
}

func (d swarmDriver) Halt(ctx context.Context, s *steps.Step, t Target, c spec.Container) error {
	err := t.swarm().ChangeService(ctx, t.nameOf(c), t.owner(), func(s *docker.ServiceSpec) bool {
		was := *s.Mode.Replicated.Replicas
		s.Mode.Replicated.Replicas = new(uint64)
		return was > 0
	})
	if docker.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	return d.awaitEnd(ctx, s, func() ([]docker.Task, error) {
		_, tasks, err := t.tasksOf(ctx, c)
		return tasks, err
	})
}

// awaitEnd waits until each task's node has said that it is over. A node that is down may be running its tasks
// still. That is borne, unless they write to a volume and the operator has not said that the node has stopped.
func (d swarmDriver) awaitEnd(ctx context.Context, s *steps.Step, list func() ([]docker.Task, error)) error {
	waiting := pending{step: s}
	defer waiting.on("")
	for began := time.Now(); ; {
		tasks, err := list()
		if tasks = slices.DeleteFunc(tasks, func(task docker.Task) bool { return task.Ended() || task.NodeID == "" }); err != nil || len(tasks) == 0 {
			return err
		}
		if time.Since(began) > lookGap {
			silent, reachable, err := d.silentWriter(ctx, tasks)
			if err != nil || silent == "" && !reachable {
				return err
			} else if silent != "" && s.Run().Error != nil { // an undo is retried, and must not hold the run's end up
				return errs.NodeAway.Newf("node %s is down, and may still be running the replica", silent)
			}
			waiting.on(silent)
		}
		if err := s.Pause(ctx, pollPause(began)); err != nil {
			return err
		}
	}
}

// silentWriter names a node that is down and may be writing, and reports whether any of the tasks' nodes will yet answer.
func (d swarmDriver) silentWriter(ctx context.Context, tasks []docker.Task) (name string, reachable bool, _ error) {
	members, err := d.nodes.Swarm(ctx)
	for _, task := range tasks {
		host := d.nodes.InSwarm(task.NodeID)
		switch {
		case slices.ContainsFunc(members, func(m node.Member) bool { return m.Swarm.ID == task.NodeID && !m.Down() }):
			reachable = reachable || task.Status.State != "orphaned" // the node is back, and will never speak of it again
		case writesToVolume(task.Spec) && host.Name != "" && !host.Stopped(): // a writer's node has an agent, unless it has left the swarm
			name = host.Name
		}
	}
	return name, reachable, err
}

func writesToVolume(task docker.TaskSpec) bool {
	return slices.ContainsFunc(task.ContainerSpec.Mounts, func(m docker.Mount) bool { return !m.ReadOnly && m.Type != docker.TmpfsMount })
}

// pending shows a step as waiting for at most one node.
type pending struct {
	step *steps.Step
	node string
	over func()
}

func (p *pending) on(node string) {
	if node == p.node {
		return
	} else if p.node != "" {
		p.over()
	}
	if p.node = node; node != "" {
		p.over = p.step.Pend(node)
	}
}

// Swarm has no events for tasks.
func pollPause(began time.Time) time.Duration {
	return min(max(time.Since(began)/dialPauseShare, 40*time.Millisecond), time.Second)
}

func (d swarmDriver) Revive(ctx context.Context, _ *steps.Step, t Target, old retiree) error {
	_, err := d.scaleUp(ctx, t, old.Container, time.Now(), nil)
	return err
}

// Discard returns before the tasks have stopped. Whatever goes next waits for them, with awaitDiscarded.
func (swarmDriver) Discard(ctx context.Context, t Target, replicas []Replica) error {
	if err := each(ctx, replicas, func(replica Replica) error { return t.swarm().RemoveService(ctx, replica.service.ID) }); err != nil {
		return err
	}
	return t.swarm().RemoveFiles(ctx, t.owner())
}

func (r *Runtime) awaitDiscarded(ctx context.Context, s *steps.Step, t Target) error {
	if !t.OnSwarm() {
		return nil
	}
	return swarmDriver{r}.awaitEnd(ctx, s, func() ([]docker.Task, error) {
		tasks, err := t.swarm().Tasks(ctx, t.owner())
		services, unread := t.swarm().Services(ctx, t.owner())
		return slices.DeleteFunc(tasks, func(task docker.Task) bool {
			return slices.ContainsFunc(services, func(s docker.Service) bool { return s.ID == task.ServiceID })
		}), cmp.Or(err, unread)
	})
}

// Endpoints are the services' names. Unlike their tasks' addresses, those hold when Swarm restarts or moves a task, even while the server is down.
func (swarmDriver) Endpoints(_ context.Context, t Target, others ...spec.Container) (map[spec.Container]string, error) {
	names := map[spec.Container]string{}
	for _, revision := range []*stack.Revision{&t.Current, cmp.Or(t.Previous, &t.Current)} {
		for service, placed := range revision.Layout.Services {
			for replica := range placed.Nodes {
				others = append(others, revision.Layout.Container(service, replica+1))
			}
		}
	}
	for _, c := range others {
		names[c] = t.nameOf(c) + "."
	}
	return names, nil
}
