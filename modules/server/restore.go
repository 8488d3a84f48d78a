package server

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"shc/migrations"
	"shc/modules/backup"
	"shc/modules/node"
	"shc/modules/platform/crate"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/wire"
)

// Restore returns `shc restore-server`.
func Restore() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore-server FILE",
		Short: "Fill an empty database from a backup of the server",
		Long: "Fill an empty database, and the secret store, from a backup of the server. Stacks keep running.\n" +
			"It takes the flags and variables of shc serve, so --db and --vault may differ from those of the backup. Stop the server first.",
		Args: cobra.ExactArgs(1),
	}
	s := new(server)
	s.register(cmd.Flags())
	backupKey := cmd.Flags().String("key-file", "", "the `file` with what \"shc backup key --server\" printed; required")
	envFile := registerEnvFile(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s.log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
		if checks, err := loadSettings(*envFile, cmd.Flags().Changed("env-file")); err != nil {
			return err
		} else if len(checks) > 0 && checks[0].Status != wire.CheckPassed && !cmd.Flags().Changed("data-dir") {
			return errs.BadRequest.Newf("this user may not read %s, which says where the server keeps its data", *envFile).Hint("run it with sudo, or give --data-dir")
		} else if err := readEnvironment(cmd.LocalNonPersistentFlags()); err != nil {
			return err
		} else if err := s.restore(cmd.Context(), args[0], *backupKey); err != nil {
			return err
		}
		cmd.PrintErrln("Restored the server. Start it with the same --data-dir, --db and --vault.")
		return nil
	}
	return cmd
}

func readBackupKey(path string) (crate.Key, error) {
	if path == "" {
		return crate.Key{}, errs.BadRequest.Newf("the backup needs its key").Hint("give --key-file what `shc backup key --server` printed")
	}
	text, err := input.KeyIn(path)
	if err != nil {
		return crate.Key{}, err
	}
	return backup.ParseKey(text)
}

// restore reads the whole archive before it touches anything.
func (s *server) restore(ctx context.Context, path, keyPath string) error {
	key, err := readBackupKey(keyPath)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return errs.BadRequest.Newf("cannot read the backup %s: %v", path, errs.WithoutPath(err))
	}
	defer file.Close()
	archive, err := backup.OpenServerArchive(file, key)
	if err != nil {
		return err
	}
	if s.dir, err = openDataDir(s.dataDir); err != nil {
		return err
	}
	defer s.dir.Close()
	if s.database, err = s.openEmpty(ctx, archive.Schema); err != nil {
		return err
	}
	defer s.database.Close()
	secrets, err := s.openSecrets(ctx, archive.Instance)
	if err != nil {
		return err
	}
	return archive.Restore(ctx, s.database, secrets)
}

// openEmpty gives the database the archive's schema. The server's next start migrates it from there.
func (s *server) openEmpty(ctx context.Context, schema int64) (*db.DB, error) {
	earlier, err := db.UpTo(migrations.Files, schema)
	if err != nil {
		return nil, errs.InvalidBackup.Newf("the backup cannot be restored: %v", err).Hint("take another backup, or use the release of shc that made this one")
	}
	inUse := errs.Conflict.Newf("the database already holds an installation, which a restore never replaces").
		Hint("give an empty --db; for SQLite, move the files shc.db* out of %s", s.dir.Path)
	database, err := s.dir.openDatabase(ctx, s.db, earlier)
	if errors.Is(err, db.ErrNewerSchema) {
		return nil, inUse
	} else if err != nil {
		return nil, err
	}
	instance, err := node.StoredInstance(ctx, database)
	if instance != "" {
		err = inUse
	}
	if err != nil {
		return nil, errors.Join(err, database.Close())
	}
	return database, nil
}
