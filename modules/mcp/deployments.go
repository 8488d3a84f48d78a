package mcp

import (
	"context"
	"slices"
	"time"

	"shc/modules/narrate"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

const (
	mostSteps = 5
	// How many bytes of each one's log are shown.
	mostStepLog = 4 << 10
)

type deploymentSearch struct {
	place
	Stack string `json:"stack,omitempty" jsonschema:"Only those of this stack."`
	paging
}

type deploymentID struct {
	place
	ID          string `json:"id"`
	WaitSeconds int    `json:"wait_seconds,omitempty" jsonschema:"How long to wait for its end: 0 by default, and at most 600. Many clients give up after 60."`
}

type deploymentSummary struct {
	ID        string    `json:"id"`
	Kind      string    `json:"kind"`
	Stack     string    `json:"stack"`
	Status    string    `json:"status" jsonschema:"queued, running, pending (waiting for a node), succeeded, failed or cancelled."`
	Finished  bool      `json:"finished" jsonschema:"It has ended, and so has its clean-up."`
	Revision  int       `json:"revision"`
	Live      bool      `json:"live,omitempty" jsonschema:"It is what the stack runs now."`
	Actor     string    `json:"actor"`
	CreatedAt time.Time `json:"created_at"`
}

// report is a deployment without its tree, most of which would tell a model nothing.
type report struct {
	deploymentSummary
	URLs        []string     `json:"urls,omitempty"`
	Doing       string       `json:"doing,omitempty"`
	Rollback    string       `json:"rollback" jsonschema:"Whether a failure was undone: none, done, skipped or stuck."`
	Error       *errs.Error  `json:"error,omitempty"`
	FailedSteps []failedStep `json:"failed_steps,omitempty" jsonschema:"The first five."`
	Next        string       `json:"next,omitempty" jsonschema:"What to do next."`
}

type failedStep struct {
	Label string `json:"label"`
	Cause string `json:"cause,omitempty"`
	Log   string `json:"log,omitempty" jsonschema:"The end of its log."`
}

func (t tools) addDeployments() {
	add(t, "list_deployments", reads, "List an environment's deployments, newest first: installs, upgrades, rollbacks, uninstalls and jobs, with their revisions.",
		func(ctx context.Context, c call, in deploymentSearch) (page[deploymentSummary], error) {
			found, err := c.FindDeployments(ctx, wire.DeploymentQuery{Stack: in.Stack, Offset: in.Offset, Limit: in.query().Limit})
			return pageOf(in.paging, found, summarize), err
		})
	add(t, "get_deployment", reads, "Show a deployment: what it is doing or how it ended, with the steps that failed and their logs. Can wait for its end.",
		func(ctx context.Context, c call, in deploymentID) (report, error) {
			until := deadline(time.Now(), in.WaitSeconds)
			found, err := c.Deployment(ctx, in.ID)
			if err != nil {
				return report{}, err
			}
			return c.await(ctx, found, until), nil
		})
}

func summarize(d wire.Deployment) deploymentSummary {
	return deploymentSummary{d.ID, d.Kind, d.Stack, d.Status, d.Finished(), d.Revision, d.Live, d.Actor, d.CreatedAt}
}

func (c call) report(ctx context.Context, d wire.Deployment) report {
	r := report{deploymentSummary: summarize(d), URLs: d.URLs, Rollback: d.Rollback, Error: narrate.MCP().Reword(d.Error)}
	if !d.Finished() {
		r.Doing = doing(d)
	}
	failed := narrate.Innermost(d.Steps, "failed")
	if failed == nil {
		return r
	}
	logs, err := c.DeploymentLogs(ctx, d.ID)
	if err != nil {
		r.Next = "The steps' logs could not be read; get_deployment tries again."
	}
	for _, step := range failed[:min(len(failed), mostSteps)] {
		shown := failedStep{Label: step.Label, Cause: step.Reason}
		if step.Error != nil {
			shown.Cause = step.Error.Line()
		}
		if at := slices.IndexFunc(logs, func(log wire.StepLog) bool { return log.Step == step.ID }); at >= 0 {
			shown.Log = end(logs[at].Text, mostStepLog)
		}
		r.FailedSteps = append(r.FailedSteps, shown)
	}
	return r
}
