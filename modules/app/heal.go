package app

import (
	"cmp"
	"context"
	"errors"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/stack"
)

// How many of a stack's heals stay in its history.
const keptHeals = 10

// The ways in which Heal starts no deployment.
var (
	ErrUnharmed = errors.New("the stack has nothing to heal")
	ErrBusy     = errors.New("another deployment has the stack")
)

// Healer tends a node for as long as ctx lasts.
type Healer interface {
	Tend(ctx context.Context, nodeName string)
}

// Heal starts the deployment that brings back what a stack has lost on a node. A Swarm stack's node is the manager.
func (s *Service) Heal(ctx context.Context, row stack.Stack, nodeName string) (steps.Snapshot, error) {
	return s.Submit(ctx, Order{Scope: row.Scope, Actor: "shc", Operator: true, Kind: KindHeal, Name: row.Name, Heals: nodeName})
}

// prepareHeal works from the sealed revision, and makes no new one. What it has mended stays if it fails.
func (s *Service) prepareHeal(ctx context.Context, o *Order, installed *stack.Installed) (*prepared, error) {
	one := installed
	if o.Kind = KindHeal; !installed.OnSwarm() {
		one = installed.On(o.Heals)
	}
	damage, err := s.examine(ctx, o, one)
	switch {
	case err != nil:
		return nil, err
	case damage.IsZero() && o.holder: // another deployment has seen to it meanwhile
		return &prepared{row: stack.Stack{ID: installed.ID, Name: installed.Name}, tree: s.nothingToDo(o)}, nil
	case damage.IsZero():
		return nil, ErrUnharmed
	}
	everywhere, err := s.Runtime.Anywhere(ctx, installed)
	if runtime.Ahead(installed.Stack, false, everywhere) {
		return nil, errs.StackAhead.Newf("stack %s runs a newer revision than %d, which the database has", installed.Name, installed.Revision).Hint("see: shc node leftovers")
	} else if err == nil && installed.Current.ByMember && installed.Status == stack.Running {
		err = s.requireFirewalls(ctx, []string{one.Node})
	}
	tree := steps.Sequence("heal "+installed.Name, s.Runtime.Mend(one, damage, s.Ingress.JoinShared(one)).Children...)
	return &prepared{row: installed.Stack, tree: tree, noRollback: true}, err
}

func (s *Service) examine(ctx context.Context, o *Order, one *stack.Installed) (runtime.Damage, error) {
	if one.Status != stack.Running && one.Status != stack.Stopped {
		return runtime.Damage{}, nil
	}
	last, err := steps.Before(s.DB.Read(ctx), one.ID, o.run, KindBackup) // which mends nothing
	var failed steps.Snapshot
	if err == nil && last.Kind == KindHeal && last.Error != nil {
		failed, err = s.Steps.Snapshot(ctx, last)
	}
	if err != nil {
		return runtime.Damage{}, err
	}
	return s.Runtime.Examine(ctx, one, runtime.UnmendedBy(failed.Root, one.Gateway()))
}

// endHeal lets a failure take the place of the same one before it, so that retries fill neither the history nor the audit log.
func endHeal(tx *gorm.DB, run steps.Run) error {
	last, err := steps.Before(tx, run.SubjectID, run.ID, KindBackup)
	switch {
	case err != nil:
	case run.Error == nil && run.Revision > 0:
		err = recordEvent(tx, run, errs.StackHealed, "")
	case run.Error == nil:
	case last.Kind == KindHeal && last.Error != nil && last.Error.Code == run.Error.Code:
		_, err = steps.Delete(tx, last.Tenant, last.Environment, last.ID)
	default:
		err = recordEvent(tx, run, run.Error.Code, run.Kind+": "+run.Error.Message)
	}
	return cmp.Or(err, dropOldFiles(tx, run), steps.PruneKind(tx, run, keptHeals))
}
