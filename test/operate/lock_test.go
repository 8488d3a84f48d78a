package operate

import (
	"errors"
	"io/fs"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"gorm.io/gorm"

	"shc/migrations"
	"shc/modules/platform/db"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/faults"
	"shc/test/world"
)

const (
	// The lock's key is the one that earlier releases take too.
	serverLocks = "FROM pg_locks WHERE locktype = 'advisory' AND objid = 7563363 AND granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
	endSession  = "SELECT pg_terminate_backend(pid)::text " + serverLocks
)

func TestAnInstallOutlivesARestartOfPostgres(t *testing.T) {
	world.OneIn(t, 7)
	faults.InstallOutages(t)
}

func TestAnUpgradeOutlivesARestartOfPostgres(t *testing.T) { faults.UpgradeOutages(t) }

func TestAHolderThatHasNotNoticedItsLossCannotWrite(t *testing.T) {
	behind := &world.Server{Postgres: world.Postgres(t)}
	link := layCable(t, behind.Postgres)
	old, err := db.OpenPostgres(t.Context(), link.url, migrations.Files)
	if err != nil {
		t.Fatal(err)
	}
	defer old.Close()
	add := func(name string) func(*gorm.DB) error {
		return func(tx *gorm.DB) error { return tx.Exec("INSERT INTO tenants (name) VALUES (?)", name).Error }
	}

	var next *db.DB
	opened := make(chan error, 1)
	err = old.Write(t.Context(), func(tx *gorm.DB) error {
		link.cutFirst()
		behind.Query(t, endSession)
		go func() {
			var err error
			next, err = db.OpenPostgres(t.Context(), behind.Postgres, migrations.Files)
			opened <- err
		}()
		world.Await(t, "the next holder to wait for this transaction", func() bool {
			return len(behind.Query(t, "SELECT pid FROM pg_locks WHERE objid = 7563364 AND NOT granted")) > 0
		})
		return add("x-under-way")(tx)
	})
	if err := errors.Join(err, <-opened); err != nil {
		t.Fatal(err)
	}
	expect.Equal(t, "a write beside the next holder", old.Write(t.Context(), add("x-beside")), db.ErrLockLost)
	expect.Equal(t, "the next holder's write", errors.Join(next.Write(t.Context(), add("x-next")), next.Close()), nil)
	expect.Equal(t, "a write after the next holder", old.Write(t.Context(), add("x-after")), db.ErrLockLost)
	expect.Equal(t, "what was written", strings.Join(behind.Query(t, "SELECT name FROM tenants WHERE name LIKE 'x-%' ORDER BY name"), " "), "x-next x-under-way")
}

func standsBack(server *world.Server) bool {
	return strings.Contains(server.Call(http.MethodGet, "/readyz", nil).Body, "waits for it")
}

func ready(server *world.Server) bool {
	return server.Call(http.MethodGet, "/readyz", nil).Status == http.StatusOK
}

// Both servers wait out a lease, so they do that side by side.
func TestAServerThatIsCutOffStandsBack(t *testing.T) {
	world.OneIn(t, 5)
	cutOff := func() (server, direct *world.Server, link *cable) {
		direct = &world.Server{Postgres: world.Postgres(t)}
		link = layCable(t, direct.Postgres)
		server = (&world.Server{Postgres: link.url}).Start(t)
		server.Postgres = direct.Postgres // for the test's own queries
		return server, direct, link
	}
	alone, _, aloneLink := cutOff()
	ousted, direct, oustedLink := cutOff()
	alone.Install(t, wire.StackRequest{App: "hello"})
	aloneLink.unplug()()
	plug := oustedLink.unplug()

	world.Await(t, "the silence to be noticed", func() bool { return standsBack(ousted) })
	expect.Equal(t, "the stack's answer meanwhile", alone.Fetch("hello.localhost", "/").Status, http.StatusOK)
	world.Await(t, "PostgreSQL to end the lease", func() bool { return len(direct.Query(t, "SELECT pid "+serverLocks)) == 0 })
	next, err := db.OpenPostgres(t.Context(), direct.Postgres, migrations.Files)
	if err != nil {
		t.Fatal(err)
	}
	defer next.Close()
	plug()
	world.Await(t, "the server that was replaced to end", func() bool { return !ousted.Running() })
	expect.Words(t, ousted.Log(), "lost the lock on the database", "another shc server is using this database")

	world.Await(t, "the other to come back", func() bool { return strings.Count(alone.Log(), `"serving"`) == 2 && ready(alone) })
	alone.Uninstall(t, "hello", true)
}

func TestAStartMigratesAndRefusesANewerSchema(t *testing.T) {
	files, _ := fs.Glob(migrations.Files, "*.sql")
	newest, _ := strconv.Atoi(files[len(files)-1][:5])
	for _, database := range []string{"", world.Postgres(t)} {
		server := (&world.Server{Postgres: database}).Settle(t)
		first, err := openAt(t, server, files[0])
		if err != nil {
			t.Fatal(err)
		}
		first.Close()
		version := func() string { return server.Query(t, "SELECT MAX(version_id) FROM goose_db_version")[0] }
		expect.Equal(t, "the first schema", version(), "1")
		server.Start(t).Signal(syscall.SIGTERM)
		expect.Equal(t, "the schema after a start", version(), strconv.Itoa(newest))

		server.Query(t, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
		result := server.Run("serve", "--data-dir", server.DataDir, "--db", database, "--listen", "127.0.0.1:0")
		expect.Equal(t, "the exit code", result.Code, 1)
		expect.Words(t, result.Stderr, "its schema is version 9999", "use a newer shc")
	}
}

// openAt gives the server's database only that migration.
func openAt(t *testing.T, server *world.Server, migration string) (*db.DB, error) {
	t.Helper()
	text, err := fs.ReadFile(migrations.Files, migration)
	if only := (fstest.MapFS{migration: {Data: text}}); err == nil && server.Postgres == "" {
		return db.OpenSQLite(t.Context(), filepath.Join(server.DataDir, "shc.db"), only)
	} else if err == nil {
		return db.OpenPostgres(t.Context(), server.Postgres, only)
	}
	return nil, err
}
