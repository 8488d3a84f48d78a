package server

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"gorm.io/gorm"

	"shc/migrations"
	"shc/modules/api"
	"shc/modules/platform/db"
)

// lostLockVar tells a server that it has taken the place of one that lost its lock on the database.
const lostLockVar = "SHC_LOST_LOCK"

const reconnectInterval = 500 * time.Millisecond

// whileLocked calls serve, and cuts it short if the lock is lost.
func (s *server) whileLocked(ctx context.Context, serve func(context.Context) error) error {
	served := make(chan error, 1)
	go func() { served <- serve(ctx) }()
	select {
	case cause := <-s.database.LockLost():
		return s.startOver(ctx, cause)
	case err := <-served:
		if err != nil && ctx.Err() == nil && s.db != "" && s.database.Write(ctx, func(*gorm.DB) error { return nil }) != nil {
			return s.startOver(ctx, err) // the start met the loss before the watch did
		}
		return err
	}
}

// startOver replaces the process with a new run of the same binary. Nothing else stops every goroutine at once and
// forgets all that another server may outdate, and to unfinished deployments it is a crash like any other.
func (s *server) startOver(ctx context.Context, cause error) error {
	s.log.Error("lost the lock on the database; doing nothing until it is back", "error", cause)
	err := ctx.Err()
	if err == nil {
		err = errors.Join(os.Setenv(lostLockVar, "1"), syscall.Exec("/proc/self/exe", os.Args, os.Environ())) //nolint:gosec // its own command line
	}
	s.log.Error("not starting over", "error", err)
	os.Exit(1) // a return would let deployments run on while all is being closed
	return err
}

// openDatabase fails at once at a first start. After a lost lock it waits for as long as the database is away.
func (s *server) openDatabase(ctx context.Context) (*db.DB, error) {
	if os.Getenv(lostLockVar) == "" {
		return s.dir.openDatabase(ctx, s.db, migrations.Files)
	}
	_ = os.WriteFile("/proc/self/comm", []byte(filepath.Base(os.Args[0])), 0) // ps would show it as exe
	defer reapOrphans()
	defer s.excuse(ctx)()
	// Until then the holder may be this server's own last session, if PostgreSQL has not seen it end.
	ownLeaseEnds := time.Now().Add(db.Lease)
	for logged := ""; ; {
		final := time.Now().After(ownLeaseEnds)
		database, err := s.dir.openDatabase(ctx, s.db, migrations.Files)
		if err == nil || errors.Is(err, db.ErrNewerSchema) || final && errors.Is(err, db.ErrInUse) {
			return database, err
		}
		if err.Error() != logged {
			logged = err.Error()
			s.log.Warn("waiting for the database", "error", err)
		}
		select {
		case <-time.After(reconnectInterval):
		case <-ctx.Done():
			return nil, err
		}
	}
}

// excuse answers the API's callers until stop is called, unless the API's certificate is in the database.
func (s *server) excuse(ctx context.Context) (stop func()) {
	if s.issuing.APIHost != "" {
		return func() {}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.listen)
	if err != nil { // the start will say so
		return func() {}
	}
	if s.ownKey != nil {
		listener = tls.NewListener(listener, &tls.Config{GetCertificate: s.ownKey.certificate, MinVersion: tls.VersionTLS12})
	}
	web := &http.Server{Handler: api.WithoutDatabase(), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = web.Serve(listener) }()
	return func() { _, _ = web.Close(), listener.Close() }
}

// reapOrphans collects the host commands that were killed by starting over.
func reapOrphans() {
	for {
		if pid, _ := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); pid <= 0 {
			return
		}
	}
}
