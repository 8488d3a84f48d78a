package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

const everyEnvironment = "(all)"

func (s *session) token() *cobra.Command {
	return group("token", "Manage bearer tokens",
		s.createToken(),
		s.command("list", "List the tokens that you could have made", s.listTokens),
		s.command("revoke ID", "Revoke a token", func(ctx context.Context, args []string) error {
			return s.sayIfDone(s.server.RevokeToken(ctx, args[0]), "Revoked token %s.", args[0])
		}),
		s.recoverToken(),
	)
}

func registerRole(cmd *cobra.Command, role *string) {
	cmd.Flags().StringVar(role, "role", "", "viewer, deployer, admin or operator; required")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if *role == "" {
			return misuse(cmd, "%s needs --role", cmd.CommandPath())
		}
		return nil
	}
}

func (s *session) createToken() *cobra.Command {
	var req wire.TokenRequest
	cmd := s.command("create", "Make a token for a tenant, or with --env for one environment, and print it", func(ctx context.Context, _ []string) error {
		made, err := s.server.CreateToken(ctx, req)
		if err != nil {
			return err
		}
		return s.out.print(made, screen.Text(made.Token))
	})
	registerRole(cmd, &req.Role)
	cmd.Flags().StringVar(&req.Name, "name", "", "the `name` that the audit log shows (default: the role)")
	cmd.Flags().StringVar(&req.Expires, "expires", "", "how long it lasts, as a `duration` such as 12h or 90d (default: as long as yours)")
	return cmd
}

func (s *session) listTokens(ctx context.Context, _ []string) error {
	tokens, err := s.server.Tokens(ctx)
	if err != nil {
		return err
	}
	return s.out.print(tokens, screen.Table(tokens, func(t wire.Token) []string {
		expires := "never"
		if t.ExpiresAt != nil {
			expires = moment(*t.ExpiresAt)
		}
		return []string{t.ID, t.Actor, t.Kind, t.Role, t.Tenant, cmp.Or(t.Environment, everyEnvironment), t.CreatedBy, expires}
	}, "ID", "ACTOR", "KIND", "ROLE", "TENANT", "ENVIRONMENT", "BY", "EXPIRES")...)
}

func (s *session) recoverToken() *cobra.Command {
	var dir string
	cmd := s.offline("recover", "On the server's machine, replace the operator's token and print the new one", func(ctx context.Context, _ []string) error {
		server, err := client.ReplaceLocalToken(dir)
		if err != nil {
			return err
		}
		if _, err := server.Whoami(ctx); errs.Is(err, errs.Unavailable) {
			s.say("The server does not answer. The old token ends, and this one begins, when it starts.")
		} else if err != nil {
			return err
		}
		return s.out.print(struct {
			Token string `json:"token"`
		}{server.Token}, screen.Text(server.Token))
	})
	cmd.Flags().StringVar(&dir, "data-dir", "", "the server's data `directory` (default: SHC_DATA_DIR, else yours, else /var/lib/shc)")
	return cmd
}
