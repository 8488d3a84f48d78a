package backup

import (
	"context"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/app"
	"shc/modules/platform/crate"
	"shc/modules/platform/errs"
)

type keyRow struct {
	Tenant string
	Sealed []byte
}

func (keyRow) TableName() string { return "backup_keys" }

// keyOf makes the tenant's key at its first use.
func (s *Service) keyOf(ctx context.Context, tenant string) (crate.Key, error) {
	owner := "the backup key of " + tenant
	var stored keyRow
	if err := s.apps.DB.Read(ctx).Where("tenant = ?", tenant).Limit(1).Find(&stored).Error; err != nil {
		return crate.Key{}, err
	} else if stored.Sealed != nil {
		text, err := s.apps.Sealer.Open(owner, stored.Sealed)
		if err != nil {
			return crate.Key{}, err
		}
		return crate.ParseKey(string(text))
	}
	key, err := crate.NewKey()
	if err == nil {
		err = s.apps.DB.Write(ctx, func(tx *gorm.DB) error {
			return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&keyRow{tenant, s.apps.Sealer.Seal(owner, []byte(key.String()))}).Error
		})
	}
	if err != nil {
		return key, err
	}
	return s.keyOf(ctx, tenant) // another call's may have come first
}

// ExportKey returns the key to all of the caller's tenant's archives.
func (s *Service) ExportKey(ctx context.Context, caller app.Caller) (string, error) {
	key, err := s.keyOf(ctx, caller.Tenant)
	if err != nil {
		return "", err
	}
	return key.String(), s.apps.DB.Write(ctx, func(tx *gorm.DB) error { return caller.Record(tx, errs.BackupKeyRead, caller.Tenant) })
}

// ParseKey reads what ExportKey returned.
func ParseKey(text string) (crate.Key, error) {
	key, err := crate.ParseKey(text)
	if err != nil {
		return key, errs.BadRequest.Newf("that is not a backup key: %v", err).Hint("give what `shc backup key` printed")
	}
	return key, nil
}
