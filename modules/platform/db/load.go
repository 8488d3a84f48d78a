package db

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
)

// A statement takes about this many values, or bytes.
const batchValues, batchBytes = 500, 4 << 20

// cells returns a place for each of a row's values, which both a scan and JSON can fill, and leave nil.
func (h heading) cells() ([]any, error) {
	if len(h.Kinds) != len(h.Columns) {
		return nil, fmt.Errorf("table %s has %d columns and %d types", h.Table, len(h.Columns), len(h.Kinds))
	}
	cells := make([]any, len(h.Kinds))
	for i, kind := range h.Kinds {
		cells[i] = map[string]any{"text": new(*string), "bytes": new(*[]byte), "time": new(*time.Time), "bool": new(*bool), "int": new(*int64), "float": new(*float64)}[kind]
		if cells[i] == nil {
			return nil, fmt.Errorf("column %s has a type that a dump cannot hold", h.Columns[i])
		}
	}
	return cells, nil
}

// Load replaces the rows of every table but those named with a Dump's, of the same schema, from either database.
// It is one transaction, which amend ends.
func (d *DB) Load(ctx context.Context, from io.Reader, amend func(tx *gorm.DB) error, except ...string) error {
	return d.orm.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		raw, _ := tx.Statement.ConnPool.(*sql.Tx)
		tables, err := d.tables(ctx, raw, except)
		for _, table := range slices.Backward(tables) { // the migrations have made some rows
			if err == nil {
				err = tx.Exec("DELETE FROM " + quoted(table)).Error
			}
		}
		if err == nil {
			err = (&loader{tx: raw}).load(ctx, json.NewDecoder(from))
		}
		if err != nil {
			return err
		}
		return amend(tx)
	})
}

type loader struct {
	tx     *sql.Tx
	head   heading
	values []any
	bytes  int
}

func (l *loader) load(ctx context.Context, lines *json.Decoder) error {
	for {
		var line json.RawMessage
		err := lines.Decode(&line)
		switch {
		case errors.Is(err, io.EOF):
			return l.flush(ctx)
		case err != nil:
		case line[0] == '{':
			var next heading
			err = errors.Join(l.flush(ctx), json.Unmarshal(line, &next))
			l.head = next
		default:
			if err = l.add(line); err == nil && (len(l.values) >= batchValues || l.bytes >= batchBytes) {
				err = l.flush(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (l *loader) add(line json.RawMessage) error {
	cells, err := l.head.cells()
	// A null empties its place in the list that is decoded into.
	if decoded := slices.Clone(cells); err != nil || json.Unmarshal(line, &decoded) != nil || len(decoded) != len(cells) {
		return fmt.Errorf("a row of table %s does not suit its columns", l.head.Table)
	}
	for _, cell := range cells {
		l.values = append(l.values, plain(reflect.ValueOf(cell).Elem()))
	}
	l.bytes += len(line)
	return nil
}

func plain(pointer reflect.Value) any {
	if pointer.IsNil() {
		return nil
	}
	switch value := pointer.Elem().Interface().(type) {
	case string: // SQLite takes what PostgreSQL cannot
		return strings.ReplaceAll(value, "\x00", "\uFFFD")
	case time.Time: // SQLite compares times as text
		return value.UTC()
	default:
		return value
	}
}

func (l *loader) flush(ctx context.Context) error {
	if len(l.values) == 0 {
		return nil
	}
	var columns, rows []string
	for _, column := range l.head.Columns {
		columns = append(columns, quoted(column))
	}
	for first := 0; first < len(l.values); first += len(columns) {
		places := make([]string, len(columns))
		for i := range places {
			places[i] = fmt.Sprint("$", first+i+1)
		}
		rows = append(rows, "("+strings.Join(places, ",")+")")
	}
	statement := "INSERT INTO " + quoted(l.head.Table) + " (" + strings.Join(columns, ",") + ") VALUES " + strings.Join(rows, ",") //nolint:gosec // the names are quoted
	if _, err := l.tx.ExecContext(ctx, statement, l.values...); err != nil {
		return fmt.Errorf("fill table %s: %w", l.head.Table, err)
	}
	l.values, l.bytes = nil, 0
	return nil
}

// UpTo leaves out the migrations after a version. It fails if there is none of that version.
func UpTo(migrations fs.FS, version int64) (fs.FS, error) {
	earlier := upTo{migrations, version}
	names, err := earlier.Glob("*.sql")
	if err == nil && int64(len(names)) < version {
		err = fmt.Errorf("its schema is version %d, and this shc knows only %d: %w", version, len(names), ErrNewerSchema)
	}
	return earlier, err
}

type upTo struct {
	fs.FS
	version int64
}

// Glob is how goose lists migrations.
func (u upTo) Glob(pattern string) ([]string, error) {
	names, err := fs.Glob(u.FS, pattern)
	return slices.DeleteFunc(names, func(name string) bool {
		version, _ := goose.NumericComponent(name) // goose passes over a name that has none
		return version > u.version
	}), err
}
