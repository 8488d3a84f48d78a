package db_test

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"gorm.io/gorm"

	"shc/modules/platform/db"
)

// FuzzDump checks that a dump which is refused changes nothing.
func FuzzDump(f *testing.F) {
	f.Add(`{"table":"a","columns":["id","n","b","at"],"kinds":["text","int","bytes","time"]}` + "\n" + `["x",1,"YQ==","2027-01-01T00:00:00+01:00"]["y",null,null,null]`)
	f.Add(`{"table":"a","kinds":["other"]}[1]`)
	f.Add(`{"table":"a","columns":["id"],"kinds":["text","text"]}["x","y"]`)
	migrations := fstest.MapFS{"1_a.sql": {Data: []byte("-- +goose Up\nCREATE TABLE a (id TEXT PRIMARY KEY, n BIGINT, b BYTEA, at TIMESTAMP);")}}
	database, err := db.OpenSQLite(f.Context(), filepath.Join(f.TempDir(), "shc.db"), migrations)
	if err != nil {
		f.Fatal(err)
	}
	defer database.Close()
	f.Fuzz(func(t *testing.T, dump string) {
		var before, after bytes.Buffer
		begun := func() error { return nil }
		_ = database.Dump(t.Context(), &before, begun) // SQLite takes values of the wrong type, which end both dumps alike
		err := database.Load(t.Context(), strings.NewReader(dump), func(*gorm.DB) error { return nil })
		if _ = database.Dump(t.Context(), &after, begun); err != nil && after.String() != before.String() {
			t.Fatalf("after %v, the table is %s", err, &after)
		}
	})
}
