package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"shc/modules/client"
	"shc/modules/wire"
)

func (s *session) uninstall() *cobra.Command {
	var removal wire.Removal
	var how changing
	var yes consent
	cmd := s.command("uninstall STACK", "Remove a stack, and keep its data unless told otherwise", func(ctx context.Context, args []string) error {
		if removal.Volumes && !how.dryRun {
			if err := s.confirm(yes, "stack "+args[0]+" with its volumes and secrets"); err != nil {
				return err
			}
		}
		err := s.change(ctx, how, client.Uninstall(args[0], removal))
		if err == nil && how.wait && !how.dryRun && !removal.Volumes {
			s.sayWhatWasKept(ctx, args[0])
		}
		return err
	})
	cmd.Flags().BoolVar(&removal.Volumes, "volumes", false, "also delete the stack's volumes and secrets")
	cmd.Flags().BoolVar(&removal.SkipHooks, "skip-hooks", false, "do not run pre_uninstall and post_uninstall")
	yes.register(cmd)
	how.registerPlanned(cmd, &removal.Timeout)
	return cmd
}

// sayWhatWasKept cannot fail the uninstall, which is done.
func (s *session) sayWhatWasKept(ctx context.Context, stack string) {
	volumes, err := s.server.Volumes(ctx)
	if err != nil {
		s.say("Any data of %s was kept. See it with: shc volume list", stack)
		return
	}
	var kept []string
	for _, volume := range volumes {
		if volume.Stack == stack {
			kept = append(kept, volume.Name)
		}
	}
	if len(kept) > 0 {
		s.say("Kept the data of %s: %s", stack, strings.Join(kept, ", "))
		s.say("Installing the same app under that name gets it back. Delete it with: shc volume remove %s%s", stack, s.scopeFlags())
	}
}

// scopeFlags repeats --context, --tenant and --env, so that a suggested command acts in the same place.
func (s *session) scopeFlags() (flags string) {
	if s.context != "" {
		flags += " --context " + s.context
	}
	if s.scope.Tenant != "" {
		flags += " --tenant " + s.scope.Tenant
	}
	if s.scope.Environment != "" {
		flags += " --env " + s.scope.Environment
	}
	return flags
}
