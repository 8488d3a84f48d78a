package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"shc/modules/client"
	"shc/modules/wire"
)

// removing has the choices that uninstall and down share.
type removing struct {
	wire.Removal
	how changing
	yes consent
}

func (r *removing) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.Volumes, "volumes", false, "also delete the stack's volumes, its secrets and its data in other stacks")
	cmd.Flags().BoolVar(&r.SkipHooks, "skip-hooks", false, "do not run pre_uninstall and post_uninstall, and go on if a provider cannot disconnect the stack")
	r.yes.register(cmd)
}

func (s *session) uninstall() *cobra.Command {
	var r removing
	var parent string
	var cmd *cobra.Command
	cmd = s.command("uninstall STACK|PARENT/VAPP", "Remove a stack or a VApp, and keep its data unless told otherwise", func(ctx context.Context, args []string) error {
		if app, _, isVApp := strings.Cut(args[0], "/"); (isVApp || parent != "") && r.Volumes {
			return misuse(cmd, "a VApp's volumes are its stack's, and go only with that")
		} else if isVApp || parent != "" {
			req := wire.UpgradeRequest{Timeout: r.Timeout, RemoveVApps: args, SkipHooks: r.SkipHooks}
			return s.change(ctx, r.how, client.Upgrade(cmp.Or(parent, app), req))
		}
		return s.uninstallStack(ctx, args[0], r)
	})
	cmd.Flags().StringVar(&parent, "stack", "", "the `name` of the stack to take a VApp out of (default: its parent's)")
	r.register(cmd)
	r.how.registerPlanned(cmd, &r.Timeout)
	return cmd
}

func (s *session) uninstallStack(ctx context.Context, name string, r removing) error {
	if r.Volumes && !r.how.dryRun {
		if err := s.confirm(r.yes, "stack "+name+" with its volumes, its secrets and its data in other stacks"); err != nil {
			return err
		}
	}
	err := s.change(ctx, r.how, client.Uninstall(name, r.Removal))
	if err == nil && r.how.wait && !r.how.dryRun && !r.Volumes {
		s.sayWhatWasKept(ctx, name)
	}
	return err
}

// sayWhatWasKept cannot fail the uninstall, which is done.
func (s *session) sayWhatWasKept(ctx context.Context, stack string) {
	volumes, err := s.server.FindVolumes(ctx, wire.VolumeQuery{})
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
