package runtime

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/storage"
)

// previousFiles is what each volume had been given before the step, by the volume's name.
type previousFiles map[string]storage.Written

func (r *Runtime) defineFiles(engine *steps.Engine) {
	r.writeFiles = steps.Define(engine, steps.Kind[steps.None]{Name: "volume.write", Do: on(r, r.doWriteFiles), Undo: on(r, r.undoWriteFiles)})
}

// WriteFiles brings the bundle's files, configs and secrets in the stack's volumes up to date.
func (r *Runtime) WriteFiles(label string, stack *spec.Stack) steps.Node {
	if !slices.ContainsFunc(stack.Volumes, func(v spec.Volume) bool { return len(v.Files) > 0 }) {
		return steps.Node{}
	}
	return r.writeFiles(label, steps.None{})
}

func (r *Runtime) doWriteFiles(ctx context.Context, s *steps.Step, t Target, _ steps.None) error {
	var previous previousFiles
	// A repeated Do would otherwise take its own files for the previous ones.
	if saved, err := s.Saved(&previous); err != nil {
		return err
	} else if !saved {
		if previous, err = r.outdated(ctx, s, t); err != nil {
			return err
		}
		if err := s.Save(previous); err != nil {
			return err
		}
	}
	syncs, err := r.syncsSince(t, previous)
	if err == nil {
		err = t.syncFiles(ctx, s, storage.SyncRequest{Syncs: syncs})
	}
	if err != nil {
		return err
	}
	for _, sync := range syncs {
		row := t.volumeRow(sync.Volume, "")
		written, err := r.data.SealFiles(row, sync.To)
		if err = errors.Join(err, r.data.SetWritten(ctx, row, written)); err != nil {
			return err
		}
		s.ReportPart(steps.Part{Name: sync.Volume, Result: "written"})
	}
	return nil
}

func (r *Runtime) undoWriteFiles(ctx context.Context, s *steps.Step, t Target, _ steps.None) error {
	var previous previousFiles
	if _, err := s.Saved(&previous); err != nil {
		return err
	}
	rows, err := r.data.Volumes(ctx, t.Scope, t.DataID)
	if err != nil {
		return err
	}
	kept := previousFiles{} // the others are about to be removed whole
	for _, row := range rows {
		if written, touched := previous[row.Name]; touched && row.Deployment != s.Run().ID {
			kept[row.Name] = written
		}
	}
	syncs, err := r.syncsSince(t, kept)
	if err != nil {
		return err
	}
	for i, sync := range syncs {
		syncs[i].From, syncs[i].To = sync.To, sync.From
	}
	if err := t.syncFiles(ctx, s, storage.SyncRequest{Syncs: syncs, SkipConflicts: true}); err != nil {
		return err
	}
	for name, written := range kept {
		if err := r.data.SetWritten(ctx, t.volumeRow(name, ""), written); err != nil {
			return err
		}
	}
	return nil
}

// outdated finds the volumes whose files differ from the stack's.
func (r *Runtime) outdated(ctx context.Context, s *steps.Step, t Target) (previousFiles, error) {
	volumes, err := t.volumes(ctx)
	if err != nil {
		return nil, err
	}
	previous := previousFiles{}
	for _, volume := range volumes {
		if len(volume.Files) == 0 {
			continue
		}
		row := t.volumeRow(volume.Name, "")
		written, err := r.data.Written(ctx, row)
		if err != nil {
			return nil, err
		}
		files, err := r.data.OpenFiles(row, written)
		if err != nil {
			return nil, err
		}
		if (storage.Sync{From: files, To: volume.Files}).Changes() {
			previous[volume.Name] = written
		} else {
			s.ReportPart(steps.Part{Name: volume.Name, Result: "unchanged"})
		}
	}
	return previous, nil
}

func (r *Runtime) syncsSince(t Target, previous previousFiles) ([]storage.Sync, error) {
	var syncs []storage.Sync
	for i, volume := range t.Spec().Volumes {
		written, chosen := previous[volume.Name]
		if !chosen {
			continue
		}
		from, err := r.data.OpenFiles(t.volumeRow(volume.Name, ""), written)
		if err != nil {
			return nil, err
		}
		syncs = append(syncs, storage.Sync{Volume: volume.Name, Dir: "/volumes/" + strconv.Itoa(i), From: from, To: volume.Files})
	}
	return syncs, nil
}

// syncFiles runs shc in a container with the volumes, since the server's user cannot open them.
func (t Target) syncFiles(ctx context.Context, s *steps.Step, request storage.SyncRequest) (err error) {
	req, err := t.syncContainer(ctx, s, request.Syncs)
	if err != nil {
		return err
	}
	// One that a killed server left would wait for its input for ever.
	if err := t.engine().RemoveAll(ctx, req.Owner); err != nil || len(request.Syncs) == 0 {
		return err
	}
	input, err := json.Marshal(request)
	if err != nil {
		return err
	}
	id, _, err := t.engine().EnsureContainer(ctx, req)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.engine().Remove(context.WithoutCancel(ctx), id)) }()
	var stdout, stderr bytes.Buffer
	code, err := t.engine().RunAttached(ctx, id, docker.Process{Stdin: bytes.NewReader(input), Stdout: &stdout, Stderr: &stderr})
	if err != nil {
		return err
	} else if code != 0 {
		return fmt.Errorf("write files to the stack's volumes: %s", bytes.TrimSpace(stderr.Bytes()))
	}
	return conflictsIn(stdout.Bytes(), t.Name)
}

func (t Target) syncContainer(ctx context.Context, s *steps.Step, syncs []storage.Sync) (docker.ContainerRequest, error) {
	image, err := t.Host.SelfImage(ctx)
	mine := []string{spec.LabelRole, spec.RoleFiles}
	req := docker.ContainerRequest{
		Name: t.throwawayName(s), Owner: t.owner(mine...),
		Config: docker.Config{
			Image: image, Cmd: []string{"sync-files"}, Labels: t.labels(nil, mine...),
			OpenStdin: true, StdinOnce: true, AttachStdin: true, NetworkDisabled: true,
		},
		Host: docker.HostConfig{
			NetworkMode: "none", ReadonlyRootfs: true, LogConfig: docker.LogConfig{Type: "none"},
			CapDrop: []string{"ALL"}, CapAdd: []string{"CHOWN", "DAC_OVERRIDE", "FOWNER"},
		},
	}
	for _, sync := range syncs {
		req.Host.Mounts = append(req.Host.Mounts, t.mountOf(spec.Mount{Volume: sync.Volume, Target: sync.Dir, NoCopy: true}, 1))
	}
	return req, err
}

func conflictsIn(output []byte, stack string) error {
	var conflicts []storage.Conflict
	if err := json.Unmarshal(output, &conflicts); err != nil || len(conflicts) == 0 {
		return err
	}
	refusal := errs.FileConflict.Newf("files changed both in the app's folder and in its kept volumes, so none was written").
		Hint("make the two agree, or drop the kept copy with: shc volume remove %s VOLUME", stack)
	for _, conflict := range conflicts {
		refusal = refusal.With(errs.Finding{File: conflict.Path, Message: "changed in volume " + conflict.Volume})
	}
	return refusal
}
