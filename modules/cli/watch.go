package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/cli/tree"
	"shc/modules/client"
	"shc/modules/narrate"
	"shc/modules/wire"
)

// How long a watch waits for a server that restarts.
const patience = 2 * time.Minute

// waiting is the choice that every command that follows a deployment offers.
type waiting struct{ wait bool }

func (w *waiting) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&w.wait, "wait", true, "draw the deployment until it ends; --wait=false prints its id and returns")
}

// changing has the choices of the commands that start one.
type changing struct {
	waiting
	dryRun   bool
	key      string
	expected int
}

func (c *changing) register(cmd *cobra.Command, timeout *string) {
	if c.registerUnguarded(cmd, timeout); cmd.Name() != "install" {
		cmd.Flags().IntVar(&c.expected, "expected-revision", 0, "refuse unless the stack has revision `N` when its turn comes")
	}
}

// registerUnguarded is for a command that has no revision to expect.
func (c *changing) registerUnguarded(cmd *cobra.Command, timeout *string) {
	c.waiting.register(cmd)
	cmd.Flags().StringVar(timeout, "timeout", "", "fail the deployment after this `duration`, such as 10m")
	cmd.Flags().StringVar(&c.key, "idempotency-key", "", "a repeat of the command with this `key` follows the first one's deployment, and starts none")
}

func (c *changing) registerPlanned(cmd *cobra.Command, timeout *string) {
	c.register(cmd, timeout)
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "print the plan and change nothing")
}

// change prints the plan, or starts the deployment and sees it to its end.
func (s *session) change(ctx context.Context, how changing, change client.Change) error {
	s.server.IdempotencyKey, s.server.ExpectedRevision = how.key, how.expected
	if how.dryRun {
		return s.printPlan(s.server.Plan(ctx, change))
	}
	started, err := s.server.Submit(ctx, change)
	if err != nil {
		return err
	}
	return s.conclude(ctx, how.waiting, started)
}

// conclude sees a deployment that has just started to its end, unless told not to wait.
func (s *session) conclude(ctx context.Context, w waiting, started wire.Deployment) error {
	if !w.wait {
		return s.out.print(started, screen.Text(started.ID))
	}
	ended, err := s.follow(ctx, started)
	if err != nil {
		return err
	}
	if ended.Task != "" && s.out.forPeople() { // what it printed may be what it was run for
		if err := s.deploymentLogs(ctx, []string{ended.ID}); err != nil {
			return err
		}
	}
	if ended.Error != nil {
		_ = s.out.print(ended) // the deployment's error matters more
		return deploymentError{ended}
	}
	if s.sayLeftovers(ended); ended.Kind == "backup" {
		s.sayBackedUp(ctx, ended.ID)
		return s.out.print(ended, screen.Text(ended.ID))
	}
	return s.out.print(ended, texts(ended.URLs)...)
}

func (s *session) sayLeftovers(ended wire.Deployment) {
	for _, left := range narrate.Leftovers(ended) {
		s.say("It succeeded, but %s.", left)
	}
	if ended.Rollback == "stuck" {
		s.say("It succeeded, but could not tidy up; the server keeps retrying. See why with: shc deployments get %s", ended.ID)
	}
}

// follow draws the deployment, and returns it as it ended. Ctrl-C stops only the drawing.
func (s *session) follow(ctx context.Context, d wire.Deployment) (wire.Deployment, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	display := tree.Follow(s.err, d)
	builds := &buildLog{server: s.server, display: display}
	ended, err := s.server.Watch(ctx, d.ID, client.Watcher{
		Seen: func(now wire.Deployment) { builds.see(ctx, now); display.Show(now) },
		Lost: func() {
			display.Notice(fmt.Sprintf("Lost the server at %s; reconnecting for up to %s.", s.server.URL, patience))
		},
		Patience: patience,
	})
	builds.end()
	display.Close()
	if err != nil && ctx.Err() != nil {
		s.say("Stopped watching. The deployment goes on.")
		s.say("  watch it again: shc deployments watch %s", d.ID)
		s.say("  cancel it:      shc deployments cancel %s", d.ID)
		return ended, exitStatus(exitInterrupted)
	}
	return ended, err
}

func texts(list []string) (lines []screen.Line) {
	for _, text := range list {
		lines = append(lines, screen.Text(text))
	}
	return lines
}
