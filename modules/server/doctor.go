package server

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"shc/migrations"
	"shc/modules/doctor"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

// Doctor returns `shc doctor`, and what it runs. Printing that is the command line's part.
func Doctor() (*cobra.Command, func(context.Context) ([]wire.Check, error)) {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check what the server needs of this machine",
		Long: "Check the engine, database, secret store, ports, disk, subnets and DNS, and say how to fix each.\n" +
			"It takes the flags and variables of shc serve, works whether or not the server runs, and changes nothing.",
		Args: cobra.NoArgs,
	}
	s := new(server)
	s.register(cmd.Flags())
	envFile := registerEnvFile(cmd.Flags())
	return cmd, func(ctx context.Context) ([]wire.Check, error) {
		checks, err := loadSettings(*envFile, cmd.Flags().Changed("env-file"))
		if err != nil {
			return nil, err
		}
		if err := readEnvironment(cmd.LocalNonPersistentFlags()); err != nil {
			return nil, err
		}
		settings, err := s.doctorSettings()
		if err != nil {
			return nil, err
		}
		return append(checks, doctor.Examine(ctx, settings)...), nil
	}
}

func loadSettings(path string, named bool) ([]wire.Check, error) {
	switch err := loadEnvFile(path); {
	case err == nil:
		return []wire.Check{{Name: "settings", Status: wire.CheckPassed, Message: "read " + path}}, nil
	case !named && errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case !named && errors.Is(err, fs.ErrPermission):
		return []wire.Check{{
			Name: "settings", Status: wire.CheckWarned, Message: "this user may not read " + path + ", so these checks are not of the package's server", Fix: "run: sudo shc doctor",
		}}, nil
	default:
		return nil, errs.BadRequest.Newf("cannot read the server's variables: %v", err)
	}
}

func (s *server) doctorSettings() (doctor.Settings, error) {
	if err := s.readOptions(); err != nil {
		return doctor.Settings{}, err
	}
	dir, err := filepath.Abs(s.dataDir)
	settings := doctor.Settings{
		DataDir: dir, KeyFile: filepath.Join(dir, keyFile), Vault: s.vaultSettings(),
		DatabaseURL: s.db, DatabaseFile: filepath.Join(dir, databaseFile), Migrations: migrations.Files,
		Listen: s.listen, ListensWithTLS: s.ownKey != nil || s.issuing.APIHost != "", Site: s.site, Pools: s.pools, DiskFloor: s.minFreeDisk,
	}
	if s.issuing.APIHost != "" || s.site.TLS.Port() != 0 && s.site.Domain != "localhost" {
		settings.Directory = s.issuing.Directory
	}
	return settings, err
}
