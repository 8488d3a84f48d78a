package app

import (
	"context"
	"errors"
	"time"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
)

// Sweep removes unused bundles and uploads, and the networks of crashed builds. It then catches up with data that grew behind shc's back.
func (s *Service) Sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute) // a longer measurement goes on by itself
	defer cancel()
	return errors.Join(s.Stacks.SweepBundles(ctx, db.Now()), s.sweepUploads(ctx), s.Builder.Sweep(ctx), s.Nodes.PauseDrained(ctx), s.measureIfLimited(ctx))
}

func (s *Service) sweepUploads(ctx context.Context) error {
	return s.Uploads.Sweep(time.Now(), func(deployment string) bool {
		run, err := s.Steps.Find(ctx, deployment, func(string, string) bool { return true })
		return run.FinishedAt == nil && !errs.Is(err, errs.NotFound)
	})
}
