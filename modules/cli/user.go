package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/wire"
)

func (s *session) user() *cobra.Command {
	return group("user", "Manage the people who log in with a password",
		s.createUser(),
		s.command("list", "List the tenant's users", func(ctx context.Context, _ []string) error {
			users, err := s.server.Users(ctx)
			if err != nil {
				return err
			}
			return s.out.print(users, userTable(users...)...)
		}),
		s.command("remove NAME", "Remove a user, with their logins and the tokens that they made", func(ctx context.Context, args []string) error {
			return s.sayIfDone(s.server.RemoveUser(ctx, args[0]), "Removed user %s.", args[0])
		}),
		s.command("password [NAME]", "Set a user's password, or change your own", s.setPassword),
	)
}

func (s *session) createUser() *cobra.Command {
	var req wire.UserRequest
	cmd := s.command("create NAME", "Make a user for a tenant, or with --env for one environment", func(ctx context.Context, args []string) (err error) {
		req.Name = args[0]
		if req.Password, err = s.readNewPassword(); err != nil {
			return err
		}
		made, err := s.server.CreateUser(ctx, req)
		if err != nil {
			return err
		}
		return s.out.print(made, userTable(made)...)
	})
	cmd.Long = cmd.Short + ".\nThe password is asked for, or read from standard input."
	registerRole(cmd, &req.Role)
	return cmd
}

func (s *session) setPassword(ctx context.Context, args []string) error {
	if len(args) == 0 {
		current, next, err := s.readPasswordChange()
		if err == nil {
			err = s.server.ChangePassword(ctx, wire.ChangePassword{Current: current, Password: next})
		}
		return s.sayIfDone(err, "Changed your password, and ended your other logins.")
	}
	password, err := s.readNewPassword()
	if err == nil {
		err = s.server.SetPassword(ctx, args[0], password)
	}
	return s.sayIfDone(err, "Set the password of %s, and ended their logins.", args[0])
}

func userTable(users ...wire.User) []screen.Line {
	return screen.Table(users, func(u wire.User) []string {
		return []string{u.Name, u.Role, u.Tenant, cmp.Or(u.Environment, everyEnvironment), u.CreatedBy, moment(u.CreatedAt)}
	}, "NAME", "ROLE", "TENANT", "ENVIRONMENT", "BY", "CREATED")
}
