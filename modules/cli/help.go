package cli

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// Each line is shown in the help of the command that it runs. A command's first is in its group's help too.
//
//go:embed examples.txt
var examples string

const firstSteps = `  shc install hello
  shc install ./shop --host shop.example.com
  shc stack list
  shc install --help
`

// addChapter lists the commands under one heading of the root's help.
func addChapter(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// withHelp adds cobra's own commands, and gives every command its examples.
func withHelp(root *cobra.Command) *cobra.Command {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	commandOf(root, []string{"shc", "help"}).Args = func(_ *cobra.Command, words []string) error {
		if cmd, rest, _ := root.Find(words); len(rest) > 0 && cmd.HasSubCommands() { // left to cobra, this would succeed
			return unknownCommand(cmd, rest[0])
		}
		return nil
	}
	for line := range strings.Lines(examples) {
		cmd := commandOf(root, strings.Fields(line))
		if cmd.Example == "" && cmd.HasParent() {
			cmd.Parent().Example += "  " + line
		}
		cmd.Example += "  " + line
	}
	root.Example = firstSteps
	trimExamples(root)
	// pflag marks every switch as taking a value, which few have a use for.
	cobra.AddTemplateFunc("plainSwitches", strings.NewReplacer("[=true|false]", strings.Repeat(" ", len("[=true|false]"))).Replace)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", ".FlagUsages | plainSwitches"))
	return root
}

// commandOf returns the command that the words run. It runs at every start, and so parses no flags as cobra's Find would.
func commandOf(cmd *cobra.Command, words []string) *cobra.Command {
	for _, word := range words[min(1, len(words)):] {
		at := slices.IndexFunc(cmd.Commands(), func(child *cobra.Command) bool { return child.Name() == word })
		if at < 0 {
			break
		}
		cmd = cmd.Commands()[at]
	}
	return cmd
}

// guess returns the command that a group's unknown word may stand for, or nothing.
func guess(group *cobra.Command, word string) string {
	if !group.HasParent() { // Docker's and Compose's verbs are those of a stack here
		if slices.Contains([]string{"ps", "ls", "status"}, word) {
			word = "list"
		}
		if meant := commandOf(group, []string{"shc", "stack", word}); meant.Name() == word {
			return meant.CommandPath()
		}
	}
	if near := group.SuggestionsFor(word); len(near) > 0 {
		return group.CommandPath() + " " + near[0]
	}
	return ""
}

func trimExamples(cmd *cobra.Command) {
	cmd.Example = strings.TrimSuffix(cmd.Example, "\n")
	for _, child := range cmd.Commands() {
		trimExamples(child)
	}
}
