package app

import (
	"context"
	"errors"
	"time"

	"shc/modules/node"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/quota"
	"shc/modules/spec"
)

// Sweep removes unused bundles and uploads, and what the engine made for a stack after it had gone. It
// then catches up with ports and data that changed behind shc's back.
func (s *Service) Sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute) // a longer measurement goes on by itself
	defer cancel()
	failures := []error{s.Stacks.SweepBundles(ctx, db.Now()), s.sweepUploads(ctx), s.Builder.Sweep(ctx)}
	for _, host := range s.Nodes.Present() {
		failures = append(failures, s.removeStrays(ctx, host))
		s.Firewall.Sync(ctx, host.Name)
	}
	return errors.Join(append(failures, s.Nodes.PauseDrained(ctx), s.measureIfLimited(ctx))...)
}

func (s *Service) sweepUploads(ctx context.Context) error {
	return s.Uploads.Sweep(time.Now(), func(deployment string) bool {
		run, err := s.Steps.Find(ctx, deployment, func(string, string) bool { return true })
		return run.FinishedAt == nil && !errs.Is(err, errs.NotFound)
	})
}

func (s *Service) removeStrays(ctx context.Context, host node.Host) error {
	return s.Runtime.RemoveStrays(ctx, host, func(scope spec.Scope, id string) (bool, error) {
		// A stack that this database never heard of may be newer than a restored backup, and stays.
		// The deployment is read first, since a new stack's reservations are stored together with it.
		if known, err := s.Steps.Knows(ctx, scope.Tenant, scope.Environment, id); err != nil || !known {
			return false, err
		}
		held, err := quota.Held(s.DB.Read(ctx), scope, id)
		_, here := held[host.Name]
		return err == nil && !here && !held[node.LocalName].OnSwarm, err
	})
}
