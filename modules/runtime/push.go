package runtime

import (
	"context"
	"errors"
	"os"

	"github.com/distribution/reference"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"shc/modules/platform/dial"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// PrivateRegistries returns those on private addresses that a tenant's members may use.
type PrivateRegistries func(ctx context.Context, tenant string) ([]string, error)

// Push sends a service's image to a registry, with the tenant's login. The server does it itself, because the
// engine pushes only what has the new name as a tag, and that would be every tenant's tag.
func (r *Runtime) Push(ctx context.Context, s *steps.Step, installed *stack.Installed, service, to string) error {
	t := r.target(installed)
	named, err := reference.ParseDockerRef(to)
	if err != nil {
		return errs.PushFailed.Newf("%.200q is not an image's name to push to", to)
	}
	options, err := r.pushOptions(ctx, t, named)
	if err != nil {
		return err
	}
	saved, err := t.save(ctx, t.service(service).Image)
	if err != nil {
		return err
	}
	defer os.Remove(saved) //nolint:errcheck // the system clears its temporary files too
	digest, err := push(saved, named, options)
	if refused, ok := errors.AsType[dial.RefusedError](err); ok {
		return errs.NotAllowed.Newf("cannot push %s: %v", to, refused).Hint("an operator allows it with: shc tenant allow %s --registry %s", t.Tenant, refused.Server)
	} else if err != nil {
		return errs.PushFailed.Newf("cannot push %s: %.500v", to, err).Hint("store a login with: shc registry login %s", reference.Domain(named))
	}
	s.Logf(ctx, "pushed %s as %s", to, digest)
	s.SetOutput(struct {
		Digest string `json:"digest"`
	}{digest})
	return nil
}

func (r *Runtime) pushOptions(ctx context.Context, t Target, named reference.Named) ([]remote.Option, error) {
	login, err := r.loginFor(ctx, t.Scope, named.String())
	var guard dial.Guard
	if err == nil && t.Current.ByMember {
		guard.Open = spec.IsPublic
		guard.Except, err = r.private(ctx, t.Tenant)
	}
	if err != nil {
		return nil, err
	}
	who := authn.Anonymous
	if login.User != "" {
		who = &authn.Basic{Username: login.User, Password: login.Password}
	}
	return []remote.Option{remote.WithContext(ctx), remote.WithTransport(guard.Brief()), remote.WithAuth(who)}, nil
}

// save copies an image to a temporary file, since its layers are read more than once.
func (t Target) save(ctx context.Context, ref string) (path string, _ error) {
	_, image, err := t.localImage(ctx, ref)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp("", "shc-push-")
	if err != nil {
		return "", err
	}
	if err := errors.Join(t.engine().SaveImage(ctx, image.ID, file), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

func push(saved string, named reference.Named, options []remote.Option) (digest string, _ error) {
	target, err := name.NewTag(named.String())
	if err != nil {
		return "", err
	}
	image, err := tarball.ImageFromPath(saved, nil)
	if err == nil {
		err = remote.Write(target, image, options...)
	}
	if err != nil {
		return "", err
	}
	hash, err := image.Digest()
	return hash.String(), err
}
