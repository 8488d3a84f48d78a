package runtime

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/secret"
	"shc/modules/spec"
)

// The engine dials registries from the node's own network, where the firewall does not apply.
func isPublicRegistry(ctx context.Context, registry string) bool {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", (&url.URL{Host: registry}).Hostname())
	return err == nil && !slices.ContainsFunc(addresses, func(address netip.Addr) bool { return !spec.IsPublic(address) })
}

// plainCause stands in for the engine's error, which quotes whatever a registry has sent the engine to.
func plainCause(err error) string {
	for _, known := range []struct{ signs, cause string }{
		{"toomanyrequests", "the registry's rate limit has been reached"},
		{"no space left", "the node's disk is full"},
		{"no matching manifest", "it is not built for the node's platform"},
		{"unauthorized|denied|no basic auth|manifest unknown|not found|unknown tag", "it does not exist, or the registry wants another login"},
	} {
		if slices.ContainsFunc(strings.Split(known.signs, "|"), func(sign string) bool { return strings.Contains(strings.ToLower(err.Error()), sign) }) {
			return known.cause
		}
	}
	return "its registry cannot be reached, or does not answer as one"
}

// loginFor returns the tenant's login to the image's registry, and never anyone else's.
func (r *Runtime) loginFor(ctx context.Context, scope spec.Scope, ref string) (docker.Login, error) {
	named, err := reference.ParseNormalizedNamed(ref)
	if err != nil {
		return docker.Login{}, errs.PullFailed.Newf("%.200q is not an image's name", ref)
	}
	login, err := r.logins.Get(ctx, scope.Whole(), secret.Registry, strings.ToLower(reference.Domain(named)))
	if errs.Is(err, errs.NotFound) {
		return docker.Login{}, nil
	}
	return docker.Login{User: login.User, Password: login.Secret}, err
}
