package app

import (
	"cmp"
	"context"

	"gorm.io/gorm"

	"shc/modules/ingress"
	"shc/modules/node"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/tenant"
	"shc/modules/wire"
)

// preparing describes the deployment of a new revision.
func (s *Service) preparing(o *Order, a *admission, tree steps.Node) *prepared {
	return &prepared{
		row: a.Stack, admitted: a, tree: tree, facts: a.Current.Facts(), bundle: a.bundle,
		reserve: func(tx *gorm.DB) error {
			if err := s.reserve(tx, a); err != nil {
				return reservingError{errs.MaskCoded(err, a.Masker().Text)}
			}
			return nil
		},
		store: func(tx *gorm.DB) error {
			if allow := o.Request.Allow; len(allow) > 0 {
				if err := o.Record(tx, errs.GrantsGiven, a.Name, allow...); err != nil {
					return err
				}
			}
			return cmp.Or(recordImports(tx, o), s.Stacks.AddRevision(tx, a.Installed, o.Actor), s.holdUploads(o))
		},
		show: func(ctx context.Context) (wire.Plan, error) { return s.showRevision(ctx, a) },
	}
}

// reserve takes the name, quota, the data record, room on the node, host names, ports and logins: all or none.
func (s *Service) reserve(tx *gorm.DB, a *admission) error {
	if err := tenant.Lock(tx, a.Scope); err != nil {
		return err
	}
	if err := node.Lock(tx); err != nil {
		return err
	}
	if a.Previous == nil {
		if err := stack.RequireFree(tx, a.Scope, a.Name); err != nil {
			return err
		}
	}
	if err := cmp.Or(s.checkQuotas(tx, a), s.reachSegments(tx, a.Stack, a.Spec(), a.Current.Nodes)); err != nil {
		return err
	}
	if err := storage.Claim(tx, a.kept, a.record); err != nil {
		return err
	}
	if a.Previous == nil {
		if err := stack.Insert(tx, a.Stack); err != nil {
			return err
		}
	}
	if err := s.reserveRoom(tx, a); err != nil {
		return err
	}
	if err := ingress.Reserve(tx, a.Installed); err != nil {
		return err
	}
	return a.links.Reserve(tx, KindUninstall, KindDown)
}

// reservingError is a refusal that came only under the lock.
type reservingError struct{ error }

func (e reservingError) Unwrap() error { return e.error }
