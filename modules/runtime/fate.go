package runtime

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/spec"
	"shc/modules/stack"
)

const (
	// An engine that stops signals all of its containers at once, and shc's own may end this much later than the first.
	engineStopSpan = 30 * time.Second
	// The exit code of a process that does not handle SIGTERM.
	terminated = 143
)

// NoteFates records how the replicas that may be one-shots have fared, so that healing can tell one that has finished
// from a server, even when its container is gone.
func (r *Runtime) NoteFates(ctx context.Context, sight *Sight, rows []stack.Stack) (err error) {
	if sight.Fates, err = r.stacks.Fates(ctx, sight.Host.Name); err != nil {
		return err
	}
	changed := sight.finishedUnseen()
	for _, row := range rows {
		// A replica has one record, which a revision that may yet be undone must not take.
		replicas := slices.DeleteFunc(slices.Clone(sight.Replicas[row.ID]), func(r Replica) bool { return r.Generation > row.Revision })
		for i, replica := range replicas {
			replaced := i > 0 && replicas[i-1].Service == replica.Service && replicas[i-1].Number == replica.Number // the newest comes first
			if replaced || !slices.ContainsFunc(row.Summary.Services, func(s stack.ServiceSummary) bool { return s.Name == replica.Service && s.MayFinish }) {
				continue
			}
			if fate, err := r.fateOf(ctx, replica, sight.Fates[replica.key()]); err == nil && fate != sight.Fates[replica.key()] { // else the next look tries again
				changed[replica.key()] = fate
			}
		}
	}
	maps.Copy(sight.Fates, changed)
	return r.stacks.SetFates(ctx, sight.Host.Name, changed)
}

// finishedUnseen returns the one-shots that have both finished and been removed since the last look.
func (s *Sight) finishedUnseen() map[stack.ReplicaKey]stack.Fate {
	finished := map[stack.ReplicaKey]stack.Fate{}
	for key, fate := range s.Fates {
		if fate != stack.WasRunning || slices.ContainsFunc(s.Replicas[key.StackID], func(r Replica) bool { return r.key() == key }) {
			continue
		}
		if s.Host.Engine().FinishedUnasked(docker.Labels{
			spec.LabelRole: spec.RoleService, spec.LabelStackID: key.StackID, spec.LabelService: key.Service,
			spec.LabelReplica: strconv.Itoa(key.Replica), spec.LabelGeneration: generationLabel(key.Container),
		}) {
			finished[key] = stack.HasFinished
		}
	}
	return finished
}

func (r Replica) key() stack.ReplicaKey {
	return stack.ReplicaKey{StackID: r.StackID, Container: r.container()}
}

// CutShort reports whether a replica has ended with exit code 0 only because it was made to. Swarm never restarts such a task.
func (r Replica) CutShort(fates map[stack.ReplicaKey]stack.Fate) bool {
	return r.Finished && fates[r.key()] == stack.WasStopped
}

func (r *Runtime) fateOf(ctx context.Context, replica Replica, last stack.Fate) (stack.Fate, error) {
	onSwarm, ownEnd := replica.service != nil, stack.HasCrashed
	if replica.Finished {
		ownEnd = stack.HasFinished
	}
	switch {
	case replica.Running():
		return stack.WasRunning, nil
	case replica.State != "exited" || replica.Unstarted() || last == ownEnd:
		return last, nil
	case onSwarm && !replica.Finished || !onSwarm && last == stack.WasStopped && !r.nodes.Host(replica.Node).Engine().EndedUnasked(replica.ID):
		return stack.WasStopped, nil
	case replica.Node == "": // a worker with no agent tells no more than Swarm does
		return ownEnd, nil
	}
	host := r.nodes.Host(replica.Node)
	if !host.Present {
		return last, nil
	}
	c, err := host.Engine().Inspect(ctx, replica.ID)
	switch {
	case onSwarm && docker.IsNotFound(err):
		return ownEnd, nil
	case err != nil || c.State.Running || !host.Serves(ctx): // the signals of an engine that is stopping may go unheard
		return last, err
	case wasToldToEnd(host, c):
		return stack.WasStopped, nil
	case host.Engine().EndedUnasked(c.ID): // however soon the engine stopped after it
		return ownEnd, nil
	}
	return r.fateByTimes(ctx, host, c, last, ownEnd)
}

func wasToldToEnd(host node.Host, c docker.Container) bool {
	return host.Engine().WasSignalled(c.ID) || c.State.ExitCode == terminated || c.State.ExitCode == docker.Killed && !c.State.OOMKilled
}

// fateByTimes returns ownEnd for a container that did not end with its engine. It leaves open an exit code 0 of which nothing is known.
func (r *Runtime) fateByTimes(ctx context.Context, host node.Host, c docker.Container, last, ownEnd stack.Fate) (stack.Fate, error) {
	restarted, err := host.Engine().StartedAt(ctx)
	if err != nil || !startOf(c).Before(restarted) {
		return ownEnd, err
	} else if early, err := endedBeforeEngine(ctx, host, c, restarted); err != nil || early {
		return ownEnd, err
	} else if last != "" || ownEnd == stack.HasCrashed {
		return stack.WasStopped, nil
	}
	live, err := r.stacks.LiveSince(ctx, c.Config.Labels[spec.LabelStackID])
	if endOf(c).Before(live) {
		return ownEnd, err
	}
	return last, err
}

// endedBeforeEngine reports whether a container had ended well before its engine last stopped. The engine keeps no record
// of that time, but the firewall and the gateway run for as long as it does, and a restart leaves them the time of their end.
func endedBeforeEngine(ctx context.Context, host node.Host, c docker.Container, restarted time.Time) (bool, error) {
	for _, role := range []string{spec.RoleFirewall, spec.RoleGateway} {
		labels := ours(host)
		labels[spec.LabelRole] = role
		found, err := host.Engine().Containers(ctx, labels)
		if err != nil {
			return false, err
		} else if len(found) == 0 {
			continue
		}
		sidecar, err := host.Engine().Inspect(ctx, found[0].ID)
		if err != nil {
			return false, err
		} else if stopped := endOf(sidecar); !stopped.IsZero() && stopped.Before(restarted) {
			return endOf(c).Add(engineStopSpan).Before(stopped), nil
		}
	}
	return false, nil
}

// startOf is zero for a container that has never started.
func startOf(c docker.Container) time.Time {
	at, _ := time.Parse(time.RFC3339Nano, c.State.StartedAt)
	return at
}

// endOf is zero for a container that has never ended.
func endOf(c docker.Container) time.Time {
	at, _ := time.Parse(time.RFC3339Nano, c.State.FinishedAt)
	return at
}
