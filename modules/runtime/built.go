package runtime

import (
	"cmp"
	"context"
	"slices"

	"shc/modules/manifest/recipe"
	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

// Build makes the image of that name on the server's own node, and returns its id. bases has the ids of those that it starts from.
type Build func(ctx context.Context, s *steps.Step, ref string, made *recipe.Recipe, bases map[string]string) (string, error)

// Learn tells the Pinner how an image is built.
func (p *Pinner) Learn(ref string, made *recipe.Recipe) { p.recipes[ref] = made }

// Builds reports whether any of the missing images is to be built.
func (p *Pinner) Builds() bool { return slices.ContainsFunc(p.missing, p.builds) }

func (p *Pinner) builds(need imageNeed) bool { return p.recipes[need.ref] != nil }

// chooseBuilt returns "" for an image that has yet to be built. The engine has other tenants' under like names, so only a recipe leads to one.
func (p *Pinner) chooseBuilt(ctx context.Context, need imageNeed) (string, error) {
	made, kept, own := p.recipes[need.ref], p.Kept[need.ref], p.target.manager.Describe()
	switch there := p.target.Host.Describe(); {
	case made == nil && kept == "":
		return "", errs.ImageRefused.Newf("%s is a name that only shc's builds give", need.ref).Hint("give the service a build, or an image of a registry")
	case made == nil:
		return kept, nil
	case there.Arch != own.Arch || !need.suits(own.OS, own.Arch):
		return "", errs.WrongPlatform.Newf("service %s is to run on %s, and images are built on the server's own node, which is %s", made.Service, cmp.Or(need.platform, there.Arch), own.Arch).
			Hint("choose a --node like the server's, or give the service an image of a registry")
	case p.Rule != nil && len(made.Downloads) > 0:
		return "", errs.NotAllowed.Faults("service "+made.Service+" cannot be built", made.Downloads)
	}
	for _, name := range []string{kept, need.ref} {
		if name == "" || p.Pull {
			continue
		} else if image, err := p.local(ctx, name); err != nil || image.ID != "" {
			return image.ID, err
		}
	}
	_, err := p.basesOf(ctx, made) // so that one that is refused starts no deployment
	return "", err
}

// basesOf holds the images that a build starts from to the same rule as any other.
func (p *Pinner) basesOf(ctx context.Context, made *recipe.Recipe) (*Pinner, error) {
	row := p.target.Stack
	row.Node = node.LocalName
	bases := p.runtime.Pinner(row)
	bases.Rule, bases.Fresh = p.Rule, func(string) bool { return p.Pull || made.Pull }
	for _, ref := range made.Bases {
		if _, err := bases.image(ctx, imageNeed{ref: ref}); err != nil {
			return nil, err
		}
	}
	return bases, nil
}

func (p *Pinner) build(ctx context.Context, s *steps.Step, ref string) (string, error) {
	made, pulled, ids := p.recipes[ref], map[string]string{}, map[string]string{}
	bases, err := p.basesOf(ctx, made)
	if err == nil {
		err = bases.Fetch(ctx, s, pulled)
	}
	for _, base := range made.Bases {
		var image docker.Image
		if err == nil {
			image, err = p.target.swarm().Image(ctx, cmp.Or(pulled[base], bases.pins[base]))
		}
		if ids[base] = image.ID; image.Triggers { // they could name any image or URL
			return "", errs.BuildFailed.Newf("image %s has ONBUILD instructions, which shc does not run", base)
		} else if slices.ContainsFunc(image.Env, func(entry string) bool { return len(entry) > recipe.MaxBaseValue }) {
			return "", errs.BuildFailed.Newf("image %s has a variable of more than %d KiB", base, recipe.MaxBaseValue>>10)
		}
	}
	if err != nil {
		return "", errs.MaskCoded(err, spec.NewMasker(made.Secrets).Text)
	}
	return p.Build(ctx, s, ref, made, ids)
}
