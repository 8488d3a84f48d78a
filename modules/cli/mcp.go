package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"shc/modules/mcp"
)

func (s *session) mcp() *cobra.Command {
	var cmd *cobra.Command
	cmd = s.command("mcp", "Serve the Model Context Protocol on standard input and output, with your rights", func(ctx context.Context, _ []string) error {
		return mcp.Serve(ctx, s.server, s.in, cmd.OutOrStdout(), slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
	})
	return cmd
}
