package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func (s *session) secret() *cobra.Command {
	set := s.command("set NAME [VALUE]", "Set a secret, which the environment's stacks take with --secret", s.setSecret)
	set.Long = set.Short + ".\nWithout VALUE, which other users of this machine could see, it is asked for or read from standard input."
	return group("secret", "Manage an environment's shared secrets, and show a stack's own",
		set,
		s.command("list", "List the shared secrets, without their values", func(ctx context.Context, _ []string) error { return s.printNamed(s.server.Secrets(ctx)) }),
		s.command("remove NAME", "Remove a shared secret; stacks keep the value that they took", func(ctx context.Context, args []string) error {
			return s.sayIfDone(s.server.RemoveSecret(ctx, args[0]), "Removed secret %s.", args[0])
		}),
		s.command("show STACK [VAR]", "Print a stack's secret vars, or one's value; this is audited", s.showSecrets),
	)
}

func (s *session) setSecret(ctx context.Context, args []string) (err error) {
	if strings.Contains(args[0], "=") { // the name goes in the URL, and from there into logs
		return errs.BadRequest.Newf("a secret's name holds no =").Hint("write: shc secret set NAME, and give the value when asked or on standard input")
	}
	value := strings.Join(args[1:], "")
	if value == "" {
		value, err = s.readSecret("the value of " + args[0])
	}
	if err == nil {
		err = s.server.SetSecret(ctx, args[0], value)
	}
	return s.sayIfDone(err, "Set secret %s.", args[0])
}

func (s *session) showSecrets(ctx context.Context, args []string) error {
	values, err := s.server.Reveal(ctx, args[0], strings.Join(args[1:], ""))
	if err != nil {
		return err
	}
	if len(args) > 1 && s.out.forPeople() {
		return s.out.Verbatim(values[args[1]] + "\n")
	}
	return s.out.print(values, screen.Table(slices.Sorted(maps.Keys(values)), func(name string) []string { return []string{name, values[name]} }, "VAR", "VALUE")...)
}

func (s *session) printNamed(secrets []wire.Secret, err error) error {
	if err != nil {
		return err
	}
	return s.out.print(secrets, screen.Table(secrets, func(n wire.Secret) []string { return []string{n.Name, n.SetBy, moment(n.SetAt)} }, "NAME", "BY", "SET")...)
}

func (s *session) registry() *cobra.Command {
	return group("registry", "Manage a tenant's logins to image registries",
		s.registryLogin(),
		s.command("list", "List the registries that the tenant has a login to", func(ctx context.Context, _ []string) error { return s.printNamed(s.server.Registries(ctx)) }),
		s.command("logout REGISTRY", "Forget a login", func(ctx context.Context, args []string) error {
			return s.sayIfDone(s.server.RemoveRegistry(ctx, args[0]), "Forgot the login to %s.", args[0])
		}),
	)
}

func (s *session) registryLogin() *cobra.Command {
	var login wire.RegistryRequest
	var cmd *cobra.Command
	cmd = s.command("login REGISTRY", "Store a login; the password is asked for, or read from standard input", func(ctx context.Context, args []string) (err error) {
		if login.User == "" || strings.Contains(args[0], "@") {
			return misuse(cmd, "give the user with --user, and the registry as HOST or HOST:PORT")
		}
		if login.Password, err = s.readSecret("the password"); err == nil {
			err = s.server.SetRegistry(ctx, args[0], login)
		}
		return s.sayIfDone(err, "Stored the login to %s. It is tried when an image is needed.", args[0])
	})
	cmd.Flags().StringVar(&login.User, "user", "", "the `name` to log in with; required")
	return cmd
}
