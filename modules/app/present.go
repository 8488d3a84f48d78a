package app

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/runtime"
	"shc/modules/secret"
	"shc/modules/stack"
	"shc/modules/storage"
)

// present is a stack as an upgrade or a rollback finds it.
type present struct {
	*stack.Installed
	// good is the last good revision, which is Current unless a failed one was left in place. goods are the numbers of all.
	good  stack.Revision
	goods []int
	// learnt says that good has been given digests that it was stored without.
	learnt bool
	// seen has each node that may have its replicas.
	seen map[string][]plan.Seen
	set  standing
	kept storage.Record
}

func (now *present) split() bool { return now.Revision != now.goods[0] }

// lastRevision counts those that only the containers know of, as after a restore from an older backup, since their names are taken.
func (now *present) lastRevision() int {
	last := now.LastRevision
	for _, seen := range slices.Concat(slices.Collect(maps.Values(now.seen))...) {
		last = max(last, seen.Generation)
	}
	return last
}

// digests returns those that the stack's image references stand for.
func (now *present) digests() map[string]string {
	return overlay(now.good.Terms.Images, digestsOf(now.Current), false)
}

// digestsOf leaves out the tags that 0.2.0 stored in their place.
func digestsOf(revision stack.Revision) map[string]string {
	digests := maps.Clone(revision.Terms.Images)
	maps.DeleteFunc(digests, func(_, pin string) bool { return !runtime.IsDigest(pin) })
	return digests
}

// requireTenantGrants refuses a stack whose data has been used with grants that its tenant lacks.
func (now *present) requireTenantGrants() error {
	if beyond := policy.Beyond(now.kept.Grants, now.set.allowed.Grants); len(beyond) > 0 {
		return errBeyondApproval(now.Name, beyond)
	}
	return nil
}

func (s *Service) presentOf(ctx context.Context, o *Order, installed *stack.Installed) (now *present, err error) {
	now = &present{Installed: installed, good: installed.Current}
	if now.goods, err = stack.GoodRevisions(s.DB.Read(ctx), installed.Stack); err != nil {
		return nil, err
	} else if len(now.goods) == 0 {
		return nil, errs.Conflict.Newf("the install of stack %s never finished", installed.Name).Hint("remove it with `shc uninstall %s`, and install it again", installed.Name)
	}
	if now.split() {
		good, err := s.Stacks.OpenRevision(ctx, installed.Stack, now.goods[0])
		if err != nil {
			return nil, err
		}
		now.good = *good
	}
	stored := now.good.Terms.Images
	nodes, err := s.occupied(ctx, installed)
	if err = cmp.Or(err, s.use(o, nodes...)); err != nil {
		return nil, err
	}
	now.seen = map[string][]plan.Seen{}
	for _, name := range nodes {
		if now.seen[name], err = s.Runtime.Survey(ctx, installed.Stack, &now.good, name); err != nil {
			return nil, err
		}
	}
	now.learnt = !maps.Equal(stored, now.good.Terms.Images)
	return now, s.readStanding(ctx, now)
}

func (s *Service) readStanding(ctx context.Context, now *present) (err error) {
	if now.set, err = s.standingOf(ctx, now.Scope); err == nil {
		now.kept, err = storage.Find(s.DB.Read(ctx), now.Scope, now.Name)
	}
	// Nothing is generated while the store that would keep it is away.
	return cmp.Or(err, secret.Check(ctx, s.Secrets))
}
