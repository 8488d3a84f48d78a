package db

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"
)

// The keys of PostgreSQL's advisory locks.
const (
	// serverLock is held by the one session that stands for the server.
	serverLock = 0x736863 // "shc"
	// writersLock is shared by all transactions, so that a new server can wait for the last one's.
	writersLock = serverLock + 1
)

const (
	// Lease is how long PostgreSQL keeps the lock of a server that it does not hear from.
	Lease = 30 * time.Second
	// A server that hears nothing gives up sooner, so that it has stopped before another can start.
	silence   = 20 * time.Second
	heartbeat = 5 * time.Second
	// PostgreSQL takes a moment to notice that a killed server is gone.
	lockPatience   = 5 * time.Second
	connectTimeout = 10 * time.Second
)

var (
	// ErrInUse says that another server holds the lock.
	ErrInUse = errors.New("another shc server is using this database")
	// ErrLockLost refuses the writes of a server that does not hold the lock any more.
	ErrLockLost = errors.New("this server has lost its lock on the database")
)

// lock keeps other servers off a PostgreSQL database. Once lost, it is never taken again.
type lock struct {
	conn *pgx.Conn
	// epoch is the key of a second lock of the same session, by which a transaction tells this holder from a later one.
	epoch   int64
	lost    chan error
	release func()
}

func takeLock(ctx context.Context, dsn string) (*lock, error) {
	connecting, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := pgx.Connect(connecting, dsn)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	l := &lock{conn: conn, epoch: -1 - rand.Int64(), lost: make(chan error, 1)} //nolint:gosec // it need only differ from the others
	if err := l.acquire(ctx); err != nil {
		l.hangUp()
		return nil, err
	}
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan struct{})
	l.release = func() { stop(); <-ended }
	go func() {
		defer close(ended)
		defer l.hangUp()
		if err := l.watch(watching); watching.Err() == nil {
			l.lost <- err
		}
	}()
	return l, nil
}

func (l *lock) acquire(ctx context.Context) error {
	const lockNotAvailable = "55P03"
	ctx, cancel := context.WithTimeout(ctx, writeTimeout+silence)
	defer cancel()
	// Before PostgreSQL 14 there is no such setting, and so no row.
	_, err := l.conn.Exec(ctx, "SELECT set_config(name, $1, false) FROM pg_settings WHERE name = 'idle_session_timeout'", milliseconds(Lease))
	if err == nil {
		_, err = l.conn.Exec(ctx, fmt.Sprintf("SET LOCAL lock_timeout = %s; SELECT pg_advisory_lock(%d)", milliseconds(lockPatience), serverLock))
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == lockNotAvailable {
		return ErrInUse
	}
	if err == nil {
		_, err = l.conn.Exec(ctx, "SELECT pg_advisory_lock($1), pg_advisory_xact_lock($2)", l.epoch, writersLock)
	}
	if err != nil {
		return fmt.Errorf("lock the database: %w", err)
	}
	return nil
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

// watch returns when the session may have ended. Between heartbeats it reads, so that it hears a goodbye at once.
func (l *lock) watch(ctx context.Context) error {
	for heard := time.Now(); ; {
		reading, cancel := context.WithTimeout(ctx, heartbeat)
		err := l.conn.PgConn().WaitForNotification(reading)
		cancel()
		if !pgconn.Timeout(err) {
			return err
		}
		asked := time.Now() // PostgreSQL's own count starts no sooner
		asking, cancel := context.WithDeadline(ctx, heard.Add(silence))
		err = l.conn.Ping(asking)
		cancel()
		if err != nil {
			return err
		}
		heard = asked
	}
}

func (l *lock) hangUp() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = l.conn.Close(ctx) // the session ends all the same, and its locks with it
}

// fence lets a transaction go on only while the lock's session lives, whatever this process has noticed.
// The timeout ends a transaction whose connection is cut, for which the next server would wait.
func (l *lock) fence(tx *gorm.DB) error {
	const query = `SELECT CASE WHEN pg_try_advisory_xact_lock_shared(?) THEN NOT pg_try_advisory_xact_lock_shared(?) ELSE false END
		FROM set_config('idle_in_transaction_session_timeout', ?, true)`
	var held bool
	if err := tx.Raw(query, writersLock, l.epoch, milliseconds(writeTimeout)).Scan(&held).Error; err != nil || held {
		return err
	}
	return ErrLockLost
}

// LockLost delivers the cause, once, if the lock on PostgreSQL is lost. Every Write fails from then on.
func (d *DB) LockLost() <-chan error {
	if d.lock == nil {
		return nil
	}
	return d.lock.lost
}
