package runtime

import (
	"cmp"
	"context"
	"slices"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// sameImages gets the very images that the services ran.
func (r *Runtime) sameImages(installed *stack.Installed, services []string) steps.Node {
	var nodes []steps.Node
	st, mask := installed.Spec(), installed.Spec().Masker()
	for i, need := range imagesOf(st) {
		uses := func(s spec.Service) bool {
			return s.Image == need.ref && s.Platform == need.platform && slices.Contains(services, s.Name)
		}
		switch {
		case !slices.ContainsFunc(st.Services, uses):
		case need.ref == spec.SelfImage || IsDigest(cmp.Or(installed.Current.Terms.Images[need.ref], need.ref)):
			nodes = append(nodes, r.getImage("get image "+mask.Text(need.ref), imageOptions{i}))
		default:
			nodes = append(nodes, r.findImage("find image "+mask.Text(need.ref), imageOptions{i}))
		}
	}
	return together("get images", nodes)
}

// doFindImage is for a revision from before 0.3.0, which has no digests. A tag may by now stand for code that would
// ruin the data, so it is never pulled, and the node's is refused if it can be seen to have moved.
func (r *Runtime) doFindImage(ctx context.Context, _ *steps.Step, t Target, o imageOptions) error {
	tag := imagesOf(t.Spec())[o.Image].ref
	image, err := t.engine().Image(ctx, tag)
	if err != nil && !docker.IsNotFound(err) {
		return err
	}
	replicas, unseen := t.driver.Observe(ctx, t, t.owner())
	live, unread := r.stacks.LiveSince(ctx, t.ID)
	if err := cmp.Or(unseen, unread); err != nil {
		return err
	}
	runsAnother := func(r Replica) bool { return t.service(r.Service).Image == tag && r.summary.ImageID != image.ID }
	if image.ID == "" || !live.IsZero() && image.Created.After(live) || slices.ContainsFunc(replicas, runsAnother) {
		return errs.PullFailed.Newf("on node %s, %s is no longer the image that stack %s ran, and its revision has no digest to get that by", t.Node, tag, t.Name).
			Hint("give that tag to the right image with docker, or see what an upgrade would run with: shc upgrade %s --dry-run", t.Name)
	}
	return nil
}
