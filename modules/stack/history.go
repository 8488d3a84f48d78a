package stack

import (
	"cmp"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/steps"
)

// Beyond the last two, the good revisions that a stack keeps for rollbacks have no more than these bytes with their bundles.
const keptBytes = 512 << 20

func revisionsOf(query *gorm.DB, row Stack) *gorm.DB {
	return within(query, row.Scope).Model(&revisionRow{}).Where("stack_id = ?", row.ID)
}

func subjectOf(run steps.Run) Stack { return Stack{ID: run.SubjectID, Scope: ScopeOf(run)} }

// GoodRevisions returns the numbers of the revisions whose deployments succeeded, newest first.
func GoodRevisions(query *gorm.DB, row Stack) (numbers []int, err error) {
	err = revisionsOf(query, row).Where("good").Order("number DESC").Pluck("number", &numbers).Error
	return numbers, err
}

// Promote makes the revision of a deployment that succeeded the stack's own, and the deployment live. It may be repeated.
func Promote(tx *gorm.DB, run steps.Run) error {
	row := subjectOf(run)
	if err := revisionsOf(tx, row).Where("number = ?", run.Revision).Update("good", true).Error; err != nil {
		return err
	}
	if err := rowOf(tx, row.Scope, row.ID).Update("deployment", run.ID).Error; err != nil {
		return err
	}
	if err := Adopt(tx, run, Running); err != nil {
		return err
	}
	return prune(tx, row)
}

// Adopt makes a deployment's revision the stack's own, with the status.
func Adopt(tx *gorm.DB, run steps.Run, status Status) error {
	row := subjectOf(run)
	var revision revisionRow
	if err := revisionsOf(tx, row).Select("version", "summary").Where("number = ?", run.Revision).Take(&revision).Error; err != nil {
		return err
	}
	adopted := Stack{Status: status, Revision: run.Revision, Version: revision.Version, Summary: revision.Summary}
	adopted.Node = cmp.Or(adopted.Nodes()[0], firstNode)
	if err := rowOf(tx, row.Scope, row.ID).Select("status", "revision", "version", "summary", "past_hooks", "node").Updates(&adopted).Error; err != nil {
		return err
	}
	return revisionsOf(tx, row).Where("NOT good AND number <> ?", run.Revision).Delete(&revisionRow{}).Error
}

// Discard deletes the revision of a deployment that was undone, unless the stack had it before.
func Discard(tx *gorm.DB, run steps.Run) error {
	return revisionsOf(tx, subjectOf(run)).Where("number = ? AND number > (SELECT revision FROM stacks WHERE id = ?)", run.Revision, run.SubjectID).
		Delete(&revisionRow{}).Error
}

func prune(tx *gorm.DB, row Stack) error {
	var sizes []struct {
		Number           int
		Bundle           string
		Size, BundleSize int64
	}
	err := revisionsOf(tx, row).Order("number DESC").Select(`number, bundle, length(sealed) AS size, (SELECT ` + db.Sum("length(b.sealed)") + ` FROM bundles b
		WHERE b.tenant = revisions.tenant AND b.environment = revisions.environment AND b.digest = revisions.bundle) AS bundle_size`).Scan(&sizes).Error
	total, counted := int64(0), map[string]bool{}
	for i, revision := range sizes {
		if total += revision.Size; !counted[revision.Bundle] {
			total, counted[revision.Bundle] = total+revision.BundleSize, true
		}
		if i >= 2 && total > keptBytes {
			return revisionsOf(tx, row).Where("number <= ?", revision.Number).Delete(&revisionRow{}).Error
		}
	}
	return err
}
