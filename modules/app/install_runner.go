package app

import (
	"cmp"
	"slices"

	"gorm.io/gorm"

	"shc/modules/job"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
)

// The rollback flags that installs and upgrades share.
const (
	stackRowCommitted   = "stackRowCommitted"
	ingressAllocated    = "ingressAllocated"
	integrationsCreated = "integrationsCreated"
	finalizeCompleted   = "finalizeCompleted"
)

// installTree is the install, and the restore to a new stack. The clean-up undoes what started, newest first, so host names and
// ports are released before the stack's row, whose cascade would erase them unseen by the gateway.
func (s *Service) installTree(kind string, a *admission) steps.Node {
	early, postInstall := a.Spec().NeededBy(a.hook(spec.PreInstall)), s.hookOf(a, spec.PostInstall)
	if a.Current.Request.SkipPostInstall {
		postInstall = postInstall.Skipped("--skip-post-install")
	}
	return steps.Sequence(kind+" "+a.Name,
		a.restore.check,
		steps.Sequence("record",
			s.recordOf(a),
			s.secretsOf(a),
			a.atHomes("write vars", func(*stack.Installed) steps.Node { return s.Runtime.WriteVars() }),
		).Raises(stackRowCommitted),
		s.Ingress.ReservedHosts(a.Installed).Raises(ingressAllocated),
		a.dns.Create.Raises(ingressAllocated),
		s.Ingress.ReservedPorts(a.Installed).Raises("hostModePortsAllocated"),
		steps.Sequence("integrate", a.links.Reserved, a.links.Connect).Raises(integrationsCreated),
		a.atHomes("render", func(*stack.Installed) steps.Node { return s.Runtime.Render() }).Raises("composeRendered"),
		steps.Sequence("run", append(s.prepareNodes(a),
			a.atHomes("import data", s.Runtime.Imports),
			a.restore.data,
			s.services(a, "services for "+a.hook(spec.PreInstall).Name(), among(early, true)),
			s.hookOf(a, spec.PreInstall),
			s.filesAfter(a, spec.PreInstall),
			s.services(a, "services", among(early, false)),
			a.onEach("check", func(_ copyPlan, one *stack.Installed) steps.Node { return s.Runtime.Check(one) }),
		)...).Raises(runtime.ComposeStarted),
		steps.Sequence("finish",
			s.publish(a),
			postInstall,
			s.smallerDisk(a),
		).Raises(finalizeCompleted),
		steps.Tidy("tidy up", s.oldSecretsOf(a)),
	)
}

func (s *Service) publish(a *admission) steps.Node {
	return a.onEach("publish", func(_ copyPlan, one *stack.Installed) steps.Node { return s.Ingress.Publish(one) })
}

func among(names []string, wanted bool) func(plan.Move) bool {
	return func(move plan.Move) bool { return slices.Contains(names, move.Service) == wanted }
}

// filesAfter catches up with the vars that the hook may have set.
func (s *Service) filesAfter(a *admission, hook spec.Hook) steps.Node {
	if _, hooked := a.Spec().Hooks[hook]; !hooked || a.hook(hook) != hook || len(a.Spec().SecretVars()) == 0 {
		return steps.Node{}
	}
	return a.atHomes("write files again", func(one *stack.Installed) steps.Node { return s.Runtime.WriteFiles("write files again", one) })
}

// dropOldFiles follows any deployment that may have written files, once no undo needs the earlier ones.
func dropOldFiles(tx *gorm.DB, run steps.Run) error {
	if run.Rollback == steps.RollbackStuck {
		return nil
	}
	return storage.DropOldFiles(tx, stack.ScopeOf(run), run.Subject)
}

// endInstall shares its transaction with the deployment's outcome. After a whole rollback there is no row to mark.
func endInstall(tx *gorm.DB, run steps.Run) error {
	if err := dropOldFiles(tx, run); err != nil {
		return err
	}
	if run.Status == steps.Succeeded {
		return cmp.Or(stack.Promote(tx, run), job.Sync(tx, run), recordEvent(tx, run, errs.StackInstalled, ""))
	}
	return stack.SetStatus(tx, stack.ScopeOf(run), run.SubjectID, stack.Failed)
}
