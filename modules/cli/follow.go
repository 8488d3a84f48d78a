package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/client"
	"shc/modules/wire"
)

func (s *session) follows() *cobra.Command {
	return group("follow", "Deploy stacks when their git branch, or their image, is pushed",
		s.setFollow(),
		s.command("list", "List what stacks follow", func(ctx context.Context, _ []string) error {
			follows, err := s.server.Follows(ctx)
			if err != nil {
				return err
			}
			return s.out.print(follows, screen.Table(follows, func(f wire.Follow) []string {
				return []string{f.Stack, f.Source, f.Branch, f.Subfolder, s.webhookURL(f)}
			}, "STACK", "SOURCE", "BRANCH", "FOLDER", "WEBHOOK")...)
		}),
		s.syncFollow(),
		s.command("remove STACK", "End what a stack follows, and its webhook; the stack stays", func(ctx context.Context, args []string) error {
			return s.sayIfDone(s.server.RemoveFollow(ctx, args[0]), "Stack %s follows nothing now.", args[0])
		}),
	)
}

func (s *session) webhookURL(f wire.Follow) string {
	if strings.HasPrefix(f.Webhook, "/") {
		return s.server.URL + f.Webhook
	}
	return f.Webhook
}

func (s *session) setFollow() *cobra.Command {
	var req wire.FollowRequest
	var login loginFiles
	cmd := s.command("set STACK [URL]", "Have a stack follow a git branch; with no URL, its webhook only has it take its images anew", func(ctx context.Context, args []string) error {
		req.Source = append(args, "")[1]
		if err := s.readLogin(login, &req.RepoLogin); err != nil {
			return err
		}
		f, err := s.server.SetFollow(ctx, args[0], req)
		if err != nil {
			return err
		}
		f.Webhook = s.webhookURL(f)
		fields := [][]string{{"Webhook:", f.Webhook}}
		if f.Secret != "" {
			fields = append(fields, []string{"Secret:", f.Secret})
			s.say("Give both to whatever is to call the webhook. The secret is not shown again.")
		}
		if f.Source != "" {
			s.say("Deploy branch %s as it is now with: shc follow sync %s%s", f.Branch, f.Stack, s.scopeFlags())
		}
		return s.out.print(f, screen.Fields(fields...)...)
	})
	flags := cmd.Flags()
	flags.StringVar(&req.Branch, "branch", "", "the branch's `name` (default: the default branch)")
	flags.StringVar(&req.Subfolder, "subfolder", "", "the stack's `folder` in the repository")
	flags.StringVarP(&req.File, "file", "f", "", "read this compose `file` or shc.yaml in that folder")
	flags.BoolVar(&req.Replace, "replace", false, "a push may recreate services that have a writable volume or a host port")
	flags.BoolVar(&req.NewSecret, "new-secret", false, "give the webhook a new secret")
	login.register(flags, &req.RepoLogin)
	return cmd
}

func (s *session) syncFollow() *cobra.Command {
	var how changing
	var timeout string
	cmd := s.command("sync STACK", "Deploy what a stack follows, as it is now", func(ctx context.Context, args []string) error {
		return s.change(ctx, how, client.SyncFollow(args[0], timeout))
	})
	how.registerUnguarded(cmd, &timeout)
	return cmd
}
