package server

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"path/filepath"
	"strings"

	"shc/modules/client"
	"shc/modules/platform/db"
	"shc/modules/platform/disk"
	"shc/modules/platform/errs"
)

const databaseFile, keyFile = "shc.db", "secret.key"

// dataDir is the data directory, which one server holds at a time.
type dataDir struct{ *disk.Dir }

func openDataDir(path string) (*dataDir, error) {
	dir, err := disk.Claim(path, "shc server")
	return &dataDir{dir}, err
}

func (d *dataDir) file(name string) string { return filepath.Join(d.Path, name) }

func (d *dataDir) openDatabase(ctx context.Context, url string, schema fs.FS) (*db.DB, error) {
	switch {
	case url == "":
		return db.OpenSQLite(ctx, d.file(databaseFile), schema)
	case strings.HasPrefix(url, "postgres://") || strings.HasPrefix(url, "postgresql://"):
		return db.OpenPostgres(ctx, url, schema)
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
