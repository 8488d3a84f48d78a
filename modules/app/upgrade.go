package app

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"gorm.io/gorm"

	"shc/modules/integration"
	"shc/modules/manifest"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/policy"
	"shc/modules/runtime"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/wire"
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

// checkEarly refuses, before it has waited, a provider's uninstall, or an upgrade that does not suit the newest revision there is.
func (s *Service) checkEarly(ctx context.Context, o *Order, row stack.Stack) error {
	if o.Kind == KindUninstall {
		return requireNoConsumers(s.DB.Read(ctx), row)
	} else if o.Kind != KindUpgrade || o.Moves {
		return nil
	}
	newest := row
	newest.Revision = row.LastRevision
	installed, err := s.Stacks.Open(ctx, newest)
	if errors.Is(err, gorm.ErrRecordNotFound) { // it was undone
		installed, err = s.Stacks.Open(ctx, row)
	}
	if err != nil {
		return err
	}
	now := &present{Installed: installed, good: installed.Current}
	if err := s.readStanding(ctx, now); err != nil {
		return err
	}
	_, _, err = s.loadUpgrade(ctx, o, now)
	if _, silent := errors.AsType[awaitedError](err); silent || errors.Is(err, errPortUnknown) {
		return nil
	}
	return err
}

var errPortUnknown = errors.New("a port depends on an image that has yet to be pulled")

func (s *Service) prepareUpgrade(ctx context.Context, o *Order, installed *stack.Installed) (*prepared, error) {
	now, err := s.presentOf(ctx, o, installed)
	if err != nil {
		return nil, err
	}
	revision, from, err := s.loadUpgrade(ctx, o, now)
	if errors.Is(err, errPortUnknown) {
		return &prepared{row: now.Stack, lacking: from.images}, nil
	} else if err != nil {
		return nil, err
	}
	return s.prepareRevision(ctx, o, now, revision, from)
}

// loadUpgrade makes the revision that the order asks for.
func (s *Service) loadUpgrade(ctx context.Context, o *Order, now *present) (revision stack.Revision, from source, err error) {
	earlier := now.Current
	base, asked, declared := earlier.Request, o.Request, earlier.Declared.Less(o.Request)
	if o.declares() {
		base, asked, declared = redeclare(earlier, asked, o.Deploy.Service != "")
	} else {
		asked.SecretVars = stillSecret(asked.StackRequest, maskedVars(now.Spec()))
	}
	if err := checkUpgrade(now.Stack, asked, earlier); err != nil {
		return revision, from, err
	}
	req := mergeRequest(base, asked)
	if from, err = s.sourceOf(ctx, o, now.Installed, &req); err == nil && o.declares() {
		err = requireSameApp(now, from)
	}
	if err != nil {
		return revision, from, err
	}
	// Files can read the stack's secrets as they are loaded, and quote them in an error.
	if err := now.requireTenantGrants(); err != nil && !o.Operator && from.files.Digest() != earlier.Bundle {
		return revision, from, err
	}
	if err := s.takeSecrets(ctx, o, asked.StackRequest, &req); err != nil {
		return revision, from, err
	}
	in, err := s.inputOf(ctx, &asked, now, &req)
	if err != nil {
		return revision, from, err
	}
	from.wiring, err = s.Links.Resolve(ctx, integration.Request{
		Consumer: now.Stack, Plugs: from.app.Plugs(), Earlier: now.Spec().Links, Integrate: asked.Integrate, Disconnect: asked.Disconnect,
	})
	if err != nil {
		return revision, from, err
	}
	revision = stack.Revision{Request: req, Bundle: from.files.Digest(), Terms: s.termsOf(now.set), Unset: asked.Unset, Declared: declared, ByMember: earlier.ByMember || !o.Operator}
	if !o.Operator && revision.Bundle != earlier.Bundle { // the operator's grants were for the earlier files
		revision.Request.Allow = nil
	}
	from.images = s.pinner(now.Stack, o, now.set)
	from.images.Kept, from.images.Pull = now.digests(), asked.Pull
	from.images.Fresh = func(ref string) bool {
		return asked.Pull || slices.Contains(slices.Collect(maps.Values(asked.Images)), ref) || in.Tag != "" && ref == in.Retag+":"+in.Tag
	}
	if revision, err = s.loadOver(ctx, o, now, from, revision, in); err != nil {
		return revision, from, err
	}
	otherCode := revision.Bundle != earlier.Bundle || asked.Pull || len(asked.Images) > 0 || asked.Tag != ""
	return revision, from, errs.MaskCoded(s.admitRevision(ctx, o, now, revision, otherCode), revision.Spec.Masker(earlier.Spec).Text)
}

// loadOver loads and sites the next revision of a stack that exists.
func (s *Service) loadOver(ctx context.Context, o *Order, now *present, from source, unloaded stack.Revision, in manifest.Input) (_ stack.Revision, err error) {
	row := now.Stack
	if !row.OnSwarm() {
		if row.Node, err = s.firstGuess(o.Request.Nodes, row.Node); err != nil {
			return unloaded, err
		}
	}
	return s.loadSited(ctx, siting{order: o, row: row, kept: now.kept, before: new(now.Current)}, from.images, func(row stack.Stack) (stack.Revision, error) {
		loaded, err := s.load(ctx, row, from, unloaded, in)
		if err == nil && o.Deploy != nil && o.Deploy.Service != "" {
			loaded.Only = o.Deploy.Service
			loaded.Spec, err = plan.Only(loaded.Only, now.Spec(), loaded.Spec)
		}
		return loaded, blameOtherMeans(err, o, unloaded.Request)
	})
}

// digestsOf leaves out the tags that 0.2.0 stored in their place.
func digestsOf(revision stack.Revision) map[string]string {
	digests := maps.Clone(revision.Terms.Images)
	maps.DeleteFunc(digests, func(_, pin string) bool { return !runtime.IsDigest(pin) })
	return digests
}

// inputOf gathers what the stack's past adds to the load. A generated secret is made once, whatever is unset.
func (s *Service) inputOf(ctx context.Context, asked *wire.UpgradeRequest, now *present, req *wire.StackRequest) (in manifest.Input, err error) {
	in.Kept = now.Spec().KeptVars()
	in.Earlier = manifest.Earlier{Given: &asked.StackRequest, Displaced: now.Current.Displaced, Tag: asked.Tag}
	if in.Tag != "" {
		if in.Retag, err = ownRepository(now.Spec()); err != nil {
			return in, err
		}
	}
	stored, err := s.secretsAt(ctx, now.kept.ID, now.kept.SecretsKey)
	// The store differs from the revision where a failed upgrade's hook set a value, which the data may by now need.
	for name, value := range stored {
		_, named := asked.Vars[name]
		if had, kept := in.Kept[name]; kept && had != value && !named && req.Secrets[name] == "" {
			in.Kept[name] = value
			if _, given := req.Vars[name]; given {
				req.Vars[name] = value
			}
		}
	}
	in.Generated = overlay(stored, in.Kept, false)
	maps.DeleteFunc(in.Kept, func(name, _ string) bool { return slices.Contains(asked.Unset, name) })
	return in, err
}

// admitRevision holds a revision of a stack that exists to its node, and a member's to the tenant's terms.
func (s *Service) admitRevision(ctx context.Context, o *Order, now *present, revision stack.Revision, otherCode bool) error {
	if err := s.suitNodes(ctx, now.Stack, revision, now.set); err != nil || o.Operator {
		return err
	}
	allowed := now.set.allowed
	approved := !otherCode && policy.OnlySettingsDiffer(now.Spec(), revision.Spec)
	if beyond := policy.Beyond(revision.Spec.Grants, allowed.Grants); len(beyond) > 0 && (!approved || len(revision.Request.Allow) == 0) {
		return errBeyondApproval(now.Name, beyond)
	}
	if err := now.requireTenantGrants(); err != nil && !approved {
		return err
	}
	return s.admitMember(ctx, now.Stack, now.Spec(), revision, allowed)
}

func errBeyondApproval(name string, grants []spec.Grant) error {
	return errs.GrantNeeded.Newf("stack %s has had grants that its tenant lacks, which cover only what the operator approved: %v", name, grants).
		Hint("a member may change the values of its environment, its replicas and its host names; ask the operator for the rest")
}

// prepareRevision plans the way from what the stack has to an admitted revision.
func (s *Service) prepareRevision(ctx context.Context, o *Order, now *present, revision stack.Revision, from source) (*prepared, error) {
	row := now.Stack
	row.Revision, revision.From = now.lastRevision()+1, now.goods[0]
	a := &admission{
		Installed: &stack.Installed{Stack: row, Current: revision, Previous: &now.good},
		bundle:    from.files, kept: now.kept, record: withRevision(now.kept, revision.Spec), hooked: !o.Request.SkipHooks && !o.Rollback.SkipHooks,
	}
	err := s.planCopies(ctx, o, a, now, from.images, now.set.quotas)
	if err == nil {
		err = s.planDNS(ctx, a)
	}
	if err == nil {
		a.links, err = s.Links.Plan(ctx, a.Installed, from.wiring, !a.hooked)
	}
	if err == nil {
		err = s.planRestore(ctx, o, a, now, from.wiring)
	}
	if err != nil {
		return nil, errs.MaskCoded(err, a.Masker().Text)
	}
	if len(from.images.Missing()) == 0 && o.Restore == nil && changesNothing(a, now) {
		if o.Moves && !o.holder {
			return nil, errNothingToMove
		}
		return s.preparingNothing(o, a, now), nil
	}
	p := s.preparing(o, a, s.upgradeTree(o, a, now))
	if add := p.store; now.learnt { // so that a rollback finds the very images
		p.store = func(tx *gorm.DB) error {
			good := stack.Installed{Stack: now.Stack, Current: now.good}
			good.Revision = now.goods[0]
			return cmp.Or(s.Stacks.Reseal(tx, &good), add(tx))
		}
	}
	if len(from.images.Missing()) > 0 {
		p.lacking = from.images
	}
	return p, nil
}

// changesNothing reports whether the stack runs, and the revision would be its present one over again.
func changesNothing(a *admission, now *present) bool {
	if now.Status != stack.Running || !a.links.IsZero() || !slices.Equal(a.Current.Nodes, now.good.Nodes) || slices.ContainsFunc(a.moves(), func(m plan.Move) bool { return !m.Idle() }) {
		return false
	}
	substance := func(r stack.Revision) []byte {
		st, req := *r.Spec, r.Request
		req.SecretVars = nil // the spec shows which are secret
		st.Notes, req.Version, req.Repo, req.App, req.Bundle = nil, "", "", "", ""
		packed, _ := spec.Pack(stack.Revision{Spec: &st, Request: req, Bundle: r.Bundle, Declared: r.Declared, Terms: stack.Terms{Caps: r.Terms.Caps, Images: r.Terms.Images}}) // plain data always encodes
		return packed
	}
	return bytes.Equal(substance(a.Current), substance(now.good))
}

func (s *Service) preparingNothing(o *Order, a *admission, now *present) *prepared {
	a.hooked = false
	return &prepared{
		row: now.Stack, admitted: a, idle: true, facts: now.good.Facts(),
		tree: s.nothingToDo(o, a.dns.Create, a.dnsMove, s.awaitUnhealthy(o, a)),
		show: func(ctx context.Context) (wire.Plan, error) { return s.showRevision(ctx, a) },
	}
}

func (s *Service) nothingToDo(o *Order, beside ...steps.Node) steps.Node {
	return steps.Sequence(o.Kind+" "+o.Name, append([]steps.Node{s.settle("change the stack", steps.None{}).Skipped("it is already as asked")}, beside...)...)
}
