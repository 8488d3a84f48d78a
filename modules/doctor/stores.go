package doctor

import (
	"context"
	"errors"
	"io/fs"

	"shc/modules/node"
	"shc/modules/platform/db"
	"shc/modules/secret"
	"shc/modules/wire"
)

func (e *examination) checkDatabase(ctx context.Context) []wire.Check {
	found, err := db.Inspect(ctx, e.DatabaseURL, e.DatabaseFile, e.Migrations)
	if e.database = found.DB; err == nil && e.database != nil {
		e.instance, err = node.StoredInstance(ctx, e.database)
	}
	switch e.databaseFailed = err != nil; {
	case errors.Is(err, fs.ErrPermission):
		return asServersUser.failedWith(err)
	case err != nil && e.DatabaseURL == "":
		return fix("restore %s from a backup", e.DatabaseFile).failedWith(err)
	case err != nil:
		return fix("start PostgreSQL, and check the host, database, user, password and sslmode in --db").failedWith(err)
	case found.Stored > found.Known:
		return fix("install the newer shc that last ran here, or restore a backup from before that").
			failed("%s has schema %d, and this shc knows only %d", found.Name, found.Stored, found.Known)
	case found.Unwritable != "":
		return fix("name the primary in --db, and make its user the database's owner").failed("%s %s", found.Name, found.Unwritable)
	case found.Locked && e.serverAt == "":
		return fix("stop that server, or give this one a database of its own; if it is this machine's, give doctor its --data-dir").
			failed("another shc server is using %s", found.Name)
	case found.Stored == 0:
		return passed("%s is new, and the first start sets it up", found.Name)
	case found.Stored < found.Known:
		return fix("back it up first: the release that made it cannot open it afterwards").
			warned("%s has schema %d, which the next start migrates to %d", found.Name, found.Stored, found.Known)
	}
	return passed("%s has schema %d", found.Name, found.Stored)
}

func (e *examination) checkSecrets(ctx context.Context) []wire.Check {
	database := e.database
	if e.databaseFailed {
		database = nil
	}
	if e.Vault.URL != "" {
		if err := secret.InspectVault(ctx, e.Vault, e.instance, database, e.KeyFile); err != nil {
			return fix("see Vault's log").failedWith(err)
		}
		return passed("Vault at %s takes the server's login, and its policy suffices", e.Vault.URL)
	}
	if e.databaseFailed {
		return skipped("the database")
	} else if database == nil {
		return passed("the first start makes the embedded store's key, %s", e.KeyFile)
	}
	switch err := secret.InspectEmbedded(ctx, database, e.KeyFile); {
	case errors.Is(err, fs.ErrPermission):
		return asServersUser.failedWith(err)
	case err != nil:
		return fix("restore %s from the backup of this database, or give the --data-dir that has it", e.KeyFile).failedWith(err)
	}
	return passed("%s opens the embedded store", e.KeyFile)
}
