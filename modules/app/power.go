package app

import (
	"context"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Power starts a deployment of KindStop, KindStart or KindRestart. The stack keeps its
// containers and reservations throughout, and nothing is undone if it fails.
func (s *Service) Power(ctx context.Context, caller Caller, kind, name, timeout string) (steps.Snapshot, error) {
	return s.change(ctx, caller, kind, name, timeout, func(installed *stack.Installed) (steps.Node, error) {
		st := installed.Spec()
		switch {
		case installed.Status != stack.Running && installed.Status != stack.Stopped:
			return steps.Node{}, errs.Conflict.Newf("stack %s is %s, so it cannot %s", name, installed.Status, kind).Hint("remove it with: shc uninstall %s", name)
		case len(runtime.Order(st)) == 0:
			return steps.Node{}, errs.Conflict.Newf("stack %s has no services to %s", name, kind)
		case kind != KindStop && !caller.Operator:
			if err := s.Firewall.Require(ctx, installed.Node); err != nil {
				return steps.Node{}, err
			}
		}
		return steps.Sequence(kind+" "+name, s.powerSteps(kind, st)...), nil
	})
}

func (s *Service) powerSteps(kind string, st *spec.Stack) []steps.Node {
	if kind == KindStop {
		return []steps.Node{s.Runtime.Stop(st), s.Ingress.Withdraw(st)}
	}
	// Routes come first, so that the services that do start are served even if another does not.
	start := []steps.Node{s.Ingress.Republish(st), s.Runtime.Resume("services", st, runtime.Order(st)), s.Runtime.Check(st)}
	if kind == KindRestart {
		return append([]steps.Node{s.Runtime.Stop(st)}, start...)
	}
	return start
}

func endStop(tx *gorm.DB, run steps.Run) error {
	if run.Status != steps.Succeeded {
		return nil
	}
	return conclude(tx, run, stack.Stopped, errs.StackStopped)
}

// After a failed start the stack should be running too, and shows as degraded.
func endStart(tx *gorm.DB, run steps.Run) error {
	if run.Status != steps.Succeeded {
		return stack.SetStatus(tx, stack.ScopeOf(run), run.SubjectID, stack.Running)
	}
	return conclude(tx, run, stack.Running, errs.StackStarted)
}
