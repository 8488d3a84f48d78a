package cli

import (
	"context"

	"github.com/spf13/cobra"

	"shc/modules/client"
	"shc/modules/wire"
)

const skipUpgradeHooks = "do not run pre_upgrade and post_upgrade"

func (s *session) upgrade() *cobra.Command {
	var shared stackFlags
	var req wire.UpgradeRequest
	var how changing
	cmd := s.command("upgrade STACK [./PATH|PARENT/VAPP]", "Change a stack's version, files, vars, images, scale, hosts, integrations or VApps", func(ctx context.Context, args []string) (err error) {
		if req.StackRequest, err = shared.read(); err == nil && len(args) > 1 {
			err = s.chooseSource(ctx, args[1], &req.StackRequest)
		}
		if err != nil {
			return err
		}
		return suggestFolder("upgrade "+args[0], req.App, s.change(ctx, how, client.Upgrade(args[0], req)))
	})
	cmd.Long = cmd.Short + ".\nWhat is not given stays as it is, the app's version too. --host and --port replace the stack's lists."
	flags := cmd.Flags()
	shared.register(flags)
	flags.StringVar(&req.Tag, "tag", "", "a new `tag` for the app's own image: that of its first route's service, else its only one")
	flags.BoolVar(&req.Pull, "pull", false, "ask the registries what each image's tag stands for now")
	flags.StringArrayVar(&req.Unset, "unset", nil, "return a `var` to its default; repeatable")
	flags.StringArrayVar(&req.Disconnect, "disconnect", nil, "unplug a `plug`, or all from a provider, which keeps the data; repeatable")
	flags.StringArrayVar(&req.RemoveVApps, "remove-vapp", nil, "take the VApp of this `name` out of the stack; repeatable")
	flags.StringSliceVar(&req.Clear, "clear", nil, "drop the stack's earlier `hosts`, ports, scale, images, allow, nodes or segments")
	flags.BoolVar(&req.SkipHooks, "skip-hooks", false, skipUpgradeHooks)
	refuseFlag(cmd, "import", "only an install imports data") // before gigabytes are uploaded
	refuseFlag(cmd, "skip-post-install", "an upgrade has no post_install to skip; --skip-hooks leaves out its own")
	refuseFlag(cmd, "stack", "an upgrade takes its stack's name first, with no --stack, and cannot rename it")
	how.registerPlanned(cmd, &shared.request.Timeout)
	return cmd
}

func (s *session) rollback() *cobra.Command {
	var req wire.RollbackRequest
	var how changing
	cmd := s.command("rollback STACK", "Return a stack to an earlier revision; its data stays as it is", func(ctx context.Context, args []string) error {
		return s.change(ctx, how, client.Rollback(args[0], req))
	})
	flags := cmd.Flags()
	flags.IntVar(&req.To, "to", 0, "the `revision` (default: the last good one before the present)")
	flags.BoolVar(&req.Force, "force", false, "go back although the app says revert: false")
	flags.BoolVar(&req.SkipHooks, "skip-hooks", false, skipUpgradeHooks)
	flags.BoolVar(&req.NoRollback, "no-rollback", false, "leave a failed deployment in place, to look at")
	how.registerPlanned(cmd, &req.Timeout)
	return cmd
}
