package runtime

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
)

// rewrite is what the step does to one volume. It is saved before anything is written, since the
// stack's own files may change later in the deployment.
type rewrite struct {
	Volume string          `json:"volume"`
	From   storage.Written `json:"from,omitempty"`
	// To and Already are for the undo, so only a volume that was there before the deployment has them.
	To storage.Written `json:"to,omitempty"`
	// Already lists the paths that the app had itself brought to their new state.
	Already []string `json:"already,omitempty"`
}

func (r *Runtime) defineFiles(engine *steps.Engine) {
	r.writeFiles = steps.Define(engine, steps.Kind[steps.None]{Name: "volume.write", Do: on(r, r.doWriteFiles), Undo: on(r, r.undoWriteFiles)})
	// The old containers must find their own files when they start again.
	r.rewriteFiles = steps.Define(engine, steps.Kind[steps.None]{Name: "volume.rewrite", Do: on(r, r.doWriteFiles), Undo: on(r, r.undoWriteFiles), UndoFirst: true})
}

// WriteFiles brings the bundle's files, configs and secrets in the stack's volumes up to date.
func (r *Runtime) WriteFiles(label string, installed *stack.Installed) steps.Node {
	switch {
	case !slices.ContainsFunc(installed.Spec().Volumes, func(v spec.Volume) bool { return len(v.Files) > 0 }):
		return steps.Node{}
	case installed.Previous != nil:
		return r.rewriteFiles(label, steps.None{})
	}
	return r.writeFiles(label, steps.None{})
}

func (r *Runtime) doWriteFiles(ctx context.Context, s *steps.Step, t Target, _ steps.None) error {
	var rewrites []rewrite
	// A repeated Do would otherwise take its own files for the previous ones.
	saved, err := s.Saved(&rewrites)
	if err == nil && !saved {
		if rewrites, err = r.planRewrites(ctx, s, t); err == nil {
			err = s.Save(rewrites)
		}
	}
	if err != nil {
		return err
	}
	var syncs []storage.Sync
	for _, w := range rewrites {
		sync, err := r.syncOf(ctx, t, w)
		if err != nil {
			return err
		}
		syncs = append(syncs, sync.Changed())
	}
	if _, err := t.syncFiles(ctx, s, storage.SyncRequest{Syncs: syncs, SkipConflicts: t.restoring()}); err != nil {
		return err
	}
	for _, w := range rewrites {
		if w.To == nil {
			w.To, err = r.keepFiles(ctx, t, w.Volume)
		}
		if err == nil {
			err = r.data.SetWritten(ctx, t.volumeRow(w.Volume, ""), w.To)
		}
		if err != nil {
			return err
		}
		s.ReportPart(steps.Part{Name: w.Volume, Result: "written"})
	}
	return nil
}

// restoring lets a backup's file stand that the app had changed: a conflict would leave no way to restore it.
func (t Target) restoring() bool { return t.Current.Backup != "" }

func (r *Runtime) keepFiles(ctx context.Context, t Target, name string) (storage.Written, error) {
	volume, _ := t.Spec().Volume(name)
	return r.data.KeepFiles(ctx, t.volumeRow(name, ""), volume.Files)
}

// planRewrites finds the volumes whose files differ from the stack's, and looks inside the kept ones.
func (r *Runtime) planRewrites(ctx context.Context, s *steps.Step, t Target) ([]rewrite, error) {
	rows, err := r.volumesOf(ctx, t)
	if err != nil {
		return nil, err
	}
	var rewrites []rewrite
	var looks []storage.Sync
	for _, row := range rows {
		if volume, _ := t.Spec().Volume(row.Name); len(volume.Files) == 0 {
			continue
		}
		w := rewrite{Volume: row.Name}
		if w.From, err = r.data.Written(ctx, row); err != nil {
			return nil, err
		}
		sync, err := r.syncOf(ctx, t, w)
		switch sync = sync.Changed(); {
		case err != nil:
			return nil, err
		case len(sync.From)+len(sync.To) == 0:
			s.ReportPart(steps.Part{Name: row.Name, Result: "unchanged"})
			continue
		case row.Deployment != s.Run().ID:
			if w.To, err = r.keepFiles(ctx, t, row.Name); err != nil {
				return nil, err
			}
			looks = append(looks, sync)
		}
		rewrites = append(rewrites, w)
	}
	seen, err := t.syncFiles(ctx, s, storage.SyncRequest{Syncs: looks, LookOnly: true, SkipConflicts: t.restoring()})
	for i := range rewrites {
		rewrites[i].Already = seen.Already[rewrites[i].Volume]
	}
	return rewrites, err
}

func (r *Runtime) syncOf(ctx context.Context, t Target, w rewrite) (storage.Sync, error) {
	at := slices.IndexFunc(t.Spec().Volumes, func(v spec.Volume) bool { return v.Name == w.Volume })
	from, err := r.data.OpenFiles(ctx, t.volumeRow(w.Volume, ""), w.From)
	return storage.Sync{Volume: w.Volume, Dir: "/volumes/" + strconv.Itoa(at), From: from, To: t.Spec().Volumes[at].Files}, err
}

func (r *Runtime) undoWriteFiles(ctx context.Context, s *steps.Step, t Target, _ steps.None) error {
	var rewrites []rewrite
	if _, err := s.Saved(&rewrites); err != nil {
		return err
	}
	rewrites = slices.DeleteFunc(rewrites, func(w rewrite) bool { return w.To == nil }) // those are about to be removed whole
	var syncs []storage.Sync
	for _, w := range rewrites {
		sync, unreadable := r.syncOf(ctx, t, w)
		written, err := r.data.OpenFiles(ctx, t.volumeRow(w.Volume, ""), w.To)
		if err := errors.Join(unreadable, err); err != nil {
			return err
		}
		sync.From, sync.To, sync.Except = written, sync.From, w.Already
		syncs = append(syncs, sync.Changed())
	}
	_, err := t.syncFiles(ctx, s, storage.SyncRequest{Syncs: syncs, SkipConflicts: true})
	for _, w := range rewrites {
		if err == nil {
			err = r.data.SetWritten(ctx, t.volumeRow(w.Volume, ""), w.From)
		}
	}
	return err
}
