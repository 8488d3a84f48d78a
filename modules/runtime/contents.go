package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
)

// ErrForeign says that a volume has a driver or its options, and so may lead to data that is not the stack's.
var ErrForeign = errors.New("it has a driver or its options")

// ErrVanished says that the engine does not have a recorded volume.
var ErrVanished = errors.New("it has been deleted from the engine")

// DataVolumes returns the rows of the kept volumes that a copy's node can mount.
func (r *Runtime) DataVolumes(ctx context.Context, one *stack.Installed) ([]storage.Volume, error) {
	rows, err := r.volumesOf(ctx, r.target(one))
	return slices.DeleteFunc(rows, func(v storage.Volume) bool { return !(spec.Volume{Name: v.Name}).Kept() }), err
}

// RequireCopyable comes before a volume is mounted, since the engine would make an empty one in place of one that it lacks.
func (r *Runtime) RequireCopyable(ctx context.Context, one *stack.Installed, row storage.Volume) error {
	t := r.target(one)
	if row.Node == "" { // the engine's volume is only a handle on a provider's folder
		_, err := t.ensureVolume(ctx, spec.Volume{Name: row.Name}, row.Deployment)
		return err
	}
	found, err := t.engine().OwnedVolume(ctx, row.EngineName, t.dataOwner())
	if docker.IsNotFound(err) {
		return ErrVanished
	} else if err == nil && (found.Driver != "local" || len(found.Options) > 0) {
		return ErrForeign
	}
	return err
}

// PackVolume writes a volume's files as a tar.
func (r *Runtime) PackVolume(ctx context.Context, s *steps.Step, one *stack.Installed, name string, to io.Writer) error {
	t := r.target(one)
	req, err := t.volumeTool(ctx, s, "pack", spec.Mount{Volume: name, Target: importFrom, ReadOnly: true})
	if err != nil {
		return err
	}
	return runTool(ctx, t.Host, req, nil, to)
}

// EnsureVolume makes a volume for FillVolume, if the stack lacks it, and returns its row.
func (r *Runtime) EnsureVolume(ctx context.Context, s *steps.Step, one *stack.Installed, name string) (storage.Volume, error) {
	t, deployment := r.target(one), s.Run().ID
	row := t.volumeRow(name, deployment)
	if err := r.data.RecordVolumes(ctx, []storage.Volume{row}); err != nil {
		return row, err
	} else if err := r.makeFolders(ctx, t, deployment); err != nil {
		return row, err
	} else if _, err := t.ensureVolume(ctx, t.volumeOf(name, 1), deployment); err != nil {
		return row, err
	}
	return row, r.RequireCopyable(ctx, one, row)
}

// FillVolume replaces all that a volume holds with the files of a tar.
func (r *Runtime) FillVolume(ctx context.Context, s *steps.Step, one *stack.Installed, name string, from io.Reader) error {
	t := r.target(one)
	req, err := t.volumeTool(ctx, s, "fill", spec.Mount{Volume: name, Target: importTo})
	if err != nil {
		return err
	}
	if name == spec.BoundFiles { // the engine follows a link at the source of a bind, on the node
		req.Config.Cmd = append(req.Config.Cmd, "--no-links")
	}
	return runTool(ctx, t.Host, req, from, io.Discard)
}

// volumeTool describes a container in which a program of shc's works on one volume.
func (t Target) volumeTool(ctx context.Context, s *steps.Step, program string, mount spec.Mount) (docker.ContainerRequest, error) {
	mine := []string{spec.LabelRole, spec.RoleImport}
	req, err := toolRequest(ctx, t.Host, program, t.throwawayName(s), t.owner(mine...), t.labels(nil, mine...))
	mount.NoCopy = true
	req.Host.CapAdd = append(req.Host.CapAdd, "FSETID", "SETFCAP")
	req.Host.Mounts, req.Config.Cmd = []docker.Mount{t.mountOf(mount, 1)}, append(req.Config.Cmd, mount.Target)
	return req, err
}

// EndCopying removes the containers of PackVolume and FillVolume that a killed server left.
func (r *Runtime) EndCopying(ctx context.Context, one *stack.Installed) error {
	return r.target(one).removeImporters(ctx)
}

// RemoveVolumes deletes the chosen volumes of a copy's node.
func (r *Runtime) RemoveVolumes(ctx context.Context, s *steps.Step, one *stack.Installed, chosen func(storage.Volume) bool) error {
	return r.removeChosen(ctx, s, r.target(one), false, chosen)
}

// SetPaused freezes every process of a compose copy's running replicas, or lets them go on. It may be repeated.
func (r *Runtime) SetPaused(ctx context.Context, one *stack.Installed, paused bool) error {
	t := r.target(one)
	replicas, err := t.driver.Observe(ctx, t, t.owner())
	// The engine would finish a pause anyway, perhaps after the undo had found the container running.
	ctx = context.WithoutCancel(ctx)
	return cmp.Or(err, each(ctx, replicas, func(replica Replica) error {
		if paused && replica.State == "restarting" {
			return errs.Conflict.Newf("%s keeps restarting, so it cannot be paused", replica.Name).Hint("add --consistency stop")
		} else if paused && !replica.Running() || !paused && replica.State != "paused" {
			return nil
		}
		if err := t.engine().SetPaused(ctx, replica.ID, paused); err != nil {
			return fmt.Errorf("pause or resume %s: %w", replica.Name, err)
		}
		return nil
	}))
}
