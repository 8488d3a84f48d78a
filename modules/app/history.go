package app

import (
	"cmp"
	"context"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/stack"
)

// IsLive reports whether the run is what the stack runs. row is the zero Stack if there is none of its name.
func IsLive(run steps.Run, row stack.Stack) bool {
	return run.Status == steps.Succeeded && row.Deployment == run.ID && row.Status != stack.Down
}

// SilentNode returns the node that a run has waited for beyond all patience, or "".
func (s *Service) SilentNode(run steps.Run) string {
	if run.Status != steps.Pending || time.Since(*run.AwaitedSince) < s.NodePatience {
		return ""
	}
	return run.Awaited
}

// GiveUp cancels a run that has a SilentNode, and returns it once it has ended. What it did on that node is undone when that is back.
func (s *Service) GiveUp(ctx context.Context, caller Caller, run steps.Run) (steps.Snapshot, error) {
	if err := s.Steps.Cancel(run.ID, caller.Actor); err != nil {
		return steps.Snapshot{}, err
	}
	err := s.DB.Write(context.WithoutCancel(ctx), func(tx *gorm.DB) error { return caller.Record(tx, errs.DeploymentCancelled, run.Subject, run.ID) })
	if err != nil {
		return steps.Snapshot{}, err
	}
	return s.Steps.Await(ctx, run)
}

// RepeatsTakeDown reports whether the key has started to take the run's stack down, after which the run is no longer live.
func (s *Service) RepeatsTakeDown(ctx context.Context, run steps.Run, key string) (bool, error) {
	earlier, _, err := steps.ByKey(s.DB.Read(ctx), run.Tenant, run.Environment, key)
	return earlier.Kind == KindDown && earlier.SubjectID == run.SubjectID, err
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
func (s *Service) prepareDown(ctx context.Context, o *Order, installed *stack.Installed) (*prepared, error) {
	if installed.Deployment != o.Live {
		return nil, errs.Conflict.Newf("deployment %s is no longer the live one of stack %s", o.Live, installed.Name).Hint("delete it again")
	}
	nodes, err := s.occupied(ctx, installed)
	others := installed.OnEach("remove other containers", nodes, func(*stack.Installed) steps.Node { return s.Runtime.RemoveOthers() })
	tree := steps.Sequence("take down "+installed.Name, append(s.takingDown(installed, nodes), others)...)
	return &prepared{row: installed.Stack, tree: tree, reserve: reserveRemoval(installed.Stack)}, err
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
