package runtime

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/spec"
	"shc/modules/stack"
)

// One round removes no more from a node.
const imagesRemovedAtOnce = 200

// bringing has an image that bring gets to a node recorded as shc's, unless the node had it before under any name.
func (r *Runtime) bringing(ctx context.Context, host node.Host, ref string, bring func() error) (docker.Image, error) {
	before, err := host.Engine().ListImages(ctx)
	if err == nil {
		err = bring()
	}
	if err != nil {
		return docker.Image{}, err
	}
	image, err := host.Engine().Image(ctx, ref)
	owned, unread := r.nodes.OwnedImages(ctx, host.Name)
	had := slices.ContainsFunc(before, func(old docker.ImageSummary) bool { return old.ID == image.ID })
	if err = cmp.Or(err, unread); err != nil || had && owned[image.ID] == nil {
		return image, err
	}
	return image, r.nodes.OwnImages(ctx, node.OwnedImage{Node: host.Name, ID: image.ID, Tag: tagOf(ref)})
}

// tagOf spells a reference as the engine lists it. A digest or an id has no tag.
func tagOf(ref string) string {
	named, err := reference.ParseDockerRef(ref)
	if err != nil || IsDigest(ref) {
		return ""
	}
	return reference.FamiliarString(named)
}

// NeededImages has the ids, digests and tags of the images that revisions use.
type NeededImages map[string]bool

// NeededImages unseals every revision that is kept.
func (r *Runtime) NeededImages(ctx context.Context) (NeededImages, error) {
	needed := NeededImages{}
	return needed, r.stacks.EachRevision(ctx, needed.AddRevision)
}

// AddRevision adds those that the revision runs.
func (needed NeededImages) AddRevision(revision stack.Revision) {
	for _, need := range imagesOf(revision.Spec) {
		needed.add(cmp.Or(revision.Terms.Images[need.ref], need.ref))
	}
}

func (needed NeededImages) add(pin string) { needed[cmp.Or(tagOf(pin), digestIn(pin))] = true }

// buildSteps stands for every cached step, since which of them a build will use is not known beforehand.
const buildSteps = "the steps of builds"

// AddFetch adds those that the Pinner has found, and whatever its pulls and builds may use.
func (needed NeededImages) AddFetch(p *Pinner) {
	for ref, pin := range p.pins {
		needed.add(cmp.Or(pin, ref))
	}
	for _, need := range p.missing {
		if !p.builds(need) {
			needed[repositoryOf(need.ref)] = true
			continue
		}
		needed[buildSteps] = true
		for _, base := range p.recipes[need.ref].Bases {
			needed[repositoryOf(base)] = true
		}
	}
}

// repositoryOf stands for all of a repository's images, where a tag has yet to be looked up.
func repositoryOf(ref string) string {
	named, err := reference.ParseDockerRef(ref)
	if err != nil {
		return ref
	}
	return "any of " + named.Name()
}

func digestIn(ref string) string { return ref[strings.Index(ref, "@")+1:] }

// Has reports whether the image is needed, under any of its names.
func (needed NeededImages) Has(image docker.ImageSummary) bool {
	names := slices.Concat(image.RepoTags, image.RepoDigests)
	return needed[image.ID] || len(names) == 0 && needed[buildSteps] && image.Labels[spec.LabelRole] == spec.RoleBuild ||
		slices.ContainsFunc(names, func(name string) bool { return needed[digestIn(name)] || needed[repositoryOf(name)] })
}

// isMade reports whether shc built the image, or made it of its own binary. Nothing else gives those names, or that label with no name.
func isMade(host node.Host, image docker.ImageSummary) bool {
	if slices.ContainsFunc(image.RepoTags, func(tag string) bool { return !isOwnTag(tag) }) {
		return false
	}
	built := image.Labels[spec.LabelRole] == spec.RoleBuild
	return built && ours(host).On(image.Labels) && (len(image.RepoTags) > 0 || len(image.RepoDigests) == 0) || !built && len(image.RepoTags) > 0
}

func isOwnTag(tag string) bool {
	return spec.IsBuilt(tag) || strings.HasPrefix(tag, spec.SelfImage+":")
}

// takeStock brings the records up to date with the engine, and returns the images that have not been used since the cutoff.
func (r *Runtime) takeStock(ctx context.Context, host node.Host, cutoff time.Time) (stale []docker.ImageSummary, owned map[string][]node.OwnedImage, _ error) {
	owned, err := r.nodes.OwnedImages(ctx, host.Name) // first, so that one which is just arriving is not taken for gone
	images, unlisted := host.Engine().ListImages(ctx)
	if err := cmp.Or(err, unlisted); err != nil {
		return nil, nil, err
	}
	var made []node.OwnedImage
	disowned := maps.Clone(owned)
	for _, image := range images {
		records := owned[image.ID]
		named := func(tag string) bool {
			return !isOwnTag(tag) && !slices.ContainsFunc(records, func(record node.OwnedImage) bool { return record.Tag == tag })
		}
		switch {
		case records == nil && isMade(host, image):
			made = append(made, node.OwnedImage{Node: host.Name, ID: image.ID})
		case records == nil || slices.ContainsFunc(image.RepoTags, named): // someone has made it theirs, with a name of their own
			continue
		case !slices.ContainsFunc(records, func(record node.OwnedImage) bool { return record.UsedAt.After(cutoff) }):
			stale = append(stale, image)
		}
		delete(disowned, image.ID)
	}
	return stale, owned, cmp.Or(r.nodes.OwnImages(ctx, made...), r.nodes.DisownImages(ctx, host.Name, slices.Collect(maps.Keys(disowned))...))
}

// RemovalGuard stands around the removal of an image, and may leave it for another round.
type RemovalGuard func(image docker.ImageSummary, remove func())

// RemoveUnusedImages removes shc's own that no revision needs and no container has.
func (r *Runtime) RemoveUnusedImages(ctx context.Context, host node.Host, cutoff time.Time, needs func() (NeededImages, error), guard RemovalGuard) error {
	stale, owned, err := r.takeStock(ctx, host, cutoff)
	if err != nil || len(stale) == 0 {
		return err
	}
	needed, err := needs()
	containers, unlisted := host.Engine().Containers(ctx, nil)
	if err := cmp.Or(err, unlisted); err != nil {
		return err
	}
	var kept []node.OwnedImage
	removed := 0
	for _, image := range childrenFirst(stale) {
		inUse := needed.Has(image) || slices.ContainsFunc(containers, func(c docker.ContainerSummary) bool { return c.ImageID == image.ID })
		if !inUse {
			guard(image, func() {
				var gone bool
				if gone, err = host.Engine().RemoveImage(ctx, image); gone {
					removed++
				}
				inUse = !gone && err == nil
			})
		}
		if inUse {
			kept = append(kept, owned[image.ID]...)
		}
		if err != nil || removed == imagesRemovedAtOnce {
			break
		}
	}
	return cmp.Or(r.nodes.OwnImages(ctx, kept...), err)
}

// childrenFirst orders a build's steps so that each can be removed in its turn.
func childrenFirst(images []docker.ImageSummary) []docker.ImageSummary {
	parents, depths := map[string]string{}, map[string]int{}
	for _, image := range images {
		parents[image.ID] = image.ParentID
	}
	for _, image := range images {
		for id := image.ParentID; id != "" && depths[image.ID] < len(images); id = parents[id] {
			depths[image.ID]++
		}
	}
	slices.SortStableFunc(images, func(a, b docker.ImageSummary) int { return depths[b.ID] - depths[a.ID] })
	return images
}
