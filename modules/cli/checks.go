package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/wire"
)

// Checks makes cmd print what examine finds, and fail if any check has.
func Checks(cmd *cobra.Command, examine func(context.Context) ([]wire.Check, error)) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		out := printer{Screen: screen.New(cmd.OutOrStdout()), format: cmd.Flag("format").Value.String(), expression: cmd.Flag("transform").Value.String()}
		if err := out.prepare(); err != nil {
			return err
		}
		checks, err := examine(cmd.Context())
		if err == nil {
			err = out.print(checks, checkLines(checks)...)
		}
		if err == nil && slices.ContainsFunc(checks, func(c wire.Check) bool { return c.Status == wire.CheckFailed }) {
			return exitStatus(exitServer)
		}
		return err
	}
	return cmd
}

func checkLines(checks []wire.Check) (lines []screen.Line) {
	styles := map[wire.Verdict]screen.Style{wire.CheckPassed: screen.Green, wire.CheckWarned: screen.Yellow, wire.CheckFailed: screen.Red, wire.CheckSkipped: screen.Dim}
	for _, c := range checks {
		lines = append(lines, screen.Line{styles[c.Status].Of(fmt.Sprintf("%-9s", c.Status)), screen.Plain.Of(fmt.Sprintf("%-10s%s", c.Name, c.Message))})
		if c.Fix != "" {
			lines = append(lines, screen.Line{screen.Bold.Of(fmt.Sprintf("%24s", "Fix: ")), screen.Plain.Of(c.Fix)})
		}
	}
	return lines
}
