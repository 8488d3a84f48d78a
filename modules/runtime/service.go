package runtime

import (
	"cmp"
	"context"
	"slices"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/steps"
	"shc/modules/platform/yamlout"
	"shc/modules/spec"
	"shc/modules/storage"
)

// How many lines of each container's log a failed deployment keeps.
const salvagedLines = 500

type serviceOptions struct {
	Service string `json:"service"`
	// Only and Unnamed are those of Want.
	Only    []int `json:"only,omitempty"`
	Unnamed bool  `json:"unnamed,omitempty"`
}

type serviceOutput struct {
	YAML string `json:"yaml"`
}

func (r *Runtime) defineServices(engine *steps.Engine) {
	remove := on(r, r.doRemove)
	r.create = steps.Define(engine, steps.Kind[serviceOptions]{Name: "service.create", Do: on(r, r.doCreate), Undo: remove, Salvage: on(r, r.saveLogs)})
	r.start = steps.Define(engine, steps.Kind[serviceOptions]{Name: "service.start", Do: on(r, r.applying(Running)), Undo: on(r, r.undoStart)})
	r.resume = steps.Define(engine, steps.Kind[serviceOptions]{Name: "service.resume", Do: on(r, r.doResume), Salvage: on(r, r.saveLogs)})
	r.wake = steps.Define(engine, steps.Kind[serviceOptions]{Name: "service.wake", Do: on(r, r.applying(Running)), Undo: on(r, r.applying(Stopped))})
	r.stop = steps.Define(engine, steps.Kind[serviceOptions]{Name: "service.stop", Do: on(r, r.applying(Stopped))})
	r.rest = steps.Define(engine, steps.Kind[serviceOptions]{Name: "service.rest", Do: on(r, r.doRest), Undo: on(r, r.undoRest)})
	r.noteEnded = steps.Define(engine, steps.Kind[steps.None]{Name: kindNoteEnded, Do: on(r, doNoteEnded)})
	r.remove = steps.Define(engine, steps.Kind[serviceOptions]{Name: "service.remove", Do: remove})
	r.removeLeft = steps.Define(engine, steps.Kind[steps.None]{
		Name: "throwaway.remove",
		Do:   on(r, r.doRemoveLeft),
	})
}

func (r *Runtime) doRemove(ctx context.Context, _ *steps.Step, t Target, o serviceOptions) error {
	defer r.syncPorts(ctx, t, o.Service)
	replicas, err := chosen(ctx, t.driver, t, o.Service, o.Only)
	return cmp.Or(err, t.driver.Discard(ctx, t, replicas))
}

// doRemoveLeft also meets the services that only the other revision of a split stack has.
func (r *Runtime) doRemoveLeft(ctx context.Context, s *steps.Step, t Target, _ steps.None) error {
	replicas, err := t.driver.Observe(ctx, t, t.owner())
	if err == nil {
		err = each(ctx, replicas, func(replica Replica) error { return t.driver.Halt(ctx, s, t, replica.container()) })
	}
	if err == nil {
		err = t.driver.Discard(ctx, t, replicas)
	}
	if err != nil {
		return err
	} else if !t.OnSwarm() {
		return t.engine().RemoveAll(ctx, t.owner())
	}
	// The step acts on the manager, and the stack's hooks ran on its home.
	return each(ctx, r.nodes.Present(), func(host node.Host) error {
		return cmp.Or(host.Engine().RemoveAll(ctx, t.owner(spec.LabelRole, spec.RoleThrowaway)), host.Engine().RemoveAll(ctx, t.owner(spec.LabelRole, spec.RoleFiles)))
	})
}

func (r *Runtime) applying(state State) func(context.Context, *steps.Step, Target, serviceOptions) error {
	return func(ctx context.Context, s *steps.Step, t Target, o serviceOptions) error {
		if state != Created {
			defer r.syncPorts(ctx, t, o.Service)
		}
		report := func(replica, result string) { s.ReportPart(steps.Part{Name: replica, Result: result}) }
		return t.driver.Apply(ctx, s, t, t.service(o.Service), Want{State: state, Only: o.Only, Unnamed: o.Unnamed, Since: s.StartedAt(), Report: report})
	}
}

// syncPorts follows whatever may have started or stopped a service.
func (r *Runtime) syncPorts(ctx context.Context, t Target, service string) {
	switch {
	case len(t.service(service).Ports) == 0:
	case !t.OnSwarm():
		r.firewall.SyncStack(ctx, t.Node, t.ID)
	default:
		for _, id := range t.Current.Layout.Services[service].Nodes {
			if host := r.nodes.InSwarm(id); host.Present {
				r.firewall.SyncStack(ctx, host.Name, t.ID)
			}
		}
	}
}

func (r *Runtime) doCreate(ctx context.Context, s *steps.Step, t Target, o serviceOptions) error {
	mask := t.Spec().Masker()
	shown, err := yamlout.Marshal(mask.Service(t.service(o.Service)))
	if err != nil {
		return err
	}
	s.SetOutput(serviceOutput{mask.Text(string(shown))})
	return r.applying(Created)(ctx, s, t, o)
}

// undoStart lets a service shut down cleanly only if it writes data that will outlive the undo.
// Any other is killed when it is removed.
func (r *Runtime) undoStart(ctx context.Context, s *steps.Step, t Target, o serviceOptions) error {
	writesHost := slices.ContainsFunc(t.service(o.Service).Mounts, func(m spec.Mount) bool { return m.HostPath != "" && !m.ReadOnly })
	if !writesHost {
		volumes, err := r.data.Volumes(ctx, t.Scope, t.DataID)
		if err != nil || !slices.ContainsFunc(volumes, func(v storage.Volume) bool { return v.Deployment != s.Run().ID }) {
			return err
		}
	}
	return r.applying(Stopped)(ctx, s, t, o)
}

func (r *Runtime) saveLogs(ctx context.Context, s *steps.Step, t Target, o serviceOptions) error {
	replicas, err := t.driver.Observe(ctx, t, t.owner(spec.LabelService, o.Service))
	for _, replica := range replicas {
		if replica.State == "created" || t.OnSwarm() && len(replica.tasks) == 0 || o.Only != nil && (!slices.Contains(o.Only, replica.Number) || !t.isNew(replica.container())) {
			continue
		}
		s.Logf(ctx, "--- %s: %s", replica.Name, replica.Status)
		if err := t.copyLog(ctx, s, t.service(o.Service), replica, salvagedLines); err != nil {
			return err
		}
	}
	return err
}

func (t Target) isNew(c spec.Container) bool {
	return c == t.Current.Layout.Container(c.Service, c.Replica)
}

func (t Target) copyLog(ctx context.Context, s *steps.Step, service spec.Service, replica Replica, lines int) error {
	if service.Logging.Driver == "none" {
		return nil
	}
	log := s.Log(ctx)
	defer log.End()
	return t.driver.Logs(ctx, t, replica, docker.LogOptions{Tail: lines, TTY: service.TTY}, log, log)
}
