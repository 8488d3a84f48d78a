package cli

import (
	"context"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/wire"
)

func (s *session) integration() *cobra.Command {
	cmd := group("integration", "Look at the connections between stacks",
		s.command("list", "List them, and those whose data is kept", func(ctx context.Context, _ []string) error {
			links, err := s.server.Integrations(ctx)
			if err != nil {
				return err
			}
			return s.out.print(links, screen.Table(links, describeIntegration, "CONSUMER", "PROVIDER", "USER", "STATUS")...)
		}))
	cmd.Long = cmd.Short + ".\nAdd one with `shc upgrade STACK --integrate PROVIDER`, and remove it with `shc upgrade STACK --disconnect PROVIDER`."
	return cmd
}

func describeIntegration(link wire.Integration) []string {
	return []string{link.Consumer + ":" + link.Plug, link.Provider + "/" + link.Socket, link.User, link.Status}
}
