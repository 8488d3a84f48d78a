package app

import (
	"cmp"
	"context"

	"gorm.io/gorm"

	"shc/modules/integration"
	"shc/modules/node"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
)

// recordOptions are empty unless the install raised the size that a kept data record asks for.
type recordOptions struct {
	Data         string `json:"data,omitempty"`
	PreviousDisk int64  `json:"previous_disk,omitempty"`
}

func (s *Service) recordOf(a *admission) steps.Node {
	var options recordOptions
	if a.kept.ID != "" && a.kept.Disk != a.record.Disk {
		options = recordOptions{a.kept.ID, a.kept.Disk}
	}
	return s.recorded("record the stack", options).AtSubmit()
}

type diskOptions struct {
	Disk int64 `json:"disk"`
}

func (s *Service) smallerDisk(a *admission) steps.Node {
	if asked := a.Spec().Storage.Disk; asked > 0 && asked < a.record.Disk {
		return s.lowerDisk("release disk", diskOptions{asked})
	}
	return steps.Node{}
}

func (s *Service) doLowerDisk(ctx context.Context, _ *steps.Step, installed *stack.Installed, o diskOptions) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error { return storage.SetDisk(tx, installed.Scope, installed.DataID, o.Disk) })
}

func (s *Service) undoRecord(ctx context.Context, step *steps.Step, o recordOptions) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		if o.Data != "" {
			if err := storage.SetDisk(tx, stack.ScopeOf(step.Run()), o.Data, o.PreviousDisk); err != nil {
				return err
			}
		}
		return forget(tx, step.Run())
	})
}

func (s *Service) defineRecords() {
	writing := func(change steps.Ending) func(context.Context, *steps.Step, steps.None) error {
		return func(ctx context.Context, step *steps.Step, _ steps.None) error {
			return s.DB.Write(ctx, func(tx *gorm.DB) error { return change(tx, step.Run()) })
		}
	}
	s.recorded = steps.Define(s.Steps, steps.Kind[recordOptions]{Name: "stack.record", Undo: s.undoRecord, Releases: true})
	s.lowerDisk = steps.Define(s.Steps, steps.Kind[diskOptions]{Name: "data.lower-disk", Do: stack.With(s.Stacks, s.doLowerDisk)})
	s.takeDown = steps.Define(s.Steps, steps.Kind[steps.None]{Name: "stack.down", Do: writing(func(tx *gorm.DB, run steps.Run) error {
		return stack.SetStatus(tx, stack.ScopeOf(run), run.SubjectID, stack.Down)
	})})
	s.passHooks = steps.Define(s.Steps, steps.Kind[steps.None]{Name: "stack.past-hooks", Do: writing(func(tx *gorm.DB, run steps.Run) error {
		return stack.SetPastHooks(tx, stack.ScopeOf(run), run.SubjectID)
	})})
	s.storeSecrets = steps.Define(s.Steps, steps.Kind[secretsOptions]{
		Name: "secrets.store", Do: stack.With(s.Stacks, s.doStoreSecrets), Undo: stack.With(s.Stacks, s.undoStoreSecrets),
	})
	s.deleteSecrets = steps.Define(s.Steps, steps.Kind[steps.None]{
		Name: "secrets.delete",
		Do: stack.With(s.Stacks, func(ctx context.Context, _ *steps.Step, installed *stack.Installed, _ steps.None) error {
			return cmp.Or(s.forgetLostVolumes(ctx, installed), s.forgetConsumers(ctx, installed.Scope, installed.DataID), s.deleteSecretsOf(ctx, installed.Scope, installed.DataID))
		}),
	})
}

// forget deletes the stack's row, and its data record if that holds nothing.
func forget(tx *gorm.DB, run steps.Run) error {
	if err := stack.Delete(tx, stack.ScopeOf(run), run.SubjectID); err != nil {
		return err
	}
	return storage.DeleteIfEmpty(tx, stack.ScopeOf(run), run.Subject)
}

// forgetLostVolumes gives up those on nodes that have been removed.
func (s *Service) forgetLostVolumes(ctx context.Context, installed *stack.Installed) error {
	volumes, err := s.Data.Volumes(ctx, installed.Scope, installed.DataID)
	for _, volume := range volumes {
		if err == nil && s.Nodes.Host(volume.Node).State == node.Removed {
			err = s.Data.ForgetVolume(ctx, volume)
		}
	}
	return err
}

// forgetConsumers follows the deletion of all of a record's volumes, which held what former consumers had there.
func (s *Service) forgetConsumers(ctx context.Context, scope spec.Scope, dataID string) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error { return integration.ForgetProvided(tx, scope, dataID) })
}
