package app

import (
	"slices"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
)

// composeStarted is the flag of the steps that can change kept data.
const composeStarted = "composeStarted"

// installTree is the install. The clean-up undoes what started, newest first, so host names and
// ports are released before the stack's row, whose cascade would erase them unseen by the gateway.
func (s *Service) installTree(a *admission) steps.Node {
	st := a.Spec()
	early := runtime.NeededBy(st, st.Hooks[spec.PreInstall])
	rest := slices.DeleteFunc(runtime.Order(st), func(name string) bool { return slices.Contains(early, name) })
	postInstall := s.hooks.Hook(st, spec.PostInstall)
	if a.Current.Request.SkipPostInstall {
		postInstall = postInstall.Skipped("--skip-post-install")
	}

	return steps.Sequence("install "+a.Name,
		steps.Sequence("record",
			s.recordOf(a),
			s.secretsOf(a),
			s.Runtime.WriteVars(),
		).Raises("stackRowCommitted"),
		s.Ingress.ReservedHosts(st).Raises("ingressAllocated"),
		s.Ingress.ReservedPorts(st).Raises("hostModePortsAllocated"),
		s.Runtime.Render().Raises("composeRendered"),
		steps.Sequence("run",
			s.Runtime.Prepare(st, s.Ingress.JoinShared(st)),
			s.Runtime.Up("services for pre_install", st, early),
			s.hooks.Hook(st, spec.PreInstall),
			s.filesAfterHook(st),
			s.Runtime.Up("services", st, rest),
			s.Runtime.Check(st),
		).Raises(composeStarted),
		steps.Sequence("finish",
			s.Ingress.Publish(st),
			postInstall,
			s.smallerDisk(a),
		).Raises("finalizeCompleted"),
	).Within(a.timeout)
}

// filesAfterHook catches up with the vars that pre_install may have set.
func (s *Service) filesAfterHook(st *spec.Stack) steps.Node {
	if _, hooked := st.Hooks[spec.PreInstall]; !hooked || len(st.SecretVars()) == 0 {
		return steps.Node{}
	}
	return s.Runtime.WriteFiles("write files again", st)
}

// endInstall shares its transaction with the deployment's outcome. After a whole rollback there is no row to mark.
func endInstall(tx *gorm.DB, run steps.Run) error {
	if run.Rollback != steps.RollbackStuck {
		if err := storage.DropOldFiles(tx, stack.ScopeOf(run), run.Subject); err != nil {
			return err
		}
	}
	if run.Status == steps.Succeeded {
		return conclude(tx, run, stack.Running, errs.StackInstalled)
	}
	return stack.SetStatus(tx, stack.ScopeOf(run), run.SubjectID, stack.Failed)
}
