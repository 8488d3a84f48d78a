package app

import (
	"context"
	"maps"

	"gorm.io/gorm"

	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
)

// Each deployment writes a document of its own, so that its undo only has to point back.
type secretsOptions struct {
	Previous string `json:"previous,omitempty"`
}

func (s *Service) defineRecords() {
	s.recorded = steps.Define(s.Steps, steps.Kind[steps.None]{
		Name: "stack.record", Releases: true,
		Undo: func(ctx context.Context, step *steps.Step, _ steps.None) error {
			return s.DB.Write(ctx, func(tx *gorm.DB) error { return forget(tx, step.Run()) })
		},
	})
	s.storeSecrets = steps.Define(s.Steps, steps.Kind[secretsOptions]{
		Name: "secrets.store", Do: stack.With(s.Stacks, s.doStoreSecrets), Undo: stack.With(s.Stacks, s.undoStoreSecrets),
	})
	s.deleteSecrets = steps.Define(s.Steps, steps.Kind[steps.None]{
		Name: "secrets.delete",
		Do: stack.With(s.Stacks, func(ctx context.Context, _ *steps.Step, installed *stack.Installed, _ steps.None) error {
			return s.deleteSecretsOf(ctx, installed.Scope, installed.DataID)
		}),
	})
	s.takeDown = steps.Define(s.Steps, steps.Kind[steps.None]{
		Name: "stack.down",
		Do: func(ctx context.Context, step *steps.Step, _ steps.None) error {
			run := step.Run()
			return s.DB.Write(ctx, func(tx *gorm.DB) error { return stack.SetStatus(tx, stack.ScopeOf(run), run.SubjectID, stack.Down) })
		},
	})
}

// forget deletes the stack's row, and its data record if that holds nothing.
func forget(tx *gorm.DB, run steps.Run) error {
	if err := stack.Delete(tx, stack.ScopeOf(run), run.SubjectID); err != nil {
		return err
	}
	return storage.DeleteIfEmpty(tx, stack.ScopeOf(run), run.Subject)
}

func (s *Service) secretsOf(a *admission) steps.Node {
	if len(a.Spec().SecretVars()) == 0 {
		return steps.Node{}
	}
	return s.storeSecrets("store secrets", secretsOptions{a.kept.SecretsKey})
}

func (s *Service) doStoreSecrets(ctx context.Context, _ *steps.Step, installed *stack.Installed, _ secretsOptions) error {
	return s.keepSecrets(ctx, installed)
}

// keepSecrets adds the revision's secret vars to those of the data record. One that this version
// of the app no longer declares stays, since its data may still need it.
func (s *Service) keepSecrets(ctx context.Context, installed *stack.Installed) error {
	values := installed.Spec().KeptVars()
	if len(values) == 0 {
		return nil
	}
	namespace := storage.SecretsNamespace(installed.DataID)
	record, err := storage.Find(s.DB.Read(ctx), installed.Scope, installed.Name)
	if err != nil {
		return err
	}
	if record.SecretsKey != "" {
		earlier, err := s.Secrets.Get(ctx, namespace, record.SecretsKey)
		if err != nil {
			return err
		}
		maps.Copy(earlier, values)
		values = earlier
	}
	if err := s.Secrets.Put(ctx, namespace, installed.Deployment, values); err != nil {
		return err
	}
	return s.Data.SetSecretsKey(ctx, installed.Scope, installed.DataID, installed.Deployment)
}

func (s *Service) undoStoreSecrets(ctx context.Context, _ *steps.Step, installed *stack.Installed, o secretsOptions) error {
	if err := s.Data.SetSecretsKey(ctx, installed.Scope, installed.DataID, o.Previous); err != nil {
		return err
	}
	return s.Secrets.Delete(ctx, storage.SecretsNamespace(installed.DataID), installed.Deployment)
}

func (s *Service) deleteSecretsOf(ctx context.Context, scope spec.Scope, dataID string) error {
	if err := s.Secrets.DeleteAll(ctx, storage.SecretsNamespace(dataID)); err != nil {
		return err
	}
	return s.Data.SetSecretsKey(ctx, scope, dataID, "")
}
