package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"shc/modules/cli/screen"
	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// session is what one run of the command line shares.
type session struct {
	in      io.Reader
	out     printer
	err     screen.Screen
	scope   spec.Scope
	context string
	server  *client.Client
}

type action func(ctx context.Context, args []string) error

// command makes a command that calls the server.
func (s *session) command(usage, short string, run action) *cobra.Command {
	return s.offline(usage, short, func(ctx context.Context, args []string) error {
		if err := s.connect(); err != nil {
			return err
		}
		return run(ctx, args)
	})
}

// connect finds the server and the token, and calls nothing.
func (s *session) connect() (err error) {
	if s.server, err = client.Find(s.contextName()); err == nil {
		s.server.Scope = s.chosenScope()
	}
	return err
}

func (s *session) chosenScope() spec.Scope {
	return spec.Scope{Tenant: cmp.Or(s.scope.Tenant, os.Getenv("SHC_TENANT")), Environment: cmp.Or(s.scope.Environment, os.Getenv("SHC_ENV"))}
}

func (s *session) contextName() string { return cmp.Or(s.context, os.Getenv("SHC_CONTEXT")) }

// offline makes a command that takes the arguments that its usage names: NEEDED, [OPTIONAL] and MANY...
func (s *session) offline(usage, short string, run action) *cobra.Command {
	return &cobra.Command{Use: usage, Short: short, Args: cobra.MatchAll(checkArguments, checkFlags), RunE: func(cmd *cobra.Command, args []string) error {
		if err := s.out.prepare(); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}}
}

// checkArguments refuses an empty one, which an unset shell variable gives, and which must never mean "all".
func checkArguments(cmd *cobra.Command, args []string) error {
	names := slices.DeleteFunc(strings.Fields(cmd.Use)[1:], func(word string) bool { return word == "--" })
	for i, name := range names {
		switch {
		case i >= len(args) && name[0] != '[':
			return misuse(cmd, "%s needs %s", cmd.CommandPath(), strings.TrimSuffix(name, "..."))
		case i < len(args) && args[i] == "":
			return misuse(cmd, "%s is empty", strings.Trim(name, "[]."))
		}
	}
	if len(args) > len(names) && !strings.HasSuffix(cmd.Use, "...") {
		return misuse(cmd, "too many arguments; the usage is: %s", cmd.UseLine())
	}
	if at := slices.IndexFunc(args, func(arg string) bool { return !utf8.ValidString(arg) }); at >= 0 {
		return misuse(cmd, "argument %d is not UTF-8 text", at+1) // JSON would change it silently
	}
	return nil
}

// checkFlags keeps --tenant "$UNSET" and its like from falling back to the default.
func checkFlags(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if isEmpty(flag.Value) {
			err = misuse(cmd, "--%s is empty", flag.Name)
		}
	})
	return err
}

func isEmpty(value pflag.Value) bool {
	if list, ok := value.(pflag.SliceValue); ok {
		return len(list.GetSlice()) == 0 || slices.Contains(list.GetSlice(), "")
	}
	return value.Type() == "string" && value.String() == "" // a flag that calls a function never has a text
}

// consent is the --yes of a command that destroys data.
type consent struct{ given bool }

func (c *consent) register(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&c.given, "yes", "y", false, "delete data without asking")
}

func (s *session) confirm(c consent, data string) error {
	if c.given {
		return nil
	}
	if !s.typing() || !s.err.Terminal {
		return errs.BadRequest.Newf("this would delete %s, and there is no terminal to ask on", data).Hint("add --yes")
	}
	if answer := strings.ToLower(s.ask("Delete %s? This cannot be undone. [y/N] ", data)); answer != "y" && answer != "yes" {
		return errs.BadRequest.Newf("the answer was not yes, so nothing was changed").Hint("run it again, and answer y")
	}
	return nil
}

// ask returns what is typed, or nothing if the input ends.
func (s *session) ask(question, subject string) string {
	fmt.Fprintf(s.err, question, screen.Clean(subject))
	answer, _ := bufio.NewReader(s.in).ReadString('\n')
	return strings.TrimSpace(answer)
}

func (s *session) say(format string, args ...any) {
	s.err.Say(screen.Text(fmt.Sprintf(format, args...)))
}

func (s *session) sayIfDone(err error, format string, args ...any) error {
	if err == nil {
		s.say(format, args...)
	}
	return err
}
