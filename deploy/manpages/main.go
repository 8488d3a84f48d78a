// Command manpages writes a manual page for each of shc's commands into a folder.
package main

import (
	"log"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"shc/modules/agent"
	"shc/modules/cli"
	"shc/modules/gateway"
	"shc/modules/server"
	"shc/modules/wire"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manpages FOLDER")
	}
	root := cli.Tree(server.Command(nil), cli.Checks(server.Doctor()), server.Restore(), agent.Command(), gateway.Command())
	root.DisableAutoGenTag = true
	escape(root)
	if err := doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "shc " + wire.Release, Manual: "shc manual"}, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

// literal keeps the library, which reads help as Markdown, from swallowing signs. An indented line is code, and safe.
func literal(text string) string {
	signs, lines := strings.NewReplacer("<", `\<`, "*", `\*`, "_", `\_`), strings.Split(text, "\n")
	for i, line := range lines {
		if !strings.HasPrefix(line, "\t") {
			lines[i] = signs.Replace(line)
		}
	}
	return strings.Join(lines, "\n")
}

func escape(cmd *cobra.Command) {
	cmd.Long = literal(cmd.Long)
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(flag)
		flag.Usage = literal(usage)
	})
	for _, child := range cmd.Commands() {
		escape(child)
	}
}
