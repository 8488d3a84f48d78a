package app

import (
	"context"
	"maps"
	"slices"

	"shc/modules/placement"
	"shc/modules/platform/errs"
	"shc/modules/stack"
)

// prepareRollback makes an earlier revision anew, as it was stored, under today's terms.
func (s *Service) prepareRollback(ctx context.Context, o *Order, installed *stack.Installed) (*prepared, error) {
	now, err := s.presentOf(ctx, o, installed)
	if err != nil {
		return nil, err
	}
	number, err := now.rollbackTarget(o.Rollback.To)
	if err != nil {
		return nil, err
	}
	target, err := s.Stacks.OpenRevision(ctx, now.Stack, number)
	if err != nil {
		return nil, err
	} else if number == now.goods[0] {
		target.Terms.Images = now.good.Terms.Images
	}
	otherCode := target.Bundle != now.Current.Bundle || !maps.Equal(target.Terms.Images, now.digests()) && number != now.Revision
	if now.Spec().NoRevert && otherCode && !o.Rollback.Force {
		return nil, errs.Conflict.Newf("app %s says revert: false, since its older code may not suit the data as it is now", now.App).
			Hint("go forward with `shc upgrade %s`, or restore the data and add --force", now.Name)
	}
	revision := target.Again()
	revision.Terms, revision.Restores, revision.ByMember = s.termsOf(now.set), number, now.Current.ByMember || !o.Operator
	if o.Operator {
		revision.Terms.Grants = slices.Concat(revision.Terms.Grants, target.Terms.Grants)
	} else if revision.Request.Allow = nil; target.Bundle == now.Current.Bundle {
		revision.Request.Allow = now.Current.Request.Allow
	}
	placement.CapAll(revision.Spec, revision.Terms.Caps)
	images := s.pinner(now.Stack, o, now.set)
	images.Kept = digestsOf(*target)
	if err = s.siteAgain(ctx, o, now, &revision, images); err == nil {
		err = s.admitRevision(ctx, o, now, revision, otherCode)
	}
	if err != nil {
		return nil, errs.MaskCoded(err, revision.Spec.Masker(now.Spec()).Text)
	}
	return s.prepareRevision(ctx, o, now, revision, source{images: images})
}

func (now *present) rollbackTarget(asked int) (int, error) {
	earlier := slices.DeleteFunc(slices.Clone(now.goods), func(number int) bool { return number == now.Revision })
	switch {
	case slices.Contains(now.goods, asked):
		return asked, nil
	case asked > 0:
		return 0, errs.NotFound.Newf("stack %s has no good revision %d", now.Name, asked).Hint("those that it keeps are %v", now.goods)
	case len(earlier) == 0:
		return 0, errs.Conflict.Newf("stack %s has no earlier revision", now.Name).Hint("to change it, run: shc upgrade %s", now.Name)
	}
	return earlier[0], nil
}
