package app

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"shc/modules/audit"
	"shc/modules/platform/db"
	"shc/modules/platform/steps"
	"shc/modules/stack"
)

// Forever is a time to keep something for.
const Forever time.Duration = 0

// One transaction deletes no more than this, so that deployments can write between two.
const deletedAtOnce = 100

// Retention is how long, or how many, things are kept.
type Retention struct {
	Deployments, Logs, Audit, Images time.Duration
	Revisions                        int
}

// Expire deletes what is past its retention, and that nothing needs.
func (s *Service) Expire(ctx context.Context, keep Retention) error {
	return errors.Join(
		s.olderThan(ctx, keep.Deployments, func(tx *gorm.DB, cutoff time.Time, limit int) (int64, error) {
			return steps.Expire(tx, cutoff, stack.LiveDeployments(tx), limit)
		}),
		s.olderThan(ctx, keep.Logs, steps.ExpireLogs),
		s.olderThan(ctx, keep.Audit, audit.Expire),
		s.inBatches(ctx, func(tx *gorm.DB) (int64, error) { return stack.ExpireRevisions(tx, keep.Revisions, deletedAtOnce) }),
		s.removeUnusedImages(ctx, keep.Images),
	)
}

func (s *Service) olderThan(ctx context.Context, age time.Duration, expire func(tx *gorm.DB, cutoff time.Time, limit int) (int64, error)) error {
	if age == Forever {
		return nil
	}
	cutoff := db.Now().Add(-age)
	return s.inBatches(ctx, func(tx *gorm.DB) (int64, error) { return expire(tx, cutoff, deletedAtOnce) })
}

func (s *Service) inBatches(ctx context.Context, batch func(*gorm.DB) (deleted int64, _ error)) error {
	for ctx.Err() == nil {
		var deleted int64
		err := s.DB.Write(ctx, func(tx *gorm.DB) (err error) {
			deleted, err = batch(tx)
			return err
		})
		if err != nil || deleted < deletedAtOnce {
			return err
		}
	}
	return context.Cause(ctx)
}
