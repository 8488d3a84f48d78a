// Package db opens SQLite or PostgreSQL. No other package knows which of the two it has.
package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/glebarez/sqlite"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

const writeTimeout = time.Minute

// ErrNewerSchema refuses a database that a later release has migrated.
var ErrNewerSchema = errors.New("use a newer shc")

// DB is a migrated database.
type DB struct {
	orm *gorm.DB
	// writer queues SQLite's writers, which would otherwise sleep and poll. It is nil on PostgreSQL.
	writer chan struct{}
	// lock is nil on SQLite, whose data directory is locked.
	lock *lock
	// bells has a channel for each Topic.
	bells sync.Map
}

// OpenSQLite opens or creates the database in the file at path.
func OpenSQLite(ctx context.Context, path string, migrations fs.FS) (*DB, error) {
	// SQLite gives its journal the mode of the main file.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	// A step is recorded before it acts, so a commit has to survive a power cut: synchronous(FULL).
	pragmas := []string{"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)"}
	query := url.Values{"_txlock": {"immediate"}, "_pragma": pragmas}
	dsn := url.URL{Scheme: "file", OmitHost: true, Path: path, RawQuery: query.Encode()}
	d, err := open(sqlite.Open(dsn.String()))
	if err != nil {
		return nil, err
	}
	d.writer = make(chan struct{}, 1)
	return d.migrated(ctx, goose.DialectSQLite3, migrations)
}

// OpenPostgres connects to the database at dsn and keeps other servers off it.
func OpenPostgres(ctx context.Context, dsn string, migrations fs.FS) (*DB, error) {
	held, err := takeLock(ctx, dsn)
	if err != nil {
		return nil, err
	}
	d, err := open(postgres.Open(dsn))
	if err != nil {
		held.release()
		return nil, err
	}
	d.lock = held
	return d.migrated(ctx, goose.DialectPostgres, migrations)
}

func open(dialect gorm.Dialector) (*DB, error) {
	orm, err := gorm.Open(dialect, &gorm.Config{
		Logger: logger.Discard, TranslateError: true, SkipDefaultTransaction: true, NowFunc: Now, CreateBatchSize: 500,
	})
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	pool, err := orm.DB()
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(16)
	pool.SetMaxIdleConns(8)
	return &DB{orm: orm}, nil
}

func (d *DB) migrated(ctx context.Context, dialect goose.Dialect, migrations fs.FS) (*DB, error) {
	if err := d.migrate(ctx, dialect, migrations); err != nil {
		return nil, errors.Join(fmt.Errorf("migrate the database: %w", err), d.Close())
	}
	return d, nil
}

func (d *DB) migrate(ctx context.Context, dialect goose.Dialect, migrations fs.FS) error {
	pool, err := d.orm.DB()
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, pool, migrations, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("its schema is version %d, and this shc knows only %d: %w", stored, known, ErrNewerSchema)
	}
	_, err = provider.Up(ctx)
	return err
}

// Read is for queries. Every change goes through Write.
func (d *DB) Read(ctx context.Context) *gorm.DB { return d.orm.WithContext(ctx) }

// Write runs change in one transaction. Calls must not nest.
func (d *DB) Write(ctx context.Context, change func(tx *gorm.DB) error) error {
	if d.writer != nil {
		select {
		case d.writer <- struct{}{}:
			defer func() { <-d.writer }()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	// A commit that a caller's hang-up cut short would have an unknown outcome.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	var announced []Topic
	defer func() { d.ring(announced) }() // after an error too, since a commit that is not confirmed may have happened
	return d.orm.WithContext(context.WithValue(ctx, topicsKey{}, &announced)).Transaction(func(tx *gorm.DB) error {
		if d.lock != nil {
			if err := d.lock.fence(tx); err != nil {
				return err
			}
		}
		return change(tx)
	})
}

// Ping checks that the database answers.
func (d *DB) Ping(ctx context.Context) error { return d.Read(ctx).Exec("SELECT 1").Error }

// Close releases the connections.
func (d *DB) Close() error {
	pool, err := d.orm.DB()
	if err != nil {
		return err
	}
	if d.lock != nil {
		defer d.lock.release()
	}
	return pool.Close()
}

// Now is the present in UTC, at the precision that both databases keep.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// Within narrows a query to one tenant's environment. The condition is spelled out because GORM
// drops empty struct fields, so an empty tenant would match everyone.
func Within(query *gorm.DB, tenant, environment string) *gorm.DB {
	return query.Where("tenant = ? AND environment = ?", tenant, environment)
}

// Under is like Within, but an empty environment takes all of the tenant's.
func Under(query *gorm.DB, tenant, environment string) *gorm.DB {
	if environment == "" {
		return query.Where("tenant = ?", tenant)
	}
	return Within(query, tenant, environment)
}

// Sum is the SQL for an expression's total as a whole number, which is 0 for no rows.
func Sum(expression string) string { return "CAST(COALESCE(SUM(" + expression + "), 0) AS BIGINT)" }

// SQLite's driver takes quadratic time over a statement's values.
const valuesAtOnce = 200

// Among returns the query's rows whose column has one of the values, however many those are.
func Among[Row any](query *gorm.DB, column string, values []string) (all []Row, _ error) {
	query = query.Session(&gorm.Session{})
	for some := range slices.Chunk(values, valuesAtOnce) {
		var rows []Row
		if err := query.Where(column+" IN ?", some).Find(&rows).Error; err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

// Page leaves out a query's first rows, and takes at most limit of the rest. A limit of 0 takes all.
func Page(query *gorm.DB, offset, limit int) *gorm.DB {
	return query.Offset(offset).Limit(cmp.Or(limit, math.MaxInt)) // SQLite takes no offset without a limit
}
