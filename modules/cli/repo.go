package cli

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/wire"
)

func (s *session) repo() *cobra.Command {
	return group("repo", "Manage the sources of apps",
		s.addRepo(),
		s.command("list", "List the repos", s.listRepos),
		s.command("remove NAME", "Forget a repo; its stacks stay", s.removeRepo),
	)
}

func (s *session) addRepo() *cobra.Command {
	var cmd *cobra.Command
	var priority int
	cmd = s.command("add NAME SOURCE", "Add a folder on the server as a repo", func(ctx context.Context, args []string) error {
		source, err := absoluteSource(args[1])
		if err != nil {
			return err
		}
		req := wire.RepoRequest{Name: args[0], Source: source}
		if cmd.Flags().Changed("priority") {
			req.Priority = &priority
		}
		added, err := s.server.AddRepo(ctx, req)
		if err != nil {
			return err
		}
		return s.out.print(added, repoTable(added)...)
	})
	cmd.Flags().IntVar(&priority, "priority", 0, "of repos with the same app, the lowest `N` wins (default: 100)")
	return cmd
}

// absoluteSource leaves URLs and user@host:path alone. As for git, those have a colon before any slash.
func absoluteSource(source string) (string, error) {
	if first, _, _ := strings.Cut(source, "/"); strings.Contains(first, ":") {
		return source, nil
	}
	return filepath.Abs(source)
}

func (s *session) listRepos(ctx context.Context, _ []string) error {
	repos, err := s.server.Repos(ctx)
	if err != nil {
		return err
	}
	return s.out.print(repos, repoTable(repos...)...)
}

func repoTable(repos ...wire.Repo) []screen.Line {
	return screen.Table(repos, func(r wire.Repo) []string {
		return []string{r.Name, r.Kind, strconv.Itoa(r.Priority), r.Tenant + "/" + r.Environment, r.Source}
	}, "NAME", "KIND", "PRIORITY", "ENVIRONMENT", "SOURCE")
}

func (s *session) removeRepo(ctx context.Context, args []string) error {
	return s.sayIfDone(s.server.RemoveRepo(ctx, args[0]), "Removed repo %s.", args[0])
}
