package app

import (
	"context"

	"gorm.io/gorm"

	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// Uninstall starts a deployment that removes the stack. One that fails can be run again.
func (s *Service) Uninstall(ctx context.Context, caller Caller, name string, removal wire.Removal) (steps.Snapshot, error) {
	return s.change(ctx, caller, KindUninstall, name, removal.Timeout, func(installed *stack.Installed) (steps.Node, error) {
		if removal.Volumes { // the secrets go last, when it would be too late to stop
			if err := secret.Check(ctx, s.Secrets); err != nil {
				return steps.Node{}, err
			}
		}
		_, before := installed.Spec().Hooks[spec.PreUninstall]
		_, after := installed.Spec().Hooks[spec.PostUninstall]
		if (before || after) && !caller.Operator && reasonToSkipHook(installed.Status, removal, false) == "" {
			if err := s.Firewall.Require(ctx, installed.Node); errs.Is(err, errs.NoFirewall) {
				return steps.Node{}, errs.From(err, errs.NoFirewall).Hint("with --skip-hooks an uninstall starts none")
			} else if err != nil {
				return steps.Node{}, err
			}
		}
		return s.uninstallTree(installed, removal), nil
	})
}

// PlanUninstall says what Uninstall would remove and keep.
func (s *Service) PlanUninstall(ctx context.Context, caller Caller, name string, removal wire.Removal) (wire.Plan, error) {
	installed, err := s.Open(ctx, caller.Scope, name)
	if err != nil {
		return wire.Plan{}, err
	}
	return s.planOf(ctx, installed, func(data plan.Data) []wire.Change {
		data.Purge = removal.Volumes
		return plan.Diff(installed.Spec(), nil, data)
	})
}

func (s *Service) uninstallTree(installed *stack.Installed, removal wire.Removal) steps.Node {
	st := installed.Spec()
	var wake, pastHooks, secrets steps.Node
	if installed.Status == stack.Stopped {
		wake = s.Runtime.Wake("services for pre_uninstall", st, runtime.NeededBy(st, st.Hooks[spec.PreUninstall]))
	}
	if _, hooked := st.Hooks[spec.PostUninstall]; hooked {
		pastHooks = s.passHooks("record that the hooks are over", steps.None{})
	}
	if removal.Volumes {
		secrets = s.deleteSecrets("delete secrets", steps.None{})
	}
	skipPre := reasonToSkipHook(installed.Status, removal, installed.Status == stack.Down)
	return steps.Sequence("uninstall "+installed.Name,
		wake.Skipped(skipPre),
		s.hooks.Hook(st, spec.PreUninstall).Skipped(skipPre),
		s.takeDown("mark the stack down", steps.None{}),
		s.Ingress.Withdraw(st),
		s.Runtime.Stop(st),
		s.Runtime.RemoveServices(st),
		s.hooks.Hook(st, spec.PostUninstall).Skipped(reasonToSkipHook(installed.Status, removal, installed.PastHooks)),
		pastHooks,
		s.Runtime.RemoveRest(removal.Volumes),
		secrets,
		s.Ingress.Release(st),
	)
}

func reasonToSkipHook(status stack.Status, removal wire.Removal, passed bool) string {
	switch {
	case removal.SkipHooks:
		return "--skip-hooks"
	case status == stack.Failed:
		return "the install never finished"
	case passed:
		return "an earlier uninstall got past it"
	}
	return ""
}

func endUninstall(tx *gorm.DB, run steps.Run) error {
	if run.Status != steps.Succeeded {
		return nil
	}
	if err := forget(tx, run); err != nil {
		return err
	}
	return recordEvent(tx, run, errs.StackUninstalled, "")
}
