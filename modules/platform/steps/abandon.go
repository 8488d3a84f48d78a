package steps

import (
	"cmp"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
)

// Abandon is for a journal that is older than the world, as in a restored database: neither its steps nor
// their undos may act on what has happened since. At the next Resume each unfinished run fails, and is left as it is.
func Abandon(tx *gorm.DB, cause *errs.Error) error {
	runs := func() *gorm.DB { return tx.Model(&Run{}).Where(unfinished) }
	return cmp.Or(
		runs().Where("status = ?", Succeeded).Select("rollback", "lock_key").Updates(&Run{Rollback: RollbackSkipped}).Error,
		runs().Where("error IS NULL OR error = 'null'").Select("error").Updates(&Run{Error: cause}).Error,
		runs().Update("no_rollback", true).Error,
	)
}

// Drop deletes a run's record, whatever its state.
func Drop(tx *gorm.DB, id string) error { return tx.Where("id = ?", id).Delete(&Run{}).Error }
