package stack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"
	"weak"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/bundle"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

const (
	// How long a bundle that no revision uses is kept, for the install that it was uploaded for.
	bundleGrace = time.Hour
	bundleFresh = 5 * time.Minute
)

// A bundle is sealed because its env files hold secrets.
type bundleRow struct {
	spec.Scope
	Digest   string
	Sealed   []byte
	StoredBy string
	StoredAt time.Time
}

func (bundleRow) TableName() string { return "bundles" }

func bundleOwner(scope spec.Scope, digest string) string {
	return "bundle " + scope.Path() + " " + digest
}

// KeepBundle stores the bundle unless the environment has it, and returns its digest. stored runs with the insert.
func (s *Store) KeepBundle(ctx context.Context, scope spec.Scope, actor string, b *bundle.Bundle, stored func(tx *gorm.DB, digest string) error) (string, error) {
	digest := b.Digest()
	had, err := s.renewBundle(ctx, scope, digest)
	if s.remember(bundleOwner(scope, digest), b); err != nil || had {
		return digest, err
	}
	packed, err := b.Pack()
	if err != nil {
		return "", err
	}
	row := bundleRow{scope, digest, s.sealer.Seal(bundleOwner(scope, digest), packed), actor, db.Now()}
	return digest, s.db.Write(ctx, func(tx *gorm.DB) error {
		return cmp.Or(tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&row).Error, stored(tx, digest))
	})
}

// renewBundle starts a bundle's grace again, unless that has only just begun: SQLite writes the whole row for it.
func (s *Store) renewBundle(ctx context.Context, scope spec.Scope, digest string) (found bool, _ error) {
	var fresh int64
	err := bundleOf(s.db.Read(ctx), scope, digest).Where("stored_at > ?", db.Now().Add(-bundleFresh)).Count(&fresh).Error
	if err != nil || fresh > 0 {
		return true, err
	}
	err = s.db.Write(ctx, func(tx *gorm.DB) error {
		touched := bundleOf(tx, scope, digest).Update("stored_at", db.Now())
		found = touched.RowsAffected > 0
		return touched.Error
	})
	return found, err
}

func bundleOf(query *gorm.DB, scope spec.Scope, digest string) *gorm.DB {
	return within(query, scope).Model(&bundleRow{}).Where("digest = ?", digest)
}

func errNoBundle(scope spec.Scope, digest string) error {
	return errs.NotFound.Newf("there is no bundle %.80q in %s", digest, scope.Path()).Hint("upload it again")
}

// RequireBundle refuses a digest that the environment does not have. One that it has is kept as if it had just been uploaded.
func (s *Store) RequireBundle(ctx context.Context, scope spec.Scope, digest string) error {
	found, err := s.renewBundle(ctx, scope, digest)
	if err == nil && !found {
		return errNoBundle(scope, digest)
	}
	return err
}

// Bundle returns one of the environment's bundles.
func (s *Store) Bundle(ctx context.Context, scope spec.Scope, digest string) (*bundle.Bundle, error) {
	var row bundleRow
	owner, query := bundleOwner(scope, digest), bundleOf(s.db.Read(ctx), scope, digest)
	files := s.recall(owner)
	if files != nil {
		query = query.Select("digest")
	}
	if err := query.Take(&row).Error; errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, errNoBundle(scope, digest)
	} else if err != nil || files != nil {
		return files, err
	}
	packed, err := s.sealer.Open(owner, row.Sealed)
	if err != nil {
		return nil, err
	}
	if files, err = bundle.Unpack(bytes.NewReader(packed)); err == nil {
		s.remember(owner, files)
	}
	return files, err
}

func (s *Store) remember(owner string, files *bundle.Bundle) {
	pointer := weak.Make(files)
	if old, _ := s.unpacked.Swap(owner, pointer); old != pointer {
		runtime.AddCleanup(files, func(owner string) { s.unpacked.CompareAndDelete(owner, pointer) }, owner)
	}
}

func (s *Store) recall(owner string) *bundle.Bundle {
	stored, _ := s.unpacked.Load(owner)
	pointer, _ := stored.(weak.Pointer[bundle.Bundle])
	return pointer.Value()
}

const unused = `NOT EXISTS (SELECT 1 FROM revisions r
	WHERE r.tenant = bundles.tenant AND r.environment = bundles.environment AND r.bundle = bundles.digest)`

// UnusedBundleBytes adds up the tenant's bundles that no revision uses.
func (s *Store) UnusedBundleBytes(ctx context.Context, tenant string) (size int64, err error) {
	err = s.db.Read(ctx).Model(&bundleRow{}).Where("tenant = ?", tenant).Where(unused).Select(db.Sum("length(sealed)")).Scan(&size).Error
	return size, err
}

// ForgetBundles deletes the bundles of an environment that has no stacks.
func ForgetBundles(tx *gorm.DB, scope spec.Scope) error {
	return within(tx, scope).Delete(&bundleRow{}).Error
}

// SweepBundles deletes the bundles that no revision uses and nobody has stored lately.
func (s *Store) SweepBundles(ctx context.Context, now time.Time) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		return tx.Where("stored_at < ?", now.Add(-bundleGrace-bundleFresh)).Where(unused).Delete(&bundleRow{}).Error
	})
}
