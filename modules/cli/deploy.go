package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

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
	return cmd
}

func (s *session) deploy() *cobra.Command {
	cmd, d := s.deployCommand("deploy", "Make stacks what their files say: the current folder's, one file's, or each folder's in a tree", (*deploying).apply)
	cmd.Aliases = []string{"up"}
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

func (d *deploying) upload(ctx context.Context, stack *project.Stack) error {
	if stack.Files == nil {
		return nil
	}
	return d.server.Keep(ctx, stack.Files)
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
