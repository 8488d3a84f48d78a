package app

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"shc/modules/bundle"
	"shc/modules/integration"
	"shc/modules/manifest"
	"shc/modules/placement"
	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// source is what a revision is loaded from.
type source struct {
	files  *bundle.Bundle
	app    *manifest.App
	images *runtime.Pinner
	wiring integration.Wiring
}

// load gives a revision its Spec. in has what earlier revisions add.
func (s *Service) load(ctx context.Context, row stack.Stack, from source, revision stack.Revision, in manifest.Input) (stack.Revision, error) {
	site := s.siteOf(row)
	in.DefaultHost, in.GatewayPort, in.GatewayTLSPort = site.DefaultHost(row.Scope, row.Name), site.Port, site.TLS.Port()
	in.URL = func(route string, plain bool) string {
		return site.URL(route, func(host string) bool {
			return !plain && s.Certificates.Expects(row.Scope, host, (&stack.Installed{Stack: row}).Gateway())
		})
	}
	in.DataID, in.Links, in.Salt, in.Built = row.DataID, from.wiring.Links, s.buildSalt(row.Scope), from.images.Learn
	in.Offering = func(iface string) []string { return s.Links.Offering(ctx, row.Scope, iface) }
	var unread error
	in.Exposed = func(image, platform string) []uint16 {
		ports, err := from.images.Exposed(ctx, image, platform)
		unread = cmp.Or(unread, err)
		return ports
	}
	if row.OnSwarm() {
		revision.Request.Runtime = spec.Swarm
	}
	unloaded := revision
	revision, err := loadRevision(from.files, from.app, unloaded, in)
	if errs.Is(err, errs.InvalidRoute) && from.images.Builds() { // the port may come with the build, which must not start before policy has seen it
		in.Exposed = nil
		_, refusal := loadRevision(from.files, from.app, unloaded, in)
		err = cmp.Or(refusal, err)
	}
	if unread != nil {
		return revision, errs.MaskCoded(unread, spec.NewMasker(givenValues(revision.Request, in)).Text)
	}
	return revision, err
}

// givenValues stands in for the secrets of a stack that could not be loaded.
func givenValues(req wire.StackRequest, in manifest.Input) []string {
	var values []string
	for _, given := range []map[string]string{req.Vars, req.Env, req.Files, in.Kept} {
		values = slices.AppendSeq(values, maps.Values(given))
	}
	for _, link := range in.Links {
		values = append(values, link.Secrets()...)
	}
	return values
}

// loadRevision merges the vars, loads the compose model and applies policy and caps.
func loadRevision(files *bundle.Bundle, app *manifest.App, revision stack.Revision, in manifest.Input) (stack.Revision, error) {
	in.Request = revision.Request
	loaded, err := manifest.Load(files, app, in)
	if err != nil {
		return revision, err
	}
	st := loaded.Stack
	err = policy.Admit(st, policy.InputOf(loaded, revision.Allowed()))
	if err != nil {
		return revision, errs.From(err, errs.InvalidCompose).Masked(st.Masker().Text)
	}
	// An app can reach the node by its address, which no field shows.
	if slices.Contains(in.Request.Allow, string(spec.HostAccess)) && !slices.Contains(st.Grants, spec.HostAccess) {
		st.Grants = append(st.Grants, spec.HostAccess)
	}
	placement.CapAll(st, revision.Terms.Caps)
	revision.Spec, revision.Request, revision.Displaced = st, loaded.Request, loaded.Displaced
	return revision, nil
}
