package db_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"gorm.io/gorm"

	"shc/modules/platform/db"
)

func TestSQLiteKeepsForeignKeysAndRefusesANewerSchema(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd name?#%.db")
	migrations := fstest.MapFS{
		"1_a.sql": {Data: []byte("-- +goose Up\nCREATE TABLE a (id TEXT PRIMARY KEY);")},
		"2_b.sql": {Data: []byte("-- +goose Up\nCREATE TABLE b (a TEXT REFERENCES a (id));")},
	}
	database, err := db.OpenSQLite(t.Context(), path, migrations)
	if err != nil {
		t.Fatal(err)
	}
	err = database.Write(t.Context(), func(tx *gorm.DB) error { return tx.Exec("INSERT INTO b VALUES ('nobody')").Error })
	if database.Close(); !errors.Is(err, gorm.ErrForeignKeyViolated) {
		t.Errorf("a dangling key gave %v", err)
	}

	delete(migrations, "2_b.sql")
	if _, err := db.OpenSQLite(t.Context(), path, migrations); err == nil || !strings.Contains(err.Error(), "use a newer shc") {
		t.Errorf("an older shc gave %v", err)
	}
}
