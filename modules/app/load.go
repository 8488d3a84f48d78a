package app

import (
	"slices"

	"shc/modules/bundle"
	"shc/modules/manifest"
	"shc/modules/placement"
	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/spec"
	"shc/modules/stack"
)

// load merges the vars, loads the compose model and applies policy and caps. kept holds the secret vars of earlier installs.
func (s *Service) load(scope spec.Scope, files *bundle.Bundle, app *manifest.App, revision stack.Revision, kept map[string]string) (*spec.Stack, error) {
	site, req := s.Ingress.Site, revision.Request
	loaded, err := manifest.Load(files, app, manifest.Input{
		Request: req, Kept: kept, DefaultHost: site.DefaultHost(scope, req.Name), URL: site.URL, GatewayPort: site.Port,
	})
	if err != nil {
		return nil, err
	}
	err = policy.Admit(loaded.Stack, policy.Input{Project: loaded.Project, Files: loaded.Files, Locate: loaded.Locate, Allow: revision.Allowed()})
	if err != nil {
		return nil, errs.From(err, errs.InvalidCompose).Masked(loaded.Stack.Masker().Text)
	}
	// An app can reach the node by its address, which no field shows.
	if st := loaded.Stack; slices.Contains(req.Allow, string(spec.HostAccess)) && !slices.Contains(st.Grants, spec.HostAccess) {
		st.Grants = append(st.Grants, spec.HostAccess)
	}
	placement.CapAll(loaded.Stack, revision.Terms.Caps)
	return loaded.Stack, nil
}
