package app

import (
	"context"
	"errors"
	"time"

	"shc/modules/node"
	"shc/modules/platform/db"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Sweep removes unused bundles, and what the engine made for a stack after it had gone. It
// then catches up with ports and data that changed behind shc's back.
func (s *Service) Sweep(ctx context.Context) error {
	defer s.Firewall.Sync(ctx, node.LocalName)
	ctx, cancel := context.WithTimeout(ctx, time.Minute) // a longer measurement goes on by itself
	defer cancel()
	return errors.Join(s.Stacks.SweepBundles(ctx, db.Now()), s.removeStrays(ctx), s.measureIfLimited(ctx))
}

func (s *Service) removeStrays(ctx context.Context) error {
	return s.Runtime.RemoveStrays(ctx, func(scope spec.Scope, id string) (bool, error) {
		// A stack that this database never heard of may be newer than a restored backup, and stays.
		// The deployment is read first, since a new stack's row is stored together with it.
		if known, err := s.Steps.Knows(ctx, scope.Tenant, scope.Environment, id); err != nil || !known {
			return false, err
		}
		name, err := stack.NameOf(s.DB.Read(ctx), scope, id)
		return name == "", err
	})
}
