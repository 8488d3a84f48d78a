package app

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"shc/modules/integration"
	"shc/modules/manifest"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// setVars takes the secret vars that a hook wrote into the revision being made. Those of
// pre_install and pre_upgrade reach the containers that are still to be made.
func (s *Service) setVars(ctx context.Context, step *steps.Step, hook spec.Hook, values map[string]string) error {
	s.amending.Lock() // parallel hooks would lose each other's values
	defer s.amending.Unlock()
	installed, err := s.Stacks.Of(ctx, step)
	if err != nil {
		return err
	}
	if !hook.SetsVars() {
		return errs.HookFailed.Newf("%s cannot set vars", hook)
	}
	if len(installed.Current.Nodes) > 1 {
		return errs.HookFailed.Newf("%s cannot set vars in a stack on several nodes, whose copies all have the same", hook)
	}
	amended := *installed
	if amended.Current.Spec, err = withValues(installed.Spec(), values); err != nil {
		return err
	}
	amended.Current.HookSet = slices.AppendSeq(slices.Clone(installed.Current.HookSet), maps.Keys(values))
	amended.Current.Request.Vars = map[string]string{}
	maps.Copy(amended.Current.Request.Vars, installed.Current.Request.Vars)
	maps.Copy(amended.Current.Request.Vars, values)
	if hook == spec.PreInstall || hook == spec.PreUpgrade {
		if amended.Current.Spec, err = s.reload(ctx, &amended, hook); err != nil {
			return err
		}
	}
	if err := s.Stacks.Amend(ctx, step, &amended); err != nil {
		return err
	}
	return s.keepSecrets(ctx, &amended)
}

func withValues(before *spec.Stack, values map[string]string) (*spec.Stack, error) {
	after := *before
	after.Vars = slices.Clone(before.Vars)
	// Containers that exist still hold the old values.
	after.Secrets = slices.AppendSeq(slices.Clone(before.Secrets), maps.Values(before.SecretVars()))
	for name, value := range values {
		at := slices.IndexFunc(after.Vars, func(v spec.Var) bool { return v.Name == name && v.Secret })
		if at < 0 {
			return nil, errs.HookFailed.Newf("the hook set %.40q, which is not a secret var of the app", name).Hint("declare it under vars in app.yaml, with secret: true")
		}
		after.Vars[at] = spec.Var{Name: name, Value: value, Secret: true}
	}
	return &after, nil
}

func (s *Service) reload(ctx context.Context, installed *stack.Installed, hook spec.Hook) (*spec.Stack, error) {
	before := installed.Spec()
	files, err := s.Stacks.Bundle(ctx, installed.Scope, installed.Current.Bundle)
	if err != nil {
		return nil, err
	}
	app, err := manifest.ReadApp(files, before.App)
	if err != nil {
		return nil, err
	}
	app.Version = before.Version
	pinner := s.Runtime.Pinner(installed.Stack)
	pinner.Kept = installed.Current.Terms.Images
	revision, err := s.load(ctx, installed.Stack, source{files, app, pinner, integration.Wiring{Links: before.Links}}, installed.Current, manifest.Input{Kept: before.KeptVars()})
	if err == nil && revision.Only != "" {
		revision.Spec, err = plan.Only(revision.Only, before, revision.Spec)
	}
	if err != nil {
		return nil, errs.From(err, errs.HookFailed).Masked(before.Masker().Text)
	}
	after := revision.Spec
	after.Storage, after.Secrets = before.Storage, slices.Concat(after.Secrets, before.Secrets)
	for i, service := range after.Services { // the swarm may have scaled them
		if planned, found := before.Service(service.Name); found && installed.OnSwarm() && service.Replicas > 0 && (planned.Spread.Apart || planned.Spread.Global) {
			after.Services[i].Replicas, after.Services[i].Spread = planned.Replicas, planned.Spread
		}
	}
	fixed := before.NeededBy(hook)
	for name, placed := range installed.Current.Layout.Services {
		if installed.Previous != nil && placed.Generation != installed.Revision {
			fixed = append(fixed, name)
		}
	}
	if settled(before, fixed) != settled(after, fixed) {
		return nil, errs.HookFailed.Newf("the vars that %s set change more than the settings and files of containers that are yet to be made", hook).
			Hint("let them reach only environment, command, entrypoint, health checks, labels and files")
	}
	return after, nil
}

// settled is the part of a stack that has been reserved, planned or started by the end of the hook.
// It goes through JSON, as a resumed deployment's stack has.
func settled(st *spec.Stack, early []string) string {
	part := spec.Stack{Networks: st.Networks, Routes: st.Routes, Grants: st.Grants, Hooks: st.Hooks, Links: st.Links, Sockets: st.Sockets}
	var inUse []spec.Mount
	for _, service := range st.Services {
		if slices.Contains(early, service.Name) {
			inUse = append(inUse, service.Mounts...)
		} else {
			service.Env, service.Labels, service.Command, service.Entrypoint, service.Health = nil, nil, nil, nil, nil
		}
		part.Services = append(part.Services, service)
	}
	for _, volume := range st.Volumes {
		volume.Files = slices.DeleteFunc(slices.Clone(volume.Files), func(file spec.File) bool {
			return !slices.ContainsFunc(inUse, func(m spec.Mount) bool { return m.Volume == volume.Name && (m.File == "" || m.File == file.Path) })
		})
		part.Volumes = append(part.Volumes, volume)
	}
	encoded, _ := json.Marshal(part) // plain data always encodes
	return string(encoded)
}
