package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"shc/modules/cli/screen"
	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/project"
	"shc/modules/wire"
)

// The statuses of an outcome.
const (
	planned    = "planned"
	unchanged  = "unchanged"
	deployed   = "deployed"
	started    = "started"
	applied    = "applied"
	skipped    = "skipped"
	removed    = "removed"
	absent     = "absent"
	refused    = "refused"
	failed     = "failed"
	notReached = "not reached"
)

// outcome is what plan, deploy or down did about one stack, or about a tree's network.
type outcome struct {
	Stack      string           `json:"stack,omitempty"`
	Network    string           `json:"network,omitempty"`
	Folder     string           `json:"folder,omitempty"`
	Status     string           `json:"status"`
	Plan       *wire.Plan       `json:"plan,omitempty"`
	Deployment *wire.Deployment `json:"deployment,omitempty"`
	Error      *errs.Error      `json:"error,omitempty"`

	read    *project.Stack
	request wire.DeployRequest
	// refusal is why there is no plan.
	refusal error
}

func (o *outcome) end(status string, err error) error {
	if o.Status = status; err != nil {
		o.Error = errs.From(err, errs.Internal)
	}
	return err
}

// carryOut starts a change and sees it to its end. done is the status if it succeeds.
func (s *session) carryOut(ctx context.Context, w waiting, o *outcome, change client.Change, done string) error {
	var d wire.Deployment
	err := patiently(ctx, func() (err error) {
		d, err = s.server.Submit(ctx, change)
		return err
	})
	if err != nil {
		return o.end(refused, err)
	} else if o.Status, o.Deployment = started, &d; !w.wait {
		return nil
	}
	ended, err := s.follow(ctx, d)
	if err != nil {
		return err
	}
	switch o.Deployment = &ended; {
	case ended.Error == nil:
	case ended.Error.Code == errs.ReplaceNeeded || ended.Error.Code == errs.PlanConflict: // only a new image showed it, and nothing was changed
		return o.end(refused, ended.Error)
	default:
		return o.end(failed, deploymentError{ended})
	}
	s.sayLeftovers(ended)
	return o.end(done, nil)
}

func (o *outcome) row() []string {
	var details []string
	switch {
	case o.Error != nil:
		details = []string{string(o.Error.Code)}
	case o.Status == deployed:
		details = append([]string{fmt.Sprint("revision ", o.Deployment.Revision)}, o.Deployment.URLs...)
	case o.Status == unchanged && o.Plan != nil:
		details = o.Plan.URLs
	}
	if o.Network != "" {
		return []string{"network " + o.Network, o.Status, ""}
	}
	return []string{o.Stack, o.Status, strings.Join(details, " ")}
}

// printOutcomes gives programs one object for one stack, and a list for a tree. network may be nil.
func (s *session) printOutcomes(files chosenFiles, network *outcome, stacks []*outcome) error {
	if files.dir == "" {
		return s.out.print(stacks[0], screen.Columns(stacks[0].row())...)
	} else if network != nil {
		stacks = slices.Insert(slices.Clone(stacks), 0, network)
	}
	rows := make([][]string, len(stacks))
	for i, o := range stacks {
		rows[i] = o.row()
	}
	return s.out.print(append([]*outcome{}, stacks...), screen.Columns(rows...)...)
}

func (d *deploying) printPlans() error {
	if d.files.dir == "" {
		return d.printPlan(*d.stacks[0].Plan, d.stacks[0].refusal)
	}
	all, lines := []*outcome{}, []screen.Line{}
	if n := d.network; n != nil {
		all, lines = append(all, n), screen.Fields([]string{"Network:", n.Network + ", " + n.Status})
		if n.Plan != nil {
			lines = append(lines, screen.Section("Changes:", describeChanges(n.Plan.Changes))...)
		}
	}
	for _, o := range d.stacks {
		if all = append(all, o); len(lines) > 0 {
			lines = append(lines, screen.Line{})
		}
		if o.Status = planned; o.refusal == nil {
			lines = append(lines, describePlan(*o.Plan)...)
		} else {
			_ = o.end(refused, o.refusal) // the command's error has it
			lines = append(lines, screen.Fields([]string{"Stack:", o.Stack}, []string{"Refused:", o.Error.Message})...)
		}
	}
	return d.out.print(all, lines...)
}
