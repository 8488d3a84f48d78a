package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"shc/modules/app"
	"shc/modules/platform/crate"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
)

// How many of the backups that restores have made a stack keeps.
const keptReplaced = 3

// Save returns the step that writes a stack's archive.
func (s *Service) Save(label string, how app.Saving) steps.Node {
	return s.save(label, how).Within(longestCopy)
}

// saving is one archive of a stack in the making.
type saving struct {
	*Service
	app.Saving
	step      *steps.Step
	installed *stack.Installed
	manifest  manifest
	// sources has, for each of the manifest's volumes, its row and the name of the one that is copied in its place.
	sources []source
}

type source struct {
	row  storage.Volume
	from string
}

// settled returns the stack as it was before the step's deployment, and its copies on the nodes that have not stopped.
func (s *Service) settled(ctx context.Context, step *steps.Step) (installed *stack.Installed, copies []*stack.Installed, _ error) {
	run := step.Run()
	found, err := stack.ByID(s.apps.DB.Read(ctx), stack.ScopeOf(run), run.SubjectID)
	if err == nil {
		installed, err = s.apps.Stacks.Open(ctx, found)
	}
	if err != nil {
		return nil, nil, err
	}
	return installed, slices.DeleteFunc(installed.Copies(), func(one *stack.Installed) bool { return s.apps.Nodes.Host(one.Node).Stopped() }), nil
}

// doSave starts over after a crash, unless the archive was whole.
func (s *Service) doSave(ctx context.Context, step *steps.Step, how app.Saving) error {
	own := s.rowOf(step.Run())
	if how.Restoring != "" {
		own.Reason = byRestore
	}
	installed, copies, err := s.settled(ctx, step)
	if err == nil {
		err = s.letGo(ctx, copies, how)
	}
	if err != nil {
		return err
	}
	stored, err := s.find(ctx, own.Scope, own.ID)
	if errs.Is(err, errs.NotFound) {
		v := &saving{Service: s, Saving: how, step: step, installed: installed}
		if stored, err = own, v.plan(ctx, copies); err == nil {
			err = v.copy(ctx, &stored, copies)
		}
	}
	if err == nil && how.Restoring != "" { // it is about to be the only copy
		if err = s.rehearse(ctx, step, installed, stored); err == nil {
			s.keepNewest(ctx, step, own, keptReplaced, how.Restoring)
		}
	}
	if err != nil && how.Restoring != "" && ctx.Err() == nil {
		return errs.From(err, errs.StepFailed).Hint("the present data cannot be kept, so it was not touched; restore under another --stack, and only if that works give it up with: shc uninstall %s --volumes", own.Stack)
	}
	return err
}

// rehearse shows that an archive could be put back: that it is whole, and that each dump loads, under a spare login.
func (s *Service) rehearse(ctx context.Context, step *steps.Step, installed *stack.Installed, r row) error {
	return s.read(ctx, r, func(m manifest, parts *crate.Reader) (err error) {
		for _, name := range m.parts() {
			at := slices.IndexFunc(installed.Spec().Links, func(link spec.Link) bool { return dumpPart(link.Plug) == name })
			if err == nil && at < 0 {
				err = parts.Part(name, pass)
			} else if err == nil {
				link := installed.Spec().Links[at]
				err = feed(ctx, step, parts, name, "a trial load of "+link.Plug, func(dump io.Reader) error { return s.apps.Links.Rehearse(ctx, step, link, dump) })
			}
		}
		if err != nil {
			return err
		}
		return parts.End()
	})
}

// letGo ends whatever an earlier attempt may have left on the nodes.
func (s *Service) letGo(ctx context.Context, copies []*stack.Installed, how app.Saving) (err error) {
	for _, one := range copies {
		if how.Consistency == spec.ByPause {
			err = errors.Join(err, s.apps.Runtime.SetPaused(ctx, one, false))
		}
		err = errors.Join(err, s.apps.Runtime.EndCopying(ctx, one))
	}
	return err
}

func (s *Service) undoSave(ctx context.Context, step *steps.Step, how app.Saving) error {
	installed, copies, err := s.settled(ctx, step)
	if err := cmp.Or(err, s.letGo(ctx, copies, how)); err != nil {
		return err
	}
	for _, link := range installed.Spec().Links {
		if how.Restoring != "" && step.Cut() && slices.Contains(how.Dumps, link.Plug) {
			err = cmp.Or(err, s.apps.Links.EndRehearsal(ctx, step, link))
		}
	}
	return cmp.Or(s.dropUnrecorded(ctx, step, steps.None{}), steps.FallShort(err))
}

func (v *saving) plan(ctx context.Context, copies []*stack.Installed) error {
	described, err := v.apps.Describe(ctx, v.installed, v.SecretsKey)
	v.manifest = manifest{Format: format, Consistency: v.Consistency, LeftOut: v.LeftOut, Stack: &described}
	if only := v.installed.Current.Only; only != "" {
		v.manifest.LeftOut = append(v.manifest.LeftOut, "the earlier settings of the services other than "+only+", which was deployed alone")
	}
	for i, link := range described.Links {
		described.Links[i].Dumped = slices.Contains(v.Dumps, link.Plug)
	}
	for _, name := range v.installed.Current.Nodes {
		if v.apps.Nodes.Host(name).Stopped() {
			v.manifest.LeftOut = append(v.manifest.LeftOut, "the volumes on node "+name)
		}
	}
	for _, one := range copies {
		rows, unread := v.apps.Runtime.DataVolumes(ctx, one)
		err = cmp.Or(err, unread)
		had := len(v.sources)
		for i := 0; i < len(rows) && err == nil; i++ {
			err = v.planVolume(ctx, one, rows[i], rows)
		}
		if len(v.sources) > had {
			described.Copies++
		}
	}
	return err
}

func (v *saving) planVolume(ctx context.Context, one *stack.Installed, row storage.Volume, rows []storage.Volume) error {
	how, from := one.Spec().Backup, row
	if row.Deployment == v.step.Run().ID || how.HoldsCopy(row.Name) { // a restore has just made the first
		return nil
	} else if other := how.Copies[row.Name]; other != "" && v.Consistency == spec.ByHooks {
		at := slices.IndexFunc(rows, func(r storage.Volume) bool { return r.Name == other })
		if at < 0 {
			return errs.InvalidApp.Newf("no service mounts volume %s, in which the app's backup.copies says that %s is copied", other, row.Name)
		}
		from = rows[at]
	}
	switch err := v.apps.Runtime.RequireCopyable(ctx, one, from); {
	case errors.Is(err, runtime.ErrForeign) || errors.Is(err, runtime.ErrVanished) && v.doesWithout(ctx, one, from.Name):
		v.manifest.LeftOut = append(v.manifest.LeftOut, fmt.Sprintf("volume %s, as %v", row.Name, err))
	case err != nil:
		return fmt.Errorf("copy volume %s: %w", from.Name, err)
	default:
		v.manifest.Volumes = append(v.manifest.Volumes, volume{row.Name, v.manifest.Stack.Copies, one.Node})
		v.sources = append(v.sources, source{row, from.Name})
	}
	return nil
}

// doesWithout is false where the loss of a volume is damage, which a backup that succeeded would hide.
func (v *saving) doesWithout(ctx context.Context, one *stack.Installed, volume string) bool {
	idle, _ := v.apps.Runtime.IsIdle(ctx, one, volume) // in doubt, the backup fails for the volume
	return v.Restoring != "" || idle
}

// copy pauses the stack only once all else is ready, and lets it go on before the archive's end is stored, or the server stops.
func (v *saving) copy(ctx context.Context, own *row, copies []*stack.Installed) error {
	files, err := v.apps.Stacks.Bundle(ctx, v.installed.Scope, v.installed.Current.Bundle)
	if err != nil {
		return err
	}
	packed, err := files.Pack()
	for _, link := range v.links() {
		if err == nil {
			err = v.apps.Links.AwaitProvider(ctx, v.step, link)
		}
	}
	if v.manifest.MadeAt = db.Now(); err != nil {
		return err
	}
	return v.write(ctx, own, v.manifest, v.Limited, func(w *crate.Writer) error {
		err := w.Bytes(bundlePart, packed)
		for i := 0; i < len(copies) && err == nil && v.Consistency == spec.ByPause; i++ {
			err = v.apps.Runtime.SetPaused(ctx, copies[i], true)
		}
		if err == nil {
			err = v.copyData(ctx, w)
		}
		return cmp.Or(err, v.letGo(context.WithoutCancel(ctx), copies, v.Saving))
	})
}

func (v *saving) links() []spec.Link {
	return slices.DeleteFunc(slices.Clone(v.installed.Spec().Links), func(link spec.Link) bool { return !slices.Contains(v.Dumps, link.Plug) })
}

func (v *saving) copyData(ctx context.Context, w *crate.Writer) error {
	for _, link := range v.links() {
		err := v.part(ctx, w, dumpPart(link.Plug), link.Plug+" in "+link.Provider, func(to io.Writer) error { return v.apps.Links.Dump(ctx, v.step, link, to) })
		if err != nil {
			return err
		}
	}
	for at, saved := range v.manifest.Volumes {
		written, err := v.apps.Data.PackWritten(ctx, v.sources[at].row)
		if err == nil {
			err = w.Bytes(writtenPart(at), written)
		}
		if err == nil {
			err = v.part(ctx, w, volumePart(at), "volume "+saved.Name, func(to io.Writer) error {
				return v.apps.Runtime.PackVolume(ctx, v.step, v.installed.On(saved.Node), v.sources[at].from, to)
			})
		}
		if err != nil {
			return fmt.Errorf("copy volume %s: %w", saved.Name, err)
		}
	}
	return nil
}

func (v *saving) part(ctx context.Context, w *crate.Writer, name, what string, write func(io.Writer) error) error {
	return w.Part(name, func(to io.Writer) error {
		counted := &flow{ctx: ctx, step: v.step, what: what, to: to}
		defer counted.report()
		return write(counted)
	})
}
