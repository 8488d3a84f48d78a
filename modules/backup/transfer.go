package backup

import (
	"cmp"
	"context"
	"io"

	"gorm.io/gorm"

	"shc/modules/app"
	"shc/modules/platform/crate"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Download returns an archive as it is stored, and its size.
func (s *Service) Download(ctx context.Context, caller app.Caller, id string) (io.ReadCloser, int64, error) {
	r, err := s.reach(ctx, caller, id)
	if err == nil {
		err = s.apps.DB.Write(ctx, func(tx *gorm.DB) error { return caller.Record(tx, errs.BackupDownloaded, r.Stack, r.ID) })
	}
	if err != nil {
		return nil, 0, err
	}
	file, err := s.fetch(ctx, r)
	return file, r.Size, err
}

// Import makes an archive from anywhere one of the environment's, under the tenant's own key. Only a whole one is kept.
// An empty key is the tenant's own.
func (s *Service) Import(ctx context.Context, caller app.Caller, keyText string, archive io.Reader) (wire.Backup, error) {
	key, err := s.keyOf(ctx, caller.Tenant)
	if err == nil && keyText != "" {
		key, err = ParseKey(keyText)
	}
	leave, late := s.importing.Enter(ctx, caller.Tenant)
	if late != nil {
		return wire.Backup{}, late
	}
	defer leave()
	if err := cmp.Or(err, s.Admit(ctx, caller)); err != nil {
		return wire.Backup{}, err
	}
	limit := s.ImportLimit
	if caller.Operator {
		limit = unlimited
	}
	r := row{ID: spec.NewID(), Scope: caller.Scope, Reason: byImported, Location: s.To, CreatedBy: caller.Actor}
	err = unpack(archive, key, limit, func(m manifest, parts *crate.Reader) error {
		if r.Stack = m.stackName(); r.ofServer() {
			return errOfServer()
		}
		return s.adopt(ctx, &r, m, parts, !caller.Operator)
	})
	if err != nil {
		return wire.Backup{}, err
	}
	return r.view(), s.apps.DB.Write(ctx, func(tx *gorm.DB) error { return caller.Record(tx, errs.BackupImported, r.Stack, r.ID) })
}

func (s *Service) adopt(ctx context.Context, r *row, m manifest, parts *crate.Reader, limited bool) error {
	if m.MadeAt = m.MadeAt.UTC(); m.MadeAt.After(db.Now()) || m.MadeAt.Unix() < 0 {
		m.MadeAt = db.Now()
	}
	err := s.write(ctx, r, m, limited, func(w *crate.Writer) error { return m.skim(parts, w.Part) })
	if err != nil && r.Status == succeeded { // only its row could not be stored
		_ = s.deleteFile(context.WithoutCancel(ctx), *r)
	}
	return err
}
