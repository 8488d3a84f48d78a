package stack

import (
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/platform/db"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

// Fate is how a replica that may be a one-shot was last seen. It is empty for one that never was.
type Fate string

// The fates.
const (
	WasRunning Fate = "running"
	// WasStopped was told to end, or ended with its engine.
	WasStopped Fate = "stopped"
	// HasCrashed ended with another exit code than 0, by itself.
	HasCrashed Fate = "crashed"
	// HasFinished ended with exit code 0, by itself.
	HasFinished Fate = "finished"
)

// ReplicaKey names a replica among those of every stack on a node.
type ReplicaKey struct {
	StackID string
	spec.Container
}

type fateRow struct {
	Node       string `gorm:"primaryKey"`
	StackID    string `gorm:"primaryKey"`
	Service    string `gorm:"primaryKey"`
	Replica    int    `gorm:"primaryKey;autoIncrement:false"`
	Generation int
	State      Fate
}

func (fateRow) TableName() string { return "last_seen" }

// Fates returns those of a node's replicas: of the stacks with the ids, or of all. Swarm's count as its manager's.
func (s *Store) Fates(ctx context.Context, node string, stackIDs ...string) (map[ReplicaKey]Fate, error) {
	var rows []fateRow
	query := s.db.Read(ctx).Where("node = ?", node)
	if len(stackIDs) > 0 {
		query = query.Where("stack_id IN ?", stackIDs)
	}
	err, fates := query.Find(&rows).Error, map[ReplicaKey]Fate{}
	for _, row := range rows {
		fates[ReplicaKey{row.StackID, spec.Container{Service: row.Service, Generation: row.Generation, Replica: row.Replica}}] = row.State
	}
	return fates, err
}

// SetFates replaces those of the replicas, and of the ones that they succeed. It passes over a stack that has gone.
func (s *Store) SetFates(ctx context.Context, node string, fates map[ReplicaKey]Fate) error {
	if len(fates) == 0 {
		return nil
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		for key, fate := range fates {
			var stacks int64
			err := tx.Model(&Stack{}).Where("id = ?", key.StackID).Count(&stacks).Error
			if err == nil && stacks > 0 {
				err = tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&fateRow{node, key.StackID, key.Service, key.Replica, key.Generation, fate}).Error
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// LiveSince returns when a stack's live deployment ended. It is zero if that is not known.
func (s *Store) LiveSince(ctx context.Context, stackID string) (time.Time, error) {
	var run steps.Run
	err := s.db.Read(ctx).Select("finished_at").Where("id IN (?)", LiveDeployments(s.db.Read(ctx)).Where("id = ?", stackID)).Limit(1).Find(&run).Error
	if run.FinishedAt == nil {
		return time.Time{}, err
	}
	return *run.FinishedAt, err
}

// ServiceKey names a service among those of every stack.
type ServiceKey struct{ StackID, Service string }

// Finished counts the replicas of the stacks' services that were last seen to have finished.
func (s *Store) Finished(ctx context.Context, stacks []Stack) (map[ServiceKey]int, error) {
	ids, counts := make([]string, len(stacks)), map[ServiceKey]int{}
	for i, row := range stacks {
		ids[i] = row.ID
	}
	rows, err := db.Among[fateRow](s.db.Read(ctx).Where("state = ?", HasFinished), "stack_id", ids)
	for _, row := range rows {
		counts[ServiceKey{row.StackID, row.Service}]++
	}
	return counts, err
}
