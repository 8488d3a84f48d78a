package backup

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/docker/go-units"
	"gorm.io/gorm"

	"shc/modules/platform/crate"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/tenant"
)

// The disk is looked at, and progress shown, after this many bytes.
const stride = 32 << 20

// write stores an archive under the row's name, and then the row. fill adds what follows the manifest.
func (s *Service) write(ctx context.Context, r *row, m manifest, limited bool, fill func(*crate.Writer) error) error {
	key, err := s.keyOf(ctx, r.Tenant)
	out, unread := s.newMeter(ctx, *r, limited)
	if err := cmp.Or(err, unread); err != nil {
		return err
	}
	defer out.close()
	held, err := s.depotOf(*r)
	if err != nil {
		return s.explain(ctx, err)
	}
	var unfilled error
	err = held.Put(ctx, r.file(), func(to io.Writer) error {
		out.to = to
		unfilled = crate.Write(out, key, func(w *crate.Writer) error {
			if err := m.writeTo(w); err != nil {
				return err
			}
			return fill(w)
		})
		r.Size, unfilled = out.size, cmp.Or(out.failed, unfilled) // that explains whatever a container made of it
		return unfilled
	})
	if err != nil {
		return cmp.Or(unfilled, s.explain(ctx, err))
	}
	r.Status, r.CreatedAt, r.Summary = succeeded, m.MadeAt, m.summary()
	r.Summary.ByMember = limited && r.Reason == byImported
	return s.apps.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := tenant.Lock(tx, r.Scope); err != nil {
			return err
		}
		return tx.Create(r).Error
	})
}

// fetch refuses a file that does not have the size with which it was stored.
func (s *Service) fetch(ctx context.Context, r row) (io.ReadCloser, error) {
	if r.Status != succeeded {
		return nil, errs.Conflict.Newf("backup %s has no archive, since it %s", r.ID, map[string]string{failed: "failed", missed: "was missed"}[r.Status]).
			Hint("take one that has succeeded; list them with: shc backup list")
	}
	held, err := s.depotOf(r)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	file, size, err := held.Open(ctx, r.file())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errs.InvalidBackup.Newf("the file of backup %s is missing", r.ID).Hint("the operator can put back %s", r.file())
	case err != nil:
		return nil, s.explain(ctx, err)
	case size != r.Size:
		defer file.Close()
		return nil, errs.InvalidBackup.Newf("backup %s is cut short or damaged: it has %d bytes, and had %d", r.ID, size, r.Size).Hint("take another backup: shc backup list")
	}
	return file, nil
}

// read opens a stored archive for use, after its manifest.
func (s *Service) read(ctx context.Context, r row, use func(manifest, *crate.Reader) error) error {
	key, err := s.keyOf(ctx, r.Tenant)
	if err != nil {
		return err
	}
	file, err := s.fetch(ctx, r)
	if err != nil {
		return err
	}
	defer file.Close()
	return unpack(fetched{s, ctx, file}, key, unlimited, use)
}

// fetched is a depot's file, until ctx ends.
type fetched struct {
	*Service
	ctx  context.Context
	file io.Reader
}

func (f fetched) Read(p []byte) (int, error) {
	n, err := f.file.Read(p)
	if !errors.Is(err, io.EOF) {
		err = cmp.Or(context.Cause(f.ctx), f.explain(f.ctx, err))
	}
	return n, err
}

func unpack(from io.Reader, key crate.Key, limit int64, use func(manifest, *crate.Reader) error) error {
	return refusal(crate.Read(from, key, limit, func(r *crate.Reader) error {
		m, err := readManifest(r)
		if err != nil {
			return err
		}
		return use(m, r)
	}))
}

// flow counts a step's bytes as they pass, and stops them when ctx ends: a provider's action knows nothing of a cancel.
type flow struct {
	ctx   context.Context
	step  *steps.Step
	what  string
	to    io.Writer
	bytes int64
}

func (f *flow) Write(p []byte) (int, error) {
	if err := context.Cause(f.ctx); err != nil {
		return 0, err
	}
	if before := f.bytes; before/stride != (before+int64(len(p)))/stride {
		f.report()
	}
	f.bytes += int64(len(p))
	return f.to.Write(p)
}

func (f *flow) report() {
	f.step.ReportPart(steps.Part{Name: f.step.Mask(f.ctx, f.what), Result: units.BytesSize(float64(f.bytes))})
}

// A copy that takes longer has hung, and holds its stack.
const longestCopy = 24 * time.Hour
