package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"shc/modules/cli/screen"
	"shc/modules/wire"
)

func (s *session) app() *cobra.Command {
	return group("app", "Look at the catalogue, and write apps",
		s.command("list", "List every version of every app", s.listApps),
		s.command("search WORD...", "List the apps whose name, description or tags hold every word", s.listApps),
		s.showApp(), s.exportApp(), s.initApp(), s.lintApp(), s.appSchema())
}

func (s *session) listApps(ctx context.Context, words []string) error {
	apps, err := s.server.FindApps(ctx, wire.AppQuery{Search: strings.Join(words, " ")})
	if err != nil {
		return err
	}
	return s.out.print(apps, screen.Table(apps, func(app wire.App) []string {
		if app.Error != nil {
			app.Description = "cannot be installed: " + app.Error.Message
			if len(app.Error.Findings) > 0 {
				app.Description = "cannot be installed: " + app.Error.Findings[0].String()
			}
		}
		return []string{app.Name, app.Version, app.Repo, oneLine(app.Description)}
	}, "NAME", "VERSION", "REPO", "DESCRIPTION")...)
}

func (s *session) showApp() *cobra.Command {
	var repo, version string
	cmd := s.command("show APP", "Show the app that an install would take, with the grants and vars that it needs", func(ctx context.Context, args []string) error {
		app, err := s.server.App(ctx, args[0], repo, version)
		if err != nil {
			return err
		}
		return s.out.print(app, describeApp(app)...)
	})
	registerAppChoice(cmd.Flags(), &repo, &version)
	return cmd
}

func registerAppChoice(flags *pflag.FlagSet, repo, version *string) {
	flags.StringVar(repo, "repo", "", "take the app from this repo, as `[TENANT/]NAME`")
	flags.StringVar(version, "version", "", "the app's `version`, or a constraint such as ^1.2")
}

func describeApp(app wire.App) []screen.Line {
	var plugs, sockets []string
	for _, plug := range app.Plugs {
		plugs = append(plugs, plug.Name+" ("+plug.Interface+mark(plug.Required, ", required")+")")
	}
	for _, socket := range app.Sockets {
		sockets = append(sockets, socket.Name+" ("+socket.Interface+")")
	}
	lines := screen.Fields(
		[]string{"Name:", app.Name},
		[]string{"Version:", app.Version},
		[]string{"Repo:", app.Repo},
		[]string{"Description:", oneLine(app.Description)},
		[]string{"Tags:", strings.Join(app.Tags, ", ")},
		[]string{"Grants:", strings.Join(app.Grants, ", ")},
		[]string{"Plugs:", strings.Join(plugs, ", ")},
		[]string{"Sockets:", strings.Join(sockets, ", ")},
		[]string{"Jobs:", strings.Join(app.Jobs, ", ")},
		[]string{"Workflows:", strings.Join(app.Workflows, ", ")},
	)
	if len(app.Vars) > 0 {
		lines = append(lines, screen.Section("Vars:", screen.Table(app.Vars, describeVar, "NAME", "TYPE", "DEFAULT", "DESCRIPTION"))...)
	}
	var problems, notes []screen.Line
	for _, problem := range app.Problems {
		problems = append(problems, screen.Text(problem.String()))
	}
	for line := range strings.Lines(app.Notes) {
		notes = append(notes, screen.Text(strings.TrimRight(line, "\r\n")))
	}
	return slices.Concat(lines, screen.Section("Problems:", problems), screen.Section("Notes:", notes))
}

func describeVar(v wire.AppVar) []string {
	if len(v.Values) > 0 {
		v.Type = strings.Join(v.Values, "|")
	}
	if v.Secret {
		v.Type += ", secret"
	}
	switch {
	case v.Generated:
		v.Default = "(generated)"
	case v.Required && v.Default == "":
		v.Default = "(required)"
	}
	return []string{v.Name, v.Type, v.Default, oneLine(v.Description)}
}

func oneLine(prose string) string { return strings.Join(strings.Fields(prose), " ") }
