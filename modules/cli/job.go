package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/client"
	"shc/modules/narrate"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func (s *session) run() *cobra.Command {
	var how changing
	var timeout string
	cmd := s.command("run STACK NAME", "Run one of a stack's jobs or workflows, and print what it logged", func(ctx context.Context, args []string) error {
		return s.change(ctx, how, client.Run(args[0], args[1], timeout))
	})
	how.register(cmd, &timeout)
	return cmd
}

func (s *session) job() *cobra.Command {
	return group("job", "Look at a stack's jobs and workflows",
		s.command("list STACK", "List them, with their schedules and last runs", s.listJobs),
		s.command("history STACK NAME", "List the runs of one, missed ones too, newest first", s.jobHistory),
		s.command("logs STACK NAME", "Print the logs of its newest run", s.jobLogs),
	)
}

func (s *session) listJobs(ctx context.Context, args []string) error {
	jobs, err := s.server.Jobs(ctx, args[0])
	if err != nil {
		return err
	}
	return s.out.print(jobs, screen.Table(jobs, func(job wire.Job) []string {
		var next, last string
		if job.NextAt != nil {
			next = moment(*job.NextAt)
		}
		if job.Last != nil {
			last = job.Last.Status + " at " + moment(job.Last.At)
		}
		return []string{job.Name, job.Kind, strings.TrimSpace(job.Schedule + " " + job.TimeZone), next, last}
	}, "NAME", "KIND", "SCHEDULE", "NEXT", "LAST")...)
}

func (s *session) jobHistory(ctx context.Context, args []string) error {
	runs, err := s.server.JobRuns(ctx, args[0], args[1])
	if err != nil {
		return err
	}
	return s.out.print(runs, screen.Table(runs, func(run wire.JobRun) []string {
		took := narrate.Took(&run.At, run.FinishedAt, time.Now())
		if run.Missed > 0 {
			took, run.Status = "", run.Status+mark(run.Missed > 1, fmt.Sprintf(" %d, until %s", run.Missed, moment(*run.FinishedAt)))
		}
		return []string{moment(run.At), run.Status, took, run.Actor, run.Deployment, fmt.Sprintf("%.100s", run.Reason)}
	}, "AT", "STATUS", "TOOK", "BY", "DEPLOYMENT", "REASON")...)
}

func (s *session) jobLogs(ctx context.Context, args []string) error {
	runs, err := s.server.JobRuns(ctx, args[0], args[1])
	at := slices.IndexFunc(runs, func(run wire.JobRun) bool { return run.Deployment != "" })
	if err != nil {
		return err
	} else if at < 0 {
		return errs.NotFound.Newf("%s has not run yet", args[1]).Hint("run it with: shc run %s %s", args[0], args[1])
	}
	return s.deploymentLogs(ctx, []string{runs[at].Deployment})
}
