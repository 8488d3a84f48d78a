package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"

	"github.com/glebarez/sqlite"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/postgres"
)

// Inspection describes a database as a server would find it.
type Inspection struct {
	// DB is for reading, and is nil if there are no tables yet. The caller closes it.
	DB   *DB
	Name string
	// Stored is the schema's version, and Known the last that the migrations lead to.
	Stored, Known int64
	// Locked says that a server holds a PostgreSQL database.
	Locked bool
	// Unwritable says why PostgreSQL would refuse the server's changes.
	Unwritable string
}

// Inspect looks at the PostgreSQL database at dsn, or without one at the SQLite file. It neither creates, migrates nor locks.
func Inspect(ctx context.Context, dsn, path string, migrations fs.FS) (found Inspection, err error) {
	names, err := fs.Glob(migrations, "*.sql")
	if err == nil {
		found.Known, err = goose.NumericComponent(names[len(names)-1])
	}
	if err != nil {
		return found, err
	}
	if dsn != "" {
		err = found.openPostgres(ctx, dsn)
	} else {
		err = found.openSQLite(ctx, path)
	}
	if err == nil && found.DB != nil && found.DB.Read(ctx).Migrator().HasTable(goose.DefaultTablename) {
		err = found.DB.Read(ctx).Table(goose.DefaultTablename).Select("COALESCE(MAX(version_id), 0)").Scan(&found.Stored).Error
	}
	if found.DB != nil && (err != nil || found.Stored == 0) {
		err, found.DB = cmp.Or(err, found.DB.Close()), nil
	}
	return found, err
}

func (i *Inspection) openSQLite(ctx context.Context, path string) error {
	i.Name = path
	file, err := os.Open(path) // SQLite does not say why it cannot
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	_ = file.Close()
	query := url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(10000)"}}
	if _, err := os.Stat(path + "-wal"); errors.Is(err, fs.ErrNotExist) {
		query.Set("immutable", "1") // nothing has it open, and even a reader would leave a journal beside it
	}
	dsn := url.URL{Scheme: "file", OmitHost: true, Path: path, RawQuery: query.Encode()}
	var verdict string
	if i.DB, err = open(sqlite.Open(dsn.String())); err == nil {
		err = i.DB.Read(ctx).Raw("PRAGMA quick_check(1)").Scan(&verdict).Error
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", path, err)
	} else if verdict != "ok" {
		return fmt.Errorf("%s is damaged: %s", path, verdict)
	}
	return nil
}

func (i *Inspection) openPostgres(ctx context.Context, dsn string) error {
	config, err := pgx.ParseConfig(dsn)
	if err != nil {
		return errors.New("--db is not a URL that PostgreSQL's client takes, or names a file that cannot be read") // the cause may quote the password
	}
	i.Name = fmt.Sprintf("PostgreSQL's database %s on %s", config.Database, config.Host)
	pool := stdlib.OpenDB(*config)
	if err := pool.PingContext(ctx); err != nil {
		return errors.Join(err, pool.Close())
	}
	if i.DB, err = open(postgres.New(postgres.Config{Conn: pool})); err != nil {
		return err
	}
	return pool.QueryRowContext(ctx, `SELECT
		EXISTS (SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
			WHERE locktype = 'advisory' AND granted AND objid = $1 AND datname = current_database()),
		CASE WHEN current_setting('transaction_read_only') = 'on' THEN 'is read-only, as a standby is'
			WHEN NOT COALESCE(has_schema_privilege(current_schema(), 'CREATE'), FALSE) THEN 'does not let ' || current_user || ' create tables'
			ELSE '' END`, serverLock).Scan(&i.Locked, &i.Unwritable)
}
