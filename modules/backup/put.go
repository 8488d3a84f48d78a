package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"shc/modules/app"
	"shc/modules/bundle"
	"shc/modules/platform/crate"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/policy"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/tenant"
)

// The files that a bundle puts in the volumes of one node, with room for their names.
const largestFiles = 2 * bundle.MaxBytes

// reference names the backup that a step reads.
type reference struct {
	Backup string `json:"backup"`
}

// Check returns the step that shows an archive to be whole.
func (s *Service) Check(id string) steps.Node { return s.check("check backup "+id, reference{id}) }

// Put returns the step that replaces a stack's data with an archive's.
func (s *Service) Put(id string) steps.Node {
	return s.put("put the backup's data in place", reference{id}).Within(longestCopy)
}

// reach finds a backup whose secrets the caller may have.
func (s *Service) reach(ctx context.Context, caller app.Caller, id string) (row, error) {
	r, err := s.find(ctx, caller.Scope, id)
	if err != nil || caller.Operator {
		return r, err
	}
	allowed, err := tenant.Allowed(s.apps.DB.Read(ctx), caller.Tenant)
	if beyond := policy.Beyond(r.Summary.Grants, allowed.Grants); err == nil && len(beyond) > 0 {
		err = errs.Forbidden.Newf("stack %s had grants that its tenant lacks, so only an operator may open its backup: %v", r.Stack, beyond)
	}
	return r, err
}

// Open reads only the archive's start.
func (s *Service) Open(ctx context.Context, caller app.Caller, id string) (*app.Saved, error) {
	r, err := s.reach(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	saved := &app.Saved{ID: id, Imported: r.Reason == byImported, ImportedByMember: r.Summary.ByMember}
	return saved, s.read(ctx, r, func(m manifest, parts *crate.Reader) error {
		if m.Stack == nil {
			return errOfServer()
		}
		if saved.Description = *m.Stack; saved.Imported { // an id could name any image of the node
			maps.DeleteFunc(saved.Images, func(_, pin string) bool { return !strings.Contains(pin, "@") })
		}
		return parts.Part(bundlePart, func(packed io.Reader) (err error) {
			saved.Files, err = bundle.Unpack(packed)
			return err
		})
	})
}

func errOfServer() error {
	return errs.InvalidBackup.Newf("this is a backup of a whole server, and not of a stack").Hint("restore it on the server's machine with: shc restore-server FILE")
}

func (s *Service) doCheck(ctx context.Context, step *steps.Step, o reference) error {
	r, err := s.find(ctx, stack.ScopeOf(step.Run()), o.Backup)
	if err != nil {
		return err
	}
	return s.verify(ctx, r)
}

func (s *Service) verify(ctx context.Context, r row) error {
	return s.read(ctx, r, func(m manifest, parts *crate.Reader) error { return m.skim(parts, discard) })
}

// putting is one archive on its way into a stack.
type putting struct {
	*Service
	step      *steps.Step
	installed *stack.Installed
	// nodeOf returns the node whose volume of that name gets the archive's.
	nodeOf func(volume) string
	// loading comes before a plug's data is replaced, and may pass it over.
	loading func(plug string) (bool, error)
	// filesRead counts the bytes of the app's files, by copy.
	filesRead map[int]int64
}

// doPut gives each of the stack's copies one of the archive's. It starts over after a crash.
func (s *Service) doPut(ctx context.Context, step *steps.Step, installed *stack.Installed, o reference) error {
	var touched []string
	if _, err := step.Saved(&touched); err != nil {
		return err
	}
	nodeOf := func(v volume) string { return installed.Current.Nodes[v.Copy] }
	touch := func(plug string) (bool, error) {
		touched = append(touched, plug)
		return true, step.Save(touched)
	}
	return putting{Service: s, step: step, installed: installed, nodeOf: nodeOf, loading: touch}.from(ctx, o.Backup, false)
}

// undoPut has nothing to bring back to a new stack, whose volumes and links go with the steps that made them.
func (s *Service) undoPut(ctx context.Context, step *steps.Step, installed *stack.Installed, _ reference) error {
	for _, one := range installed.Copies() {
		if s.apps.Nodes.Host(one.Node).Stopped() {
			continue
		} else if err := s.apps.Runtime.EndCopying(ctx, one); err != nil {
			return err
		}
		if err := s.apps.Runtime.RemoveVolumes(ctx, step, one, func(v storage.Volume) bool { return v.Deployment == step.Run().ID }); err != nil {
			return err
		}
	}
	if installed.Previous == nil {
		return nil
	}
	var touched []string
	before, _, err := s.settled(ctx, step)
	if _, unread := step.Saved(&touched); cmp.Or(err, unread) != nil {
		return cmp.Or(err, unread)
	}
	wasTouched := func(plug string) (bool, error) { return slices.Contains(touched, plug), nil }
	nodeOf := func(v volume) string { return v.Node }
	return putting{Service: s, step: step, installed: before, nodeOf: nodeOf, loading: wasTouched}.from(ctx, step.Run().ID, true)
}

// from may make room first, since the data that it replaces may be what has filled the disk.
func (p putting) from(ctx context.Context, id string, makeRoom bool) error {
	p.filesRead = map[int]int64{}
	r, err := p.find(ctx, p.installed.Scope, id)
	if err != nil {
		return err
	}
	return p.read(ctx, r, func(m manifest, parts *crate.Reader) error {
		err := parts.Part(bundlePart, pass)
		for i := 0; i < len(m.Volumes) && err == nil && makeRoom; i++ {
			err = p.empty(ctx, m.Volumes[i])
		}
		for _, saved := range m.dumps() {
			if err == nil {
				err = p.putDump(ctx, parts, saved.Plug)
			}
		}
		for at := 0; at < len(m.Volumes) && err == nil; at++ {
			if err = p.putVolume(ctx, parts, at, m.Volumes[at]); err != nil {
				err = fmt.Errorf("fill volume %s: %w", m.Volumes[at].Name, err)
			}
		}
		return err
	})
}

func pass(io.Reader) error { return nil }

func (p putting) putDump(ctx context.Context, parts *crate.Reader, plug string) error {
	if wanted, err := p.loading(plug); !wanted || err != nil {
		return cmp.Or(err, parts.Part(dumpPart(plug), pass))
	}
	link, _ := spec.LinkOf(p.installed.Spec().Links, plug) // admission has found it
	return feed(ctx, p.step, parts, dumpPart(plug), plug+" in "+link.Provider, func(dump io.Reader) error { return p.apps.Links.Load(ctx, p.step, link, dump) })
}

// A tar of nothing is two blocks of zeros.
func (p putting) empty(ctx context.Context, v volume) error {
	if p.apps.Nodes.Host(p.nodeOf(v)).Stopped() {
		return nil
	}
	_, err := p.fill(ctx, v, bytes.NewReader(make([]byte, 1024)))
	return err
}

func (p putting) fill(ctx context.Context, v volume, files io.Reader) (storage.Volume, error) {
	one := p.installed.On(p.nodeOf(v))
	filled, err := p.apps.Runtime.EnsureVolume(ctx, p.step, one, v.Name)
	if err = cmp.Or(err, p.apps.Runtime.EndCopying(ctx, one)); err != nil {
		return filled, err
	}
	return filled, p.apps.Runtime.FillVolume(ctx, p.step, one, v.Name, files)
}

// putVolume stores the app's files within bounds, since they go into the server's own database.
func (p putting) putVolume(ctx context.Context, parts *crate.Reader, at int, v volume) error {
	written, err := parts.Bytes(writtenPart(at), largestFiles-p.filesRead[v.Copy])
	if p.filesRead[v.Copy] += int64(len(written)); err != nil {
		return err
	} else if p.apps.Nodes.Host(p.nodeOf(v)).Stopped() {
		return parts.Part(volumePart(at), pass)
	}
	var filled storage.Volume
	err = feed(ctx, p.step, parts, volumePart(at), "volume "+v.Name, func(files io.Reader) (err error) {
		filled, err = p.fill(ctx, v, files)
		return err
	})
	if err != nil {
		return err
	}
	return p.apps.Data.UnpackWritten(ctx, filled, written)
}

var errUnread = errors.New("the command ended before its input did")

// feed gives a command a part through a pipe, since the engine's client may go on reading after it has returned.
func feed(ctx context.Context, step *steps.Step, parts *crate.Reader, name, what string, command func(io.Reader) error) error {
	return parts.Part(name, func(content io.Reader) error {
		from, to := io.Pipe()
		counted, copied := &flow{ctx: ctx, step: step, what: what, to: to}, make(chan error)
		go func() {
			_, err := io.Copy(counted, content)
			to.CloseWithError(err)
			copied <- err
		}()
		err := command(from)
		from.CloseWithError(errUnread)
		// To the command, an input that broke off looks like one that ended.
		err = cmp.Or(err, <-copied)
		counted.report()
		return err
	})
}
