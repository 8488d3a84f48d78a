package runtime

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/wire"
)

// How long Swarm may find no node for a task. The room of one that has just stopped is freed a moment later.
const pendingPatience = 5 * time.Second

// convergence follows one replica's tasks until one is ready, or none can become so.
type convergence struct {
	swarmDriver
	step             *steps.Step
	target           Target
	service          spec.Service
	replica          int
	complete, steady bool

	waiting  pending
	awaiting string
	needs    *conditions
	// since is when the wait began, or last began again after its node was down.
	since, unplacedSince time.Time
	// running is the task that has been running since runningSince.
	running      string
	runningSince time.Time
	// judged has the tasks that have ended. crashes counts those that did so with nothing left to wait for.
	judged  map[string]bool
	crashes int
	// unattached counts the tasks that could not start for want of an overlay.
	unattached int
}

func (d swarmDriver) Await(ctx context.Context, s *steps.Step, t Target, service spec.Service, replica int, o awaitOptions) (err error) {
	c := &convergence{swarmDriver: d, step: s, target: t, service: service, replica: replica, complete: o.Complete, steady: o.Steady, since: time.Now(), judged: map[string]bool{}}
	c.waiting.step = s
	defer c.waiting.on("")
	c.needs = newConditions(s, t.nameOf(c.container()))
	c.needs.all = c.conditions()
	defer func() { c.needs.end(ctx, err) }()
	for began := time.Now(); ; {
		done, err := c.look(ctx)
		if done || err != nil {
			return err
		}
		if c.waiting.node == "" {
			c.needs.report(ctx)
			s.Report(steps.Progress{Done: int64(time.Since(c.since).Seconds()), Total: int64(c.limit().Seconds()), Unit: "seconds", Text: s.Mask(ctx, "waiting for "+c.awaiting)})
		}
		if err := s.Pause(ctx, pollPause(began)); err != nil {
			return err
		}
	}
}

func (d swarmDriver) Recheck(ctx context.Context, s *steps.Step, t Target, service spec.Service, replica int) error {
	_, tasks, err := t.tasksOf(ctx, t.Current.Layout.Container(service.Name, replica))
	if err != nil || len(tasks) > 0 && tasks[0].Status.State == "running" && (len(tasks) == 1 || tasks[0].CreatedAt.Before(s.Run().CreatedAt)) {
		return err
	}
	return d.Await(ctx, s, t, service, replica, awaitOptions{})
}

func (c *convergence) limit() time.Duration {
	if c.complete {
		return completeLimit
	}
	return readyLimit + time.Duration(cmp.Or(c.service.Health, &spec.HealthCheck{}).StartPeriod)
}

func (c *convergence) container() spec.Container {
	return c.target.Current.Layout.Container(c.service.Name, c.replica)
}

func (c *convergence) look(ctx context.Context) (done bool, _ error) {
	service, tasks, err := c.target.tasksOf(ctx, c.container())
	if err != nil {
		return false, err
	}
	if update := service.UpdateStatus; update != nil && strings.HasPrefix(string(update.State), "rollback") && update.StartedAt != nil && update.StartedAt.After(c.step.Run().CreatedAt) {
		return false, c.failure(ctx, nil, "was rolled back by Swarm: %s", update.Message)
	}
	tasks = slices.DeleteFunc(tasks, func(task docker.Task) bool { return task.Spec.ForceUpdate != service.Spec.TaskTemplate.ForceUpdate })
	if c.awaiting = "Swarm to make its task"; len(tasks) > 0 {
		if done, err = c.judge(ctx, tasks); done || err != nil {
			return done, err
		}
	}
	if time.Since(c.since) > c.limit() {
		return false, c.failure(ctx, tasks, "was not ready after %s: still waiting for %s", c.limit(), c.awaiting)
	}
	return false, nil
}

func (c *convergence) judge(ctx context.Context, tasks []docker.Task) (done bool, _ error) {
	task := tasks[0]
	c.noteTask(task)
	if task.Status.State == "complete" && c.target.Spec().MayFinish(c.service) {
		return c.pass("finished")
	}
	for i, ended := range slices.Backward(tasks) {
		if ended.Ended() && ended.Status.State != "shutdown" && !c.judged[ended.ID] && (i == 0 || ended.Status.Timestamp.After(c.step.Run().CreatedAt)) {
			if err := c.crashed(ctx, tasks[i:]); err != nil {
				return false, err
			}
		}
	}
	if c.awaiting = "its task, which is " + describeTask(task); task.Status.State != "running" {
		return false, c.unstarted(ctx, tasks)
	}
	c.waiting.on("")
	if c.running != task.ID {
		c.running, c.runningSince = task.ID, time.Now()
	}
	sign, err := c.sign(ctx)
	if err != nil || sign == "" {
		return false, err
	}
	if err := c.release(ctx); err != nil {
		return false, err
	}
	return c.pass(sign)
}

// noteTask records what Swarm itself has found. It calls a task starting while its container runs and is not yet healthy.
func (c *convergence) noteTask(task docker.Task) {
	state, container := task.Status.State, task.Status.ContainerStatus
	unhealthy := strings.Contains(task.Status.Err, "unhealthy container")
	if state != "running" || c.running != task.ID {
		c.needs.startOver()
	}
	ran := state == "running" || unhealthy || state == "starting" && container != nil && container.PID > 0 ||
		state == "complete" && c.target.Spec().MayFinish(c.service) || c.complete && state == "failed"
	switch {
	case !c.needs.note(mustRun, ran):
	case c.complete:
		c.needs.note(mustFinish, state == "complete")
	case c.hasCheck():
		c.needs.note(mustPassItsTest, state == "running")
	}
}

func (c *convergence) hasCheck() bool {
	return c.service.Health != nil && len(c.service.Health.Test) > 1
}

func (c *convergence) routes() []spec.Route {
	return servedPorts(c.target.Spec(), c.service.Name, declaredPorts(c.service, nil))
}

func (c *convergence) pass(result string) (bool, error) {
	c.step.ReportPart(steps.Part{Name: c.target.nameOf(c.container()), Result: result})
	return true, nil
}

// release lets Swarm move the replica from now on, should its node fail.
func (c *convergence) release(ctx context.Context) error {
	wide := c.rangeOf(c.target, c.service, c.replica)
	return c.target.swarm().ChangeService(ctx, c.target.nameOf(c.container()), c.target.owner(), func(s *docker.ServiceSpec) bool {
		pinned := s.TaskTemplate.Placement.Constraints
		s.TaskTemplate.Placement = wide
		return slices.Equal(pinned, c.pinOf(c.target, c.service.Name, c.replica).Constraints) && !slices.Equal(pinned, wide.Constraints)
	})
}

// crashed judges the first of the tasks. As on compose, one with a restart policy may be waiting for its database.
func (c *convergence) crashed(ctx context.Context, tasks []docker.Task) error {
	task := tasks[0]
	c.judged[task.ID] = true
	if host := c.nodes.InSwarm(task.NodeID); host.Present {
		if restarted, _ := host.Engine().StartedAt(ctx); restarted.After(task.CreatedAt) { // a silent engine explains nothing
			return nil
		}
	}
	// Its container has not run, and Swarm tries again.
	if docker.IsOverlayNotReady(task.Status.Err) && !c.target.Spec().MustComplete(c.service.Name) {
		if c.unattached++; c.unattached <= crashesAllowed {
			return nil
		}
	}
	if task.Status.State == "rejected" {
		if strings.Contains(task.Status.Err, "No such image: sha256:") {
			task.Status.Err += "; no registry has " + c.service.Image + ", so push it to one, or run shc agent there"
		}
		return c.failure(ctx, tasks, "was rejected by node %s: %s", cmp.Or(c.nodes.InSwarm(task.NodeID).Name, c.nodes.WorkerName(task.NodeID)), task.Status.Err)
	} else if c.service.Restart.Policy == "" {
		return c.failure(ctx, tasks, "stopped: %s", c.exitCause(task))
	}
	steady, err := c.siblingsSteady(ctx)
	if c.crashes++; !steady {
		c.crashes = 0
	}
	if limit := c.service.Restart.MaxAttempts; err == nil && (c.crashes > crashesAllowed || limit > 0 && len(c.judged) > limit) {
		return c.failure(ctx, tasks, "keeps crashing: %s, after %d restarts", c.exitCause(task), len(c.judged)-1)
	}
	return err
}

func (c *convergence) exitCause(task docker.Task) string {
	status, limit := task.Status.ContainerStatus, c.service.Resources.MemoryLimit
	switch {
	case task.Status.State == "complete":
		return "it ended with exit code 0, but is meant to keep running"
	case status == nil || status.ExitCode <= 0 || !strings.HasSuffix(task.Status.Err, ")"):
		return task.Status.Err
	case status.ExitCode == docker.Killed && limit > 0:
		return killedAtLimit(limit)
	}
	return fmt.Sprintf("exit code %d", status.ExitCode)
}

// siblingsSteady reports whether the services that this one might need have been running for a moment, or crash too.
func (c *convergence) siblingsSteady(ctx context.Context) (bool, error) {
	replicas, err := c.Observe(ctx, c.target, c.target.owner())
	return !slices.ContainsFunc(replicas, func(r Replica) bool {
		return r.Starting && !slices.Contains(c.target.Spec().WithDependencies(r.Service), c.service.Name)
	}), err
}

// unstarted keeps the deployment pending while the task's node is down, and fails it if Swarm finds no node for another reason.
func (c *convergence) unstarted(ctx context.Context, tasks []docker.Task) error {
	task := tasks[0]
	if task.Status.State != "pending" || task.Status.Err == "" {
		c.unplacedSince = time.Time{}
		c.waiting.on("")
		return nil
	}
	members, err := c.nodes.Swarm(ctx)
	placed := c.target.Current.Layout.Services[c.service.Name].Nodes[c.replica-1]
	at := slices.IndexFunc(members, func(m node.Member) bool { return m.Swarm.ID == placed && m.Down() && !m.Drained() })
	if at >= 0 && c.step.Run().Error == nil {
		c.waiting.on(members[at].Name)
		c.since, c.unplacedSince = time.Now(), time.Time{}
		return nil
	}
	patience := pendingPatience
	if slices.ContainsFunc(tasks[1:], func(old docker.Task) bool { return !old.Ended() }) {
		patience += stopGrace(c.service)
	}
	if c.unplacedSince = cmp.Or(c.unplacedSince, time.Now()); err == nil && time.Since(c.unplacedSince) > patience {
		return c.failure(ctx, nil, "stays pending: %s", task.Status.Err)
	}
	return err
}

// sign returns what shows the running task to be ready, or "". Swarm calls a task with a health check running only once that has passed.
func (c *convergence) sign(ctx context.Context) (string, error) {
	if c.complete {
		c.awaiting = "it to finish"
		return "", nil
	}
	var sign string
	routes := c.routes()
	switch {
	case c.hasCheck():
		sign = "healthy"
	case len(routes) > 0 && !c.steady:
		sign = "accepts connections"
	case c.needs.note(mustStay, time.Since(c.runningSince) >= (looksNeeded-1)*lookGap):
		sign = "keeps running"
	default:
		c.awaiting = "it to keep running"
		return "", nil
	}
	for _, route := range routes {
		endpoint := c.target.nameOf(c.container()) + ".:" + strconv.Itoa(int(route.Port))
		failure, err := c.target.manager.Probe(ctx, wire.Probe{Endpoint: endpoint, Host: route.Host, Health: route.Health})
		if !c.needs.note(mustPassProbe(route), err == nil && failure == "") {
			c.awaiting = fmt.Sprintf("port %d%s to answer the gateway (%s)", route.Port, route.Health, failure)
			return "", err
		}
	}
	return sign, nil
}

// failure carries the end of the first task's log.
func (c *convergence) failure(ctx context.Context, tasks []docker.Task, format string, args ...any) error {
	var exitCode *int
	if len(tasks) > 0 && tasks[0].Ended() && tasks[0].Status.State != "rejected" && tasks[0].Status.ContainerStatus != nil {
		exitCode = &tasks[0].Status.ContainerStatus.ExitCode
	}
	return c.target.failure(ctx, c.step, c.service, Replica{Number: c.replica, tasks: tasks}, exitCode, fmt.Sprintf(format, args...))
}
