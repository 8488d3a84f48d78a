package structure

import (
	"cmp"
	"errors"
	"iter"
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"
	"github.com/spf13/cobra"

	"shc/modules/agent"
	"shc/modules/cli"
	"shc/modules/gateway"
	"shc/modules/server"
)

func commandTree() *cobra.Command {
	return cli.Tree(server.Command(nil), cli.Checks(server.Doctor()), server.Restore(), agent.Command(), gateway.Command())
}

func commandsUnder(cmd *cobra.Command) iter.Seq[*cobra.Command] {
	return func(yield func(*cobra.Command) bool) {
		for queue := []*cobra.Command{cmd}; len(queue) > 0 && yield(queue[0]); {
			queue = append(queue[1:], queue[0].Commands()...)
		}
	}
}

// parse takes a command line, up to any redirection, as far as shc does before it acts.
func parse(line string) error {
	words, err := shellwords.Parse(line)
	if err != nil || len(words) == 0 || words[0] != "shc" {
		return cmp.Or(err, errors.New("it does not run shc"))
	}
	cmd, rest, err := commandTree().Find(words[1:])
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.ParseFlags(rest); err != nil || cmd.Flags().Changed("help") {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for cmd := range commandsUnder(commandTree()) {
		if !strings.Contains(cmd.UsageString(), "Examples:\n  "+cmd.CommandPath()) {
			t.Errorf("the help of %s has no example; add one to modules/cli/examples.txt", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			if err := parse(line); err != nil {
				t.Errorf("%s: %v", strings.TrimSpace(line), err)
			}
		}
	}
}
