// Package cli is the command line: a thin client of the HTTP API.
package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

// Streams are the process's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Main runs a command and returns its exit code. programs are the commands that are not clients.
func Main(ctx context.Context, args []string, streams Streams, programs ...*cobra.Command) int {
	s := &session{in: streams.In, out: printer{Screen: screen.New(streams.Out)}, err: screen.New(streams.Err)}
	root := s.root(programs)
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	root.SetContext(ctx)
	return s.report(withHelp(root).ExecuteC())
}

// Tree returns every command, for writing their manual.
func Tree(programs ...*cobra.Command) *cobra.Command { return withHelp(new(session).root(programs)) }

func (s *session) root(programs []*cobra.Command) *cobra.Command {
	root := group("shc", "Run Docker Compose apps for many tenants")
	addChapter(root, "Stacks", s.install(), s.upgrade(), s.rollback(), s.uninstall(), s.stack(), s.deployments(), s.run(), s.job(), s.integration(), s.app(), s.repo())
	addChapter(root, "Deploying from files", s.validate(), s.plan(), s.deploy(), s.down(), s.follows(), s.network())
	addChapter(root, "Data and secrets", s.volume(), s.backup(), s.secret(), s.registry(), s.certificate())
	addChapter(root, "Tenants and logins", s.tenant(), s.environment(), s.quota(), s.user(), s.token(), s.audit(), s.login(), s.logout(), s.contexts(), s.whoami())
	for _, program := range programs {
		codeMisuse(program)
	}
	addChapter(root, "The server and its nodes", append(programs, s.node(), s.dns(), s.notify())...)
	root.AddCommand(s.mcp(), s.version())
	root.SilenceUsage, root.SilenceErrors, root.Version = true, true, wire.Version()
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if reason, found := errors.AsType[refusedFlagError](err); found {
			err = reason
		}
		return misuse(cmd, "%v", err)
	})
	flags := root.PersistentFlags()
	flags.StringVar(&s.scope.Tenant, "tenant", "", "the tenant (default: SHC_TENANT, else the token's)")
	flags.StringVar(&s.scope.Environment, "env", "", "the environment (default: SHC_ENV, else the token's, else production)")
	flags.StringVar(&s.context, "context", "", "the login to use (default: SHC_CONTEXT, else the current one)")
	flags.StringVar(&s.out.format, "format", formatTable, "table, json or yaml")
	flags.StringVar(&s.out.expression, "transform", "", "a jq `expression` over the JSON output; strings print raw")
	return root
}

// group holds commands. Left to cobra, an unknown one would print help and succeed.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, SuggestionsMinimumDistance: 2}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return unknownCommand(cmd, args[0])
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(commands...)
	return cmd
}

func unknownCommand(group *cobra.Command, word string) error {
	unknown := misuse(group, "%s has no command %q", group.CommandPath(), word)
	if meant := guess(group, word); meant != "" {
		return unknown.Hint("did you mean: %s", meant)
	}
	return unknown
}

func codeMisuse(program *cobra.Command) {
	if check := program.Args; check != nil {
		program.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return misuse(cmd, "%v", err)
			}
			return nil
		}
	}
}

// refuseFlag says why a flag of a like command is not one of this.
func refuseFlag(cmd *cobra.Command, name, reason string) {
	cmd.Flags().BoolFunc(name, "", func(string) error { return refusedFlagError(reason) })
	cmd.Flag(name).Hidden = true
}

type refusedFlagError string

func (r refusedFlagError) Error() string { return string(r) }

func misuse(cmd *cobra.Command, format string, args ...any) *errs.Error {
	return errs.BadRequest.Newf(format, args...).Hint("see: %s --help", cmd.CommandPath())
}

func (s *session) version() *cobra.Command {
	return s.offline("version", "Print shc's version", func(context.Context, []string) error {
		return s.out.print(struct {
			Version string `json:"version"`
		}{wire.Version()}, screen.Text("shc version "+wire.Version()))
	})
}
