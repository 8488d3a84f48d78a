package cli

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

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
		for _, finding := range one.Details() {
			all = all.With(errs.Finding{Field: o.Stack, Message: finding.String(), Grant: finding.Grant})
		}
	}
	if all == nil {
		return nil
	}
	return all
}
