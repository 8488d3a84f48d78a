package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"shc/modules/cli/screen"
	"shc/modules/client"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/project"
	"shc/modules/wire"
)

// The server admits two of a tenant's requests at a time. The others are on their way meanwhile.
const plansAtOnce = 4

// deploying is one run of plan or deploy.
type deploying struct {
	*session
	files chosenFiles
	// extra is what the flags add to each stack's request.
	extra wire.DeployRequest
	how   changing

	tree *project.Tree
	// stacks are in the order in which they are deployed, once they have been planned.
	stacks  []*outcome
	network *outcome
}

func (s *session) deployCommand(usage, short string, run func(*deploying, context.Context) error) (*cobra.Command, *deploying) {
	d := &deploying{session: s}
	cmd := s.offline(usage, short, func(ctx context.Context, _ []string) (err error) {
		unfound := s.connect()
		d.files.Others = func(stack string) map[string]string {
			if unfound != nil {
				return nil
			}
			has, _ := s.server.Stack(ctx, stack) // without them, the problems stand
			return manifest.AsKnown(has.Vars)
		}
		if d.tree, err = d.files.readValid(); err != nil || unfound != nil {
			return cmp.Or(err, unfound)
		}
		s.server.IdempotencyKey, s.server.ExpectedRevision = d.how.key, d.how.expected
		return run(d, ctx)
	})
	d.files.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&d.extra.Replace, "replace", false, "recreate services that have a writable volume or a host port; their data is kept")
	flags.StringVar(&d.extra.Service, "service", "", "only the service of this `name`, and prune nothing")
	flags.BoolVar(&d.extra.Pull, "pull", false, "ask the registries what each image's tag stands for now, and build again")
	flags.StringArrayVar(&d.extra.Allow, "allow", nil, "give a `grant`, such as privileged; repeatable, and for operators only")
	return cmd, d
}

func (s *session) plan() *cobra.Command {
	cmd, _ := s.deployCommand("plan", "Say what deploy would change, and change nothing", (*deploying).review)
	cmd.Example = "  shc plan\n  shc plan --dir devops --only shop,billing"
	return cmd
}

func (s *session) deploy() *cobra.Command {
	cmd, d := s.deployCommand("deploy", "Make stacks what their files say: the current folder's, one file's, or each folder's in a tree", (*deploying).apply)
	cmd.Aliases, cmd.Example = []string{"up"}, "  shc deploy\n  shc deploy -f compose.prod.yaml --stack shop --replace\n  shc deploy --dir devops --no-network"
	cmd.Flags().BoolVar(&d.extra.NoRollback, "no-rollback", false, "leave a failed deployment in place, to look at")
	d.how.registerPlanned(cmd, &d.extra.Timeout)
	return cmd
}

func (d *deploying) review(ctx context.Context) error {
	if err := d.reviewNetwork(ctx, false); err != nil {
		return err
	}
	d.planAll(ctx)
	if err := d.printPlans(); err != nil {
		return err
	}
	for _, o := range d.stacks {
		if o.refusal == nil && !o.request.Replace && len(o.Plan.Having(wire.OpReplace)) > 0 {
			d.say("Deploying %s needs --replace, or replace: true in its shc.yaml.", o.Stack)
		}
	}
	return d.refusal(true)
}

func (d *deploying) apply(ctx context.Context) error {
	if d.how.dryRun {
		return d.review(ctx)
	} else if err := d.reviewNetwork(ctx, true); err != nil {
		return err
	}
	d.planAll(ctx)
	err := d.refusal(false)
	for _, o := range d.stacks {
		if err == nil {
			err = d.deployOne(ctx, o)
		}
	}
	if d.files.dir == "" && d.stacks[0].Deployment != nil && !d.how.wait {
		return d.out.print(d.stacks[0], screen.Text(d.stacks[0].Deployment.ID))
	} else if d.files.dir == "" && err != nil && d.stacks[0].Deployment == nil {
		return err
	}
	return cmp.Or(err, d.printOutcomes(d.files, d.network, d.stacks))
}

func (d *deploying) planAll(ctx context.Context) {
	var group errgroup.Group
	group.SetLimit(plansAtOnce)
	for _, stack := range d.tree.Stacks {
		o := &outcome{Stack: stack.Name, Folder: stack.Folder, Status: notReached, read: stack, request: stack.Request}
		req, extra := &o.request, d.extra
		req.Replace, req.Service, req.Pull, req.Allow = req.Replace || extra.Replace, extra.Service, extra.Pull, extra.Allow
		req.NoRollback, req.Timeout = extra.NoRollback, cmp.Or(extra.Timeout, req.Timeout)
		d.stacks = append(d.stacks, o)
		group.Go(func() error { d.planOne(ctx, o); return nil })
	}
	_ = group.Wait() // each keeps its own error
	d.putInOrder()
	takers := map[claim]string{}
	for _, o := range d.stacks {
		d.excuse(o)
		for i, change := range o.Plan.Changes {
			if key := claimOf(change); change.Op != "create" || change.Resource != "host" && (change.Resource != "port" || o.Plan.Placed()) {
				continue
			} else if takers[key] = cmp.Or(takers[key], o.Stack); takers[key] != o.Stack {
				o.Plan.Changes[i].Op, o.Plan.Changes[i].Cause = wire.OpConflict, "stack "+takers[key]+" takes it too"
			}
		}
	}
}

// claim is what only one stack can have, if it is a host or a port.
type claim struct{ resource, key string }

func claimOf(change wire.Change) claim { return claim{change.Resource, change.Key()} }

func (d *deploying) planOne(ctx context.Context, o *outcome) {
	var plan wire.Plan
	o.refusal = patiently(ctx, func() (err error) {
		if err = d.upload(ctx, o.read); err == nil {
			plan, err = d.server.Plan(ctx, client.Deploy(o.request))
		}
		return err
	})
	if d.how.key != "" && errs.Is(o.refusal, errs.OtherRevision) { // the key's own deployment may have moved it on
		o.refusal = nil
	}
	plan.Stack = o.Stack
	o.Plan = &plan
}

func (d *deploying) upload(ctx context.Context, stack *project.Stack) error {
	if stack.Files == nil {
		return nil
	} else if has, err := d.server.HasBundle(ctx, stack.Request.Bundle); has || err != nil {
		return err
	}
	archive, err := stack.Files.Pack()
	if err == nil {
		_, err = d.server.Upload(ctx, archive)
	}
	return err
}

// patiently waits out the tenant's limit on calls, which a large tree passes.
func patiently(ctx context.Context, call func() error) error {
	for giveUp := time.Now().Add(patience); ; {
		if err := call(); !errs.Is(err, errs.RateLimited) || time.Now().After(giveUp) {
			return err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// putInOrder has a stack that gives up a host or a port come before the one that takes it, where that makes no circle.
func (d *deploying) putInOrder() {
	byName, givers, after := map[string]*outcome{}, map[claim]string{}, map[string][]string{}
	for _, o := range d.stacks {
		byName[o.Stack] = o
		for _, change := range o.Plan.Having("delete") {
			givers[claimOf(change)] = o.Stack
		}
		for _, change := range o.Plan.Changes { // it may keep another path of the host
			if key := claimOf(change); change.Op != "delete" && givers[key] == o.Stack {
				delete(givers, key)
			}
		}
	}
	for _, o := range d.stacks {
		for i, change := range o.Plan.Changes {
			giver := givers[claimOf(change)]
			if change.Op != wire.OpConflict || giver == "" || change.Resource != "host" && change.Resource != "port" {
				continue
			}
			after[o.Stack] = append(after[o.Stack], giver)
			if _, cycle := d.tree.Order(after); cycle != nil {
				after[o.Stack] = after[o.Stack][:len(after[o.Stack])-1]
				o.Plan.Changes[i].Cause += ", which must itself wait for this one; move one at a time"
			} else {
				o.Plan.Changes[i].Op, o.Plan.Changes[i].Cause = "create", "once stack "+giver+" has given it up"
			}
		}
	}
	ordered, _ := d.tree.Order(after)
	for i, stack := range ordered {
		d.stacks[i] = byName[stack.Name]
	}
}

// changingProvider returns one of the stack's providers that this run changes, or "".
func (d *deploying) changingProvider(o *outcome) string {
	at := slices.IndexFunc(d.stacks, func(other *outcome) bool {
		return slices.Contains(o.read.Providers(), other.Stack) && (other.Status == deployed || !other.Plan.Unchanged)
	})
	if at < 0 {
		return ""
	}
	return d.stacks[at].Stack
}

// excuse defers a plan that fails only for what comes before it in this run.
func (d *deploying) excuse(o *outcome) {
	switch provider := d.changingProvider(o); {
	case provider != "" && (errs.Is(o.refusal, errs.StackNotFound) || errs.Is(o.refusal, errs.InvalidIntegration)):
		o.refusal, o.Plan.Deferred = nil, "its provider "+provider+" comes first"
	case errs.Is(o.refusal, errs.NotGranted) && d.network != nil && d.network.Status == planned && !d.network.Plan.Unchanged:
		o.refusal, o.Plan.Deferred = nil, "the network comes first"
	}
}

// refusal gathers why stacks cannot be deployed. Its code is that of the first.
func (d *deploying) refusal(replace bool) error {
	var all *errs.Error
	if d.network != nil && d.network.Plan != nil && len(d.network.Plan.Having(wire.OpConflict)) > 0 {
		all = errs.SegmentInUse.Newf("network %s would lose a grant that is in use", d.network.Network).Hint("first deploy the stack without the segment, with --no-network")
	}
	for _, o := range d.stacks {
		one := o.Plan.Refusal(replace || o.request.Replace)
		if o.refusal != nil {
			one = errs.From(o.refusal, errs.Internal)
		}
		if one == nil {
			continue
		} else if o.Status, o.Error = refused, one; d.files.dir == "" {
			return one
		}
		all = cmp.Or(all, one.Code.Newf("no stack was deployed, since some cannot be").Hint("%s", one.Next))
		all = all.With(errs.Finding{Field: o.Stack, Message: one.Message})
		for _, finding := range one.Findings {
			all = all.With(errs.Finding{Field: o.Stack, Message: finding.String(), Grant: finding.Grant})
		}
	}
	if all == nil {
		return nil
	}
	return all
}

func (d *deploying) deployOne(ctx context.Context, o *outcome) error {
	if o.Plan.Unchanged && d.changingProvider(o) != "" { // its values may have changed
		d.planOne(ctx, o)
	}
	if o.Plan.Unchanged && d.how.key == "" {
		o.Status = unchanged
		return nil
	}
	if err := patiently(ctx, func() error { return d.upload(ctx, o.read) }); err != nil { // the server keeps an unused one for an hour
		return o.end(refused, err)
	}
	return d.carryOut(ctx, d.how.waiting, o, client.Deploy(o.request), deployed)
}
