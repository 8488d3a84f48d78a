package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"shc/modules/cli/screen"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func (s *session) repo() *cobra.Command {
	return group("repo", "Manage the sources of apps",
		s.addRepo(),
		s.command("list", "List the repos", func(ctx context.Context, _ []string) error { return s.printRepos(s.server.Repos(ctx)) }),
		s.syncRepo(),
		s.command("remove NAME", "Forget a repo; its stacks stay", s.removeRepo),
	)
}

// loginFiles hold what should not stand on a command line.
type loginFiles struct{ password, sshKey, caCert string }

func (files *loginFiles) register(flags *pflag.FlagSet, login *wire.RepoLogin) {
	flags.StringVar(&login.User, "user", "", "the `name` to log in with")
	flags.StringVar(&files.password, "password-file", "", "a `file` with the password, the token or the SSH key's passphrase; - asks, or reads standard input")
	flags.StringVar(&files.sshKey, "ssh-key", "", "a `file` with the private key")
	flags.StringVar(&login.HostKey, "host-key", "", "the SSH server's public `key`, as ssh-keyscan prints it (default: the one that it first shows)")
	flags.StringVar(&files.caCert, "ca-cert", "", "a PEM `file` of the roots that the HTTPS server's certificate comes from")
}

func (s *session) addRepo() *cobra.Command {
	var cmd *cobra.Command
	var req wire.RepoRequest
	var files loginFiles
	var priority int
	cmd = s.command("add NAME SOURCE", "Add a git repository, an archive or a folder of the server as a repo", func(ctx context.Context, args []string) (err error) {
		if req.Name = args[0]; cmd.Flags().Changed("priority") {
			req.Priority = &priority
		}
		if req.Source, err = absoluteSource(args[1]); err == nil {
			err = s.readLogin(files, &req.RepoLogin)
		}
		if err != nil {
			return err
		} else if info, err := os.Stat(req.Source); err != nil || info.IsDir() {
			return s.printRepo(s.server.AddRepo(ctx, req))
		} else if req.Ref+req.SyncEvery != "" || req.RepoLogin != (wire.RepoLogin{}) || cmp.Or(req.Kind, "archive") != "archive" {
			return misuse(cmd, "a file is uploaded as an archive, and takes only --priority, --subfolder and --checksum")
		}
		return s.uploadRepo(ctx, req.Name, req.Source, wire.RepoUpload{RepoOptions: req.RepoOptions, Priority: *cmp.Or(req.Priority, new(-1))})
	})
	flags := cmd.Flags()
	flags.IntVar(&priority, "priority", 0, "of repos with the same app, the lowest `N` wins (default: 100)")
	flags.StringVar(&req.Kind, "kind", "", "git, archive or path (default: what SOURCE looks like)")
	flags.StringVar(&req.Ref, "ref", "", "a `branch`, tag or commit (default: the default branch)")
	flags.StringVar(&req.Subfolder, "subfolder", "", "the `folder` that holds the apps")
	flags.StringVar(&req.Checksum, "checksum", "", "refuse an archive without this `SHA-256`")
	flags.StringVar(&req.SyncEvery, "sync-every", "", "a `duration`, or off (default: 1h)")
	files.register(flags, &req.RepoLogin)
	return cmd
}

func (s *session) readLogin(files loginFiles, login *wire.RepoLogin) (err error) {
	if files.password == "-" {
		login.Password, err = s.readSecret("the password")
	} else if files.password != "" {
		if login.Password, err = readText(files.password); err == nil {
			login.Password, err = s.secretIn("the password", login.Password)
		}
	}
	if err == nil && files.sshKey != "" {
		login.SSHKey, err = readPEM(files.sshKey)
	}
	if err == nil && files.caCert != "" {
		login.CACert, err = readPEM(files.caCert)
	}
	return err
}

// absoluteSource leaves URLs and user@host:path alone. As for git, those have a colon before any slash.
func absoluteSource(source string) (string, error) {
	if first, _, _ := strings.Cut(source, "/"); strings.Contains(first, ":") {
		return source, nil
	}
	return filepath.Abs(source)
}

func (s *session) uploadRepo(ctx context.Context, name, path string, how wire.RepoUpload) error {
	archive, err := os.Open(path)
	if err != nil {
		return errs.BadRequest.Newf("cannot read the archive: %v", err)
	}
	defer archive.Close()
	return s.printRepo(s.server.UploadRepo(ctx, name, how, archive))
}

func (s *session) syncRepo() *cobra.Command {
	how := wire.RepoUpload{Replace: true, Priority: -1}
	var cmd *cobra.Command
	cmd = s.command("sync [NAME] [FILE]", "Fetch a repo again, or all of the environment's own; an uploaded one takes a new FILE", func(ctx context.Context, args []string) error {
		switch {
		case len(args) == 2:
			return s.uploadRepo(ctx, args[0], args[1], how)
		case how.Checksum != "":
			return misuse(cmd, "--checksum goes with FILE")
		case len(args) == 1:
			return s.printRepo(s.server.SyncRepo(ctx, args[0]))
		}
		return s.syncAll(ctx)
	})
	cmd.Flags().StringVar(&how.Checksum, "checksum", "", "refuse a FILE without this `SHA-256`")
	return cmd
}

// syncAll goes on after a failure, and passes over the repos that are not the caller's to sync.
func (s *session) syncAll(ctx context.Context) error {
	repos, failure := s.server.Repos(ctx)
	synced, tried := []wire.Repo{}, map[string]bool{}
	for _, listed := range repos {
		if tried[listed.Name] || listed.Source == "" {
			continue
		}
		tried[listed.Name] = true
		repo, err := s.server.SyncRepo(ctx, listed.Name)
		if errs.Is(err, errs.NotFound) {
			continue
		} else if failure = cmp.Or(failure, err); err != nil {
			repo, repo.Error = listed, errs.From(err, errs.InvalidRepo).Message
		}
		synced = append(synced, repo)
	}
	return cmp.Or(s.printRepos(synced, nil), failure)
}

func (s *session) printRepo(r wire.Repo, err error) error {
	if err != nil {
		return err
	}
	if r.HostKey != "" {
		s.say("The server must show the SSH key %s.", r.HostKey)
	}
	if r.Apps == 0 {
		s.say("It has no apps. They are APP/ or APP/VERSION/ folders, or the templates of Coolify, Dokploy or CapRover, at its top or in --subfolder.")
	} else if r.Broken > 0 {
		s.say("Some of its apps cannot be installed. See why with: shc app list")
	}
	return s.out.print(r, repoTable(r)...)
}

func (s *session) printRepos(repos []wire.Repo, err error) error {
	if err != nil {
		return err
	}
	return s.out.print(repos, repoTable(repos...)...)
}

func repoTable(repos ...wire.Repo) []screen.Line {
	return screen.Table(repos, func(r wire.Repo) []string {
		apps, synced := strconv.Itoa(r.Apps)+mark(r.Broken > 0, fmt.Sprintf(", %d broken", r.Broken)), ""
		if r.SyncedAt != nil {
			synced = fmt.Sprintf("%.12s at %s", r.Revision, moment(*r.SyncedAt))
		}
		return []string{r.Name, r.Kind, strconv.Itoa(r.Priority), r.Tenant + "/" + r.Environment, apps, strings.TrimSpace(r.Source + " " + r.Ref), synced, r.Error}
	}, "NAME", "KIND", "PRIORITY", "ENVIRONMENT", "APPS", "SOURCE", "SYNCED", "ERROR")
}

func (s *session) removeRepo(ctx context.Context, args []string) error {
	return s.sayIfDone(s.server.RemoveRepo(ctx, args[0]), "Removed repo %s.", args[0])
}
