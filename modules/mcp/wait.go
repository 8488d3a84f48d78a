package mcp

import (
	"context"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"shc/modules/client"
	"shc/modules/narrate"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

const longestWait = 600

func deadline(from time.Time, seconds int) time.Time {
	return from.Add(time.Duration(min(max(seconds, 0), longestWait)) * time.Second)
}

// await only watches, so nothing that ends it ends the deployment. It never fails: the caller must get the id whatever happens.
func (c call) await(ctx context.Context, latest wire.Deployment, until time.Time) report {
	watching, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	var err error
	if !latest.Finished() && watching.Err() == nil {
		tell := c.teller(ctx)
		_, err = c.Watch(watching, latest.ID, client.Watcher{Seen: func(d wire.Deployment) { latest = d; tell(d) }, Lost: func() {}, Patience: time.Until(until)})
	}
	outcome := c.report(ctx, latest)
	if !latest.Finished() {
		outcome.Next = fmt.Sprintf("The deployment had not ended, and goes on. To check, call get_deployment with id %q and wait_seconds %d. Do not start it again.", latest.ID, usualWait)
		if err != nil && watching.Err() == nil {
			outcome.Next += " The wait broke off: " + errs.From(err, errs.Internal).Message
		}
	}
	return outcome
}

// teller sends progress, if the client has asked for it.
func (c call) teller(ctx context.Context) func(wire.Deployment) {
	last := sdk.ProgressNotificationParams{ProgressToken: c.request.Params.GetProgressToken(), Total: 100}
	return func(d wire.Deployment) {
		message, percent := doing(d), 100*d.Progress
		if last.ProgressToken == nil || message == last.Message && percent <= last.Progress {
			return
		}
		// The protocol wants each number above the one before, even while a deployment is undone.
		last.Message, last.Progress = message, max(percent, last.Progress+0.001)
		last.Total = max(last.Total, last.Progress)
		_ = c.request.Session.NotifyProgress(ctx, new(last)) // the client may be gone
	}
}

func doing(d wire.Deployment) string {
	var labels []string
	for _, step := range narrate.Innermost(d.Steps, "running") {
		labels = append(labels, step.Label)
	}
	switch {
	case d.RollingBack:
		return "rolling back"
	case d.Finished() || labels == nil:
		return d.Status
	}
	return start(strings.Join(labels, ", "), 200)
}
