package stack

import (
	"context"
	"errors"

	"gorm.io/gorm"
)

// LiveDeployments selects the ids of those that stacks' rows name.
func LiveDeployments(query *gorm.DB) *gorm.DB { return query.Model(&Stack{}).Select("deployment") }

// ExpireRevisions deletes at most limit good revisions that have keep good ones after them, and that their stack does not run.
func ExpireRevisions(tx *gorm.DB, keep, limit int) (int64, error) {
	deleted := tx.Exec(`DELETE FROM revisions WHERE (stack_id, number) IN (
		SELECT stack_id, number FROM (SELECT stack_id, number, ROW_NUMBER() OVER (PARTITION BY stack_id ORDER BY number DESC) AS place FROM revisions WHERE good) ranked
		WHERE place > ? AND number < (SELECT revision FROM stacks WHERE stacks.id = ranked.stack_id) LIMIT ?)`, keep, limit)
	return deleted.RowsAffected, deleted.Error
}

// EachRevision unseals every revision of every stack, one at a time.
func (s *Store) EachRevision(ctx context.Context, visit func(Revision)) error {
	var rows []revisionRow
	if err := s.db.Read(ctx).Select("tenant", "environment", "stack_id", "number").Find(&rows).Error; err != nil {
		return err
	}
	for _, row := range rows {
		if revision, err := s.OpenRevision(ctx, Stack{ID: row.StackID, Scope: row.Scope, Name: row.StackID}, row.Number); err == nil {
			visit(*revision)
		} else if !errors.Is(err, gorm.ErrRecordNotFound) {
			return err
		}
	}
	return nil
}
