package steps

import (
	"time"

	"gorm.io/gorm"
)

// Held returns the ids of the subjects that a change holds.
func Held(query *gorm.DB) (map[string]bool, error) {
	var ids []string
	err, held := query.Model(&Run{}).Where("lock_key > '' AND task = ''").Pluck("subject_id", &ids).Error, map[string]bool{}
	for _, id := range ids {
		held[id] = true
	}
	return held, err
}

// Before returns the subject's newest change that has ended, apart from the run of that id and those of one kind. It is the zero Run if there is none.
func Before(query *gorm.DB, subjectID, id, otherThan string) (row Run, err error) {
	err = query.Where("subject_id = ? AND task = '' AND id <> ? AND kind <> ? AND finished_at IS NOT NULL", subjectID, id, otherThan).Order("created_at DESC").Limit(1).Find(&row).Error
	return row, err
}

// PruneKind deletes the subject's finished runs of this one's kind, beyond the newest.
func PruneKind(tx *gorm.DB, run Run, keep int) error {
	newest := tx.Model(&Run{}).Select("id").Where("subject_id = ? AND kind = ?", run.SubjectID, run.Kind).Order("created_at DESC").Limit(keep)
	return tx.Where("subject_id = ? AND kind = ? AND NOT "+unfinished+" AND id NOT IN (?)", run.SubjectID, run.Kind, newest).Delete(&Run{}).Error
}

func endedBefore(tx *gorm.DB, cutoff time.Time) *gorm.DB {
	return tx.Model(&Run{}).Select("id").Where("finished_at < ? AND NOT "+unfinished, cutoff)
}

// Expire deletes at most limit runs that ended before the cutoff, apart from those whose ids spared selects.
// A subject's newest change stays, since Knows goes by it, and so does the newest run of each task.
func Expire(tx *gorm.DB, cutoff time.Time, spared *gorm.DB, limit int) (int64, error) {
	const superseded = `EXISTS (SELECT 1 FROM deployments later
		WHERE later.subject_id = deployments.subject_id AND later.task = deployments.task AND later.created_at > deployments.created_at)`
	deleted := tx.Where("id IN (?)", endedBefore(tx, cutoff).Where(superseded).Where("id NOT IN (?)", spared).Limit(limit)).Delete(&Run{})
	return deleted.RowsAffected, deleted.Error
}

// ExpireLogs deletes the logs of at most limit runs that ended before the cutoff.
func ExpireLogs(tx *gorm.DB, cutoff time.Time, limit int) (int64, error) {
	logged := endedBefore(tx, cutoff).Where("EXISTS (SELECT 1 FROM step_logs l WHERE l.deployment = deployments.id)").Limit(limit)
	deleted := tx.Where("deployment IN (?)", logged).Delete(&logRow{})
	return deleted.RowsAffected, deleted.Error
}
