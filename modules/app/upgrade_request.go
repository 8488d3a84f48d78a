package app

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

var tagPattern = spec.MustForm(`^\w[\w.-]*$`, 128)

func checkUpgrade(row stack.Stack, asked wire.UpgradeRequest, earlier stack.Revision) error {
	name := row.Name
	for _, unset := range asked.Unset {
		_, given := asked.Vars[unset]
		_, taken := asked.Secrets[unset]
		if given || taken {
			return errs.InvalidVars.Newf("the var %.200q is both set and unset", unset).Hint("do only one of them")
		} else if !slices.ContainsFunc(earlier.Spec.Vars, func(v spec.Var) bool { return v.Name == unset }) && !slices.Contains(earlier.Unset, unset) {
			return errs.InvalidVars.Newf("stack %s has no var %.200q to unset", name, unset).Hint("see its vars with: shc stack show %s", name)
		}
	}
	switch {
	case asked.Name != "" && asked.Name != name:
		return errs.BadRequest.Newf("an upgrade cannot rename stack %s", name)
	case asked.Tag != "" && !tagPattern.MatchString(asked.Tag):
		return errs.BadRequest.Newf("%.140q is not a tag such as 1.4.2", asked.Tag).Hint("a whole image goes in --image SERVICE=IMAGE")
	case asked.Runtime != "" && asked.Runtime != row.Runtime:
		return errs.BadRequest.Newf("stack %s runs on %s, and an upgrade cannot change that", name, row.Runtime).Hint("uninstall it, which keeps its data, and install it again")
	case len(asked.Imports) > 0:
		return errs.BadRequest.Newf("stack %s exists, and only an install imports data", name).Hint("install it under another --stack")
	case asked.SkipPostInstall:
		return errs.BadRequest.Newf("an upgrade has no post_install to skip").Hint("--skip-hooks leaves out its own")
	case asked.App+asked.Bundle == "" && asked.Repo+asked.Version != "" && earlier.Request.App == "":
		return errs.BadRequest.Newf("stack %s was installed from a folder, so it has no versions to choose from", name).Hint("give the new files: shc upgrade %s ./PATH", name)
	}
	return checkRequest(asked.StackRequest)
}

func overlay[V any](earlier, given map[string]V, cleared bool) map[string]V {
	merged := map[string]V{}
	if !cleared {
		maps.Copy(merged, earlier)
	}
	maps.Copy(merged, given)
	return merged
}

// stillSecret adds to a request's secret vars those that it gives a new value and that were secret, whatever made them so.
func stillSecret(asked wire.StackRequest, were []string) []string {
	return union(asked.SecretVars, slices.DeleteFunc(slices.Clone(were), func(name string) bool {
		_, given := asked.Vars[name]
		return !given
	}))
}

func maskedVars(st *spec.Stack) []string { return slices.Sorted(maps.Keys(st.SecretVars())) }

// mergeRequest keeps whatever the upgrade omits. Its Vars lack the values of the secrets that the upgrade names.
func mergeRequest(earlier wire.StackRequest, asked wire.UpgradeRequest) wire.StackRequest {
	cleared := func(field string) bool { return slices.Contains(asked.Clear, field) }
	req := earlier
	req.Vars, req.Secrets = overlay(earlier.Vars, asked.Vars, false), overlay(earlier.Secrets, asked.Secrets, false)
	maps.DeleteFunc(req.Vars, func(name, _ string) bool { return slices.Contains(asked.Unset, name) })
	maps.DeleteFunc(req.Secrets, func(name, _ string) bool {
		_, given := asked.Vars[name]
		return given || slices.Contains(asked.Unset, name)
	})
	req.Scale, req.Images = overlay(earlier.Scale, asked.Scale, cleared("scale")), overlay(earlier.Images, asked.Images, cleared("images"))
	if asked.Hosts != nil || cleared("hosts") {
		req.Hosts = asked.Hosts
	}
	if asked.Ports != nil || cleared("ports") {
		req.Ports = asked.Ports
	}
	if asked.Segments != nil || cleared("segments") {
		req.Segments = asked.Segments
	}
	if asked.PlainHosts != nil {
		req.PlainHosts = asked.PlainHosts
	}
	req.Env, req.Files = overlay(earlier.Env, asked.Env, false), overlay(earlier.Files, asked.Files, false)
	req.SecretVars = slices.Concat(asked.SecretVars, slices.DeleteFunc(slices.Clone(earlier.SecretVars), func(name string) bool {
		_, given := asked.Vars[name]
		return given || slices.Contains(asked.Unset, name)
	}))
	if len(asked.Nodes) > 0 || cleared("nodes") {
		req.Nodes = asked.Nodes
	}
	req.HA = cmp.Or(asked.HA, earlier.HA)
	if cleared("allow") {
		req.Allow = nil
	}
	req.Allow = slices.Concat(req.Allow, slices.DeleteFunc(slices.Clone(asked.Allow), func(grant string) bool { return slices.Contains(req.Allow, grant) }))
	req.Disk, req.StorageProvider = cmp.Or(asked.Disk, earlier.Disk), cmp.Or(asked.StorageProvider, earlier.StorageProvider)
	return req
}

// takeSecrets gives the vars the present values of their shared secrets. One that has been removed since leaves its last.
func (s *Service) takeSecrets(ctx context.Context, o *Order, asked wire.StackRequest, req *wire.StackRequest) error {
	given, err := s.withSecrets(ctx, o, asked)
	if err = cmp.Or(err, checkSecretCount(req.Secrets)); err != nil {
		return err
	}
	for name, secretName := range req.Secrets {
		if _, fresh := given[name]; fresh {
			continue
		}
		if value, err := s.SharedSecret(ctx, o, secretName); err == nil {
			req.Vars[name] = value
		} else if !errs.Is(err, errs.NotFound) {
			return err
		}
	}
	maps.Copy(req.Vars, given)
	return nil
}

// ownRepository returns the image that --tag is for.
func ownRepository(st *spec.Stack) (string, error) {
	repositories := map[string]bool{}
	for _, name := range st.Order() {
		if service, _ := st.Service(name); len(st.Routes) == 0 || st.Routes[0].Service == name {
			repositories[manifest.Repository(service.Image)] = true
		}
	}
	if len(repositories) != 1 {
		return "", errs.BadRequest.Newf("the stack has no route and %d different images, so --tag does not say which it is for", len(repositories)).
			Hint("name the service with --image SERVICE=IMAGE:TAG")
	}
	return slices.Collect(maps.Keys(repositories))[0], nil
}
