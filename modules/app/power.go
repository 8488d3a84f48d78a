package app

import (
	"cmp"
	"context"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/stack"
)

// preparePower plans a stop, start or restart. The stack keeps its containers and reservations
// throughout, and nothing is undone if it fails.
func (s *Service) preparePower(ctx context.Context, o *Order, installed *stack.Installed) (*prepared, error) {
	st, name := installed.Spec(), installed.Name
	switch {
	case installed.Status == stack.Failed:
		return nil, errs.Conflict.Newf("stack %s is %s, so it cannot %s", name, installed.Status, o.Kind).Hint("remove it with: shc uninstall %s", name)
	case installed.Status != stack.Running && installed.Status != stack.Stopped:
		return nil, errs.Conflict.Newf("stack %s is %s, so it cannot %s", name, installed.Status, o.Kind).Hint("deploy it with `shc upgrade %s` or `shc rollback %[1]s`", name)
	case len(st.Order()) == 0:
		return nil, errs.Conflict.Newf("stack %s has no services to %s", name, o.Kind).Hint("run its jobs, or uninstall it")
	case len(s.unstopped(installed.Gateways())) == 0:
		return nil, errs.NodeAway.Newf("node %s has stopped", installed.Node).Hint("move the stack with: shc upgrade %s", name)
	case o.Kind != KindStop && !o.Operator:
		if err := cmp.Or(s.use(o, installed.Current.Nodes...), s.requireFirewalls(ctx, installed.Current.Nodes)); err != nil {
			return nil, err
		}
	}
	if len(installed.Gateways()) == 1 {
		return &prepared{row: installed.Stack, tree: steps.Sequence(o.Kind+" "+name, placed(installed.Gateway(), s.powerSteps(o.Kind, installed))...)}, nil
	}
	tree := installed.OnEach(o.Kind, s.unstopped(installed.Gateways()), func(one *stack.Installed) steps.Node { return steps.Sequence(o.Kind, s.powerSteps(o.Kind, one)...) })
	return &prepared{row: installed.Stack, tree: steps.Sequence(o.Kind+" "+name, tree)}, nil
}

func placed(nodeName string, nodes []steps.Node) []steps.Node {
	for i, node := range nodes {
		nodes[i] = node.At(cmp.Or(node.Place, nodeName))
	}
	return nodes
}

func (s *Service) powerSteps(kind string, installed *stack.Installed) []steps.Node {
	st := installed.Spec()
	if kind == KindStop {
		return []steps.Node{s.Runtime.Stop(st), s.Ingress.Withdraw(installed)}
	}
	// Routes come first, so that the services that do start are served even if another does not.
	start := []steps.Node{s.Ingress.Republish(installed), s.Runtime.Resume("services", st, st.Order()), s.Runtime.Check(installed)}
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
