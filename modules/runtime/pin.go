package runtime

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/distribution/reference"
	"golang.org/x/sync/errgroup"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
)

const registryCallsAtOnce = 8

// ImageRule says which images a tenant's members may run, beside those that they can pull.
type ImageRule struct {
	// Local are the patterns of the node's own images that every tenant may use.
	Local []string
	// Private are the registries on private addresses that this tenant may use.
	Private []string
}

// PinImages proves that the tenant may run each of the stack's images, and returns the engine's name
// for each. The engine runs whatever it has cached for anyone, so a pulled image is named by the
// digest that the registry gave this tenant. Pulling that never moves a tag that others use.
func (r *Runtime) PinImages(ctx context.Context, installed *stack.Installed, rule ImageRule) (map[string]string, error) {
	t, pinned := r.target(installed), map[string]string{}
	var pinning sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(registryCallsAtOnce)
	for _, need := range imagesOf(t.Spec()) {
		if need.ref == spec.SelfImage {
			continue
		}
		group.Go(func() error {
			name, err := r.pin(ctx, t, need, rule)
			pinning.Lock()
			defer pinning.Unlock()
			pinned[need.ref] = name
			return err
		})
	}
	return pinned, group.Wait()
}

func (r *Runtime) pin(ctx context.Context, t Target, need imageNeed, rule ImageRule) (string, error) {
	named, err := reference.ParseDockerRef(need.ref) // with its tag, a name is never taken for the start of an id
	if err != nil {
		return "", errs.ImageRefused.Newf("%.200q is not an image's name", need.ref)
	}
	// The engine keeps one platform of a digest, for every tenant.
	if node := t.Host.Describe(); !need.suits(node.OS, node.Arch) {
		return "", errs.WrongPlatform.Newf("image %s is wanted for %.40s, and node %s is %s/%s", need.ref, need.platform, node.Name, node.OS, node.Arch)
	}
	if policy.MatchesImage(rule.Local, named) {
		if _, err := t.engine().Image(ctx, named.String()); !docker.IsNotFound(err) {
			return reference.FamiliarString(named), err
		}
	}
	registry := reference.Domain(named)
	if !slices.Contains(rule.Private, registry) && registry != "docker.io" && !isPublicRegistry(ctx, registry) {
		return "", errs.NotAllowed.Newf("the registry of image %s has no public address", need.ref).
			Hint("check its name; an operator allows a private one with: shc tenant allow %s --registry %s", t.Tenant, registry)
	}
	login, err := r.loginFor(ctx, t.Scope, need.ref)
	if err != nil {
		return "", err
	}
	digest, err := t.engine().Digest(ctx, named.String(), login)
	if docker.IsUnreachable(err) {
		return "", err
	} else if err != nil {
		return "", errs.ImageRefused.Newf("tenant %s cannot pull %s: %s", t.Tenant, need.ref, plainCause(err)).
			Hint("check its name, or store a login with `shc registry login %s`; an operator shares the node's own images with --local-images", registry)
	}
	return reference.FamiliarName(named) + "@" + digest, nil
}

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
