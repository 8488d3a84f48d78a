package runtime

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"shc/modules/plan"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// mendOptions name the services that a step is for. Without any, it is for all.
type mendOptions struct {
	Services []string `json:"services,omitempty"`
}

func (o mendOptions) among(services []spec.Service) []spec.Service {
	return slices.DeleteFunc(slices.Clone(services), func(s spec.Service) bool { return o.Services != nil && !slices.Contains(o.Services, s.Name) })
}

// Mend brings back what a copy has lost, at its old addresses and with no hooks. joinShared makes the environment's network.
func (r *Runtime) Mend(one *stack.Installed, d Damage, joinShared steps.Node) steps.Node {
	var due, remade []string
	var removals, creations, connections, stops []steps.Node
	for _, name := range one.Spec().Order() {
		removals = slices.Insert(removals, 0, forAny(r.remove, "remove what is left of "+name, name, d.of(name, makeAnew)))
		creations = append(creations, forAny(r.create, "create "+name, name, d.of(name, makeAgain, makeAnew)))
		connections = append(connections, forAny(r.name, "reconnect "+name, name, d.of(name, reconnect)))
		stops = slices.Insert(stops, 0, forAny(r.stop, "stop "+name, name, d.of(name, stopAgain)))
		if d.of(name, startAgain, makeAgain, makeAnew) != nil {
			due = append(due, name)
		}
		if d.of(name, makeAgain, makeAnew) != nil {
			remade = append(remade, name)
		}
	}
	making := steps.Sequence("put back", slices.Concat(connections, removals, creations)...).At(one.Gateway())
	if !making.IsZero() {
		making = steps.Sequence("make", r.prepareToMend(one, d, remade, joinShared), making)
		if intact := r.startIntact(one, d, due, remade); !intact.IsZero() {
			making = steps.Try("make what is missing", making, intact.At(one.Gateway()), steps.Node{})
		}
	}
	starting := r.startSome(r.resume, "services", one.Spec(), due, func(name string) []int { return d.of(name, startAgain, makeAgain, makeAnew) })
	return steps.Sequence("mend", making, starting.At(one.Gateway()), steps.Sequence("stop", stops...).At(one.Gateway()))
}

// prepareToMend takes only the images and volumes of the services that are made again: those of the others may have been pruned.
func (r *Runtime) prepareToMend(one *stack.Installed, d Damage, remade []string, joinShared steps.Node) steps.Node {
	rollout, only := plan.Rollout{NewNetworks: map[string]string{}}, mendOptions{remade}
	for _, name := range d.networks {
		rollout.NewNetworks[name] = "it is gone"
	}
	return one.OnEach("prepare", []string{one.Node}, func(home *stack.Installed) steps.Node {
		return r.prepare(home, rollout, stock{r.sameImages(home, remade), r.findVolumes("find the volumes", only), r.WriteFiles("write files", home), only}, joinShared)
	})
}

// startIntact starts the containers that need no more than that, for when others cannot be made. Those that depend on such a one stay down.
func (r *Runtime) startIntact(one *stack.Installed, d Damage, due, remade []string) steps.Node {
	intact := slices.DeleteFunc(slices.Clone(due), func(name string) bool {
		lacking := func(needed string) bool { return needed != name && slices.Contains(remade, needed) }
		return d.of(name, startAgain) == nil || slices.ContainsFunc(one.Spec().WithDependencies(name), lacking)
	})
	return r.startSome(r.resume, "services that are intact", one.Spec(), intact, func(name string) []int { return d.of(name, startAgain) })
}

// Unmended has the replicas that a mending set out to start, and did not find ready. They have no generation.
type Unmended map[spec.Container]bool

func (u Unmended) has(c spec.Container) bool {
	return u[spec.Container{Service: c.Service, Replica: c.Replica}]
}

// UnmendedBy reads them from the tree of a heal, for one node.
func UnmendedBy(heal steps.Tree, nodeName string) Unmended {
	unmended, ready := Unmended{}, Unmended{}
	var visit func(steps.Tree, string)
	visit = func(step steps.Tree, place string) {
		var o awaitOptions
		if place = cmp.Or(step.Node.Place, place); step.Node.Kind == kindAwait && place == nodeName && json.Unmarshal(step.Node.Options, &o) == nil {
			for _, replica := range o.Only {
				c := spec.Container{Service: o.Service, Replica: replica}
				ready[c] = ready[c] || step.State.Status == steps.Succeeded
				unmended[c] = !ready[c]
			}
		}
		for _, child := range step.Steps {
			visit(child, place)
		}
	}
	visit(heal, "")
	return unmended
}

func forAny(maker steps.Maker[serviceOptions], label, service string, replicas []int) steps.Node {
	if replicas == nil {
		return steps.Node{}
	}
	return maker(label, serviceOptions{Service: service, Only: replicas})
}

// doFindVolumes makes again only what holds no data of its own: the bundle's files, and a node's handle on a provider's volume.
func (r *Runtime) doFindVolumes(ctx context.Context, s *steps.Step, t Target, o mendOptions) error {
	volumes, err := t.volumes(ctx, o.among(servicesInUse(t.Spec())))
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
	return r.ensureVolumes(ctx, s, t, volumes)
}

func errVolumeLost(t Target, volume spec.Volume) error {
	return errs.VolumeLost.Newf("volume %s of stack %s is gone from node %s, so its containers were not made again", volume.Name, t.Name, t.Node).
		Hint("restore a backup, or start on an empty volume with: shc upgrade %s", t.Name)
}
