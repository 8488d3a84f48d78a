package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"shc/migrations"
	"shc/modules/client"
	"shc/modules/platform/db"
	"shc/modules/platform/disk"
	"shc/modules/platform/errs"
)

// dataDir is the data directory, which one server holds at a time.
type dataDir struct {
	path string
	lock *os.File
}

func openDataDir(path string) (*dataDir, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(path, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("make the data directory; choose another with --data-dir: %w", err)
	}
	lock, err := os.OpenFile(filepath.Join(path, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the data directory; choose another with --data-dir: %w", err)
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("another shc server is using %s; choose another --data-dir", path), lock.Close())
	}
	return &dataDir{path, lock}, nil
}

func (d *dataDir) file(name string) string { return filepath.Join(d.path, name) }

func (d *dataDir) openDatabase(ctx context.Context, url string) (*db.DB, error) {
	switch {
	case url == "":
		return db.OpenSQLite(ctx, d.file("shc.db"), migrations.Files)
	case strings.HasPrefix(url, "postgres://") || strings.HasPrefix(url, "postgresql://"):
		return db.OpenPostgres(ctx, url, migrations.Files)
	}
	return nil, errs.BadRequest.Newf("--db must be a postgres:// URL").Hint("leave it out to use SQLite")
}

// publishURL tells this machine's CLI where the API is.
func (d *dataDir) publishURL(listener net.Listener) (string, error) {
	address := listener.Addr().String()
	if bound, ok := listener.Addr().(*net.TCPAddr); ok && bound.IP.IsUnspecified() {
		address = fmt.Sprintf("127.0.0.1:%d", bound.Port)
	}
	url := "http://" + address
	return url, disk.Replace(d.file(client.URLFile), []byte(url+"\n"))
}
