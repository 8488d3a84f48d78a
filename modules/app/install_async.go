package app

import (
	"cmp"
	"context"
	"errors"

	"gorm.io/gorm"

	"shc/modules/ingress"
	"shc/modules/node"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/quota"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/tenant"
	"shc/modules/wire"
)

var errDryRun = errors.New("dry run")

// Install starts a deployment, which goes on whatever becomes of ctx.
func (s *Service) Install(ctx context.Context, caller Caller, req wire.StackRequest) (steps.Snapshot, error) {
	leave, err := s.admitting.Enter(ctx, caller.line())
	if err != nil {
		return steps.Snapshot{}, err
	}
	defer leave()
	a, err := s.admit(ctx, caller, req)
	if err == nil {
		a.Current.Bundle, err = s.Stacks.KeepBundle(ctx, caller.Scope, caller.Actor, a.bundle, func(*gorm.DB, string) error { return nil })
	}
	if err != nil {
		return steps.Snapshot{}, err
	}
	run := newRun(KindInstall, a.Deployment, caller, a.Stack)
	run.NoRollback = req.NoRollback
	return s.Steps.Submit(ctx, run, s.installTree(a), func(tx *gorm.DB) error {
		if err := s.reserve(tx, a); err != nil {
			return errs.MaskCoded(err, a.Spec().Masker().Text)
		}
		if len(req.Allow) > 0 {
			if err := caller.Record(tx, errs.GrantsGiven, a.Name, req.Allow...); err != nil {
				return err
			}
		}
		return s.Stacks.AddRevision(tx, a.Installed)
	})
}

// PlanInstall refuses what Install would, and changes nothing.
func (s *Service) PlanInstall(ctx context.Context, caller Caller, req wire.StackRequest) (wire.Plan, error) {
	leave, err := s.admitting.Enter(ctx, caller.line())
	if err != nil {
		return wire.Plan{}, err
	}
	defer leave()
	a, err := s.admit(ctx, caller, req)
	if err != nil {
		return wire.Plan{}, err
	}
	// The reservations are made and rolled back, so that the two can never disagree.
	err = s.DB.Write(ctx, func(tx *gorm.DB) error { return cmp.Or(s.reserve(tx, a), errDryRun) })
	if !errors.Is(err, errDryRun) {
		return wire.Plan{}, errs.MaskCoded(err, a.Spec().Masker().Text)
	}
	return s.planOf(ctx, a.Installed, func(data plan.Data) []wire.Change { return plan.Diff(nil, a.Spec(), data) })
}

// reserve takes the name, quota, the data record, room on the node, host names and ports: all or none.
func (s *Service) reserve(tx *gorm.DB, a *admission) error {
	if err := tenant.Lock(tx, a.Scope); err != nil {
		return err
	}
	if err := node.Lock(tx, a.Node); err != nil {
		return err
	}
	if err := stack.RequireFree(tx, a.Scope, a.Name); err != nil {
		return err
	}
	reservation := quota.ReservationOf(a.Scope, a.ID, a.Node, a.Spec())
	if err := s.checkQuotas(tx, a, reservation); err != nil {
		return err
	}
	if err := storage.Claim(tx, a.kept, a.record); err != nil {
		return err
	}
	if err := stack.Insert(tx, a.Stack); err != nil {
		return err
	}
	if err := quota.Reserve(tx, s.Nodes.Host(a.Node).Describe(), reservation); err != nil {
		return err
	}
	return ingress.Reserve(tx, a.Installed)
}

func (s *Service) dataOf(ctx context.Context, row stack.Stack) (data plan.Data, err error) {
	volumes, err := s.Data.Volumes(ctx, row.Scope, row.DataID)
	for _, volume := range volumes {
		data.Volumes = append(data.Volumes, volume.Name)
	}
	return data, err
}

func (s *Service) planOf(ctx context.Context, installed *stack.Installed, diff func(plan.Data) []wire.Change) (wire.Plan, error) {
	data, err := s.dataOf(ctx, installed.Stack)
	if err != nil {
		return wire.Plan{}, err
	}
	st := installed.Spec()
	mask := st.Masker()
	shown := wire.Plan{
		Stack: installed.Name, App: st.App, Version: st.Version, Changes: diff(data),
		Notes: []wire.Note{}, Vars: st.ShownVars(), Grants: []string{}, URLs: s.Ingress.URLs(installed.Summary),
	}
	for i, change := range shown.Changes {
		shown.Changes[i].Cause = mask.Text(change.Cause)
	}
	for _, note := range st.Notes {
		shown.Notes = append(shown.Notes, wire.Note{Field: note.Field, Message: mask.Text(note.Message)})
	}
	for _, grant := range st.Grants {
		shown.Grants = append(shown.Grants, string(grant))
	}
	return shown, nil
}
