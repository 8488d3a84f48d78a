package runtime

import (
	"context"
	"errors"
	"slices"

	"shc/modules/plan"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Mend brings back what a copy has lost, at its old addresses and with no hooks. joinShared makes the environment's network.
func (r *Runtime) Mend(one *stack.Installed, d Damage, joinShared steps.Node) steps.Node {
	var names []string
	var removals, creations, connections, stops []steps.Node
	for _, name := range one.Spec().Order() {
		removals = slices.Insert(removals, 0, forAny(r.remove, "remove what is left of "+name, name, d.of(name, makeAnew)))
		creations = append(creations, forAny(r.create, "create "+name, name, d.of(name, makeAgain, makeAnew)))
		connections = append(connections, forAny(r.name, "reconnect "+name, name, d.of(name, reconnect)))
		stops = slices.Insert(stops, 0, forAny(r.stop, "stop "+name, name, d.of(name, stopAgain)))
		if d.of(name, startAgain, makeAgain, makeAnew) != nil {
			names = append(names, name)
		}
	}
	making := steps.Sequence("put back", slices.Concat(removals, creations, connections)...)
	var prepare steps.Node
	if !making.IsZero() {
		rollout := plan.Rollout{NewNetworks: map[string]string{}}
		for _, name := range d.networks {
			rollout.NewNetworks[name] = "it is gone"
		}
		prepare = one.OnEach("prepare", []string{one.Node}, func(home *stack.Installed) steps.Node {
			return r.prepare(home, rollout, r.findVolumes("find the volumes", steps.None{}), r.WriteFiles("write files", home), joinShared)
		})
	}
	starting := r.startSome(r.resume, "services", one.Spec(), names, func(name string) []int { return d.of(name, startAgain, makeAgain, makeAnew) })
	return steps.Sequence("mend", prepare, making.At(one.Gateway()), starting.At(one.Gateway()), steps.Sequence("stop", stops...).At(one.Gateway()))
}

func forAny(maker steps.Maker[serviceOptions], label, service string, replicas []int) steps.Node {
	if replicas == nil {
		return steps.Node{}
	}
	return maker(label, serviceOptions{Service: service, Only: replicas})
}

// doFindVolumes makes again only what holds no data of its own: the bundle's files, and a node's handle on a provider's volume.
func (r *Runtime) doFindVolumes(ctx context.Context, s *steps.Step, t Target, _ steps.None) error {
	volumes, err := t.volumes(ctx)
	if err != nil {
		return err
	}
	for _, volume := range volumes {
		_, err := t.engine().OwnedVolume(ctx, t.volumeName(volume.Name), t.dataOwner())
		switch lost := docker.IsNotFound(err) || errors.Is(err, docker.ErrNotOurs); {
		case lost && t.provided(volume.Name):
			continue
		case lost && t.Spec().HoldsData(volume.Name):
			return errVolumeLost(t, volume)
		case lost:
			err = r.data.SetWritten(ctx, t.volumeRow(volume.Name, ""), nil)
		}
		if err != nil {
			return err
		}
	}
	return r.doCreateVolumes(ctx, s, t, steps.None{})
}

func errVolumeLost(t Target, volume spec.Volume) error {
	return errs.VolumeLost.Newf("volume %s of stack %s is gone from node %s, so its containers were not made again", volume.Name, t.Name, t.Node).
		Hint("restore a backup, or start on an empty volume with: shc upgrade %s", t.Name)
}
