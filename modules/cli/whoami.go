package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
)

func (s *session) whoami() *cobra.Command {
	return s.command("whoami", "Say whose token is in use, and on which server", func(ctx context.Context, _ []string) error {
		who, err := s.server.Whoami(ctx)
		if err != nil {
			return err
		}
		return s.out.print(who, screen.Fields(
			[]string{"Actor:", who.Actor},
			[]string{"Role:", who.Role},
			[]string{"Tenant:", who.Tenant},
			[]string{"Environment:", cmp.Or(who.Environment, everyEnvironment)},
			[]string{"Server:", s.server.URL},
		)...)
	})
}
