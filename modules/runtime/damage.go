package runtime

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"shc/modules/platform/docker"
	"shc/modules/spec"
	"shc/modules/stack"
)

// An engine has started all of its containers this long after it has started itself.
const engineStartSpan = time.Minute

// remedy is what one replica needs.
type remedy int

const (
	leaveAlone remedy = iota
	reconnect
	startAgain
	makeAgain
	// makeAnew first removes a container that can never start.
	makeAnew
	stopAgain
)

// Damage is what a stack's copy has lost.
type Damage struct {
	remedies map[spec.Container]remedy
	networks []string
}

// IsZero reports whether there is nothing to mend.
func (d Damage) IsZero() bool { return len(d.remedies) == 0 }

// of returns the numbers of a service's replicas that need any of the remedies.
func (d Damage) of(service string, remedies ...remedy) (replicas []int) {
	for c, needed := range d.remedies {
		if c.Service == service && slices.Contains(remedies, needed) {
			replicas = append(replicas, c.Replica)
		}
	}
	slices.Sort(replicas)
	return replicas
}

// examination is what Examine has found out about a copy.
type examination struct {
	Target
	runtime  *Runtime
	replicas []Replica
	fates    map[stack.ReplicaKey]stack.Fate
	networks []docker.Network
	unmended Unmended
}

// Examine compares a copy of a running or stopped stack with its revision. A container that has crashed is left to
// its restart policy, unless it is among those that a failed mending left.
func (r *Runtime) Examine(ctx context.Context, one *stack.Installed, unmended Unmended) (d Damage, err error) {
	e := examination{Target: r.target(one), runtime: r, unmended: unmended}
	var unseen, unread, unlisted error
	e.replicas, unseen = e.driver.Observe(ctx, e.Target, e.owner())
	e.fates, unread = r.stacks.Fates(ctx, one.Gateway(), one.ID)
	e.networks, unlisted = e.networker().Engine().Networks(ctx, ours(e.Host))
	if err := cmp.Or(unseen, unread, unlisted); err != nil {
		return d, err
	}
	d = Damage{remedies: map[spec.Container]remedy{}, networks: e.lostNetworks(e.networks)}
	for _, name := range e.Spec().Order() {
		service := e.service(name)
		orphaned := slices.ContainsFunc(service.Lenders(), func(lender string) bool { return d.of(lender, makeAgain, makeAnew) != nil })
		for _, number := range spec.UpTo(service.Replicas) {
			c := e.Current.Layout.Container(name, number)
			needed, err := e.remedyFor(ctx, service, c, orphaned)
			if err != nil {
				return d, err
			} else if needed != leaveAlone {
				d.remedies[c] = needed
			}
		}
	}
	return d, nil
}

// remedyFor takes orphaned for a replica that lives in a namespace of one that is to be made again.
func (e examination) remedyFor(ctx context.Context, service spec.Service, c spec.Container, orphaned bool) (remedy, error) {
	fate := e.fates[stack.ReplicaKey{StackID: e.ID, Container: c}]
	if fate == stack.HasCrashed && e.unmended.has(c) {
		fate = stack.WasStopped
	}
	at := slices.IndexFunc(e.replicas, func(r Replica) bool { return r.container() == c })
	switch {
	case e.Status == stack.Stopped:
		if at < 0 || e.OnSwarm() || !e.replicas[at].Running() {
			return leaveAlone, nil
		}
		return e.ifEngineStarted(ctx, e.replicas[at])
	case at < 0:
		return when(!e.isSpent(service, fate), makeAgain), nil
	case e.OnSwarm(): // Swarm restarts its other tasks
		return when(e.replicas[at].Unstarted() || e.replicas[at].CutShort(e.fates) && !e.Spec().MustComplete(service.Name), startAgain), nil
	}
	switch replica := e.replicas[at]; {
	case replica.State == "dead" || orphaned && !replica.Finished && fate != stack.HasCrashed:
		return makeAnew, nil
	case replica.Running():
		return e.ifDetached(ctx, service, replica)
	default:
		due, err := e.isDue(ctx, service, replica, fate)
		if due && (orphaned || e.hasLostNetwork(replica)) {
			return makeAnew, err
		}
		return when(due, startAgain), err
	}
}

// ifEngineStarted stops a stopped stack's container if the engine started it with itself. Any other was started
// by someone, perhaps by a deployment that a restored database has missed.
func (e examination) ifEngineStarted(ctx context.Context, replica Replica) (remedy, error) {
	c, err := e.engine().Inspect(ctx, replica.ID)
	if err != nil || c.HostConfig.RestartPolicy.Name != restartAlways {
		return leaveAlone, err
	}
	restarted, err := e.engine().StartedAt(ctx)
	return when(startOf(c).Sub(restarted).Abs() < engineStartSpan, stopAgain), err
}

// hasEnded reports whether a replica came to its end by itself.
func hasEnded(fate stack.Fate) bool { return fate == stack.HasFinished || fate == stack.HasCrashed }

func when(needed bool, r remedy) remedy {
	if needed {
		return r
	}
	return leaveAlone
}

// isSpent reports whether a replica whose container is gone was a one-shot. One that was never seen is judged by its looks.
func (e examination) isSpent(service spec.Service, fate stack.Fate) bool {
	looksSo := fate == "" && len(service.Ports)+len(service.Expose) == 0 && service.Health == nil
	return e.Spec().MustComplete(service.Name) || e.Spec().MayFinish(service) && (hasEnded(fate) || looksSo)
}

// IsIdle reports whether only spent one-shots mount a copy's volume, which a prune then takes with their containers.
func (r *Runtime) IsIdle(ctx context.Context, one *stack.Installed, volume string) (bool, error) {
	e := examination{Target: r.target(one)}
	fates, err := r.stacks.Fates(ctx, one.Gateway(), one.ID)
	for _, service := range one.Spec().Services {
		ofImage := strings.HasPrefix(volume, spec.AnonymousVolume(service.Name, "/"))
		for _, number := range spec.UpTo(service.Replicas) {
			mounted := ofImage || slices.ContainsFunc(service.Mounts, func(m spec.Mount) bool { return e.volumeOf(m.Volume, number).Name == volume })
			fate := fates[stack.ReplicaKey{StackID: e.ID, Container: e.Current.Layout.Container(service.Name, number)}]
			if mounted && (fate == stack.HasCrashed || !e.isSpent(service, fate)) { // a server with no restart policy crashes too
				return false, err
			}
		}
	}
	return err == nil, err
}

// isDue reports whether a container that does not run is to be started.
func (e examination) isDue(ctx context.Context, service spec.Service, replica Replica, fate stack.Fate) (bool, error) {
	if replica.State != "exited" || hasEnded(fate) || e.Spec().MustComplete(service.Name) {
		return replica.Unstarted(), nil
	} else if e.unmended.has(replica.container()) && !replica.Finished && !e.engine().WasSignalled(replica.ID) {
		return true, nil
	}
	c, err := e.engine().Inspect(ctx, replica.ID)
	if err != nil {
		return false, err
	} else if fate == "" {
		return sighting{Container: c, target: e.Target, service: service, ports: declaredPorts(service, c.Config.ExposedPorts)}.stoppedWithEngine(ctx)
	}
	restarted, err := e.engine().StartedAt(ctx)
	return startOf(c).Before(restarted), err
}

// hasLostNetwork goes by ids too, as the engine does: a network that was made again under its name is another.
func (e examination) hasLostNetwork(replica Replica) bool {
	for name, endpoint := range replica.summary.NetworkSettings.Networks {
		has := func(n docker.Network) bool { return n.Name == name && cmp.Or(endpoint.NetworkID, n.ID) == n.ID }
		if name != "none" && name != string(spec.HostNamespace) && !slices.ContainsFunc(e.networks, has) {
			return true
		}
	}
	return false
}

func (e examination) ifDetached(ctx context.Context, service spec.Service, replica Replica) (remedy, error) {
	addresses, err := e.runtime.addressesOf(ctx, e.Target, service.Name)
	if err != nil {
		return leaveAlone, err
	}
	joined := replica.summary.NetworkSettings.Networks
	return when(len(joined) < len(addresses.endpoints(e.Target, service, replica.Number, true)), reconnect), nil
}
