package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
)

// Each deployment writes a document of its own, so that its undo only has to point back.
type secretsOptions struct {
	Previous string `json:"previous,omitempty"`
}

func (s *Service) secretsOf(a *admission) steps.Node {
	if len(a.Spec().SecretVars())+len(a.Current.Unset)+len(a.Current.Inherited) == 0 {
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
	if len(installed.Spec().KeptVars())+len(installed.Current.Unset)+len(installed.Current.Inherited) == 0 {
		return nil
	}
	record, err := storage.Find(s.DB.Read(ctx), installed.Scope, installed.Name)
	if err != nil {
		return err
	}
	values, err := s.secretsAt(ctx, record.ID, record.SecretsKey)
	if err != nil {
		return err
	}
	maps.DeleteFunc(values, func(name, _ string) bool { return slices.Contains(installed.Current.Unset, name) })
	maps.Copy(values, installed.Current.Inherited)
	maps.Copy(values, installed.Spec().KeptVars())
	annotate(values, installed.Current)
	return s.putSecrets(ctx, installed, values)
}

// secretsAt must never take an error for "none": new passwords would lock the app out of its data.
func (s *Service) secretsAt(ctx context.Context, dataID, key string) (map[string]string, error) {
	if key == "" {
		return map[string]string{}, nil
	}
	values, err := s.Secrets.Get(ctx, storage.SecretsNamespace(dataID), key)
	if errors.Is(err, secret.ErrAbsent) {
		return nil, errs.SecretsAway.Newf("the secret store has lost the secret vars that the kept data needs").
			Hint("the operator can restore them; `shc volume remove` drops them with the data")
	} else if err != nil {
		return nil, fmt.Errorf("read the kept secrets: %w", err)
	}
	return values, nil
}

func (s *Service) putSecrets(ctx context.Context, installed *stack.Installed, values map[string]string) error {
	if err := s.Secrets.Put(ctx, storage.SecretsNamespace(installed.DataID), installed.Deployment, values); err != nil {
		return err
	}
	return s.Data.SetSecretsKey(ctx, installed.Scope, installed.DataID, installed.Deployment)
}

// undoStoreSecrets keeps what only shc knows and kept data may by now depend on: the values that
// a reinstall or an upgrade generated, or that its hooks set.
func (s *Service) undoStoreSecrets(ctx context.Context, step *steps.Step, installed *stack.Installed, o secretsOptions) error {
	previous, err := s.secretsAt(ctx, installed.DataID, o.Previous)
	if err != nil {
		return err
	}
	values, revision := maps.Clone(previous), installed.Current
	for name, value := range installed.Spec().KeptVars() {
		_, given := revision.Request.Vars[name]
		if _, had := previous[name]; !given && !had || slices.Contains(revision.HookSet, name) {
			values[name] = value
		}
	}
	if (revision.Reinstall || installed.Previous != nil) && revision.Backup == "" && step.Raised(runtime.ComposeStarted) && !maps.Equal(values, previous) {
		return s.putSecrets(ctx, installed, values)
	}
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
