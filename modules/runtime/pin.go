package runtime

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/distribution/reference"
	"golang.org/x/sync/errgroup"

	"shc/modules/manifest/recipe"
	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/policy"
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

// Pinner finds out what each of a revision's image references stands for. It changes nothing on the node.
type Pinner struct {
	// Rule is a member's. An operator may run whatever the node has.
	Rule *ImageRule
	// Kept has the earlier revision's digests, which stay unless Fresh chooses their reference.
	Kept  map[string]string
	Fresh func(ref string) bool
	// Wished has a backup's, which stay as far as the caller may have them.
	Wished map[string]string
	// Pull has the registry asked about an image even if the node's copy did not come from it.
	Pull bool
	// Pulled has the digests that this deployment has already fetched.
	Pulled  map[string]string
	Build   Build
	runtime *Runtime
	target  Target

	mu      sync.Mutex
	pins    map[string]string
	images  map[string]docker.Image
	missing []imageNeed
	recipes map[string]*recipe.Recipe
}

// Pinner makes one for a stack, which need not exist yet.
func (r *Runtime) Pinner(row stack.Stack) *Pinner {
	if row.OnSwarm() {
		row.Node = node.LocalName
	}
	return &Pinner{
		runtime: r, target: r.target(&stack.Installed{Stack: row}),
		pins: map[string]string{}, images: map[string]docker.Image{}, recipes: map[string]*recipe.Recipe{},
	}
}

// MoveTo has the Pinner judge by another node from now on.
func (p *Pinner) MoveTo(nodeName string) {
	p.target.Node, p.target.Host = nodeName, p.runtime.nodes.Host(nodeName)
}

// PinAll returns the digest of each of the stack's images. It lacks those that an operator has yet to pull.
func (p *Pinner) PinAll(ctx context.Context, st *spec.Stack) (map[string]string, error) {
	needs := imagesOf(st)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(registryCallsAtOnce)
	for _, need := range needs {
		group.Go(func() error {
			image, err := p.image(ctx, need)
			if err == nil && p.Rule != nil && (image.ID == "" || !need.suits(image.OS, image.Arch)) { // a kept digest would be pulled again
				err = p.requireNodePlatform(need)
			}
			return err
		})
	}
	err, pins := group.Wait(), map[string]string{}
	for _, need := range needs {
		if pin := p.pins[need.ref]; pin != "" {
			pins[need.ref] = pin
		}
	}
	return pins, err
}

// Exposed returns the TCP ports of an image. If the node lacks it, there are none, and Missing has it.
func (p *Pinner) Exposed(ctx context.Context, ref, platform string) ([]uint16, error) {
	image, err := p.image(ctx, imageNeed{ref: ref, platform: platform})
	return image.Ports, err
}

// Writes returns the volumes and host paths that each service can write to. It follows PinAll.
func (p *Pinner) Writes(st *spec.Stack) map[string][]string {
	writes := map[string][]string{}
	for _, service := range st.Services {
		for _, mount := range withImageVolumes(service, p.images[service.Image]).Mounts {
			if !mount.ReadOnly {
				writes[service.Name] = append(writes[service.Name], mount.Source())
			}
		}
	}
	return writes
}

// Bound reports whether the service mounts anything that a Swarm node would have to hold. It follows PinAll.
func (p *Pinner) Bound(st *spec.Stack, service spec.Service) bool {
	return st.Bound(withImageVolumes(service, p.images[service.Image]))
}

// Missing returns the references whose images the node has yet to pull.
func (p *Pinner) Missing() (refs []string) {
	for _, need := range p.missing {
		refs = append(refs, need.ref)
	}
	slices.Sort(refs)
	return refs
}

// Fetch pulls or builds the missing images, and adds their digests to pulled.
func (p *Pinner) Fetch(ctx context.Context, s *steps.Step, pulled map[string]string) error {
	t := p.target
	t.Current.Terms.Images = maps.Clone(p.pins)
	maps.DeleteFunc(t.Current.Terms.Images, func(_, pin string) bool { return pin == "" })
	slices.SortFunc(p.missing, func(a, b imageNeed) int { return strings.Compare(a.ref, b.ref) })
	for _, need := range p.missing {
		if p.builds(need) {
			id, err := p.build(ctx, s, need.ref)
			if pulled[need.ref] = id; err != nil {
				return err
			}
		}
	}
	return each(ctx, slices.DeleteFunc(slices.Clone(p.missing), p.builds), func(need imageNeed) error {
		if err := p.runtime.ensureImage(ctx, s, t, need); err != nil {
			return err
		}
		_, image, err := t.localImage(ctx, need.ref)
		p.mu.Lock()
		defer p.mu.Unlock()
		pulled[need.ref] = cmp.Or(t.Current.Terms.Images[need.ref], pinOf(need.ref, image))
		return err
	})
}

// image returns the node's copy of what the reference stands for, or the zero Image.
func (p *Pinner) image(ctx context.Context, need imageNeed) (docker.Image, error) {
	p.mu.Lock()
	image, known := p.images[need.ref]
	p.mu.Unlock()
	if known || need.ref == spec.SelfImage || !p.target.Host.Present {
		return image, nil
	}
	pin, err := p.choose(ctx, need)
	if err == nil && pin != "" {
		image, err = p.local(ctx, pin)
	}
	if kept := p.Kept[need.ref]; err == nil && kept != "" && kept != pin { // one image can have several digests
		if old, _ := p.local(ctx, kept); old.ID != "" && old.ID == image.ID {
			pin = kept
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pins[need.ref], p.images[need.ref] = pin, image; err == nil && image.ID == "" {
		p.missing = append(p.missing, need)
	}
	return image, err
}

func (p *Pinner) local(ctx context.Context, name string) (docker.Image, error) {
	image, err := p.target.engine().Image(ctx, name)
	if docker.IsNotFound(err) && p.target.Node != node.LocalName { // the server's can be copied, or pulled by its digest
		image, err = p.target.swarm().Image(ctx, name)
	}
	if docker.IsNotFound(err) {
		err = nil
	}
	return image, err
}

func (p *Pinner) choose(ctx context.Context, need imageNeed) (string, error) {
	fresh := p.Fresh != nil && p.Fresh(need.ref)
	if pin := p.Pulled[need.ref]; pin != "" {
		return pin, nil
	} else if spec.IsBuilt(need.ref) {
		return p.chooseBuilt(ctx, need)
	} else if pin := p.Kept[need.ref]; pin != "" && !fresh {
		return pin, nil
	}
	named, err := reference.ParseDockerRef(need.ref) // with its tag, a name is never taken for the start of an id
	if err != nil {
		return "", errs.ImageRefused.Newf("%.200q is not an image's name", need.ref)
	}
	if pin, err := p.wished(ctx, need, named); pin != "" || err != nil {
		return pin, err
	} else if p.Rule != nil {
		return p.forMember(ctx, need, named)
	}
	image, err := p.local(ctx, named.String())
	if err != nil || image.ID == "" || !need.suits(image.OS, image.Arch) || need.pull == spec.PullAlways && !fresh {
		return "", err
	}
	pin := pinOf(need.ref, image)
	fromRegistry := pin != image.ID
	if !fresh || need.pull == spec.PullNever || !fromRegistry && !p.Pull {
		return pin, nil
	}
	digest, err := p.ask(ctx, named)
	switch {
	case err == nil:
		return digest, nil
	case fromRegistry:
		return "", errs.PullFailed.Newf("cannot ask the registry about %s: %v", need.ref, err).Hint("check that node %s reaches it", p.target.Node)
	}
	return pin, nil
}

// wished trusts nothing of a backup's digest, since anyone can make an archive. Only an operator gets an image by its id.
func (p *Pinner) wished(ctx context.Context, need imageNeed, named reference.Named) (string, error) {
	pin := p.Wished[need.ref]
	if strings.HasPrefix(pin, "sha256:") && p.Rule == nil {
		image, err := p.local(ctx, pin)
		return image.ID, err
	}
	digested, _ := reference.ParseDockerRef(pin) // the tag stands in for one that is malformed
	switch {
	case digested == nil || digested.Name() != named.Name() || !IsDigest(pin):
		return "", nil
	case p.Rule != nil:
		return p.forMember(ctx, need, digested)
	}
	return pin, nil
}

// pinOf prefers the registry's digest, by which the image can be pulled again.
func pinOf(ref string, image docker.Image) string {
	if named, err := reference.ParseDockerRef(ref); err == nil {
		if digested, ok := named.(reference.Digested); ok {
			return reference.FamiliarName(named) + "@" + digested.Digest().String()
		}
		if at := slices.IndexFunc(image.Digests, func(d string) bool { return strings.HasPrefix(d, reference.FamiliarName(named)+"@") }); at >= 0 {
			return image.Digests[at]
		}
	}
	return image.ID
}

// forMember proves that the tenant may run the image. The engine runs whatever it has cached for anyone, so a
// pulled image is named by the digest that the registry gave this tenant. Pulling that never moves a tag that others use.
func (p *Pinner) forMember(ctx context.Context, need imageNeed, named reference.Named) (string, error) {
	t := p.target
	if err := p.requireNodePlatform(need); err != nil {
		return "", err
	}
	if policy.MatchesImage(p.Rule.Local, named) && !spec.IsBuilt(named.String()) {
		if image, err := p.local(ctx, named.String()); err != nil || image.ID != "" {
			return image.ID, err
		}
	}
	registry := reference.Domain(named)
	if !slices.Contains(p.Rule.Private, registry) && registry != "docker.io" && !isPublicRegistry(ctx, registry) {
		return "", errs.NotAllowed.Newf("the registry of image %s has no public address", need.ref).
			Hint("check its name; an operator allows a private one with: shc tenant allow %s --registry %s", t.Tenant, registry)
	}
	pin, err := p.ask(ctx, named)
	if _, coded := errors.AsType[*errs.Error](err); err == nil || coded || docker.IsUnreachable(err) {
		return pin, err
	}
	return "", errs.ImageRefused.Newf("tenant %s cannot pull %s: %s", t.Tenant, need.ref, plainCause(err)).
		Hint("check its name, or store a login with `shc registry login %s`; an operator shares the node's own images with --local-images", registry)
}

// requireNodePlatform is for members, since the engine keeps one platform of a digest for every tenant.
func (p *Pinner) requireNodePlatform(need imageNeed) error {
	if node := p.target.Host.Describe(); !need.suits(node.OS, node.Arch) {
		return errs.WrongPlatform.Newf("image %s is wanted for %.40s, and node %s is %s/%s", need.ref, need.platform, node.Name, node.OS, node.Arch)
	}
	return nil
}

func (p *Pinner) ask(ctx context.Context, named reference.Named) (pin string, _ error) {
	login, err := p.runtime.loginFor(ctx, p.target.Scope, named.String())
	if err != nil {
		return "", err
	}
	digest, err := p.target.engine().Digest(ctx, named.String(), login)
	return reference.FamiliarName(named) + "@" + digest, err
}

// IsDigest tells a digest from a tag.
func IsDigest(pin string) bool { return strings.Contains(pin, "sha256:") }
