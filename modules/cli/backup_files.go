package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/wire"
)

const keyFileUsage = "the `file` with what \"shc backup key\" printed where the archive was made (default: this tenant's own key)"

func (b *backups) restore() *cobra.Command {
	var shared stackFlags
	var req wire.RestoreRequest
	var keyFile string
	var how changing
	var cmd *cobra.Command
	cmd = b.command("restore ID|FILE", "Bring a backup to life, as a new stack or over one", func(ctx context.Context, args []string) (err error) {
		id, isFile := args[0], args[0] == fromStdin || strings.ContainsAny(args[0], "./")
		switch req.StackRequest, err = shared.read(); {
		case err != nil:
			return err
		case b.ofServer:
			return misuse(cmd, "a server is restored on its own machine, while it is stopped").Hint("run: shc restore-server FILE --key-file KEY")
		case isFile && how.dryRun:
			return misuse(cmd, "a dry run imports nothing").Hint("first run: shc backup import %s", id)
		case isFile:
			imported, err := b.importFile(ctx, args[0], keyFile)
			if id = imported.ID; err != nil {
				return err
			}
			b.say("Imported it as backup %s, which another try can name.", id)
		case keyFile != "":
			return misuse(cmd, "--key-file goes with a file, and %s is taken for a backup's id", id).Hint("for the file, write ./%s", id)
		}
		return b.change(ctx, how, client.Restore(id, req))
	})
	flags := cmd.Flags()
	shared.register(flags)
	flags.Lookup("repo").Hidden, flags.Lookup("version").Hidden = true, true // the backup has its app
	flags.StringVar(&shared.request.Name, "stack", "", "the stack's `name` (default: the backup's). Under another, it gets none of the backup's hosts, ports and segments")
	flags.BoolVar(&req.Replace, "replace", false, "go over the stack if it exists; its present data is kept as another backup")
	flags.StringVar(&keyFile, "key-file", "", keyFileUsage)
	flags.BoolVar(&req.Pull, "pull", false, "take what each image's tag stands for now, and not the backup's digest")
	flags.StringSliceVar(&req.Clear, "clear", nil, "drop the earlier `hosts`, ports, scale, images, allow, nodes or segments")
	flags.BoolVar(&req.SkipHooks, "skip-hooks", false, "do not run pre_restore and post_restore")
	how.registerPlanned(cmd, &shared.request.Timeout)
	return cmd
}

func (b *backups) importing() *cobra.Command {
	var keyFile string
	cmd := b.command("import FILE", "Add an archive to the environment's backups, and print its id; - is standard input", func(ctx context.Context, args []string) error {
		imported, err := b.importFile(ctx, args[0], keyFile)
		if err != nil {
			return err
		}
		return b.out.print(imported, screen.Text(imported.ID))
	})
	cmd.Flags().StringVar(&keyFile, "key-file", "", keyFileUsage)
	return cmd
}

func (b *backups) importFile(ctx context.Context, name, keyFile string) (imported wire.Backup, err error) {
	var key string
	if keyFile != "" {
		if key, err = input.KeyIn(keyFile); err != nil {
			return imported, err
		}
	}
	return b.upload(name, func(archive io.Reader) (wire.Backup, error) { return b.server.ImportBackup(ctx, archive, key) })
}

func (b *backups) download() *cobra.Command {
	return b.command("download ID [FILE]", "Write a backup's encrypted archive to a new file, or with - to standard output", func(ctx context.Context, args []string) error {
		name := append(args, args[0]+".shcbackup")[1]
		if name == fromStdin {
			return b.server.DownloadBackup(ctx, args[0], b.out.Screen)
		}
		file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if err != nil {
			return errs.BadRequest.Newf("cannot make the file %s: %v", name, errs.WithoutPath(err)).Hint("name a new file, in a folder that you may write to")
		}
		if err = cmp.Or(b.server.DownloadBackup(ctx, args[0], file), file.Sync(), file.Close()); err != nil {
			return errors.Join(err, os.Remove(name))
		}
		return b.sayIfDone(nil, "Wrote %s. It opens only with what `shc backup key%s` prints.", name, mark(b.ofServer, " --server"))
	})
}
