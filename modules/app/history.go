package app

import (
	"cmp"
	"context"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/stack"
)

// IsLive reports whether the run is what the stack runs. row is the zero Stack if there is none of its name.
func IsLive(run steps.Run, row stack.Stack) bool {
	return run.Status == steps.Succeeded && row.Deployment == run.ID && row.Status != stack.Down
}

// DeleteDeployment deletes a deployment's record, unless it is the live one.
func (s *Service) DeleteDeployment(ctx context.Context, caller Caller, run steps.Run) (live bool, _ error) {
	err := s.DB.Write(ctx, func(tx *gorm.DB) error {
		row, err := stack.Find(tx, caller.Scope, run.Subject)
		if live = IsLive(run, row); live || err != nil && !errs.Is(err, errs.StackNotFound) {
			return err
		}
		if deleted, err := steps.Delete(tx, run.Tenant, run.Environment, run.ID); err != nil {
			return err
		} else if !deleted || run.FinishedAt == nil { // one that has only just ended may now be live
			return errs.Conflict.Newf("deployment %s, or its clean-up, has not finished", run.ID).Hint("wait for it, or cancel it")
		}
		return caller.Record(tx, errs.DeploymentDeleted, run.Subject, run.ID)
	})
	return live, err
}

// prepareDown removes the containers. The stack keeps its revisions, hosts, ports and data for its next deployment.
func (s *Service) prepareDown(_ context.Context, o *Order, installed *stack.Installed) (*prepared, error) {
	if installed.Deployment != o.Live {
		return nil, errs.Conflict.Newf("deployment %s is no longer the live one of stack %s", o.Live, installed.Name).Hint("delete it again")
	}
	tree := steps.Sequence("take down "+installed.Name, append(s.takingDown(installed), s.Runtime.RemoveOthers())...)
	return &prepared{row: installed.Stack, tree: tree, reserve: reserveRemoval(installed.Stack)}, nil
}

func endDown(tx *gorm.DB, run steps.Run) error {
	if run.Status != steps.Succeeded {
		return nil
	}
	row, err := stack.ByID(tx, stack.ScopeOf(run), run.SubjectID)
	if err == nil {
		_, err = steps.Delete(tx, run.Tenant, run.Environment, row.Deployment)
	}
	return cmp.Or(err, recordEvent(tx, run, errs.StackTakenDown, "deleted "+row.Deployment))
}
