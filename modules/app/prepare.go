package app

import (
	"cmp"
	"context"
	"errors"

	"gorm.io/gorm"

	"shc/modules/bundle"
	"shc/modules/job"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/stack"
	"shc/modules/wire"
)

// prepared is an order that has been admitted.
type prepared struct {
	// row has the revision that the deployment is for.
	row stack.Stack
	// seen is the row that it was planned from, which an install lacks.
	seen stack.Stack
	// admitted is set for a revision, and idle says that it would be the stack's present one over again.
	admitted   *admission
	idle       bool
	tree       steps.Node
	facts      string
	noRollback bool
	bundle     *bundle.Bundle
	// reserve may refuse, and is rolled back in a dry run. store follows it. Either may be nil.
	reserve, store func(tx *gorm.DB) error
	show           func(context.Context) (wire.Plan, error)

	// waits says that other deployments come first, and lacking that images have to be pulled. The tree is then of no use.
	waits   bool
	lacking *runtime.Pinner
	// awaits is a node without which there is no plan.
	awaits string
}

// touchesData reports whether the deployment would run containers on data that was there before it, copy it or delete it.
func (p *prepared) touchesData(o *Order) bool {
	if p.admitted != nil {
		return p.admitted.kept.ID != ""
	}
	return p.seen.ID != "" && o.Kind != KindStop && o.Kind != KindDown
}

func (p *prepared) subject() stack.Stack {
	if p.admitted != nil {
		return p.admitted.Stack
	}
	return p.seen
}

func (p *prepared) describe(run steps.Run) steps.Run {
	run.Revision, run.Facts, run.NoRollback = p.row.Revision, p.facts, p.noRollback
	return run
}

// commit shares its transaction with the deployment's tree.
func (p *prepared) commit(tx *gorm.DB) error {
	if p.seen.ID != "" {
		now, err := stack.Find(tx, p.seen.Scope, p.seen.Name)
		if err != nil {
			return err
		} else if now.ID != p.seen.ID || now.Status != p.seen.Status || now.LastRevision != p.seen.LastRevision || now.Deployment != p.seen.Deployment {
			return steps.ErrLocked
		}
	}
	for _, write := range []func(*gorm.DB) error{p.reserve, p.store} {
		if write != nil {
			if err := write(tx); err != nil {
				return err
			}
		}
	}
	return nil
}

// prepare is admission. It changes nothing.
func (s *Service) prepare(ctx context.Context, o *Order) (*prepared, error) {
	p, err := s.dispatch(ctx, o)
	if err == nil && p.touchesData(o) {
		err = s.requireNoSuccessor(ctx, p.subject())
	}
	if err == nil && o.Deploy != nil && p.admitted != nil {
		err = s.review(ctx, o, p)
	}
	if err == nil {
		err = s.holdToFloor(ctx, o, p)
	}
	awaited, silent := errors.AsType[awaitedError](err)
	if _, coded := errors.AsType[*errs.Error](err); err != nil && !silent && (!coded || errs.Is(err, errs.NodeAway) || errs.Is(err, errs.NoFirewall)) {
		awaited.node = s.lostNode(ctx, o)
	}
	if awaited.node != "" {
		return &prepared{row: stack.Stack{ID: o.stackID, Name: o.Name}, awaits: awaited.node}, nil
	}
	return p, err
}

// dispatch takes an order to its verb. One that is not for a new stack, or turns out not to be, goes on to the stack that exists.
func (s *Service) dispatch(ctx context.Context, o *Order) (*prepared, error) {
	leave, err := s.admitting.Enter(ctx, o.line())
	if err != nil {
		return nil, err
	}
	defer leave()
	if o.Deploy != nil {
		if p, err := s.steer(ctx, o); p != nil || err != nil {
			return p, err
		}
	}
	if o.Restore != nil {
		if p, err := s.steerRestore(ctx, o); p != nil || err != nil {
			return p, err
		}
	}
	if o.Kind == KindInstall {
		if p, err := s.prepareInstall(ctx, o); !o.Adds {
			return p, err
		}
	}
	return s.prepareChange(ctx, o)
}

func (s *Service) prepareChange(ctx context.Context, o *Order) (*prepared, error) {
	row, waits, err := s.subjectOf(ctx, o)
	if err == nil && o.Task != "" {
		o.Kind, err = job.KindOf(row, o.Task)
	}
	if err != nil {
		return nil, err
	} else if o.stackID = row.ID; waits {
		return &prepared{row: row, waits: true}, s.checkEarly(ctx, o, row)
	}
	installed, err := s.Stacks.Open(ctx, row)
	if err != nil {
		return nil, err
	}
	p, err := s.verbOf(o)(ctx, o, installed)
	if _, silent := errors.AsType[awaitedError](err); silent && !o.holder {
		return nil, cmp.Or(s.checkEarly(ctx, o, row), err)
	} else if err != nil {
		return nil, err
	}
	p.seen = row
	return p, nil
}

// verbOf returns what plans the order, for a stack that exists.
func (s *Service) verbOf(o *Order) func(context.Context, *Order, *stack.Installed) (*prepared, error) {
	if o.Moves {
		return s.prepareMove
	} else if o.Heals != "" {
		return s.prepareHeal
	}
	return map[string]func(context.Context, *Order, *stack.Installed) (*prepared, error){
		KindUpgrade: s.prepareUpgrade, KindRollback: s.prepareRollback, KindUninstall: s.prepareUninstall, KindDown: s.prepareDown,
		KindStop: s.preparePower, KindStart: s.preparePower, KindRestart: s.preparePower,
		KindBackup: s.prepareBackup, KindRestore: s.prepareRestore, job.KindJob: s.prepareTask, job.KindWorkflow: s.prepareTask,
	}[o.Kind]
}

// subjectOf returns the order's stack, and whether another deployment has it.
func (s *Service) subjectOf(ctx context.Context, o *Order) (row stack.Stack, waits bool, err error) {
	if row, err = s.Stacks.Find(ctx, o.Scope, o.Name); o.Adds && errs.Is(err, errs.StackNotFound) {
		return row, false, errs.From(err, errs.StackNotFound).Hint("a VApp extends a stack that is running: name that with --stack")
	} else if err != nil {
		return row, false, err
	}
	var holder steps.Run
	if !o.holder {
		holder, waits, err = steps.Holder(s.DB.Read(ctx), row.Tenant, row.Environment, row.ID)
	}
	if err == nil && !o.holder && !waits && o.Expected > 0 { // the last holder may have ended since the row was read
		row, err = s.Stacks.Find(ctx, o.Scope, o.Name)
	}
	switch {
	case err != nil:
	case o.holder && row.ID != o.stackID:
		err = errs.StackNotFound.Newf("stack %s was uninstalled while this deployment waited, and another has its name", o.Name)
	case holder.Rollback == steps.RollbackStuck:
		err = stack.RequireUnstuck(holder)
	case o.Expected > 0 && o.Expected != row.Revision && (!waits || o.Expected < row.Revision):
		err = errs.OtherRevision.Newf("stack %s has revision %d, and %d was expected", row.Name, row.Revision, o.Expected).
			Hint("see what has changed with: shc deployments %s", row.Name)
	}
	return row, waits, err
}
