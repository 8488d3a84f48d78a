package cli

import (
	"github.com/spf13/cobra"

	"shc/modules/platform/errs"
)

// NeedLinux returns commands of those names that say why a build for another system lacks them.
func NeedLinux(names ...string) (commands []*cobra.Command) {
	for _, name := range names {
		commands = append(commands, &cobra.Command{
			Use: name, Short: "Needs Linux", DisableFlagParsing: true,
			RunE: func(*cobra.Command, []string) error {
				return errs.BadRequest.Newf("shc %s needs Linux, and Docker Engine on the same machine", name).
					Hint("run it there, and reach that server from here with: shc login")
			},
		})
	}
	return commands
}
