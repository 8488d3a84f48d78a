package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

type containerOptions struct {
	Containers []spec.Container `json:"containers"`
}

// retiree is a container that was running, with what its stop takes from it.
type retiree struct {
	spec.Container
	Always bool `json:"always,omitempty"`
	// Adrift has its endpoints whose addresses the engine chose.
	Adrift []lease `json:"adrift,omitempty"`
}

type lease struct {
	Network string   `json:"network"`
	Address string   `json:"address"`
	Aliases []string `json:"aliases"`
}

const restartAlways = "always"

func (r *Runtime) defineRetirement(engine *steps.Engine) {
	type kind = steps.Kind[containerOptions]
	r.retire = steps.Define(engine, kind{Name: "replica.retire", Do: on(r, r.doRetire), Undo: on(r, r.undoRetire), Releases: true})
	r.restore = steps.Define(engine, kind{Name: "replica.restore", Undo: on(r, r.undoRestore), Releases: true})
	r.removeReplaced = steps.Define(engine, steps.Kind[steps.None]{
		Name: "replica.remove-old",
		Do: on(r, func(ctx context.Context, _ *steps.Step, t Target, _ steps.None) error {
			replicas, err := t.driver.Observe(ctx, t, t.owner())
			return cmp.Or(err, t.driver.Discard(ctx, t, slices.DeleteFunc(replicas, func(r Replica) bool { return t.Current.Layout.Has(t.Spec(), r.container()) })))
		}),
	})
}

// find returns a container of any revision.
func (t Target) find(ctx context.Context, c spec.Container) (found docker.Container, exists bool, err error) {
	if found, err = t.engine().Owned(ctx, t.nameOf(c), t.owner()); docker.IsNotFound(err) {
		return found, false, nil
	}
	return found, err == nil, err
}

func (r *Runtime) doRetire(ctx context.Context, s *steps.Step, t Target, o containerOptions) error {
	var running []retiree
	saved, err := s.Saved(&running)
	if err == nil && !saved {
		if running, err = t.driver.Retirees(ctx, t, o.Containers); err == nil {
			err = s.Save(running)
		}
	}
	if err != nil {
		return err
	}
	return each(ctx, running, func(old retiree) error {
		if err := t.driver.Halt(ctx, s, t, old.Container); err != nil {
			return err
		}
		s.ReportPart(steps.Part{Name: t.nameOf(old.Container), Result: "stopped"})
		return nil
	})
}

func (composeDriver) Retirees(ctx context.Context, t Target, containers []spec.Container) ([]retiree, error) {
	running := []retiree{}
	for _, c := range containers {
		found, exists, err := t.find(ctx, c)
		if err != nil {
			return nil, err
		} else if !exists || !found.State.Running {
			continue
		}
		old := retiree{Container: c, Always: found.HostConfig.RestartPolicy.Name == restartAlways}
		for name, endpoint := range found.NetworkSettings.Networks {
			key := t.networkKey(name)
			if fixedAddress(endpoint) == "" && endpoint.IPAddress != "" && t.Current.Layout.Network(key.Name) == key && t.Current.Layout.Networks[key.Name].Bits > 0 {
				old.Adrift = append(old.Adrift, lease{name, endpoint.IPAddress, endpoint.Aliases})
			}
		}
		running = append(running, old)
	}
	return running, nil
}

// Halt stops a container so that not even a restart of the engine brings it back beside its successor.
func (d composeDriver) Halt(ctx context.Context, _ *steps.Step, t Target, c spec.Container) error {
	found, exists, err := t.find(ctx, c)
	if !exists {
		return err
	}
	if found.HostConfig.RestartPolicy.Name == restartAlways {
		if err := t.engine().SetRestart(ctx, found.ID, unlessStopped); err != nil {
			return err
		}
	}
	if len(found.HostConfig.PortBindings) > 0 {
		defer d.firewall.SyncStack(ctx, t.Node, t.ID)
	}
	grace := defaultStopGrace
	if seconds := found.Config.StopTimeout; seconds != nil {
		grace = time.Duration(*seconds) * time.Second
	}
	// The engine would finish the stop anyway, perhaps after the undo had found the container running.
	if err := t.engine().Stop(steps.Uncancelled(ctx), found.ID, grace); err != nil {
		return fmt.Errorf("stop %s: %w", t.nameOf(c), err)
	}
	return nil
}

func (r *Runtime) undoRetire(ctx context.Context, s *steps.Step, t Target, _ containerOptions) error {
	var running []retiree
	if _, err := s.Saved(&running); err != nil {
		return err
	}
	// If a killed server's stop is still under way, a start would do nothing.
	if s.Cut() {
		if err := each(ctx, running, func(old retiree) error { return t.driver.Halt(ctx, s, t, old.Container) }); err != nil {
			return err
		}
	}
	return r.reviveAll(ctx, s, t, running)
}

// undoRestore comes last. It starts what the new revision brought down, or what could not come back before its dependencies had.
func (r *Runtime) undoRestore(ctx context.Context, s *steps.Step, t Target, o containerOptions) error {
	var failures []error
	for _, c := range o.Containers {
		running, err := t.driver.Retirees(ctx, t, []spec.Container{c})
		if err == nil && len(running) == 0 {
			err = r.reviveAll(ctx, s, t, []retiree{{Container: c}})
		}
		if _, short := errors.AsType[steps.ShortfallError](err); err != nil && !short {
			return err
		}
		failures = append(failures, err)
	}
	return cmp.Or(failures...)
}

// reviveAll falls short if an old container does not get ready: retrying that would lock the stack for ever.
func (r *Runtime) reviveAll(ctx context.Context, s *steps.Step, t Target, olds []retiree) error {
	defer r.firewall.SyncStack(ctx, t.Node, t.ID)
	unready := make([]error, len(olds))
	err := each(ctx, spec.UpTo(len(olds)), func(n int) error {
		err := t.revive(ctx, s, olds[n-1])
		if errs.Is(err, errs.StackFailed) {
			unready[n-1], err = err, nil
		}
		return err
	})
	return cmp.Or(err, steps.FallShort(cmp.Or(unready...)))
}

func (t Target) revive(ctx context.Context, s *steps.Step, old retiree) error {
	if err := t.driver.Revive(ctx, s, t, old); err != nil {
		return err
	}
	for _, owner := range []Target{t.previous(), t} { // what a failed upgrade left belongs to neither
		if service := owner.service(old.Service); service.Replicas > 0 && owner.isNew(old.Container) {
			return t.driver.Await(ctx, s, owner, service, old.Replica, awaitOptions{})
		}
	}
	return nil
}

func (composeDriver) Revive(ctx context.Context, _ *steps.Step, t Target, old retiree) error {
	found, exists, err := t.find(ctx, old.Container)
	if !exists {
		return cmp.Or[error](err, errs.StackFailed.Newf("%s has been removed from the engine", t.nameOf(old.Container)))
	}
	for _, lease := range old.Adrift {
		if err == nil && fixedAddress(found.NetworkSettings.Networks[lease.Network]) == "" {
			err = t.engine().Rejoin(ctx, found.ID, fixedAt(lease.Network, lease.Address, lease.Aliases))
		}
	}
	if err == nil && old.Always {
		err = t.engine().SetRestart(ctx, found.ID, restartAlways)
	}
	if err != nil {
		return err
	}
	if err := t.engine().Start(ctx, found.ID); docker.IsUnreachable(err) {
		return err
	} else if err != nil {
		return errs.StackFailed.Newf("%s could not be started again: %v", t.nameOf(old.Container), err)
	}
	return nil
}
