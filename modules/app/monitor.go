package app

import (
	"context"
	"log/slog"
	"time"

	"gorm.io/gorm"

	"shc/modules/job"
	"shc/modules/notify"
	"shc/modules/platform/steps"
	"shc/modules/stack"
)

// A node is lost once it has been silent for longer than a restart of its agent, or of the server, takes.
const lostAfter = 30 * time.Second

// monitor has every deployment counted, and every failed one reported.
func (s *Service) monitor() {
	s.Metrics.Add(s.gauges()...)
	s.Steps.Observe(steps.Observer{Ending: notifyOfFailure, Ended: func(run steps.Run) {
		s.Metrics.CountDeployment(run.Kind, string(run.Status), run.FinishedAt.Sub(run.CreatedAt))
	}})
}

// ExpectDeployments starts the counts of all kinds at 0, once they have been defined.
func (s *Service) ExpectDeployments() {
	for kind := range s.Steps.RunKinds() {
		for _, outcome := range []steps.Status{steps.Succeeded, steps.Failed, steps.Cancelled} {
			s.Metrics.ExpectDeployments(kind, string(outcome))
		}
	}
}

func notifyOfFailure(tx *gorm.DB, run steps.Run) error {
	if run.Status != steps.Failed {
		return nil
	}
	event := notify.Event{
		Type: notify.DeploymentFailed, Scope: stack.ScopeOf(run), Subject: run.Subject, Message: run.Error.Message,
		Kind: run.Kind, Deployment: run.ID, Rollback: string(run.Rollback), Code: run.Error.Code,
	}
	switch run.Kind {
	case job.KindJob, job.KindWorkflow:
		event.Type, event.Job = notify.JobFailed, run.Task
	case KindBackup:
		event.Type = notify.BackupFailed
	}
	return notify.Record(tx, event)
}

// ReportLostNodes notifies once of each silence of a node, unless the operator has said that it has stopped.
func (s *Service) ReportLostNodes(ctx context.Context, log *slog.Logger) {
	// due has when each silent node is to be reported, or the zero time once it has been.
	for due := map[string]time.Time{}; ; {
		changed := s.Nodes.Changed()
		due = s.silentNodes(due)
		var next time.Time
		for name, at := range due {
			if !at.IsZero() && !at.After(time.Now()) {
				at = s.reportLost(ctx, name, log)
			}
			if due[name] = at; !at.IsZero() && (next.IsZero() || at.Before(next)) {
				next = at
			}
		}
		var timer <-chan time.Time
		if !next.IsZero() {
			timer = time.After(time.Until(next))
		}
		select {
		case <-changed:
		case <-timer:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) silentNodes(known map[string]time.Time) map[string]time.Time {
	due := map[string]time.Time{}
	for _, host := range s.Nodes.All() {
		if host.Present || host.Stopped() {
			continue
		}
		at, silent := known[host.Name]
		if !silent {
			at = time.Now().Add(lostAfter)
		}
		due[host.Name] = at
	}
	return due
}

// reportLost returns when to try again, if that is needed.
func (s *Service) reportLost(ctx context.Context, name string, log *slog.Logger) (retry time.Time) {
	event := notify.Event{Type: notify.NodeLost, Subject: name, Message: "its agent or its engine has not answered for " + lostAfter.String()}
	if err := s.DB.Write(ctx, func(tx *gorm.DB) error { return notify.Record(tx, event) }); err != nil {
		log.Warn("cannot record that a node is lost; will retry", "node", name, "error", err)
		return time.Now().Add(lostAfter)
	}
	return time.Time{}
}
