package runtime

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/policy"
	"shc/modules/spec"
	"shc/modules/storage"
)

// ComposeStarted is the rollback flag of the steps that can change kept data.
const ComposeStarted = "composeStarted"

type volumeRemoval struct {
	Kept bool `json:"kept_too"`
}

func (r *Runtime) defineVolumes(engine *steps.Engine) {
	r.createVolumes = steps.Define(engine, steps.Kind[steps.None]{
		Name: "volume.create",
		Do:   on(r, r.doCreateVolumes),
		Undo: on(r, func(ctx context.Context, s *steps.Step, t Target, _ steps.None) error {
			// An upgrade's hook may have moved data into a new volume, and its replicas taken visitors' writes.
			inUse := t.Previous != nil && s.Raised(ComposeStarted)
			staying := t.Previous != nil && slices.Contains(t.Previous.Nodes, t.Node)
			return r.removeChosen(ctx, s, t, !staying, func(v storage.Volume) bool {
				return v.Deployment == s.Run().ID && (!inUse || !(spec.Volume{Name: v.Name}).Kept() || !staying && v.Name == spec.BoundFiles && !t.Spec().HoldsData(v.Name))
			})
		}),
	})
	r.findVolumes = steps.Define(engine, steps.Kind[mendOptions]{Name: "volume.find", Do: on(r, r.doFindVolumes)})
	r.removeVolumes = steps.Define(engine, steps.Kind[volumeRemoval]{
		Name: "volume.remove",
		Do: on(r, func(ctx context.Context, s *steps.Step, t Target, o volumeRemoval) error {
			leaving := t.Previous == nil || !slices.Contains(t.Current.Nodes, t.Node)
			return r.removeChosen(ctx, s, t, leaving, func(v storage.Volume) bool {
				return o.Kept || !(spec.Volume{Name: v.Name}).Kept() || leaving && t.Previous != nil && v.Name == spec.BoundFiles && !t.Previous.Spec.HoldsData(v.Name)
			})
		}),
	})
}

func dataOwner(host node.Host, scope spec.Scope, dataID string) docker.Labels {
	labels := host.Labels(scope)
	labels[spec.LabelData] = dataID
	return labels
}

func (t Target) dataOwner() docker.Labels { return dataOwner(t.Host, t.Scope, t.DataID) }

func (t Target) volumeRow(name, deployment string) storage.Volume {
	row := storage.Volume{Scope: t.Scope, DataID: t.DataID, Name: name, EngineName: t.volumeName(name), Deployment: deployment}
	if !t.provided(name) {
		row.Node = t.Node
	}
	return row
}

// volumesOf returns the rows of those that the target's node can mount.
func (r *Runtime) volumesOf(ctx context.Context, t Target) ([]storage.Volume, error) {
	rows, err := r.data.Volumes(ctx, t.Scope, t.DataID)
	return slices.DeleteFunc(rows, func(v storage.Volume) bool { return v.Node != "" && v.Node != t.Node }), err
}

// volumes returns every volume that a container of the services will mount, those of images too.
func (t Target) volumes(ctx context.Context, services []spec.Service) ([]spec.Volume, error) {
	byName := map[string]spec.Volume{}
	for _, service := range services {
		_, image, err := t.localImage(ctx, service.Image)
		if err != nil {
			return nil, err
		}
		lends := slices.ContainsFunc(t.Spec().Hooks.Commands(), func(c spec.Action) bool { return c.Service == service.Name })
		for _, mount := range withImageVolumes(service, image).Mounts {
			if _, carried := t.Spec().SwarmObject(mount); t.OnSwarm() && carried && !lends {
				continue
			}
			for replica := 1; replica <= max(1, service.Replicas) && mount.Volume != ""; replica++ {
				volume := t.volumeOf(mount.Volume, replica)
				byName[volume.Name] = volume
			}
			if len(byName) > policy.MaxVolumes {
				return nil, errs.TooLarge.Newf("with those of each replica and its image, the stack has more than %d volumes", policy.MaxVolumes)
			}
		}
	}
	var volumes []spec.Volume
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		volumes = append(volumes, byName[name])
	}
	return volumes, nil
}

func (r *Runtime) doCreateVolumes(ctx context.Context, s *steps.Step, t Target, _ steps.None) error {
	volumes, err := t.volumes(ctx, servicesInUse(t.Spec()))
	if err != nil {
		return err
	}
	return r.ensureVolumes(ctx, s, t, volumes)
}

func (r *Runtime) ensureVolumes(ctx context.Context, s *steps.Step, t Target, volumes []spec.Volume) error {
	if len(volumes) == 0 {
		return nil
	}
	deployment := s.Run().ID
	rows := make([]storage.Volume, len(volumes))
	for i, volume := range volumes {
		rows[i] = t.volumeRow(volume.Name, deployment)
	}
	if err := r.requireLocation(ctx, t, rows); err != nil {
		return err
	} else if err := r.data.RecordVolumes(ctx, rows); err != nil {
		return err
	} else if err := r.makeFolders(ctx, t, deployment); err != nil {
		return err
	}
	for i, volume := range volumes {
		created, err := t.ensureVolume(ctx, volume, deployment)
		if err == nil && created && rows[i].Node != "" && (t.Current.Reinstall || t.Previous != nil) { // if someone deleted a kept one, its files went too
			err = r.data.SetWritten(ctx, rows[i], nil)
		}
		if err != nil {
			return err
		}
		s.ReportPart(steps.Part{Name: volume.Name, Result: resultOf(created, "created")})
	}
	return nil
}

func (t Target) ensureVolume(ctx context.Context, volume spec.Volume, deployment string) (created bool, err error) {
	labels := docker.Labels{}
	maps.Copy(labels, volume.Labels)
	maps.Copy(labels, t.dataOwner())
	labels[spec.LabelStack], labels[spec.LabelDeployment] = t.Name, deployment
	req := docker.VolumeRequest{Name: t.volumeName(volume.Name), Owner: t.dataOwner(), Labels: labels, Driver: volume.Driver, Options: volume.Options}
	var own map[string]string
	if at := t.Spec().Storage; t.provided(volume.Name) {
		own = storage.MountOptions(at.Provider, at.Location, req.Name)
		req.Options = own
	}
	made, err := t.engine().EnsureVolume(ctx, req)
	// A kept volume keeps its options, which may mount a path of the node, for whatever is installed next.
	if err == nil && (made.Driver != "local" || !maps.Equal(made.Options, own)) && !slices.Contains(t.Current.Allowed(), string(spec.DriverOptions)) {
		return false, errs.GrantNeeded.Newf("the kept volume %s was made with a driver or its options, so it needs the grant %s", volume.Name, spec.DriverOptions).
			Hint("an operator adds --allow %s, or it is dropped with: shc volume remove %s %s", spec.DriverOptions, t.Name, volume.Name)
	}
	return made.Labels[spec.LabelDeployment] == deployment, err
}

// removeChosen deletes volumes. If the stack is leaving the node, so do its handles on the others that a provider keeps.
func (r *Runtime) removeChosen(ctx context.Context, s *steps.Step, t Target, leaving bool, chosen func(storage.Volume) bool) error {
	volumes, err := r.volumesOf(ctx, t)
	record, unread := r.data.Record(ctx, t.Scope, t.Name) // a failed revision may have left volumes with another provider than this one's
	if err = cmp.Or(err, unread); err == nil && len(volumes) > 0 && t.OnSwarm() {
		err = r.awaitUnmounted(ctx, s, t)
	}
	for _, volume := range volumes {
		switch {
		case err != nil:
		case chosen(volume):
			if err = r.RemoveVolume(ctx, t.Host, record.Storage(), volume); err == nil {
				s.ReportPart(steps.Part{Name: volume.Name, Result: "removed"})
			}
		case leaving && volume.Node == "":
			err = removeFromEngine(ctx, t.Host, volume)
		}
	}
	return err
}

func (r *Runtime) awaitUnmounted(ctx context.Context, s *steps.Step, t Target) error {
	if err := r.awaitDiscarded(ctx, s, t); err != nil {
		return err
	}
	tasks := t.dataOwner() // an earlier stack's may have the volumes too
	tasks[spec.LabelRole] = spec.RoleTask
	containers, err := t.engine().Containers(ctx, tasks)
	if err := cmp.Or(err, r.RemoveAbandonedTasks(ctx, t.Host, containers)); err != nil {
		return err
	}
	services, err := t.swarm().Services(ctx, t.owner())
	return cmp.Or(err, t.engine().AwaitNone(ctx, tasks, func(c docker.ContainerSummary) bool { return !isTaskOfAny(c, services) }))
}

func removeFromEngine(ctx context.Context, host node.Host, volume storage.Volume) error {
	_, err := host.Engine().OwnedVolume(ctx, volume.EngineName, dataOwner(host, volume.Scope, volume.DataID))
	if err == nil {
		err = host.Engine().RemoveVolume(ctx, volume.EngineName)
	}
	if docker.IsNotFound(err) || errors.Is(err, docker.ErrNotOurs) {
		return nil
	}
	return err
}

// RemoveVolume deletes a volume that no container uses, and then its row. It may be repeated.
// Of one on a node that has been removed, only the row is left to delete.
func (r *Runtime) RemoveVolume(ctx context.Context, host node.Host, at spec.Storage, volume storage.Volume) (err error) {
	if host.State != node.Removed {
		err = removeFromEngine(ctx, host, volume)
	}
	if err == nil && volume.Node == "" {
		_, err = inFolders(ctx, host, at, volume.DataID, storage.FolderRequest{Remove: []string{volume.EngineName}})
	}
	if err != nil {
		return err
	}
	return r.data.ForgetVolume(ctx, volume)
}

// DiskUse returns the bytes in a node's volumes and containers, by data record.
func (r *Runtime) DiskUse(ctx context.Context, nodeName string) (map[string]int64, error) {
	host := r.nodes.Host(nodeName)
	return host.Engine().DiskUse(ctx, docker.Labels{spec.LabelInstance: host.Instance()}, spec.LabelData)
}
