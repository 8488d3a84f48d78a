package runtime

import (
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
			return r.removeChosen(ctx, s, t, func(v storage.Volume) bool {
				return v.Deployment == s.Run().ID && (!inUse || !(spec.Volume{Name: v.Name}).Kept())
			})
		}),
	})
	r.removeVolumes = steps.Define(engine, steps.Kind[volumeRemoval]{
		Name: "volume.remove",
		Do: on(r, func(ctx context.Context, s *steps.Step, t Target, o volumeRemoval) error {
			return r.removeChosen(ctx, s, t, func(v storage.Volume) bool { return o.Kept || !(spec.Volume{Name: v.Name}).Kept() })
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
	return storage.Volume{Scope: t.Scope, DataID: t.DataID, Name: name, EngineName: t.volumeName(name), Deployment: deployment}
}

// volumes returns every volume that some container will mount, those of images too.
func (t Target) volumes(ctx context.Context) ([]spec.Volume, error) {
	byName := map[string]spec.Volume{}
	for _, service := range servicesInUse(t.Spec()) {
		_, image, err := t.localImage(ctx, service.Image)
		if err != nil {
			return nil, err
		}
		for _, mount := range withImageVolumes(service, image).Mounts {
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
	volumes, err := t.volumes(ctx)
	if err != nil || len(volumes) == 0 {
		return err
	}
	deployment := s.Run().ID
	rows := make([]storage.Volume, len(volumes))
	for i, volume := range volumes {
		rows[i] = t.volumeRow(volume.Name, deployment)
	}
	if err := r.data.RecordVolumes(ctx, rows); err != nil {
		return err
	}
	for i, volume := range volumes {
		created, err := t.ensureVolume(ctx, volume, deployment)
		if err == nil && created && (t.Current.Reinstall || t.Previous != nil) { // if someone deleted a kept one, its files went too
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
	made, err := t.engine().EnsureVolume(ctx, docker.VolumeRequest{
		Name: t.volumeName(volume.Name), Owner: t.dataOwner(), Labels: labels, Driver: volume.Driver, Options: volume.Options,
	})
	// A kept volume keeps its options, which may mount a path of the node, for whatever is installed next.
	if err == nil && (made.Driver != "local" || len(made.Options) > 0) && !slices.Contains(t.Current.Allowed(), string(spec.DriverOptions)) {
		return false, errs.GrantNeeded.Newf("the kept volume %s was made with a driver or its options, so it needs the grant %s", volume.Name, spec.DriverOptions).
			Hint("an operator adds --allow %s, or it is dropped with: shc volume remove %s %s", spec.DriverOptions, t.Name, volume.Name)
	}
	return made.Labels[spec.LabelDeployment] == deployment, err
}

func (r *Runtime) removeChosen(ctx context.Context, s *steps.Step, t Target, chosen func(storage.Volume) bool) error {
	volumes, err := r.data.Volumes(ctx, t.Scope, t.DataID)
	for _, volume := range volumes {
		if !chosen(volume) {
			continue
		}
		if err := r.RemoveVolume(ctx, t.Node, volume); err != nil {
			return err
		}
		s.ReportPart(steps.Part{Name: volume.Name, Result: "removed"})
	}
	return err
}

// RemoveVolume deletes a volume that no container uses, and then its row. It may be repeated.
func (r *Runtime) RemoveVolume(ctx context.Context, nodeName string, volume storage.Volume) error {
	host := r.nodes.Host(nodeName)
	_, err := host.Engine().OwnedVolume(ctx, volume.EngineName, dataOwner(host, volume.Scope, volume.DataID))
	if err == nil {
		err = host.Engine().RemoveVolume(ctx, volume.EngineName)
	}
	if err != nil && !docker.IsNotFound(err) && !errors.Is(err, docker.ErrNotOurs) {
		return err
	}
	return r.data.ForgetVolume(ctx, volume)
}

// DiskUse returns the bytes in a node's volumes and containers, by data record.
func (r *Runtime) DiskUse(ctx context.Context, nodeName string) (map[string]int64, error) {
	host := r.nodes.Host(nodeName)
	return host.Engine().DiskUse(ctx, docker.Labels{spec.LabelInstance: host.Instance()}, spec.LabelData)
}
