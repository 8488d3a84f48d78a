package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gorm.io/gorm"

	"shc/modules/auth"
	"shc/modules/network"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/quota"
	"shc/modules/repo"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/tenant"
)

// RemoveScope removes the caller's environment, or whole tenant, if it has no stacks and no kept
// data. If it is interrupted the scope stays closed, and it can be run again.
func (s *Service) RemoveScope(ctx context.Context, caller Caller) error {
	ctx = context.WithoutCancel(ctx)
	var environments []tenant.Environment
	err := s.DB.Write(ctx, func(tx *gorm.DB) (err error) {
		if err := tenant.BeginRemoval(tx, caller.Scope); err != nil {
			return err
		}
		environments, err = tenant.Environments(tx, caller.Scope)
		return cmp.Or(err, requireEmpty(tx, caller.Scope), s.Backups.RequireNone(tx, caller.Scope))
	})
	if err == nil {
		err = cmp.Or(s.Shelf.Clear(ctx, caller.Scope), s.Uploads.Forget(caller.Scope))
	}
	for _, environment := range environments {
		if err == nil {
			err = s.removeEnvironment(ctx, Caller{Scope: environment.Scope(), Actor: caller.Actor})
		}
	}
	if err != nil || caller.Environment != "" {
		return err
	}
	for _, host := range s.Nodes.Present() {
		if err := s.Runtime.RemoveDirectories(host.Name, caller.Scope); err != nil {
			return err
		}
	}
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		return cmp.Or(tenant.Delete(tx, caller.Scope), caller.Record(tx, errs.TenantRemoved, caller.Tenant))
	})
}

func requireEmpty(tx *gorm.DB, scope spec.Scope) error {
	names, err := storage.Names(tx, scope)
	if err != nil {
		return err
	} else if len(names) > 0 {
		return errs.Conflict.Newf("%s still has stacks or kept data: %.300s", scope.Path(), strings.Join(names, ", ")).
			Hint("delete each first, with `shc uninstall STACK --volumes` or `shc volume remove STACK`")
	}
	busy, err := steps.Busy(tx, scope.Tenant, scope.Environment)
	if busy {
		return errs.Conflict.Newf("a deployment in %s has not ended", scope.Path()).Hint("try again")
	}
	return err
}

func (s *Service) removeEnvironment(ctx context.Context, caller Caller) error {
	scope := caller.Scope
	networks, err := network.Virtuals(s.DB.Read(ctx), scope)
	for _, virtual := range networks {
		err = cmp.Or(err, s.removeSegments(ctx, scope, virtual.All()))
	}
	if err != nil {
		return err
	}
	// The server's own comes last, since the swarm keeps an overlay while any node uses it. A silent node keeps an empty network.
	for _, host := range slices.Backward(s.Nodes.Present()) {
		if err := cmp.Or(s.Ingress.RemoveShared(ctx, host.Name, scope), s.Runtime.RemoveDirectories(host.Name, scope)); err != nil {
			return err
		}
	}
	s.Certificates.Forget(scope)
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		return cmp.Or(
			steps.Forget(tx, scope.Tenant, scope.Environment), stack.ForgetBundles(tx, scope), repo.Forget(tx, scope),
			quota.Forget(tx, scope), auth.Forget(tx, scope), tenant.Delete(tx, scope), caller.Record(tx, errs.EnvironmentRemoved, scope.Path()),
		)
	})
}
