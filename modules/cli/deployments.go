package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/cli/tree"
	"shc/modules/narrate"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func (s *session) deployments() *cobra.Command {
	var limit int
	cmd := s.command("deployments [STACK]", "List deployments, newest first, or look into one", func(ctx context.Context, args []string) error {
		list, err := s.server.FindDeployments(ctx, wire.DeploymentQuery{Stack: strings.Join(args, ""), Limit: limit})
		if err != nil {
			return err
		}
		return s.out.print(list, screen.Table(list, historyRow, "ID", "STACK", "KIND", "STATUS", "STARTED", "TOOK", "BY", "REVISION", "IMAGE", "ERROR")...)
	})
	cmd.Flags().IntVar(&limit, "limit", 0, "list at most `N` (default: 50)")
	cmd.AddCommand(
		s.command("get ID", "Print a deployment's whole tree", s.getDeployment),
		s.command("watch ID", "Draw a deployment until it ends", s.watchDeployment),
		s.command("logs ID [STEP]", "Print the logs of a deployment, or of the step with that number or label", s.deploymentLogs),
		s.cancelDeployment(),
		s.deleteDeployment(),
	)
	return cmd
}

func historyRow(d wire.Deployment) []string {
	status, revision, failure := narrate.Status(d), "", ""
	if d.Live {
		status += ", live"
	}
	if d.Revision > 0 {
		revision = strconv.Itoa(d.Revision)
	}
	if d.Commit != "" {
		d.Actor += fmt.Sprintf(" (%.7s)", d.Commit)
	}
	if d.Error != nil {
		failure = fmt.Sprintf("%.80s", d.Error.Message)
	}
	var images []string
	for _, image := range d.Images {
		if !slices.Contains(images, image.Image) {
			images = append(images, image.Image)
		}
	}
	if len(images) > 2 {
		images = append(images[:2], fmt.Sprint("+", len(images)-2))
	}
	return []string{d.ID, d.Stack, strings.TrimSpace(d.Kind + " " + d.Task), status, moment(d.CreatedAt), narrate.Took(&d.CreatedAt, d.FinishedAt, time.Now()), d.Actor, revision, strings.Join(images, " "), failure}
}

const deletedRecord = "Deleted the record of deployment %s."

func (s *session) deleteDeployment() *cobra.Command {
	var how changing
	var name, timeout string
	cmd := s.command("delete ID", "Delete a deployment's record; the live one takes its stack down", func(ctx context.Context, args []string) error {
		d, err := s.server.Deployment(ctx, args[0])
		if err != nil {
			return err
		} else if mayRepeat := how.key != "" && name != "" && d.Status == "succeeded"; !d.Live && !mayRepeat {
			return s.deleteRecord(ctx, d)
		}
		if name == "" && s.typing() && s.err.Terminal {
			name = s.ask("This is what stack %s runs. Deleting it removes the containers, and keeps hosts, vars and data.\nType the stack's name to take it down: ", d.Stack)
		}
		if name != d.Stack {
			return errs.BadRequest.Newf("deployment %s is what stack %s runs, and that name was not given, so nothing was changed", d.ID, d.Stack).
				Hint("to take the stack down, add --confirm %s", d.Stack)
		}
		s.server.IdempotencyKey = how.key
		started, err := s.server.TakeDown(ctx, d.ID, name, timeout)
		if err != nil || started.ID == "" {
			return s.sayIfDone(err, deletedRecord, d.ID)
		}
		return s.conclude(ctx, how.waiting, started)
	})
	cmd.Flags().StringVar(&name, "confirm", "", "the `stack`'s name, which deleting its live deployment needs")
	how.registerUnguarded(cmd, &timeout)
	return cmd
}

func (s *session) deleteRecord(ctx context.Context, d wire.Deployment) error {
	err := s.server.DeleteDeployment(ctx, d.ID)
	if _, gone := s.server.Deployment(ctx, d.ID); d.SilentNode != "" && gone == nil {
		return s.sayIfDone(err, "Cancelled deployment %s. Its record stays until node %s is back to be tidied, or has been removed.", d.ID, d.SilentNode)
	}
	return s.sayIfDone(err, deletedRecord, d.ID)
}

func (s *session) getDeployment(ctx context.Context, args []string) error {
	d, err := s.server.Deployment(ctx, args[0])
	if err != nil {
		return err
	}
	lines := tree.View{Now: time.Now(), Whole: true}.Frame(d)
	if d.Error != nil {
		lines = append(lines, explain(d.Error, d)...)
	}
	return s.out.print(d, lines...)
}

func (s *session) watchDeployment(ctx context.Context, args []string) error {
	d, err := s.server.Deployment(ctx, args[0])
	if err != nil {
		return err
	}
	return s.conclude(ctx, waiting{wait: true}, d)
}

// cancelDeployment succeeds when the deployment ends as asked, with nothing stuck.
func (s *session) cancelDeployment() *cobra.Command {
	var w waiting
	cmd := s.command("cancel ID", "Cancel a deployment, which is then undone", func(ctx context.Context, args []string) error {
		d, err := s.server.Cancel(ctx, args[0])
		if err != nil {
			return err
		}
		if !w.wait {
			return s.conclude(ctx, w, d)
		}
		if d, err = s.follow(ctx, d); err != nil {
			return err
		}
		if d.Rollback == "stuck" {
			return deploymentError{d}
		}
		s.err.Say(tree.Aftermath(d)...)
		return s.out.print(d)
	})
	w.register(cmd)
	return cmd
}

func (s *session) deploymentLogs(ctx context.Context, args []string) error {
	logs, err := s.server.DeploymentLogs(ctx, args[0])
	if err == nil && len(args) > 1 {
		logs, err = s.logsOfStep(ctx, args[0], args[1], logs)
	}
	switch {
	case err != nil:
		return err
	case !s.out.forPeople():
		return s.out.print(logs)
	case len(logs) == 0:
		s.say("Nothing was logged.")
	}
	var text strings.Builder
	for _, log := range logs {
		if len(args) == 1 || len(logs) > 1 {
			fmt.Fprintf(&text, "==> %s #%d\n", screen.Clean(log.Label), log.Step)
		}
		if log.Dropped > 0 {
			fmt.Fprintf(&text, "[%d earlier bytes were dropped]\n", log.Dropped)
		}
		text.WriteString(strings.TrimSuffix(log.Text, "\n") + "\n")
	}
	return s.out.Verbatim(text.String())
}

// logsOfStep keeps the logs of the step, and of those inside it.
func (s *session) logsOfStep(ctx context.Context, id, name string, logs []wire.StepLog) ([]wire.StepLog, error) {
	d, err := s.server.Deployment(ctx, id)
	if err != nil {
		return nil, err
	}
	chosen := map[int]bool{}
	for step := range narrate.All(d.Steps) {
		if chosen[step.ID] || step.Label == name || strconv.Itoa(step.ID) == strings.TrimPrefix(name, "#") {
			chosen[step.ID] = true
			for _, inner := range step.Steps {
				chosen[inner.ID] = true
			}
		}
	}
	if len(chosen) == 0 {
		return nil, errs.NotFound.Newf("deployment %s has no step %q", id, name).Hint("see its steps and their numbers with: shc deployments get %s", id)
	}
	return slices.DeleteFunc(logs, func(log wire.StepLog) bool { return !chosen[log.Step] }), nil
}
